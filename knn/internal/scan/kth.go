package scan

// This file selects the K-th least of a list of bounds.
//
// A query's limit is the K-th least upper bound among its candidates, or any number a little above
// that. Both ways to find it work on the bounds' bits, which order as the bounds do.

import (
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
)

// Up to so many candidates, to count the smaller ones for each is quicker than a histogram.
const shortList = 64

// A ranker is scratch space for kth.
type ranker struct {
	keys, ranks [shortList + simd.RankSlack]int32
}

// kth returns a number that is at least, and near, the k-th least upper bound. It may return +Inf if
// that lies above the ceiling.
func (r *ranker) kth(list []candidate, k int, ceiling float32) float32 {
	if len(list) > shortList {
		return kthByHistogram(list, k, ceiling)
	}
	keys, ranks := r.keys[:len(list)], r.ranks[:len(list)]
	for i, c := range list {
		keys[i] = bitsOf(c.upper)&^(shortList-1) | int32(i) // the place makes keys differ
	}
	simd.Ranks(ranks, keys)
	key := keys[slices.Index(ranks, int32(k-1))] | (shortList - 1)
	return math.Float32frombits(uint32(min(key, bitsOf(infinity))))
}

// kthByHistogram counts down from the ceiling, or from the greatest bound if there is none. One far
// below the rest, such as a row's distance from itself, would waste the bins, so they span a factor
// of 2 at first, and more only if the k-th lies below that.
func kthByHistogram(list []candidate, k int, ceiling float32) float32 {
	const (
		binBits      = 9
		mantissaBits = 23
		coarserBits  = 3
	)
	top := bitsOf(ceiling)
	if ceiling == infinity {
		top = 0
		for _, c := range list {
			top = max(top, bitsOf(c.upper))
		}
	}
	for shift := mantissaBits - binBits; ; shift += coarserBits {
		var bins [1<<binBits + 2]int32 // the first counts those above the top, and the last those far below
		for _, c := range list {
			bins[clamp((top-bitsOf(c.upper))>>(shift&31)+1, int32(len(bins)-1))]++
		}
		above := len(list) - k - int(bins[0])
		if above < 0 {
			return infinity
		}
		for bin, n := range bins[1 : len(bins)-1] {
			above -= int(n)
			if above < 0 {
				return math.Float32frombits(uint32(top) - uint32(bin)<<shift)
			}
		}
	}
}

func bitsOf(x float32) int32 { return int32(math.Float32bits(x)) }

// clamp limits a number to the range from 0 to most. For an index, min and max would compile to branches.
func clamp(x, most int32) int32 {
	x &^= x >> 31
	excess := x - most
	return most + excess&(excess>>31)
}
