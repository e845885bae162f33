package scan

// A meeting of two groups rules out pairs in three steps, each dearer than the last:
//
//  1. all of them, if the balls around the groups lie too far apart (meet);
//  2. a row and a block, if they lie too far apart along the line between the centres (admit);
//  3. a row and a block, by the integer products of one segment after another (sift), which in
//     distant groups a cheaper test of the very first codes precedes (screen.go).
//
// The pairs that are left become hits (hits.go). A row of the packed group is called a lane, since
// it fills one lane of the vectors.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// block is the number of rows that are packed together.
const block = simd.Block

// A pairFilter holds one worker's meetings.
type pairFilter struct {
	projection *projection
	selector   *search.Selector
	errorShare float32
	widen      float32 // 1 + α
	narrow     float32 // its inverse

	lanes, rows rowBounds // of the packed and the passing group
	offset      offset
	panels      panels
	screening   screening
	sides       []simd.Side
	blocks      []blockTest
	laneHits    []hit
	rowHits     []hit
}

// A blockTest is the state of the pairs between one block and some passing rows.
type blockTest struct {
	lanes search.Span // of the block in its group
	rows  []int32     // those not yet ruled out
	sieve simd.Sieve
}

func (s *sweep) newPairFilter(worker int) *pairFilter {
	// Long rows leave the cache before the next block needs them, so several blocks share each reading.
	const coordinatesPerBlock, maxBlocks = 1024, 16
	proj := s.index.projection
	blocks := make([]blockTest, min(1+proj.width()/coordinatesPerBlock, maxBlocks))
	for i := range blocks {
		blocks[i].sieve.Lanes = new(simd.Sides)
	}
	widen := roundUp(1 + proj.codec.Rounding)
	return &pairFilter{
		projection: proj,
		selector:   s.request.NewSelector(worker),
		errorShare: s.errorShare,
		widen:      widen,
		narrow:     1 / widen,
		offset:     proj.newOffset(),
		blocks:     blocks,
	}
}

// setPacked chooses the packed party of the next meetings, and renews its limits.
func (f *pairFilter) setPacked(p *party) {
	if p.queries != nil {
		p.queries.renewLimits(f.selector)
	}
	if p.wide != nil {
		p.wide.renewLimits()
	}
	f.lanes.set(p)
}

// meet finds the candidates between the packed party and a passing one, whose centres lie at the
// given squared distance.
func (f *pairFilter) meet(ctx context.Context, passing *party, centers2 float64) {
	packed := f.lanes.party
	if search.CommonPiece(packed.piece, passing.piece) != search.Mixed {
		return
	}
	if passing.queries != nil && packed.queries == nil { // these queries are never packed, so this is their turn
		passing.queries.renewLimits(f.selector)
	}
	f.rows.set(passing)
	widest := math.Sqrt(float64(max(f.lanes.widest, f.rows.widest)))
	if math.Sqrt(centers2)*(1-roundingRoom) > packed.group.radius+passing.group.radius+widest {
		return
	}
	apart := f.prepare()
	f.screening.screened, f.screening.passed = 0, 0
	if greatest(f.rows.fronts) < apart-greatest(f.lanes.reaches) && greatest(f.rows.reaches) < apart-greatest(f.lanes.fronts) {
		return // as admit would find for every block
	}
	// While limits are infinite, take few rows at first, so that they fall before most are tested.
	rows := search.Span{Hi: f.rows.len()}
	if f.lanes.widest == infinity && packed.wide == nil {
		rows.Hi = block
	}
	for rows.Lo < f.rows.len() {
		f.testBlocks(ctx, rows, apart)
		f.handOver()
		rows = search.Span{Lo: rows.Hi, Hi: 2 * rows.Hi}
	}
	f.lanes.widest = greatest(f.lanes.limits)
}

// prepare sets the bounds of both groups. It returns a bound from below on the distance between
// the places from which their fronts are measured.
func (f *pairFilter) prepare() float32 {
	const (
		noDirection = 1e-17   // centres closer than this have no line between them in float32
		frontsError = 0x1p-18 // bounds the rounding of fronts and reaches, as a share of the result
	)
	f.offset.set(f.projection, f.lanes.party.group, f.rows.party.group)
	f.lanes.setBoundsAgainst(f.projection, &f.offset, 1)
	f.rows.setBoundsAgainst(f.projection, &f.offset, -1)
	n := f.rows.len()
	for i := range search.Resize(&f.sides, n+1)[:n] { // the kernel needs a spare one
		f.sides[i] = simd.Side{Limit: f.widen * f.rows.limits[i], Base: f.rows.bases[i]}
	}
	if f.offset.length < noDirection {
		return -infinity
	}
	// Each group measures from ‖δ‖ behind its centre, and the centres are ‖δ‖ apart.
	return float32(3 * f.offset.length * (1 - frontsError))
}

// meetsItself tells whether each pair would come twice.
func (f *pairFilter) meetsItself() bool { return f.lanes.party == f.rows.party }

// testBlocks tests every block against some passing rows.
func (f *pairFilter) testBlocks(ctx context.Context, rows search.Span, apart float32) {
	open := 0
	for first := 0; first < f.lanes.len() && ctx.Err() == nil; first += block {
		skipped := first * search.OneIf(f.meetsItself())
		test := &f.blocks[open]
		test.lanes = search.Span{Lo: first, Hi: min(first+block, f.lanes.len())}
		if f.admit(test, search.Span{Lo: rows.Lo + skipped, Hi: rows.Hi + skipped}, apart) {
			open++
		}
		if open == len(f.blocks) {
			f.sift(f.blocks)
			open = 0
		}
	}
	if open > 0 {
		f.sift(f.blocks[:open])
	}
}

// admit starts a block's test with those of the rows that come near enough to it along the line
// between the centres. It tells whether there are any.
func (f *pairFilter) admit(t *blockTest, rows search.Span, apart float32) bool {
	n, first, last := f.rows.len(), t.lanes.Lo, t.lanes.Hi
	front, reach := greatest(f.lanes.fronts[first:last]), greatest(f.lanes.reaches[first:last])
	room := search.Resize(&t.rows, n+simd.SiftSlack)
	t.rows = simd.Either(room, rows.Lo, f.rows.fronts[:min(rows.Hi, n)], f.rows.reaches, apart-reach, apart-front)
	if pieces := f.lanes.party.pieces; pieces != nil {
		piece := commonPiece(pieces[first:last])
		t.rows = slices.DeleteFunc(t.rows, func(row int32) bool { return f.rows.party.pieces[row] == piece })
	}
	if len(t.rows) == 0 {
		return false
	}
	t.sieve.Rows = f.sides
	search.Resize(&t.sieve.Sums, n+1)
	search.Resize(&t.sieve.Masks, n+simd.SiftSlack)
	for lane := range block {
		limit, base := float32(0), infinity // for a lane past the end of the group
		if first+lane < last {
			limit, base = f.widen*f.lanes.limits[first+lane], f.lanes.bases[first+lane]
		}
		t.sieve.Lanes.Limit[lane] = limit
		t.sieve.Lanes.MinusBase[lane] = -base
	}
	return true
}

// sift passes the rows of some tests through their blocks, segment by segment, and makes hits of
// the pairs that are left.
func (f *pairFilter) sift(tests []blockTest) {
	f.projection.pack(&f.panels, f.lanes.party.group)
	for i := range tests {
		f.screen(&tests[i])
	}
	for segment, records := range f.rows.party.group.records {
		words, left := f.projection.words(segment), 0
		for i := range tests {
			t := &tests[i]
			panel := f.panels.segments[segment][t.lanes.Lo/block*simd.PanelWords(words):]
			t.rows = f.projection.codec.Sift(&t.sieve, t.rows, records, panel, words, segment == 0)
			left += len(t.rows)
		}
		if left == 0 {
			return
		}
	}
	for i := range tests {
		if wide := f.lanes.party.wide; wide != nil {
			wide.add(f, &tests[i])
		} else {
			f.addHits(&tests[i])
		}
	}
}
