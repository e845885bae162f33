package knn

import (
	"context"
	"math"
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
	panels      [][]uint32 // by segment, block after block
	packed      bool
	sieve       simd.Sieve
	list        []int32  // the rows still in the running for a block
	hits        [2][]hit // for the lanes, and for the rows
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

// prepare readies the sieve for the two groups. It returns a bound from below on the distance
// between the places from which their fronts are measured.
func (s *sifter) prepare() float32 {
	s.delta.set(s.frame, s.lanes.group, s.rows.group)
	s.lanes.face(s.frame, &s.delta, 1)
	s.rows.face(s.frame, &s.delta, -1)
	n := s.rows.size()
	resize(&s.list, n+simd.SiftSlack)
	resize(&s.sieve.Sums, n+1)
	resize(&s.sieve.Masks, n+simd.SiftSlack)
	for i := range resize(&s.sieve.Rows, n+1)[:n] {
		s.sieve.Rows[i] = simd.Side{Limit: s.widen * s.rows.limits[i], Base: s.rows.bases[i]}
	}
	if s.delta.length < 1e-17 {
		return -infinity // the groups have no direction
	}
	return float32(3 * s.delta.length * (1 - 0x1p-18))
}

// compare finds the candidates between the two groups. Each block meets only the rows that come
// near enough to it along the line between the centres.
func (s *sifter) compare(ctx context.Context) {
	apart, n := s.prepare(), s.rows.size()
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
	if len(s.hits[0])+len(s.hits[1]) > hitBatch {
		s.store()
	}
}
