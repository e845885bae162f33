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

// rank fills dst with the ranks of values, centred and scaled to length 1. Ties share their mean
// rank. It returns the levels, which are the values that many rows have, and the number of such rows.
func (r *ranker) rank(dst, values []float64) (levels []float64, onLevels int) {
	many, squares := max(3, int(math.Ceil(levelShare*float64(len(values))))), 0.0
	r.sortRoughly(values)
	keys := r.keys
	var hi, end int // of the tie, and of the run of keys with the same leading bits
	for lo := 0; lo < len(keys); lo = hi {
		if lo == end {
			end, hi = settleRun(keys, values, lo)
		} else {
			hi = endOfTie(keys[:end], values, lo)
		}
		rank := float64(lo+hi-len(keys)) / 2
		for _, key := range keys[lo:hi] {
			dst[uint32(key)] = rank
		}
		squares += float64(hi-lo) * rank * rank
		if hi-lo >= many {
			levels, onLevels = append(levels, values[uint32(keys[lo])]), onLevels+hi-lo
		}
	}
	if squares > 0 {
		floats.Scale(1/math.Sqrt(squares), dst)
	}
	return levels, onLevels
}

// settleRun orders the keys from lo on that share their leading bits by their full values. It
// returns the end of that run, and of the first tie in it.
func settleRun(keys []uint64, values []float64, lo int) (end, tieEnd int) {
	for end = lo + 1; end < len(keys) && keys[end]>>32 == keys[lo]>>32; {
		end++
	}
	if end == lo+1 || endOfTie(keys[:end], values, lo) == end {
		return end, end
	}
	slices.SortFunc(keys[lo:end], func(a, b uint64) int { return cmp.Compare(values[uint32(a)], values[uint32(b)]) })
	return end, endOfTie(keys[:end], values, lo)
}

func endOfTie(keys []uint64, values []float64, lo int) int {
	value, hi := values[uint32(keys[lo])], lo+1
	for hi < len(keys) && values[uint32(keys[hi])] == value {
		hi++
	}
	return hi
}

// sortRoughly orders the rows by the leading 32 bits of their values.
func (r *ranker) sortRoughly(values []float64) {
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
