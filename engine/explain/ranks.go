package explain

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A ranker sorts columns, and keeps its memory from one to the next.
type ranker struct {
	keys, spare []uint64 // a value's leading 32 bits, then its row
}

const (
	digitBits = 11
	shortSort = 256 // below this length, clearing the counts costs more than comparing
)

// order returns the rows by rising value, each in the low 32 bits of a key. It is a radix sort on
// the values' leading bits, after which rows that share those are compared in full.
func (r *ranker) order(values []float64) []uint64 {
	r.keys = slices.Grow(r.keys[:0], len(values))[:len(values)]
	for i, value := range values {
		bits := math.Float64bits(value + 0) // −0 becomes 0
		bits ^= uint64(int64(bits)>>63) | 1<<63
		r.keys[i] = bits&^math.MaxUint32 | uint64(i)
	}
	if len(values) < shortSort {
		slices.Sort(r.keys)
	} else {
		r.radixSort()
	}
	byValue := func(a, b uint64) int { return cmp.Compare(values[uint32(a)], values[uint32(b)]) }
	for lo, hi := 0, 0; lo < len(values); lo = hi {
		first, equal := values[uint32(r.keys[lo])], true
		for hi = lo + 1; hi < len(values) && r.keys[hi]>>32 == r.keys[lo]>>32; hi++ {
			equal = equal && values[uint32(r.keys[hi])] == first
		}
		if !equal {
			slices.SortFunc(r.keys[lo:hi], byValue)
		}
	}
	return r.keys
}

func (r *ranker) radixSort() {
	const mask = 1<<digitBits - 1
	r.spare = slices.Grow(r.spare[:0], len(r.keys))[:len(r.keys)]
	var counts [3][mask + 1]uint32
	for _, key := range r.keys {
		counts[0][key>>32&mask]++
		counts[1][key>>(32+digitBits)&mask]++
		counts[2][key>>(32+2*digitBits)]++
	}
	for pass := range counts {
		next, sum := &counts[pass], uint32(0)
		for digit, count := range next {
			next[digit], sum = sum, sum+count
		}
		shift, sorted := uint(32+pass*digitBits)&63, r.spare
		for _, key := range r.keys {
			digit := key >> shift & mask
			sorted[next[digit]] = key
			next[digit]++
		}
		r.keys, r.spare = sorted, r.keys
	}
}

// rank fills dst with the ranks of values, centred and scaled to length 1. Ties share their mean
// rank. It returns the levels, which are the values that many rows have, and the number of such rows.
func (r *ranker) rank(dst, values []float64) (levels []float64, onLevels int) {
	many := max(3, int(math.Ceil(levelShare*float64(len(values)))))
	order, squares := r.order(values), 0.0
	for lo, hi := 0, 0; lo < len(order); lo = hi {
		value := values[uint32(order[lo])]
		for hi = lo + 1; hi < len(order) && values[uint32(order[hi])] == value; {
			hi++
		}
		rank := float64(lo+hi-len(order)) / 2
		for _, key := range order[lo:hi] {
			dst[uint32(key)] = rank
		}
		squares += float64(hi-lo) * rank * rank
		if hi-lo >= many {
			levels, onLevels = append(levels, value), onLevels+hi-lo
		}
	}
	if squares > 0 {
		floats.Scale(1/math.Sqrt(squares), dst)
	}
	return levels, onLevels
}
