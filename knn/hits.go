package knn

import (
	"math/bits"
	"slices"
)

// hitBatch is the number of hits worth taking a lock for.
const hitBatch = 256

// A hit is a candidate on its way to one of the rows of a side.
type hit struct {
	to int32
	candidate
}

// eligible returns the lanes that may pair with a row.
func (s *sifter) eligible(lanes span, row int32) uint32 {
	first, last := lanes.lo, lanes.hi
	if s.diagonal() {
		last = min(last, int(row)+1)
	}
	mask := uint32(uint64(1)<<(last-first) - 1)
	if s.pieces != nil {
		for lane, label := range s.lanePieces[s.a].each[first:last] {
			mask &^= uint32(count(label == s.rowPieces[s.b].each[row])) << lane
		}
	}
	return mask
}

// bound makes hits of the marked lanes, with the bounds that the sieve holds.
func (s *sifter) bound(t *trial, row int32, mask uint32) {
	first, sums, base, narrow := t.lo, &t.Sums[row], s.rows.bases[row], 1/s.widen
	passer, limit := s.passing.order[s.rows.lo+int(row)], s.rows.limits[row]
	forLanes, forRows := slices.Grow(s.hits[0], block), slices.Grow(s.hits[1], block)
	self, turned := count(s.self), count(s.turned)
	allLanes := 1 - self - turned // the pool sorts out those of new rows, which may be wanted for the other's reach
	for ; mask != 0; mask &= mask - 1 {
		lane := bits.TrailingZeros32(mask) % block
		at, packed := first+lane, s.packed.order[s.lanes.lo+first+lane]
		least, slack := base-sums[lane], s.rows.slacks[row]+s.lanes.slacks[at]
		estimate := least + slack
		lower, upper := least*narrow, estimate+s.caution*((estimate+slack)*s.widen-estimate)
		if !(upper >= 0) { // a wild row, or a guess below 0
			lower, upper = 0, 4*slack
		}
		// Write both hits, and keep those that are wanted: which ones is too random for a branch.
		n, m := len(forLanes), len(forRows)
		forLanes, forRows = forLanes[:n+1], forRows[:m+1]
		forLanes[n], forRows[m] = hit{int32(at), candidate{lower, upper, passer}}, hit{row, candidate{lower, upper, packed}}
		forLanes = forLanes[:n+(count(lower <= s.lanes.limits[at])&self|allLanes)]
		forRows = forRows[:m+count(lower <= limit)&(count(packed != passer)&self|turned)]
	}
	s.hits = [2][]hit{forLanes, forRows}
}

// store hands the hits to the pool, and learns how far that lowered the limits.
func (s *sifter) store() {
	s.hand(s.hits[0], &s.lanes, s.a)
	s.hand(s.hits[1], &s.rows, s.b)
	for _, h := range s.hits[1] {
		s.sides[h.to].Limit = s.widen * s.rows.limits[h.to]
	}
	s.hits = [2][]hit{s.hits[0][:0], s.hits[1][:0]}
}

func (s *sifter) hand(hits []hit, to *side, group int) {
	if len(hits) == 0 {
		return
	}
	s.locks[group].Lock()
	defer s.locks[group].Unlock()
	for _, h := range hits {
		place := to.lo + int(h.to)
		shelf := &s.shelf[place]
		if shelf.list = append(shelf.list, h.candidate); len(shelf.list) >= int(shelf.due) {
			s.settle(s.ruler, place)
			to.limits[h.to] = s.limits[place]
		}
	}
}
