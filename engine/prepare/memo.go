package prepare

// Counts, and shares of small counts, take few different values. The two hash tables here let a
// step do its costly work, a logarithm or a sort, once for each value rather than for each cell.

import (
	"math"
	"math/bits"
	"slices"
)

// slotOf returns a number below 2^size that depends on all the bits of value.
func slotOf(value float64, size int) uint64 {
	const golden = 0x9e3779b97f4a7c15 // 2⁶⁴ over the golden ratio, whose multiples spread evenly
	key := math.Float64bits(value)
	return (key ^ key>>32) * golden >> (64 - size)
}

// memoSize makes a memo of 512 KiB, which stays in the second-level cache.
const memoSize = 15

// A memo remembers recent results of a function. It serves one goroutine.
type memo struct {
	function func(float64) float64
	slots    [1 << memoSize]struct{ argument, result float64 }
}

func newMemo(function func(float64) float64) *memo {
	m := &memo{function: function}
	atZero := function(0)
	for k := range m.slots {
		m.slots[k].result = atZero
	}
	return m
}

func (m *memo) of(x float64) float64 {
	slot := &m.slots[slotOf(x, memoSize)]
	if slot.argument != x {
		slot.argument = x
		slot.result = m.function(x)
	}
	return slot.result
}

// A histogram holds the different values of a column. It keeps its memory from one column to the next.
type histogram struct {
	values  []float64 // in the order of their first cells
	weights []float64 // the total of the rows that have each
	places  []int32   // of each cell's value
	slots   []int32   // the hash table: one more than a place, or 0
}

// count makes the histogram of a column without NaN.
func (h *histogram) count(column []float64, w rowWeights) {
	size := bits.Len(uint(len(column))) + 1 // the table stays under half full
	h.slots = slices.Grow(h.slots[:0], 1<<size)[:1<<size]
	clear(h.slots)
	values, weights, slots := h.values[:0], h.weights[:0], h.slots
	h.places = slices.Grow(h.places[:0], len(column))[:len(column)]
	for i, cell := range column {
		slot := slotOf(cell+0, size) // −0 + 0 is +0
		for slots[slot] != 0 && values[slots[slot]-1] != cell {
			slot = (slot + 1) & uint64(len(slots)-1)
		}
		if slots[slot] == 0 {
			values = append(values, cell)
			weights = append(weights, 0)
			slots[slot] = int32(len(values))
		}
		h.places[i] = slots[slot] - 1
		weights[slots[slot]-1] += w.of(i)
	}
	h.values, h.weights = values, weights
}
