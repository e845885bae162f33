package files

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/engine/files/internal/number"
	"github.com/diffmap/diffmap/engine/files/internal/pages"
	"github.com/diffmap/diffmap/engine/table"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
)

// A grid is the cells of a table in any format, before it is decided which of them count. The
// cells that are not plain numbers are listed by column, so deciding needs no pass over the rest.
type grid struct {
	columns []column
	blocks  []block
	rows    int
	lines   []int  // where each row is in the file; nil if that is its number from 1
	unit    string // what lines counts
	mark    byte   // the decimal mark
	named   bool   // whether the file names its columns
	array   bool
	tests   []test

	out      []bool // by row: whether it has been left out
	features []int  // columns, in the table's order
	notes    []string
}

type column struct {
	name     string
	holes    []int32  // the rows that have no number, ascending
	text     []string // by row: at least words, codes and numbers with a symbol; nil if there are none
	verbatim bool     // whether text has the numbers too
	tag      bool     // whether its name or type makes it a label, though it may hold numbers
	asked    request

	label bool
	fill  float64 // for its holes
}

// A block holds the numbers of consecutive rows.
type block struct {
	*knn.Points
	first int
}

func (g *grid) addValues(values []float64) error {
	if len(values) == 0 {
		return nil
	}
	points, err := knn.NewPoints(len(values)/len(g.columns), len(g.columns), values)
	if err != nil {
		return err
	}
	return g.addBlock(points)
}

func (g *grid) addBlock(points *knn.Points) error {
	rows, _ := points.Dims()
	g.blocks = append(g.blocks, block{points, g.rows})
	if g.rows += rows; g.rows > math.MaxInt32 {
		return fmt.Errorf("the table has more than the limit of %d rows", math.MaxInt32)
	}
	return nil
}

func (g *grid) blockOf(i int) int {
	return sort.Search(len(g.blocks), func(b int) bool { return g.blocks[b].first > i }) - 1
}

// value returns the number in a cell, or NaN.
func (g *grid) value(i, j int) float64 {
	b := g.blocks[g.blockOf(i)]
	if value := b.At(i-b.first, j); !math.IsInf(value, 0) {
		return value
	}
	return math.NaN()
}

// text returns a cell as it came in.
func (g *grid) text(i, j int) string {
	if c := &g.columns[j]; c.text != nil && (c.text[i] != "" || c.verbatim) {
		return c.text[i]
	}
	return string(table.AppendNumber(nil, g.value(i, j)))
}

// isWord reports whether a hole holds text that does not stand for a missing number.
func (c *column) isWord(i int32) bool { return c.text != nil && !number.IsMissing(c.text[i]) }

func (g *grid) note(format string, args ...any) {
	g.notes = append(g.notes, fmt.Sprintf(format, args...))
}

// place says where a row is in the file.
func (g *grid) place(i int) string {
	if g.lines != nil {
		return fmt.Sprintf("%s %d", g.unit, g.lines[i])
	}
	return fmt.Sprintf("%s %d", g.unit, i+1)
}

func (g *grid) cellPlace(i, j int) string {
	if g.array {
		return fmt.Sprintf("%s, column %d", g.place(i), j+1)
	}
	return fmt.Sprintf("%s, column %q", g.place(i), g.columns[j].name)
}

// listRows names the first rows by place and by their first words.
func (g *grid) listRows(rows []int) string {
	names := make([]string, len(rows))
	for k, i := range rows[:min(len(rows), 3)] {
		var words []string
		for _, c := range g.columns {
			if c.text != nil && !number.IsMissing(c.text[i]) && len(words) < 8 {
				words = append(words, strings.Fields(c.text[i])...)
			}
		}
		if names[k] = g.place(i); words != nil {
			names[k] += fmt.Sprintf(" %.40q", strings.Join(words, " "))
		}
	}
	return list(names, 3)
}

func (g *grid) names(columns []int) []string {
	names := make([]string, len(columns))
	for k, j := range columns {
		names[k] = g.columns[j].name
	}
	return names
}

// kept returns the rows that have not been left out.
func (g *grid) kept() []int {
	rows := make([]int, 0, g.rows)
	for i, out := range g.out {
		if !out {
			rows = append(rows, i)
		}
	}
	return rows
}

// table applies the rules, in order, and gathers what is left.
func (g *grid) table(ctx context.Context, opt Options) (*table.Table, error) {
	if g.rows == 0 {
		return nil, errNoNumbers
	}
	g.out = make([]bool, g.rows)
	for _, step := range []func(Options) error{g.assignRoles, g.selectRows, g.skipEmptyColumns, g.checkFeatures, g.handleMissing} {
		if err := step(opt); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	rows := g.kept()
	t := &table.Table{Notes: g.notes}
	for j, c := range g.columns {
		if c.label {
			t.Labels = append(t.Labels, g.label(j, rows))
		}
	}
	if len(rows) < g.rows {
		t.Places = rows
	}
	if !g.array {
		t.Names, t.Warnings = g.names(g.features), g.warnOfTotals(rows)
	}
	var err error
	switch data, _ := g.blocks[0].Storage(); data := data.(type) {
	case []float32:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	case []uint8:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	case []float64:
		t.Matrix, err = gather(ctx, g, data, rows, opt.Threads)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (g *grid) label(j int, rows []int) table.Label {
	c := &g.columns[j]
	label := table.Label{Name: c.name, Text: make([]string, len(rows))}
	for k, i := range rows {
		label.Text[k] = g.text(i, j)
	}
	words := slices.ContainsFunc(c.holes, func(i int32) bool { return !g.out[i] && c.isWord(i) })
	if !words && len(c.holes) < g.rows && !slices.ContainsFunc(label.Text, number.IsCode) {
		label.Values = make([]float64, len(rows))
		for k, i := range rows {
			label.Values[k] = g.value(i, j)
		}
	}
	return label
}

// gather makes the matrix of features, given the numbers of the first block. Each block is
// released once it is copied, so the numbers are never held twice.
func gather[T knn.Element](ctx context.Context, g *grid, data []T, rows []int, threads int) (mat.Matrix, error) {
	width := len(g.features)
	holes := slices.ContainsFunc(g.features, func(j int) bool { return len(g.columns[j].holes) > 0 })
	if len(g.blocks) > 1 || len(rows) < g.rows || width < len(g.columns) || !slices.IsSorted(g.features) || holes {
		data = make([]T, len(rows)*width)
		pages.Prepare(data)
		left := make([]atomic.Int64, len(g.blocks)) // rows to copy
		for b, block := range g.blocks {
			count, _ := block.Dims()
			left[b].Store(int64(sort.SearchInts(rows, block.first+count) - sort.SearchInts(rows, block.first)))
		}
		err := parallel.For(ctx, threads, len(rows), 1+(1<<19)/width, func(_, lo, hi int) {
			for lo < hi {
				b := g.blockOf(rows[lo])
				stored, _ := g.blocks[b].Storage()
				src := stored.([]T)
				end := lo + sort.SearchInts(rows[lo:hi], g.blocks[b].first+len(src)/len(g.columns))
				copyRows(g, data[lo*width:end*width], src, rows[lo:end], g.blocks[b].first)
				if numbers, ok := stored.([]float64); left[b].Add(int64(lo-end)) == 0 && ok {
					pages.Release(numbers)
				}
				lo = end
			}
		})
		if err != nil {
			return nil, err
		}
	}
	if numbers, ok := any(data).([]float64); ok {
		return mat.NewDense(len(rows), width, numbers), nil
	}
	return knn.NewPoints(len(rows), width, data)
}

func copyRows[T knn.Element](g *grid, dst, src []T, rows []int, first int) {
	features, width := g.features, len(g.columns)
	for n, i := range rows {
		to, from := dst[n*len(features):][:len(features)], src[(i-first)*width:][:width]
		for k, j := range features {
			value := from[j]
			if value*0 != 0 { // not finite
				value = T(g.columns[j].fill)
			}
			to[k] = value
		}
	}
}
