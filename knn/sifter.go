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
	open, list  []int32 // the rows that may meet any block, and those still in the running for one
	hits        []hit
}

// A hit is a pair that passed all tests, with bounds on its squared distance.
type hit struct {
	lane, row    int32
	lower, upper float32
}

func (w *sweep) newSifter() *sifter {
	return &sifter{
		sweep: w, ruler: w.newRuler(), delta: w.newOffset(), panels: make([][]uint32, len(w.segments)),
		widen: roundUp(1 + slackOf(w.codec.PerWord)),
	}
}

// meet compares an asking group with some indexed ones.
func (s *sifter) meet(ctx context.Context, a int, near []neighbor) {
	s.a, s.packed = a, false
	s.lanes.set(s.asking, a)
	s.readLanes()
	for _, n := range near {
		if s.b = int(n.row); !s.take(a, s.b) {
			continue
		}
		s.rows.set(s.indexed, s.b)
		s.readRows()
		apart := math.Sqrt(n.dist2) * (1 - 0x1p-20)
		if apart > s.lanes.radius+s.rows.radius+reachOfLimit(max(s.lanes.widest, s.rows.widest)) ||
			s.pieces != nil && common(s.lanes.label(), s.rows.label()) != mixed {
			continue
		}
		s.compare(ctx, apart)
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
	s.lanes.widest = widest(s.lanes.limits)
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
	s.rows.widest = widest(s.rows.limits)
}

func widest(limits []float32) float32 {
	var most uint32 // numbers that are not negative order as their bits do
	for _, limit := range limits {
		most = max(most, math.Float32bits(limit))
	}
	return math.Float32frombits(most)
}

// compare finds the candidates between the two groups, whose centres lie at least so far apart.
func (s *sifter) compare(ctx context.Context, apart float64) {
	s.delta.set(s.frame, s.lanes.group, s.rows.group)
	s.lanes.face(s.frame, &s.delta, 1)
	s.rows.face(s.frame, &s.delta, -1)
	if apart < 1e-20 {
		apart = math.Inf(-1) // the groups have no direction
	}
	n, kept, lanes := s.rows.size(), 0, s.lanes.front(0, s.lanes.size())
	resize(&s.open, n)
	resize(&s.list, n+simd.SiftSlack)
	resize(&s.sieve.Rows, n+1)
	resize(&s.sieve.Sums, n+1)
	resize(&s.sieve.Masks, n+simd.SiftSlack)
	for i := range n {
		s.sieve.Rows[i] = simd.Side{Limit: s.widen * s.rows.limits[i], Base: s.rows.bases[i]}
		s.open[kept] = int32(i)
		kept += s.rows.frontOf(i).meets(lanes, apart)
	}
	rows := s.rows.front(0, n)
	// While limits are infinite, take few rows at a time, so that they fall before most are tested.
	step := n
	if s.lanes.widest == infinity {
		step = block
	}
	for lo := 0; lo < kept; lo, step = lo+step, max(lo+step, step) {
		for first := 0; first < s.lanes.size() && ctx.Err() == nil; first += block {
			last, skip := min(first+block, s.lanes.size()), 0
			if s.diagonal() {
				skip = first
			}
			if lo+skip < kept && s.lanes.front(first, last).meets(rows, apart) == 1 {
				s.sift(first, last, s.open[lo+skip:min(lo+skip+step, kept)])
			}
		}
	}
	s.lanes.widest = widest(s.lanes.limits)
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
func (s *sifter) sift(first, last int, rows []int32) {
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
	list := append(s.list[:0], rows...)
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
	s.hits = s.hits[:0]
	for i, row := range list {
		mask := s.sieve.Masks[i] & s.eligible(first, last, row)
		if s.complete() {
			s.boundBySums(first, row, mask)
		} else {
			s.boundByWholes(first, row, mask)
		}
	}
	if len(s.hits) > 0 {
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

// boundBySums makes hits of the marked lanes, with the bounds that the sieve holds.
func (s *sifter) boundBySums(first int, row int32, mask uint32) {
	sums, base, slack, narrow := &s.sieve.Sums[row], s.rows.bases[row], s.rows.slacks[row], 1/s.widen
	for ; mask != 0; mask &= mask - 1 {
		lane := bits.TrailingZeros32(mask) % block
		least := base - sums[lane]
		upper := (least + 2*(slack+s.lanes.slacks[first+lane])) * s.widen
		if !(upper >= 0) { // a wild row
			least, upper = 0, infinity
		}
		s.hits = append(s.hits, hit{int32(first + lane), row, least * narrow, upper})
	}
}

// boundByWholes tests the marked lanes on all columns, and makes hits of those that pass.
func (s *sifter) boundByWholes(first int, row int32, mask uint32) {
	lanes := s.lanes.dots[:0] // free between calls of face
	for ; mask != 0; mask &= mask - 1 {
		lanes = append(lanes, int32(first+bits.TrailingZeros32(mask)))
	}
	words, place, dots := s.indexed.wholeWords, s.rows.lo+int(row), s.ruler.keys[:len(lanes)]
	s.codec.Dots(dots, lanes, s.indexed.wholeCodes[place*words:][:words], s.asking.wholeCodes[s.lanes.lo*words:], words)
	y := s.indexed.wholes[place]
	for i, lane := range lanes {
		x := s.asking.wholes[s.lanes.lo+int(lane)]
		lengths, e := float64(x.length2)+float64(y.length2), float64(x.error)+float64(y.error)
		dist2, rounding := lengths-2*float64(x.scale)*float64(y.scale)*float64(dots[i]), 0x1p-22*lengths
		most := math.Sqrt(dist2 + rounding)
		lower := dist2 - rounding - 2*e*most // (d − e)² ≥ d² − 2·e·d
		if limit := max(s.lanes.limits[lane], s.rows.limits[row]); !(lower > float64(limit)) {
			if !(lower > 0) {
				lower = 0
			}
			s.hits = append(s.hits, hit{lane, row, roundDown(lower), roundUp((most + e) * (most + e))})
		}
	}
}

// store hands the hits to the pool, and learns how far that lowered the limits.
func (s *sifter) store() {
	s.locks[s.a].Lock()
	for _, h := range s.hits {
		place := s.lanes.lo + int(h.lane)
		s.add(s.ruler, place, candidate{h.lower, h.upper, s.indexed.order[s.rows.lo+int(h.row)]})
		s.lanes.limits[h.lane] = s.limits[place]
	}
	s.locks[s.a].Unlock()
	if !s.self {
		return
	}
	s.locks[s.b].Lock()
	defer s.locks[s.b].Unlock()
	for _, h := range s.hits {
		if place, other := s.rows.lo+int(h.row), s.lanes.lo+int(h.lane); place != other {
			s.add(s.ruler, place, candidate{h.lower, h.upper, s.indexed.order[other]})
			s.rows.limits[h.row], s.sieve.Rows[h.row].Limit = s.limits[place], s.widen*s.limits[place]
		}
	}
}
