package simd

import "slices"

// Fan is the number of boxes that Gaps measures at once.
const Fan = 16

// distanceGroup is the number of running sums in a distance.
const distanceGroup = 16

// searchKernels are the kernels of one path that serve the neighbour search. The callers below
// have checked all bounds. Apart from the codecs, each gives the same bits as its portable twin.
type searchKernels struct {
	gaps       func(gaps *[Fan]float64, x, scale, low, high []float64, limit float64) uint32
	ranks      func(ranks, keys []int32)
	either     func(list []int32, first int, a, b []float32, leastA, leastB float32) int
	distance64 func(z, x, scale, y, next []float64) float64
	distance32 func(z, x, scale []float64, y, next []float32) float64
	distance8  func(z, x, scale []float64, y, next []uint8) float64
	fast, fine *Codec
	levels     levelKernels

	// This is nil on paths where it would be no faster than a Codec's Sift.
	prefilter prefilterKernel

	// These are nil on paths that take one row at a time.
	distances64 func(dst, x, scale []float64, data []float64, starts []int)
	distances32 func(dst, x, scale []float64, data []float32, starts []int)
	distances8  func(dst, x, scale []float64, data []uint8, starts []int)
	block64     blockKernel[float64]
	block32     blockKernel[float32]
	block8      blockKernel[uint8]
}

var (
	portableSearch = searchKernels{
		gaps: gapsGo, ranks: ranksGo, either: eitherGo,
		distance64: distanceGo[float64], distance32: distanceGo[float32], distance8: distanceGo[uint8],
		fast: portableShorts, fine: portableShorts, levels: portableLevels,
	}
	search = searchKernelsOf(Active())
)

// Gaps sets gaps[i] to the scaled squared distance from x to box i, whose column c runs from
// low[c·Fan + i] to high[c·Fan + i]. It returns a mask of the gaps that are at most limit.
func Gaps(gaps *[Fan]float64, x, scale, low, high []float64, limit float64) uint32 {
	_ = x[0]
	return search.gaps(gaps, x, scale[:len(x)], low[:len(x)*Fan], high[:len(x)*Fan], limit)
}

// RankSlack is the room that Ranks needs past the end of its slices.
const RankSlack = 32

// Ranks sets ranks[i] to the number of keys below keys[i], in quadratic time. Both slices need a
// capacity of len(keys) + RankSlack.
func Ranks(ranks, keys []int32) {
	if n := len(keys); n > 0 {
		search.ranks(ranks[:n:n+RankSlack], keys[:n:n+RankSlack])
	}
}

// Distance returns Σ (scale[c]·(x[c] − y[c]))², where an empty scale stands for ones. It sums in
// one fixed order, which for fewer than SerialColumns is from left to right. It also prefetches
// next, the row to be measured after y.
func Distance[T float64 | float32 | uint8](x, scale []float64, y, next []T) float64 {
	return Difference(nil, x, scale, y, next)
}

// Difference is Distance that also sets z[c] to scale[c]·(y[c] − x[c]), unless z is empty.
func Difference[T float64 | float32 | uint8](z, x, scale []float64, y, next []T) float64 {
	whole, sum := len(x)&^(distanceGroup-1), 0.0
	y = y[:len(x)]
	if len(z) > 0 {
		z = z[:len(x)]
	}
	if len(scale) > 0 || len(z) > 0 {
		scale = scale[:len(x)]
	}
	if whole > 0 {
		switch y := any(y).(type) {
		case []float64:
			sum = search.distance64(z, x[:whole], scale, y, any(next).([]float64))
		case []float32:
			sum = search.distance32(z, x[:whole], scale, y, any(next).([]float32))
		case []uint8:
			sum = search.distance8(z, x[:whole], scale, y, any(next).([]uint8))
		}
	}
	for c := whole; c < len(x); c++ {
		sum += square(z, float64(y[c])-x[c], scale, c)
	}
	return sum
}

// Widen fills dst with the numbers of data, a []float64, []float32 or []uint8, from a place on.
func Widen(dst []float64, data any, at int) {
	switch data := data.(type) {
	case []float64:
		copy(dst, data[at:])
	case []float32:
		widen(dst, data[at:])
	case []uint8:
		widen(dst, data[at:])
	}
}

// widen converts numbers as their differences from zero, which needs no kernel of its own.
func widen[T float32 | uint8](dst []float64, src []T) {
	for len(dst) >= distanceGroup {
		n := min(len(zeros), len(dst)&^(distanceGroup-1))
		Difference(dst, zeros[:n], ones, src, src)
		dst, src = dst[n:], src[n:]
	}
	for c, value := range src[:len(dst)] {
		dst[c] = float64(value)
	}
}

var zeros, ones = make([]float64, 256), slices.Repeat([]float64{1}, 256)

// DistancesAhead is the number of rows by which Distances fetches ahead.
const DistancesAhead = 2

// Distances sets dst[i] to the Distance from x to the row at data[starts[i]:]. starts must have
// DistancesAhead more entries than dst, and the caller vouches that all its rows lie within data.
func Distances[T float64 | float32 | uint8](dst, x, scale []float64, data []T, starts []int) {
	starts = starts[:len(dst)+DistancesAhead]
	if search.distances64 == nil || len(x) < distanceGroup || len(dst) == 0 {
		for i := range dst {
			dst[i] = Distance(x, scale, data[starts[i]:], data[starts[i+1]:])
		}
		return
	}
	if len(scale) > 0 {
		scale = scale[:len(x)]
	}
	switch data := any(data).(type) {
	case []float64:
		search.distances64(dst, x, scale, data, starts)
	case []float32:
		search.distances32(dst, x, scale, data, starts)
	case []uint8:
		search.distances8(dst, x, scale, data, starts)
	}
}

// SerialColumns is the number of columns below which Gaps and Distance agree to the bit.
const SerialColumns = distanceGroup

// square returns (scale[c]·d)², and stores its root. The conversion keeps the compiler from fusing
// it into a sum.
func square(z []float64, d float64, scale []float64, c int) float64 {
	if c < len(scale) {
		d *= scale[c]
	}
	if c < len(z) {
		z[c] = d
	}
	return float64(d * d)
}

func distanceGo[T float64 | float32 | uint8](z, x, scale []float64, y, _ []T) float64 {
	var sums [distanceGroup]float64
	for c, value := range y[:len(x)] {
		sums[c%distanceGroup] += square(z, float64(value)-x[c], scale, c)
	}
	for half := distanceGroup / 2; half > 0; half /= 2 {
		for i := range half {
			sums[i] += sums[i+half]
		}
	}
	return sums[0]
}

func gapsGo(gaps *[Fan]float64, x, scale, low, high []float64, limit float64) (mask uint32) {
	for i := range gaps {
		sum := 0.0
		for c, value := range x {
			sum += square(nil, value-min(max(value, low[c*Fan+i]), high[c*Fan+i]), scale, c)
		}
		gaps[i] = sum
		if sum <= limit {
			mask |= 1 << i
		}
	}
	return mask
}

func ranksGo(ranks, keys []int32) {
	for i, key := range keys {
		var below int64
		for _, other := range keys {
			below -= (int64(other) - int64(key)) >> 63
		}
		ranks[i] = int32(below)
	}
}

// Either lists, from first on, the places i with a[i] ≥ leastA or b[i] ≥ leastB. All three slices
// need room for SiftSlack more.
func Either(list []int32, first int, a, b []float32, leastA, leastB float32) []int32 {
	n := len(a) - first
	if n <= 0 {
		return list[:0]
	}
	return list[:search.either(list[:n+SiftSlack], first, a[first:][:n:n+SiftSlack], b[first:][:n:n+SiftSlack], leastA, leastB)]
}

func eitherGo(list []int32, first int, a, b []float32, leastA, leastB float32) (kept int) {
	for i, other := range b[:len(a)] {
		list[kept] = int32(first + i)
		kept += OneIf(a[i] >= leastA) | OneIf(other >= leastB)
	}
	return kept
}

// OneIf returns 1 for true and 0 for false. It compiles to no branch, and so serves loops whose
// conditions the CPU could not predict.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
