package engine

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/prepare"
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn"
)

// epsilon returns the global ε that opt asks for, or 0 if it asks for none.
func (s *Space) epsilon(ctx context.Context, opt Options) (float64, error) {
	if opt.findsEpsilon() && opt.Directed == "" && opt.Neighbors < len(s.first) {
		// The graph needs this search anyway, and ε can be read from it.
		if err := s.Reserve(ctx, max(opt.Neighbors, firstNeighbors)); err != nil {
			return 0, err
		}
	}
	switch {
	case opt.Bandwidth == NearestBandwidth:
		return s.NearestEpsilon(ctx)
	case opt.Bandwidth == ScanBandwidth:
		sums, err := s.KernelSums(ctx)
		if err != nil {
			return 0, err
		}
		return sums.Steepest().Epsilon, nil
	case opt.global():
		return cmp.Or(opt.Epsilon, opt.Radius*opt.Radius/2), nil
	}
	return 0, nil
}

// NearestEpsilon returns Lafon's first guess for ε: the mean over all rows of the squared distance
// to the nearest row that is not a copy.
func (s *Space) NearestEpsilon(ctx context.Context) (float64, error) {
	if len(s.first) < 2 {
		return 0, prepare.ErrAllEqual
	}
	lists, err := s.search(ctx, knn.Query{K: 2})
	if err != nil {
		return 0, err
	}
	sum := 0.0
	for i, copies := range s.copies {
		_, dist2 := lists.Row(i)
		sum += float64(copies) * dist2[1]
	}
	if sum < tiny {
		return 0, errTooSmall
	}
	return sum / float64(len(s.group)), nil
}

// A KernelSum is the value of Σ_ij exp(−d_ij²/ε), over all pairs of rows, at one ε.
type KernelSum struct {
	Epsilon float64 `json:"epsilon"`
	Sum     float64 `json:"sum"`
	Slope   float64 `json:"slope"` // d ln Sum / d ln ε: half the dimension of the data at this scale
}

// KernelSums is the curve of the kernel's sum, in order of rising ε.
type KernelSums []KernelSum

// Steepest returns the point with the largest slope.
func (c KernelSums) Steepest() KernelSum {
	return slices.MaxFunc(c, func(a, b KernelSum) int { return cmp.Compare(a.Slope, b.Slope) })
}

const (
	sampledPairs    = 1 << 20 // distant pairs that stand for all of them
	pointsPerOctave = 8
)

// KernelSums returns the curve from an ε at which each row sees only itself to one at which it
// sees all. Pairs of near neighbours count exactly; in a large table the others are sampled.
func (s *Space) KernelSums(ctx context.Context) (KernelSums, error) {
	if len(s.first) < 2 {
		return nil, prepare.ErrAllEqual
	}
	lists, err := s.search(ctx, knn.Query{K: firstNeighbors})
	if err != nil {
		return nil, err
	}
	lists = lists.Nearest(firstNeighbors, nil)
	pairs, err := s.distantPairs(ctx, lists)
	if err != nil {
		return nil, err
	}
	for i, copies := range s.copies {
		near, dist2 := lists.Row(i)
		for e, j := range near {
			pairs.add(dist2[e], float64(copies)*float64(s.copies[j]))
		}
	}
	return pairs.curve(), nil
}

// distantPairs returns the pairs (i, j) with j not in the list of i. It takes the distinct points
// in blocks, and pairs each block with the same few points, so that both stay in cache.
func (s *Space) distantPairs(ctx context.Context, lists *knn.Lists) (histogram, error) {
	const block = 64
	n, columns := s.distinct.Dims()
	partners := min(n, max(sampledPairs/n, 8))
	if n*n <= 4*sampledPairs {
		partners = n
	}
	shuffled := vec.Sample(n, n)
	parts, err := parallel.Map(ctx, s.resources.Threads, n, max(block, n/256), func(_, lo, hi int) histogram {
		pairs, x, y := histogram{}, make([]float64, columns), make([]float64, columns)
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			near, _ := lists.Row(i)
			s.distinct.Row(x, i)
			for p := range partners {
				if j := shuffled[(i/block*partners+p)%n]; !slices.Contains(near, int32(j)) {
					dense.Axpy(-1, x, s.distinct.Row(y, j))
					pairs.add(dense.Dot(y, y), float64(s.copies[i])*float64(s.copies[j])*float64(n)/float64(partners))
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

type bin struct{ count, total float64 }

func (h histogram) add(d2, count float64) {
	key := uint32(math.Float64bits(d2) >> 46)
	b := h[key]
	h[key] = bin{b.count + count, b.total + count*d2}
}

func (h histogram) curve() KernelSums {
	var bins []bin
	for _, key := range slices.Sorted(maps.Keys(h)) {
		bins = append(bins, h[key])
	}
	mean := func(b bin) float64 { return b.total / b.count }
	// bins[0] holds the distance 0, from each row to itself and its copies.
	low, high := mean(bins[1])/16, min(mean(bins[len(bins)-1])*16, math.MaxFloat64)
	var curve KernelSums
	for step := 0.0; ; step++ {
		point := KernelSum{Epsilon: low * math.Exp2(step/pointsPerOctave)}
		if point.Epsilon > high {
			return curve
		}
		for _, b := range bins {
			if x := mean(b) / point.Epsilon; x < 64 {
				weight := b.count * math.Exp(-x)
				point.Sum += weight
				point.Slope += weight * x
			}
		}
		point.Slope /= point.Sum
		curve = append(curve, point)
	}
}
