package search

// This file has the two classical ways to find a global ε: equations 22 and 23 of Beier, "Study of
// the Diffusion Map Method in the Context of Social Science Data Sets" (master's thesis, 2025).

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/cutoff"
	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
)

// NearestEpsilon returns the mean over all rows of the squared distance to the nearest row that is
// not a copy.
func (s *Searcher) NearestEpsilon(ctx context.Context) (float64, error) {
	lists, err := s.Lists(ctx, knn.Query{K: 2})
	if err := cmp.Or(s.Rows.CheckSpread(), err); err != nil {
		return 0, err
	}
	sum := 0.0
	for i, copies := range s.Rows.Copies {
		nearest := lists.Reach2[i] // That of a list which a huge tie has emptied.
		if _, dist2 := lists.Row(i); len(dist2) > 1 {
			nearest = dist2[1]
		}
		sum += float64(copies) * nearest
	}
	if sum < cutoff.Underflow {
		return 0, errTooSmall
	}
	return sum / float64(len(s.Rows.Point)), nil
}

// A KernelSum is an engine.KernelSum: Σ_ij exp(−d_ij²/ε) at one ε, and d ln Sum / d ln ε.
type KernelSum struct{ Epsilon, Sum, Slope float64 }

const (
	// exactPairs is how many nearest neighbours of each row count exactly in KernelSums. A sample
	// would miss them, and they are the whole sum at a small ε.
	exactPairs = 15
	// sampledPairs is about how many distant pairs stand for all of them. It takes some milliseconds.
	sampledPairs = 1 << 20
	// pointsPerOctave places the steepest ε to within 9%.
	pointsPerOctave = 8
)

// KernelSums returns the curve from an ε at which each row sees only itself to one at which it
// sees all.
func (s *Searcher) KernelSums(ctx context.Context) ([]KernelSum, error) {
	pairs, err := s.allPairs(ctx)
	if err := cmp.Or(s.Rows.CheckSpread(), err); err != nil {
		return nil, err
	}
	return pairs.curve(), nil
}

// AffordablePairs returns about how many pairs of rows fit the budget as a graph.
func (s *Searcher) AffordablePairs() float64 {
	// A pair stands in the lists and in the graph, and as much again is left for the solver and for error.
	const pairBytes = 4 * pages.EntryBytes
	return float64(s.Options.MaxBytes) / pairBytes
}

// Affordable returns about the largest squared distance within which those pairs lie.
func (s *Searcher) Affordable(ctx context.Context) (float64, error) {
	pairs, err := s.allPairs(ctx)
	room, dist2 := s.AffordablePairs(), 0.0
	for _, b := range pairs.sorted() {
		room -= b.count
		if room < 0 {
			break
		}
		dist2 = b.mean()
	}
	return dist2, err
}

// allPairs returns the squared distances between all rows, of which the distant ones may be sampled.
func (s *Searcher) allPairs(ctx context.Context) (histogram, error) {
	if s.given != nil {
		return s.given.pairs(ctx)
	}
	lists, err := s.Lists(ctx, knn.Query{K: exactPairs})
	if err != nil {
		return nil, err
	}
	lists = lists.Nearest(exactPairs, nil)
	pairs, err := s.distantPairs(ctx, lists)
	if err != nil {
		return nil, err
	}
	for i, copies := range s.Rows.Copies {
		near, dist2 := lists.Row(i)
		for e, j := range near {
			pairs.add(dist2[e], float64(copies)*float64(s.Rows.Copies[j]))
		}
	}
	return pairs, nil
}

// distantPairs returns the pairs (i, j) with j not in the list of i. It takes the distinct points
// in blocks, and pairs each block with the same few points, so that both stay in cache.
func (s *Searcher) distantPairs(ctx context.Context, lists *knn.Lists) (histogram, error) {
	const (
		block, fewestPartners = 64, 8
		exactUpTo             = 4 * sampledPairs // A sample of so few pairs would save little.
		mostParts             = 256              // Each part has a histogram of its own.
	)
	distinct, copies := s.Rows.Distinct, s.Rows.Copies
	n, columns := distinct.Dims()
	partners := min(n, max(sampledPairs/n, fewestPartners))
	if n*n <= exactUpTo {
		partners = n
	}
	shuffled := vec.Sample(n, n)
	parts, err := parallel.Map(ctx, s.Options.Threads, n, max(block, n/mostParts), func(_, lo, hi int) histogram {
		pairs, x, y := histogram{}, make([]float64, columns), make([]float64, columns)
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			near, _ := lists.Row(i)
			distinct.Row(x, i)
			for p := range partners {
				if j := shuffled[(i/block*partners+p)%n]; !slices.Contains(near, int32(j)) {
					dense.Axpy(-1, x, distinct.Row(y, j))
					pairs.add(dense.Dot(y, y), float64(copies[i])*float64(copies[j])*float64(n)/float64(partners))
				}
			}
		}
		return pairs
	})
	pairs := histogram{}
	for _, part := range parts {
		for key, b := range part {
			pairs[key] = bin{pairs[key].count + b.count, pairs[key].total + b.total}
		}
	}
	return pairs, err
}

// A histogram of squared distances has 64 bins to the octave, keyed by a float64's leading bits.
type histogram map[uint32]bin

// A bin holds a number of pairs, and the total of their squared distances.
type bin struct{ count, total float64 }

func (b bin) mean() float64 { return b.total / b.count }

func (h histogram) add(d2, count float64) {
	const droppedBits = 52 - 6 // of the mantissa, which leaves 2⁶ bins
	key := uint32(math.Float64bits(d2) >> droppedBits)
	b := h[key]
	h[key] = bin{b.count + count, b.total + count*d2}
}

func (h histogram) sorted() []bin {
	return vec.Map(slices.Sorted(maps.Keys(h)), func(key uint32) bin { return h[key] })
}

func (h histogram) curve() []KernelSum {
	const (
		margin     = 16 // the curve is flat this factor beyond the least and the largest squared distance
		negligible = 64 // e^−64 is lost beside the weight of a row on itself
	)
	bins := h.sorted()
	// bins[0] holds the distance 0, from each row to itself and its copies.
	low, high := bins[1].mean()/margin, min(bins[len(bins)-1].mean()*margin, math.MaxFloat64)
	var curve []KernelSum
	for step := 0.0; ; step++ {
		point := KernelSum{Epsilon: low * math.Exp2(step/pointsPerOctave)}
		if point.Epsilon > high {
			return curve
		}
		for _, b := range bins {
			if x := b.mean() / point.Epsilon; x < negligible {
				weight := b.count * math.Exp(-x)
				point.Sum += weight
				point.Slope += weight * x
			}
		}
		point.Slope /= point.Sum
		curve = append(curve, point)
	}
}
