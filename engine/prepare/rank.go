package prepare

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/radix"
)

// A ranking is the step that replaces values by their ranks among the fitted rows, as shares from 0
// to 1. A new value between two fitted ones is interpolated, and one beyond them gets the nearest rank.
type ranking struct {
	Columns []int `json:"columns"`
	// The k-th of the columns had the different values Values[Start[k]:Start[k+1]], ascending, and
	// these have the Ranks at the same places.
	Start  []int     `json:"start"`
	Values []float64 `json:"-"`
	Ranks  []float64 `json:"-"`
}

func (f *fitter) rank(ctx context.Context) (step, error) {
	chosen, err := f.chooseFunctions()
	if err != nil || !slices.Contains(chosen, Rank) {
		return nil, err
	}
	r := &ranking{Start: []int{0}, Columns: vec.Where[int](len(chosen), func(j int) bool { return chosen[j] == Rank })}
	values, ranks := make([][]float64, len(r.Columns)), make([][]float64, len(r.Columns))
	err = r.eachColumn(ctx, f.batch, func(k int, column []float64, order []int32) {
		below := 0.0
		for lo := 0; lo < len(order); {
			hi, tied := endOfTies(column, order, lo, f.errors[r.Columns[k]]), 0.0
			for _, i := range order[lo:hi] {
				tied += moments.Weight(f.batch.weights, int(i))
			}
			rank := (below + tied/2) / float64(len(column))
			for _, i := range order[lo:hi] {
				if values[k] == nil || values[k][len(values[k])-1] != column[i] {
					values[k], ranks[k] = append(values[k], column[i]), append(ranks[k], rank)
				}
				column[i] = rank
			}
			lo, below = hi, below+tied
		}
	})
	for k := range values {
		r.Start = append(r.Start, r.Start[k]+len(values[k]))
	}
	r.Values, r.Ranks = slices.Concat(values...), slices.Concat(ranks...)
	return r, err
}

// endOfTies returns the first place after lo in order whose value exceeds that at lo by more than
// the relative tolerance.
func endOfTies(values []float64, order []int32, lo int, tolerance float64) int {
	low, hi := values[order[lo]], lo+1
	for hi < len(order) && equalWithin(low, values[order[hi]], tolerance) {
		hi++
	}
	return hi
}

func (r *ranking) apply(ctx context.Context, b *batch) error {
	return r.eachColumn(ctx, b, func(k int, column []float64, order []int32) {
		values, ranks := r.Values[r.Start[k]:r.Start[k+1]], r.Ranks[r.Start[k]:r.Start[k+1]]
		above := 0 // the first of values that is not below the cell
		for _, i := range order {
			cell := column[i]
			if above < len(values) && values[above] < cell {
				further, _ := slices.BinarySearch(values[above:], cell)
				above += further
			}
			switch {
			case above == len(values):
				column[i] = ranks[above-1]
			case above == 0 || values[above] == cell:
				column[i] = ranks[above]
			default:
				part := (cell - values[above-1]) / (values[above] - values[above-1])
				column[i] = ranks[above-1] + part*(ranks[above]-ranks[above-1])
			}
		}
	})
}

// eachColumn lets edit change a copy of the k-th of the ranked columns, given its ascending order, and
// writes the copy back.
func (r *ranking) eachColumn(ctx context.Context, b *batch, edit func(k int, column []float64, order []int32)) error {
	const strip = 8 // columns that are gathered together, since they share a line of the cache
	if err := b.densify(ctx, notice.Phrasef("{apply rank} makes sparse rows dense; use log1p, sqrt or asinh")); err != nil {
		return err
	}
	if err := b.rewrite(ctx, func(int, int, []int32, []float64) notice.Phrase { return "" }); err != nil {
		return err
	}
	rows, width := b.rows.Dims()
	data := b.rows.Raw().Data.([]float64)
	return parallel.For(ctx, b.threads, len(r.Columns), strip, func(_, lo, hi int) {
		buffer, columns, sorter := make([]float64, (hi-lo)*rows), r.Columns[lo:hi], new(radix.Sorter)
		for i := range rows {
			for k, j := range columns {
				buffer[k*rows+i] = data[i*width+j]
			}
		}
		for k := range columns {
			column := buffer[k*rows:][:rows]
			edit(lo+k, column, sorter.Order(column))
		}
		for i := range rows {
			for k, j := range columns {
				data[i*width+j] = buffer[k*rows+i]
			}
		}
	})
}

func (r *ranking) width(columns int) int {
	fits := allWithin(columns, r.Columns...) && vec.IsOffsets(r.Start, len(r.Columns), len(r.Values)) && len(r.Ranks) == len(r.Values)
	for k := range r.Columns {
		fits = fits && r.Start[k] < r.Start[k+1]
	}
	return widthIf(fits, columns)
}

func (r *ranking) rename(names []string) []string {
	for _, j := range r.Columns {
		names[j] = "rank(" + names[j] + ")"
	}
	return names
}
