package prepare

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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

// largest is the largest magnitude in the column.
func (s summary) largest() float64 { return max(-s.low, s.high) }

// rowsPerResult is the fewest cells of each column that a chunk sums, so that a result for each
// column of each chunk takes little memory.
const rowsPerResult = 64

// summarize describes each column of p, which has at least one row, by the corrected two-pass
// method. The second pass works in units of the column's range, so that neither a large offset
// nor extreme units cost accuracy.
func summarize(ctx context.Context, p *points.Points, w rowWeights, threads int) ([]summary, error) {
	zeros := unstoredWeights(p, w)
	stats, err := extremesAndMeans(ctx, p, w, zeros, threads)
	if err != nil {
		return nil, err
	}
	rows, columns := p.Dims()
	type sums struct{ center, factor, first, second float64 }
	parts, err := parallel.Map(ctx, threads, rows, chunkRows(p, rowsPerResult), func(_, lo, hi int) []sums {
		part, reader := make([]sums, columns), p.NewReader()
		for j, s := range stats {
			part[j] = sums{center: s.mean, factor: 1 / s.unit()}
		}
		for i := lo; i < hi; i++ {
			index, values := reader.Entries(i)
			weight := w.of(i)
			for e, x := range values[:len(index)] {
				s := &part[index[e]]
				u := (x - s.center) * s.factor
				s.first += weight * u
				s.second += weight * u * u
			}
		}
		return part
	})
	if err != nil {
		return nil, err
	}
	for j := range stats {
		var first, second float64
		if zeros[j] > 0 {
			u := -stats[j].mean / stats[j].unit()
			first = u * zeros[j] / float64(rows)
			second = u * first
		}
		for _, part := range parts {
			first += part[j].first / float64(rows)
			second += part[j].second / float64(rows)
		}
		stats[j].mean += first * stats[j].unit()
		stats[j].deviation = math.Sqrt(max(0, second-first*first)) * stats[j].unit()
	}
	return stats, nil
}

// unstoredWeights returns for each column the weight of the rows that do not store it, and so are 0 there.
func unstoredWeights(p *points.Points, w rowWeights) []float64 {
	zeros := make([]float64, p.Width())
	if !p.IsSparse() {
		return zeros
	}
	start, index := points.Pattern(p)
	total := 0.0 // summed in the same order as a full column's, so that their difference is exactly 0
	for i := range p.Len() {
		total += w.of(i)
		for _, j := range index[start[i]:start[i+1]] {
			zeros[j] -= w.of(i)
		}
	}
	floats.AddConst(total, zeros)
	return zeros
}

// unit is the column's range, or a tiny number whose inverse is still finite.
func (s summary) unit() float64 { return max(s.high-s.low, 0x1p-1020) }

// extremesAndMeans is the first pass of summarize, which leaves the deviations at 0.
func extremesAndMeans(ctx context.Context, p *points.Points, w rowWeights, zeros []float64, threads int) ([]summary, error) {
	rows, columns := p.Dims()
	parts, err := parallel.Map(ctx, threads, rows, chunkRows(p, rowsPerResult), func(_, lo, hi int) []summary {
		part := slices.Repeat([]summary{{low: math.Inf(1), high: math.Inf(-1)}}, columns)
		reader := p.NewReader()
		for i := lo; i < hi; i++ {
			index, values := reader.Entries(i)
			share := w.of(i) / float64(rows)
			for e, x := range values[:len(index)] {
				part[index[e]].add(x, x, x*share)
			}
		}
		return part
	})
	if err != nil {
		return nil, err
	}
	stats := parts[0]
	for j := range stats {
		s := &stats[j]
		for _, part := range parts[1:] {
			s.add(part[j].low, part[j].high, part[j].mean)
		}
		if zeros[j] > 0 {
			s.add(0, 0, 0)
		}
		s.mean = min(max(s.mean, s.low), s.high) // exact for a constant column
	}
	return stats, nil
}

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
	deviations := make([]float64, len(stats))
	for j, s := range stats {
		deviations[j] = s.deviation * factors[j]
	}
	return deviations
}

// length is the Euclidean norm, free of overflow and underflow.
func length(values []float64) (norm float64) {
	for _, x := range values {
		norm = math.Hypot(norm, x)
	}
	return norm
}
