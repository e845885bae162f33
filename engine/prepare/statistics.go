package prepare

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/engine/internal/moments"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// Relative errors up to which numbers count as equal.
const (
	lastBits   = 0x1p-50 // after an operation or two
	rounding   = 1e-13   // after many, or after a spreadsheet printed 15 digits
	rounding32 = 0x1p-21 // as quotients of float32 numbers
)

// A summary describes one column.
type summary struct{ low, high, mean, deviation float64 }

// constant reports whether the column varies by no more than the given relative error.
func (s summary) constant(tolerance float64) bool { return equalWithin(s.low, s.high, tolerance) }

// equalWithin reports whether two ascending numbers differ by no more than a relative error.
func equalWithin(low, high, tolerance float64) bool {
	return low == high || high-low <= tolerance*max(-low, high)
}

// spanOf returns the extremes of some values, which are 0 if there are none.
func spanOf(values []float64) summary {
	if len(values) == 0 {
		return summary{}
	}
	return summary{low: floats.Min(values), high: floats.Max(values)}
}

// largest is the largest magnitude in the column.
func (s summary) largest() float64 { return max(-s.low, s.high) }

// sumColumns returns a sum for each column of each chunk of the rows. The sums start as a copy of start,
// and add takes the entries of one row into them. The zeros that sparse rows do not store come last, as one
// entry for each column with their total weight, so that add need not tell sparse rows from dense ones.
func sumColumns[Sum any](ctx context.Context, p *points.Points, w []float64, threads int, start []Sum,
	add func(sums []Sum, columns []int32, values []float64, weight float64),
) ([][]Sum, error) {
	const cellsPerSum = 64 // at least, so that the sums take little memory beside the rows
	return parallel.Map(ctx, threads, p.Len(), chunkRows(p, cellsPerSum), func(_, lo, hi int) []Sum {
		sums, reader := slices.Clone(start), p.NewReader()
		total, stored := 0.0, make([]float64, len(sums)) // weights, which are exactly equal in a full column
		for i := lo; i < hi; i++ {
			columns, values := reader.Entries(i)
			weight := moments.Weight(w, i)
			add(sums, columns, values, weight)
			if p.IsSparse() {
				total += weight
				for _, j := range columns {
					stored[j] += weight
				}
			}
		}
		for j, weight := range stored {
			if weight < total {
				add(sums, []int32{int32(j)}, []float64{0}, total-weight)
			}
		}
		return sums
	})
}

// summarize describes each column of p, which has at least one row, by the corrected two-pass
// method. The second pass works in units of the column's range, so that neither a large offset
// nor extreme units cost accuracy.
func summarize(ctx context.Context, p *points.Points, w []float64, threads int) ([]summary, error) {
	rows := float64(p.Len())
	stats := slices.Repeat([]summary{{low: math.Inf(1), high: math.Inf(-1)}}, p.Width())
	firstPass, err := sumColumns(ctx, p, w, threads, stats, func(part []summary, columns []int32, values []float64, weight float64) {
		share := weight / rows
		for e, j := range columns {
			part[j].add(values[e], values[e], values[e]*share)
		}
	})
	if err != nil {
		return nil, err
	}
	type powers struct{ center, factor, first, second float64 } // sums of u and u², where u = (x − center)·factor
	start := make([]powers, len(stats))
	for j := range stats {
		s := &stats[j]
		for _, part := range firstPass {
			s.add(part[j].low, part[j].high, part[j].mean)
		}
		s.mean = min(max(s.mean, s.low), s.high) // exact for a constant column
		start[j] = powers{center: s.mean, factor: 1 / s.unit()}
	}
	secondPass, err := sumColumns(ctx, p, w, threads, start, func(part []powers, columns []int32, values []float64, weight float64) {
		for e, j := range columns {
			s := &part[j]
			u := (values[e] - s.center) * s.factor
			s.first += weight * u
			s.second += weight * u * u
		}
	})
	if err != nil {
		return nil, err
	}
	for j := range stats {
		var first, second float64
		for _, part := range secondPass {
			first += part[j].first / rows
			second += part[j].second / rows
		}
		stats[j].mean += first * stats[j].unit()
		stats[j].deviation = math.Sqrt(max(0, second-first*first)) * stats[j].unit()
	}
	return stats, nil
}

// unit is the column's range, or a tiny number whose inverse is still finite.
func (s summary) unit() float64 { return max(s.high-s.low, 0x1p-1020) }

// add takes in further values. Its branches are faster than min and max, which look out for NaN.
func (s *summary) add(low, high, partOfMean float64) {
	if low < s.low {
		s.low = low
	}
	if high > s.high {
		s.high = high
	}
	s.mean += partOfMean
}

// spread returns the deviation of each column after it is multiplied by its factor.
func spread(stats []summary, factors []float64) []float64 {
	return vec.Generate(len(stats), func(j int) float64 { return stats[j].deviation * factors[j] })
}
