package knn

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

const block = simd.Block

// A sifter is one worker's share of a sweep. It packs an asking group into panels, a block of
// queries in each, and passes the rows of indexed groups through them.
type sifter struct {
	*sweep
	ruler       *ruler
	a, b        int // the asking and the indexed group
	lanes, rows side
	delta       offset
	widen       float32    // 1 + α
	panels      [][]uint32 // by segment, block after block; nil until needed
	packed      bool
	sieve       simd.Sieve
	list        []int32  // the rows still in the running for a block
	hits        [2][]hit // for the lanes, and for the rows
}

// A hit is a candidate on its way to one of the rows of a side.
type hit struct {
	to int32
	candidate
}

func (w *sweep) newSifter() *sifter {
	return &sifter{
		sweep: w, ruler: w.newRuler(), delta: w.newOffset(), panels: make([][]uint32, len(w.segments)),
		sieve: simd.Sieve{Lanes: new(simd.Sides)}, widen: roundUp(1 + slackOf(w.codec.PerWord)),
	}
}

// meet compares an asking group with the indexed ones of some ranks.
func (s *sifter) meet(ctx context.Context, a int, ranks span) {
	s.a, s.packed = a, false
	s.lanes.set(s.asking, a)
	s.readLanes()
	for rank := ranks.lo; rank < ranks.hi; rank++ {
		if !s.take(a, rank) {
			continue
		}
		n := s.near[a][rank]
		s.b = int(n.row)
		s.rows.set(s.indexed, s.b)
		s.readRows()
		apart := math.Sqrt(n.dist2) * (1 - 0x1p-20)
		if apart > s.lanes.radius+s.rows.radius+math.Sqrt(float64(max(s.lanes.widest, s.rows.widest))) ||
			s.pieces != nil && common(s.lanes.label(), s.rows.label()) != mixed {
			continue
		}
		s.compare(ctx)
	}
}

// readLanes fetches the limits and pieces of the asking group.
func (s *sifter) readLanes() {
	s.locks[s.a].Lock()
	defer s.locks[s.a].Unlock()
	s.lanes.labels = s.lanes.labels[:0]
	for i := range s.lanes.limits {
		s.lanes.limits[i] = s.refresh(s.ruler, s.lanes.lo+i)
		if s.pieces != nil {
			s.lanes.labels = append(s.lanes.labels, s.pieces.of(int(s.asking.order[s.lanes.lo+i])))
		}
	}
	s.lanes.widest = greatest(s.lanes.limits)
}

// readRows fetches the limits and pieces of the indexed group.
func (s *sifter) readRows() {
	rows := s.indexed.order[s.rows.lo:s.rows.hi]
	switch {
	case s.self:
		s.locks[s.b].Lock()
		copy(s.rows.limits, s.limits[s.rows.lo:])
		s.locks[s.b].Unlock()
	case s.reach2 != nil:
		for i, row := range rows {
			s.rows.limits[i] = s.claim(row)
		}
	case s.pieces != nil:
		for i := range resize(&s.rows.labels, len(rows)) {
			s.rows.labels[i] = s.pieces.label[rows[i]]
		}
	}
	s.rows.widest = greatest(s.rows.limits)
}

// compare finds the candidates between the two groups.
func (s *sifter) compare(ctx context.Context) {
	s.delta.set(s.frame, s.lanes.group, s.rows.group)
	s.lanes.face(s.frame, &s.delta, 1)
	s.rows.face(s.frame, &s.delta, -1)
	apart := float32(3 * s.delta.length * (1 - 0x1p-18)) // the places from which fronts are measured
	if apart < 1e-17 {
		apart = -infinity // the groups have no direction
	}
	n := s.rows.size()
	resize(&s.list, n+simd.SiftSlack)
	resize(&s.sieve.Sums, n+1)
	resize(&s.sieve.Masks, n+simd.SiftSlack)
	for i := range resize(&s.sieve.Rows, n+1)[:n] {
		s.sieve.Rows[i] = simd.Side{Limit: s.widen * s.rows.limits[i], Base: s.rows.bases[i]}
	}
	// While limits are infinite, take few rows at a time, so that they fall before most are tested.
	step := n
	if s.lanes.widest == infinity {
		step = block
	}
	for lo := 0; lo < n; lo, step = lo+step, lo+step {
		for first := 0; first < s.lanes.size() && ctx.Err() == nil; first += block {
			last, from := min(first+block, s.lanes.size()), lo+first*count(s.diagonal())
			front, reach := greatest(s.lanes.fronts[first:last]), greatest(s.lanes.reaches[first:last])
			if rows := simd.Either(s.list, from, s.rows.fronts[:min(from+step, n)], s.rows.reaches, apart-reach, apart-front); len(rows) > 0 {
				s.sift(first, last, rows)
			}
		}
		s.store()
	}
	s.lanes.widest = greatest(s.lanes.limits)
}

// diagonal tells whether a group is meeting itself, so that each pair would come twice.
func (s *sifter) diagonal() bool { return s.self && s.a == s.b }

func (s *sifter) pack() {
	for segment := range s.panels {
		words := s.words(segment)
		size, stride := simd.PanelWords(words), simd.Header+words
		panels := resize(&s.panels[segment], parallel.Chunks(s.lanes.size(), block)*size)
		for first := 0; first < s.lanes.size(); first += block {
			records := s.asking.from(s.frame, segment, s.lanes.lo+first)[:min(block, s.lanes.size()-first)*stride]
			s.codec.Pack(panels[first/block*size:], records, words)
		}
	}
	s.packed = true
}

// sift passes rows through the panel of the queries from first up to last, segment by segment.
func (s *sifter) sift(first, last int, list []int32) {
	if !s.packed {
		s.pack()
	}
	for lane := range block {
		limit, base := float32(0), infinity
		if first+lane < last {
			limit, base = s.widen*s.lanes.limits[first+lane], s.lanes.bases[first+lane]
		}
		s.sieve.Lanes.Limit[lane], s.sieve.Lanes.MinusBase[lane] = limit, -base
	}
	if s.pieces != nil {
		if labels := s.lanes.labels[first:last]; slices.Min(labels) == slices.Max(labels) {
			list = slices.DeleteFunc(list, func(row int32) bool { return s.rows.labels[row] == labels[0] })
		}
	}
	for segment := 0; segment < len(s.segments) && len(list) > 0; segment++ {
		words := s.words(segment)
		panel := s.panels[segment][first/block*simd.PanelWords(words):]
		list = s.codec.Sift(&s.sieve, list, s.indexed.from(s.frame, segment, s.rows.lo), panel, words, segment == 0)
	}
	for i, row := range list {
		s.bound(first, row, s.sieve.Masks[i]&s.eligible(first, last, row))
	}
	if len(s.hits[0])+len(s.hits[1]) > 256 {
		s.store()
	}
}

// eligible returns the lanes that may pair with a row.
func (s *sifter) eligible(first, last int, row int32) uint32 {
	if s.diagonal() {
		last = min(last, int(row)+1)
	}
	mask := uint32(uint64(1)<<(last-first) - 1)
	if s.pieces != nil {
		for lane, label := range s.lanes.labels[first:last] {
			mask &^= uint32(count(label == s.rows.labels[row])) << lane
		}
	}
	return mask
}

// bound makes hits of the marked lanes, with the bounds that the sieve holds.
func (s *sifter) bound(first int, row int32, mask uint32) {
	sums, base, narrow := &s.sieve.Sums[row], s.rows.bases[row], 1/s.widen
	other, limit := s.indexed.order[s.rows.lo+int(row)], s.rows.limits[row]
	forLanes, forRows := slices.Grow(s.hits[0], block), slices.Grow(s.hits[1], block)
	for ; mask != 0; mask &= mask - 1 {
		lane := bits.TrailingZeros32(mask) % block
		at, query := first+lane, s.asking.order[s.lanes.lo+first+lane]
		least, slack := base-sums[lane], s.rows.slacks[row]+s.lanes.slacks[at]
		estimate := least + slack
		lower, upper := least*narrow, estimate+s.caution*((estimate+slack)*s.widen-estimate)
		if !(upper >= 0) { // a wild row, or a guess below 0
			lower, upper = 0, 4*slack
		}
		// Write both hits, and keep those that are wanted: which ones is too random for a branch.
		n, m := len(forLanes), len(forRows)
		forLanes, forRows = forLanes[:n+1], forRows[:m+1]
		forLanes[n], forRows[m] = hit{int32(at), candidate{lower, upper, other}}, hit{row, candidate{lower, upper, query}}
		forLanes = forLanes[:n+(count(lower <= s.lanes.limits[at])|count(!s.self))]
		forRows = forRows[:m+count(lower <= limit)&count(s.self)&count(query != other)]
	}
	s.hits = [2][]hit{forLanes, forRows}
}

// store hands the hits to the pool, and learns how far that lowered the limits.
func (s *sifter) store() {
	s.hand(s.hits[0], &s.lanes, s.a)
	s.hand(s.hits[1], &s.rows, s.b)
	for _, h := range s.hits[1] {
		s.sieve.Rows[h.to].Limit = s.widen * s.rows.limits[h.to]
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
