package scan

// This file passes the pairs that survive all tests, the hits, to the candidate lists of their queries.
// Other workers add to the same lists, so hits are buffered, and added in batches under one lock.

import (
	"math/bits"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// hitBatch is the number of hits worth taking a lock for.
const hitBatch = 256

// A hit is a candidate, with the query whose list it is to join.
type hit struct {
	to        int32 // the query's place in its group
	candidate candidate
}

// addHits makes hits of the pairs that have passed a test, with the bounds that the sieve holds.
// Each hit is written first, and counted only if it is wanted, since the CPU could not predict a branch.
func (f *comparer) addHits(t *blockTest) {
	packed, streamed := f.lanes.state, f.rows.state
	first := int32(t.lanes.Lo)
	laneSlacks := (*[block]float32)(f.lanes.slacks[first:][:block])
	laneLimits := (*[block]float32)(f.lanes.limits[first:][:block])
	laneRows := packed.group.rows[first:]
	for at, row := range t.rows {
		mask := t.sieve.Masks[at] & f.eligible(t.lanes, row)
		sums, base, slack, limit := &t.sieve.Sums[row], f.rows.bases[row], f.rows.slacks[row], f.rows.limits[row]
		if packed.lists != nil {
			reach, number := -infinity, streamed.group.rows[row]
			if streamed.reaches != nil {
				reach = limit
			}
			hits, n := spareBlock(&f.laneHits), 0
			for rest := mask; rest != 0; rest &= rest - 1 {
				lane := bits.TrailingZeros32(rest) & (block - 1)
				lower, upper := f.pairBounds(base-sums[lane], slack+laneSlacks[lane])
				lower += keepAlways[simd.OneIf(lower <= reach)]
				hits[n&(block-1)] = hit{first + int32(lane), candidate{lower, upper, number}}
				n += simd.OneIf(lower <= laneLimits[lane])
			}
			f.laneHits = f.laneHits[:len(f.laneHits)+n]
		}
		if streamed.lists != nil {
			if f.isSelfComparison() { // the row's hit on itself is among those of the lanes
				mask &^= 1 << uint(row-first)
			}
			hits, n := spareBlock(&f.rowHits), 0
			for rest := mask; rest != 0; rest &= rest - 1 {
				lane := bits.TrailingZeros32(rest) & (block - 1)
				lower, upper := f.pairBounds(base-sums[lane], slack+laneSlacks[lane])
				hits[n&(block-1)] = hit{row, candidate{lower, upper, laneRows[lane]}}
				n += simd.OneIf(lower <= limit)
			}
			f.rowHits = f.rowHits[:len(f.rowHits)+n]
		}
	}
	if len(f.laneHits)+len(f.rowHits) > hitBatch {
		f.flushHits()
	}
}

// spareBlock returns room for a block of hits past the end of a list.
func spareBlock(hits *[]hit) *[block]hit {
	if cap(*hits)-len(*hits) < block {
		*hits = slices.Grow(*hits, block)
	}
	return (*[block]hit)((*hits)[len(*hits):][:block])
}

// eligible returns the mask of the lanes that may pair with a streamed row.
func (f *comparer) eligible(lanes search.Span, row int32) uint32 {
	if f.isSelfComparison() {
		lanes.Hi = min(lanes.Hi, int(row)+1)
	}
	mask := uint32(uint64(1)<<lanes.Len() - 1)
	if pieces := f.lanes.state.pieces; pieces != nil {
		for lane, piece := range pieces[lanes.Lo:lanes.Hi] {
			mask &^= uint32(simd.OneIf(piece == f.rows.state.pieces[row])) << lane
		}
	}
	return mask
}

// keepAlways[1], added to a lower bound, marks a candidate that no limit drops.
var keepAlways = [2]float32{0, -infinity}

// pairBounds returns bounds on the squared distance of a pair, given base(u) + base(v) − 2u·v and
// the sum of its slacks.
func (f *comparer) pairBounds(least, slack float32) (lower, upper float32) {
	estimate := least + slack
	upper = estimate + f.errorShare*((estimate+slack)*f.widen-estimate)
	if !(upper >= 0) { // a row too remote to encode, or an estimate below 0
		return 0, 4 * slack
	}
	return least * f.narrow, upper
}

// flushHits adds the buffered hits to their lists, and copies back the limits that have fallen.
func (f *comparer) flushHits() {
	if len(f.laneHits) > 0 {
		f.lanes.state.lists.add(f.selector, f.laneHits, f.lanes.limits)
	}
	if len(f.rowHits) > 0 {
		f.rows.state.lists.add(f.selector, f.rowHits, f.rows.limits)
	}
	for _, h := range f.rowHits {
		f.sides[h.to].Limit = f.widen * f.rows.limits[h.to]
	}
	f.laneHits, f.rowHits = f.laneHits[:0], f.rowHits[:0]
}
