package grid

// This file changes cells, adds columns, and moves numbers between grids.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// Set changes the number in a cell. The caller keeps the column's Holes right.
func (g *Grid) Set(i, j int, value float64) {
	c := &g.Columns[j]
	if c.values == nil && (g.plain == nil || g.borrowed) {
		c.values = g.Values(vec.Sequence[int](0, g.Rows), j)
	}
	if c.values != nil {
		c.values[i] = value
	} else {
		g.plain[i*g.width+j] = value
	}
}

// Clear empties some cells of column j.
func (g *Grid) Clear(j int, rows []int32) {
	c := &g.Columns[j]
	for _, i := range rows {
		g.Set(int(i), j, math.NaN())
		if c.Text != nil {
			c.Text[i] = ""
		}
	}
	c.Holes = append(c.Holes, rows...)
	slices.Sort(c.Holes)
	c.Holes = slices.Compact(c.Holes)
}

// Replace gives column j other numbers, one for each row, and leaves its text.
func (g *Grid) Replace(j int, values []float64) {
	c := &g.Columns[j]
	c.values, c.Holes = values, nil
	for i, value := range values {
		if math.IsNaN(value) {
			c.Holes = append(c.Holes, int32(i))
		}
	}
}

// AddLabel appends a column of text, such as the names of a matrix's rows, once all rows are there.
func (g *Grid) AddLabel(name string, text []string) {
	g.Columns = append(g.Columns, Column{Name: name})
	g.SetLabel(len(g.Columns)-1, text)
}

// SetLabel makes column j a label with the given cells.
func (g *Grid) SetLabel(j int, text []string) {
	c := &g.Columns[j]
	c.Text = text
	c.Identifier, c.Verbatim = true, true
	g.Replace(j, vec.Map(text, func(cell string) float64 { return number.ParseOrNaN(cell, g.Mark) }))
}

// Append adds some columns of other. Row i gets the cells of other's row from[i], or empty ones
// if that is negative. The numbers that g has already stay where they are.
func (g *Grid) Append(ctx context.Context, other *Grid, columns []int, from []int32, threads int) error {
	first := len(g.Columns)
	g.Columns = append(g.Columns, vec.Pick(other.Columns, columns)...)
	return parallel.For(ctx, threads, len(columns), 1, func(_, k, _ int) {
		j, values := columns[k], slices.Repeat([]float64{math.NaN()}, g.Rows)
		c, text := &g.Columns[first+k], other.Columns[j].Text
		if text != nil {
			c.Text = make([]string, g.Rows)
		}
		for i, row := range from {
			if row >= 0 {
				values[i] = other.Value(int(row), j)
			}
			if row >= 0 && text != nil {
				c.Text[i] = text[row]
			}
		}
		g.Replace(first+k, values)
	})
}

// AddTransposed gives a new grid a row for each of the given columns of other, whose numbers are gone
// afterwards. The given rows of other fill g's last columns, and the caller sets any before them.
func (g *Grid) AddTransposed(ctx context.Context, other *Grid, rows, columns []int, threads int) error {
	matrix, err := other.Gather(ctx, rows, columns, threads)
	if err != nil {
		return err
	}
	numbers, err := points.FromMatrix(matrix)
	if err != nil {
		return err
	}
	if numbers.IsSparse() {
		transposed, err := numbers.Transposed(ctx)
		if err == nil {
			g.SetPoints(transposed)
		}
		return err
	}
	switch data := numbers.Raw().Data.(type) {
	case []float32:
		return addTransposed(ctx, g, data, len(rows), threads)
	case []uint8:
		return addTransposed(ctx, g, data, len(rows), threads)
	default:
		return addTransposed(ctx, g, data.([]float64), len(rows), threads)
	}
}

// addTransposed works in bands of rows of the result, so that both sides stay in the cache.
func addTransposed[T points.Element](ctx context.Context, g *Grid, src []T, srcRows, threads int) error {
	const band = 32
	rows, skipped := len(src)/srcRows, g.width-srcRows
	dst := pages.Make[T](rows * g.width)
	err := parallel.For(ctx, threads, rows, band, func(_, lo, hi int) {
		for j := range srcRows {
			for i, value := range src[j*rows+lo : j*rows+hi] {
				dst[(lo+i)*g.width+skipped+j] = value
			}
		}
	})
	if err != nil {
		return err
	}
	return AddArray(ctx, g, dst, threads)
}
