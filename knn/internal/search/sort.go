package search

// Sorting the lists of a search by comparisons would mispredict a branch for most of them. So items
// are ordered by a rounded key, with no branch, and an insertion sort repairs what the rounding
// confused. A short list is ordered by counting, for each item, the smaller ones: that is quadratic,
// but runs on whole vectors. A longer one takes a radix sort, and a very long one is first split by
// quickselect, which bounds the work of the repair.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
)

const (
	rankBits   = 7
	rankItems  = 1 << rankBits // up to here, counting is quicker than the radix sort
	radixItems = 512
)

// A Sorter is scratch space for sorting. The zero value is ready for use.
type Sorter struct {
	keys, ranks [radixItems + simd.RankSlack]int32
	items       [radixItems]Neighbor
	long        []Neighbor
}

// rank ranks the first n keys, which must differ.
func (s *Sorter) rank(n int) []int32 {
	simd.Ranks(s.ranks[:n], s.keys[:n])
	return s.ranks[:n]
}

// Sort orders a list by distance, then by row.
func (s *Sorter) Sort(list []Neighbor) {
	if s.sortByDistance(list) {
		return
	}
	for lo := 0; lo < len(list); {
		hi := lo + 1
		for hi < len(list) && list[hi].Dist2 == list[lo].Dist2 {
			hi++
		}
		if hi-lo > 1 {
			slices.SortFunc(list[lo:hi], func(a, b Neighbor) int { return int(a.Row - b.Row) })
		}
		lo = hi
	}
}

// sortByDistance reports whether the distances are known to differ.
func (s *Sorter) sortByDistance(list []Neighbor) (distinct bool) {
	switch {
	case len(list) <= rankItems:
		s.orderByRanks(list)
	case len(list) <= radixItems:
		s.orderByRadix(list)
	default:
		half := len(list) / 2
		Partition(list, half)
		s.sortByDistance(list[:half])
		s.sortByDistance(list[half:])
		return false
	}
	distinct = true
	for i := 1; i < len(list); i++ {
		for j := i; j > 0 && list[j].Dist2 <= list[j-1].Dist2; j-- {
			if list[j].Dist2 == list[j-1].Dist2 {
				distinct = false
				break
			}
			list[j], list[j-1] = list[j-1], list[j]
		}
	}
	return distinct
}

// orderByRanks nearly sorts a short list. A key is a rounded distance above the item's place, which
// makes all keys differ.
func (s *Sorter) orderByRanks(list []Neighbor) {
	var top uint64 // numbers that are not negative order as their bits do
	for _, n := range list {
		top = max(top, math.Float64bits(n.Dist2))
	}
	factor := min((1<<(30-rankBits))/math.Float64frombits(top), math.MaxFloat64)
	for i, n := range list {
		s.keys[i] = int32(n.Dist2*factor)<<rankBits | int32(i)
		s.items[i] = n
	}
	for i, rank := range s.rank(len(list)) {
		list[rank] = s.items[i]
	}
}

// orderByRadix nearly sorts a list, by the first 16 bits in which its distances differ. A distance
// of 0 would use up most of those, so it does not count.
func (s *Sorter) orderByRadix(list []Neighbor) {
	least, top := uint64(math.MaxInt64), uint64(0)
	for _, n := range list {
		least = min(least, math.Float64bits(n.Dist2)-1)
		top = max(top, math.Float64bits(n.Dist2))
	}
	shift := max(bits.Len64(top-least)-16, 0) & 63
	var low, high [256]uint16
	keys, halfSorted := s.keys[:len(list)], s.ranks[:len(list)]
	for i, n := range list {
		key := uint16((max(math.Float64bits(n.Dist2), least) - least) >> shift)
		keys[i] = int32(i)<<16 | int32(key)
		s.items[i] = n
		low[uint8(key)]++
		high[key>>8]++
	}
	var lowSum, highSum uint16
	for digit := range low {
		low[digit], lowSum = lowSum, lowSum+low[digit]
		high[digit], highSum = highSum, highSum+high[digit]
	}
	for _, key := range keys {
		halfSorted[low[uint8(key)]] = key
		low[uint8(key)]++
	}
	for _, key := range halfSorted {
		list[high[uint8(key>>8)]] = s.items[key>>16]
		high[uint8(key>>8)]++
	}
}

// SortByIndex orders pairs by their indices, which must differ.
func (s *Sorter) SortByIndex(index []int32, values []float64) {
	if len(index) > 2*rankItems { // these keys need no rounding, which favours counting
		s.sortManyByIndex(index, values)
		return
	}
	for i, key := range index {
		s.keys[i] = key
		s.items[i].Dist2 = values[i]
	}
	for i, rank := range s.rank(len(index)) {
		index[rank] = s.keys[i]
		values[rank] = s.items[i].Dist2
	}
}

// sortManyByIndex sorts the indices as if they were the distances of their places.
func (s *Sorter) sortManyByIndex(index []int32, values []float64) {
	s.long = s.long[:0]
	for i, key := range index {
		s.long = append(s.long, Neighbor{Dist2: float64(key), Row: int32(i)})
	}
	s.sortByDistance(s.long)
	for i, n := range s.long {
		index[i] = int32(n.Dist2)
		s.long[i].Dist2 = values[n.Row]
	}
	for i, n := range s.long {
		values[i] = n.Dist2
	}
}

// Partition moves the item of rank k to list[k], with none greater before it and none less after.
// It is quickselect with Lomuto's loop.
func Partition(list []Neighbor, k int) {
	for len(list) > 1 {
		pivot := pivotFor(list, k)
		below := moveBelow(list, pivot)
		if below == 0 { // the pivot is the least value, so set aside all that equal it
			below = moveBelow(list, math.Nextafter(pivot, infinity))
			if k < below || below == 0 {
				return
			}
		}
		if k < below {
			list = list[:below]
		} else {
			list = list[below:]
			k -= below
		}
	}
}

// pivotFor guesses a value a little to the middle of that of rank k, so that k most likely falls
// in the smaller part.
func pivotFor(list []Neighbor, k int) float64 {
	const (
		sampleFrom = 256 // shorter lists do not repay a sample
		sampleSize = 64  // at most; otherwise about √n
		margin     = 2   // places in the sample
	)
	n := len(list)
	if n < sampleFrom {
		a, b, c := list[n/4].Dist2, list[n/2].Dist2, list[n-1-n/4].Dist2
		return max(min(a, b), min(max(a, b), c)) // their median
	}
	var room [sampleSize]Neighbor
	sample := room[:min(sampleSize, 1<<(bits.Len(uint(n))/2))]
	for i := range sample {
		sample[i] = list[SamplePlace(i, len(sample), n)]
	}
	rank := k * len(sample) / n
	if rank < len(sample)/2 {
		rank += margin
	} else {
		rank -= margin
	}
	Partition(sample, rank)
	return sample[rank].Dist2
}

// moveBelow moves the items below the pivot to the front, and counts them.
func moveBelow(list []Neighbor, pivot float64) (below int) {
	for i, item := range list {
		list[i], list[below] = list[below], item
		below += simd.OneIf(item.Dist2 < pivot)
	}
	return below
}
