package scan

// This file compares two groups. It rules out pairs of rows in four steps, each dearer than the last:
//
//  1. all of them, if the bounding balls of the groups lie too far apart (compare);
//  2. a row and a block, if they lie too far apart along the axis through the two centres (selectByAxis);
//  3. a row and a block, by a quick test of their leading coordinates (prefilter.go);
//  4. a row and a block, by the integer products of one segment after another (sift).
//
// The pairs that are left become hits (hits.go). A row of the packed group is called a lane, since
// it fills one lane of the SIMD vectors, and a block is 32 lanes.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// block is the number of rows that are packed together.
const block = simd.Block

// A comparer compares one pair of groups after another, for one worker.
type comparer struct {
	projection *projection
	selector   *search.Selector
	errorShare float32
	widen      float32 // 1 + α
	narrow     float32 // its inverse

	lanes, rows    rowBounds // of the packed and the streamed group
	offset         offset
	packed         packedGroup
	prefilterState prefilterState
	sides          []simd.Side
	blocks         []blockTest
	laneHits       []hit
	rowHits        []hit
}

// A blockTest is the state of the pairs between one block and some streamed rows.
type blockTest struct {
	lanes search.Span // of the block in its group
	rows  []int32     // those not yet ruled out
	sieve simd.Sieve
}

// start readies a comparer for a sweep. It may have served an earlier one on the same index.
func (f *comparer) start(s *sweep, worker int) {
	// Long rows leave the cache before the next block needs them, so several blocks share each reading.
	const coordinatesPerBlock, maxBlocks = 1024, 16
	f.selector, f.errorShare = s.request.NewSelector(worker), s.errorShare
	if f.projection != nil {
		return
	}
	proj := s.index.projection
	f.projection, f.offset = proj, proj.newOffset()
	f.widen = roundUp(1 + proj.codec.Rounding)
	f.narrow = 1 / f.widen
	f.blocks = make([]blockTest, min(1+proj.width()/coordinatesPerBlock, maxBlocks))
	for i := range f.blocks {
		f.blocks[i].sieve.Lanes = new(simd.Sides)
	}
}

// setPacked chooses the packed group of the next comparisons, and renews its limits.
func (f *comparer) setPacked(p *groupState) {
	if p.lists != nil {
		p.lists.renewLimits(f.selector)
	}
	if p.matrix != nil {
		p.matrix.renewLimits()
	}
	f.lanes.set(p)
}

// compare finds the candidates between the packed group and a streamed one, whose centres lie at the
// given squared distance.
func (f *comparer) compare(ctx context.Context, streamed *groupState, centers2 float64) {
	packed := f.lanes.state
	if search.CommonPiece(packed.piece, streamed.piece) != search.Mixed {
		return
	}
	if streamed.lists != nil && packed.lists == nil { // setPacked never sees these queries
		streamed.lists.renewLimits(f.selector)
	}
	f.rows.set(streamed)
	widest := math.Sqrt(float64(max(f.lanes.widest, f.rows.widest)))
	if math.Sqrt(centers2)*(1-roundingRoom) > packed.group.radius+streamed.group.radius+widest {
		return
	}
	separation := f.prepare()
	f.prefilterState.tested, f.prefilterState.passed = 0, 0
	if greatest(f.rows.extents) < separation-greatest(f.lanes.ballExtents) && greatest(f.rows.ballExtents) < separation-greatest(f.lanes.extents) {
		return // as selectByAxis would find for every block
	}
	// While limits are infinite, take few rows at first, so that they fall before most are tested.
	rows := search.Span{Hi: f.rows.len()}
	if f.lanes.widest == infinity && packed.matrix == nil {
		rows.Hi = block
	}
	for rows.Lo < f.rows.len() {
		f.testBlocks(ctx, rows, separation)
		f.flushHits()
		rows = search.Span{Lo: rows.Hi, Hi: 2 * rows.Hi}
	}
	f.lanes.widest = greatest(f.lanes.limits)
}

// prepare sets the bounds of both groups. It returns their separation: a lower bound on the distance
// between the origins from which their extents are measured. Two rows can be neighbours only if the extent
// of one and the ball extent of the other add up to that.
func (f *comparer) prepare() float32 {
	const (
		noDirection  = 1e-17   // centres closer than this have no line between them in float32
		extentsError = 0x1p-18 // bounds the rounding of the extents, as a share of the result
	)
	f.offset.set(f.projection, f.lanes.state.group, f.rows.state.group)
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
	return float32(3 * f.offset.length * (1 - extentsError))
}

// isSelfComparison tells whether a group is compared with itself, so that each pair would come twice.
func (f *comparer) isSelfComparison() bool { return f.lanes.state == f.rows.state }

// testBlocks tests every block against some streamed rows.
func (f *comparer) testBlocks(ctx context.Context, rows search.Span, separation float32) {
	open := 0
	for first := 0; first < f.lanes.len() && ctx.Err() == nil; first += block {
		skipped := first * simd.OneIf(f.isSelfComparison())
		test := &f.blocks[open]
		test.lanes = search.Span{Lo: first, Hi: min(first+block, f.lanes.len())}
		if f.selectByAxis(test, search.Span{Lo: rows.Lo + skipped, Hi: rows.Hi + skipped}, separation) {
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

// selectByAxis starts a block's test with those of the rows that come near enough to it along the axis
// through the centres. It tells whether there are any.
func (f *comparer) selectByAxis(t *blockTest, rows search.Span, separation float32) bool {
	n, first, last := f.rows.len(), t.lanes.Lo, t.lanes.Hi
	extent, ballExtent := greatest(f.lanes.extents[first:last]), greatest(f.lanes.ballExtents[first:last])
	room := search.Resize(&t.rows, n+simd.SiftSlack)
	t.rows = simd.Either(room, rows.Lo, f.rows.extents[:min(rows.Hi, n)], f.rows.ballExtents, separation-ballExtent, separation-extent)
	if pieces := f.lanes.state.pieces; pieces != nil {
		piece := commonPiece(pieces[first:last])
		t.rows = slices.DeleteFunc(t.rows, func(row int32) bool { return f.rows.state.pieces[row] == piece })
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

// sift multiplies the rows of some tests by their blocks, segment by segment. A row leaves once the
// bound rules out all 32 lanes, and the pairs that pass the last segment become hits.
func (f *comparer) sift(tests []blockTest) {
	f.projection.pack(&f.packed, f.lanes.state.group)
	for i := range tests {
		f.prefilter(&tests[i])
	}
	for segment, records := range f.rows.state.group.records {
		words, left := f.projection.words(segment), 0
		for i := range tests {
			t := &tests[i]
			codes := f.packed.segments[segment][t.lanes.Lo/block*simd.PackedWords(words):]
			t.rows = f.projection.codec.Sift(&t.sieve, t.rows, records, codes, words, segment == 0)
			left += len(t.rows)
		}
		if left == 0 {
			return
		}
	}
	for i := range tests {
		if matrix := f.lanes.state.matrix; matrix != nil {
			matrix.add(f, &tests[i])
		} else {
			f.addHits(&tests[i])
		}
	}
}
