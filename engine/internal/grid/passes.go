package grid

// This file has the few passes over all numbers of a grid.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
)

// summarize returns a summary of each column over some rows. Each worker lets see add a stretch of the
// rows, in which a hole may be infinite, to empty summaries, and join adds these up in order.
func summarize[S any](ctx context.Context, g *Grid, rows []int, threads int, see func(summaries []S, i int, row []float64), join func(*S, S)) ([]S, error) {
	detached := vec.Where[int](len(g.Columns), g.isDetached)
	stretch := max(parallel.ChunkRows(g.width), parallel.Chunks(len(rows), parallel.Threads(threads)))
	parts, err := parallel.Map(ctx, threads, len(rows), stretch, func(_, lo, hi int) []S {
		summaries, row := make([]S, len(g.Columns)), make([]float64, len(g.Columns))
		for k := lo; k < hi && ctx.Err() == nil; k++ {
			i := rows[k]
			if g.plain != nil && len(detached) == 0 {
				see(summaries, i, g.plain[i*g.width:][:g.width])
				continue
			}
			g.numbers.Row(row, i)
			for _, j := range detached {
				row[j] = g.Columns[j].values[i]
			}
			see(summaries, i, row)
		}
		return summaries
	})
	whole := make([]S, len(g.Columns))
	for _, part := range parts {
		for j, summary := range part {
			join(&whole[j], summary)
		}
	}
	return whole, err
}

// A Range is the least and the greatest of some numbers. Of none, Low is above High.
type Range struct{ Low, High float64 }

var emptyRange = Range{math.Inf(1), math.Inf(-1)}

// include widens the range, unless value is NaN or infinite. Unlike min and max, its branches are nearly free.
func (r *Range) include(value float64) {
	if value < r.Low && value >= -math.MaxFloat64 {
		r.Low = value
	}
	if value > r.High && value <= math.MaxFloat64 {
		r.High = value
	}
}

// Ranges returns the range of each column over the given rows.
func (g *Grid) Ranges(rows []int) []Range {
	ranges, stored := slices.Repeat([]Range{emptyRange}, len(g.Columns)), make([]int, len(g.Columns))
	reader := g.numbers.NewReader()
	for _, i := range rows {
		columns, values := reader.Entries(i)
		for e, j := range columns {
			ranges[j].include(values[e])
			stored[j]++
		}
	}
	for j := range g.Columns {
		if g.isDetached(j) {
			ranges[j] = emptyRange
			for _, value := range g.Values(rows, j) {
				ranges[j].include(value)
			}
		} else if stored[j] < len(rows) { // Sparse rows do not store their zeros.
			ranges[j].include(0)
		}
	}
	return ranges
}

// Find returns, for each column, the rows whose number is value.
func (g *Grid) Find(ctx context.Context, value float64, threads int) ([][]int32, error) {
	stored := value
	if _, single := g.numbers.Raw().Data.([]float32); single {
		stored = float64(float32(value))
	}
	return g.collectRows(ctx, threads, func(found [][]int32, i int, row []float64) {
		for j, cell := range row {
			if cell == stored || cell == value {
				found[j] = append(found[j], int32(i))
			}
		}
	})
}

// collectRows returns, for each column, the ascending rows that see appends to its list.
func (g *Grid) collectRows(ctx context.Context, threads int, see func(lists [][]int32, i int, row []float64)) ([][]int32, error) {
	return summarize(ctx, g, vec.Sequence[int](0, g.Rows), threads, see, func(rows *[]int32, later []int32) { *rows = append(*rows, later...) })
}

// TailLength is the most different values in a tail.
const TailLength = 16

// A Tally is a value, and the number of cells that hold it.
type Tally struct {
	Value float64
	Cells int
}

// Tails are the positive and the negative values of a column that lie farthest from 0, the farthest first.
type Tails struct {
	Positive, Negative []Tally
	high, low          float64 // values strictly between these are too near 0 for a full tail
}

func (t *Tails) add(value float64, cells int) {
	tail, bound := &t.Positive, &t.high
	if value < 0 {
		tail, bound = &t.Negative, &t.low
	}
	if value == 0 || math.IsInf(value, 0) {
		return
	}
	k := 0
	for k < len(*tail) && math.Abs((*tail)[k].Value) > math.Abs(value) {
		k++
	}
	if k < len(*tail) && (*tail)[k].Value == value {
		(*tail)[k].Cells += cells
	} else if k < TailLength {
		*tail = slices.Insert((*tail)[:min(len(*tail), TailLength-1)], k, Tally{value, cells})
	}
	if len(*tail) == TailLength {
		*bound = (*tail)[TailLength-1].Value
	}
}

// Tails finds the most extreme values of each column over the given rows, and counts their cells, in one pass.
func (g *Grid) Tails(ctx context.Context, rows []int, threads int) ([]Tails, error) {
	see := func(tails []Tails, _ int, row []float64) {
		for j, value := range row {
			if t := &tails[j]; value >= t.high || value <= t.low { // Most cells fail both, as NaN does.
				t.add(value, 1)
			}
		}
	}
	return summarize(ctx, g, rows, threads, see, func(t *Tails, other Tails) {
		for _, tally := range slices.Concat(other.Positive, other.Negative) {
			t.add(tally.Value, tally.Cells)
		}
	})
}
