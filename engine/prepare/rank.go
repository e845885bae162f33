package prepare

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// An entry is a value of a row.
type entry struct {
	value  float64
	column int32
	key    uint32 // 24 bits that never fall as value rises
}

var spareEntries = sync.Pool{New: func() any { return new([]entry) }}

// rank replaces each value by its rank, counted from the middle. Values that are equal up to
// rounding share their mean rank.
func rank(row []float64) {
	memory := spareEntries.Get().(*[]entry)
	defer spareEntries.Put(memory)
	*memory = slices.Grow((*memory)[:0], 2*len(row))[:2*len(row)]
	sorted := sortRow(row, *memory)
	for lo, hi := 0, 1; lo < len(sorted); lo, hi = hi, hi+1 {
		for hi < len(sorted) && (summary{low: sorted[lo].value, high: sorted[hi].value}).constant(lastBits) {
			hi++
		}
		for _, tied := range sorted[lo:hi] {
			row[tied.column] = float64(lo+hi-len(row)) / 2
		}
	}
}

// sortRow returns the entries of row in ascending order, in one half of memory. Comparisons are
// slow because their branches cannot be predicted, so a radix sort by the leading bits goes first.
// It leaves out of order only values that agree to about five digits.
func sortRow(row []float64, memory []entry) []entry {
	const short = 16 // entries that are sorted sooner than 256 buckets are counted
	entries, spare := memory[:len(row)], memory[len(row):]
	for j, x := range row {
		bits := math.Float32bits(float32(x))
		entries[j] = entry{x, int32(j), (bits ^ (uint32(int32(bits)>>31) | 1<<31)) >> 8}
	}
	for shift := 0; shift < 24 && len(row) > short; shift += 8 {
		sortByByte(spare, entries, shift)
		entries, spare = spare, entries
	}
	for k := 1; k < len(entries); k++ {
		if entries[k].value < entries[k-1].value {
			slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
			break
		}
	}
	return entries
}

// sortByByte is a stable counting sort by one byte of the keys.
func sortByByte(dst, src []entry, shift int) {
	var next [256]int32
	for _, e := range src {
		next[byte(e.key>>(shift&31))]++
	}
	total := int32(0)
	for b, count := range &next {
		next[b], total = total, total+count
	}
	for _, e := range src {
		b := byte(e.key >> (shift & 31))
		dst[next[b]] = e
		next[b]++
	}
}
