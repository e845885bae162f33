package scan

// This file replaces candidate lists where each query wants a large share of the table, as when rows are
// placed among landmarks. A row that passes a block's tests is then a candidate of many of its 32 queries,
// and lists would take longer than the tests. So the bounds of such rows are kept as a dense matrix, with
// a column for each lane, quantised to 16-bit levels. Each lane's K-th least upper bound is found by
// bisection, with whole vectors, and pairs are handled one by one only at the end.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// wantsManyRows tells whether a request is best served by a boundMatrix.
func wantsManyRows(r *search.Request) bool {
	const (
		minK       = 32
		maxRowsByK = 256
		maxRows    = math.MaxInt16 // simd.Count counts no more
		// The table's own rows would lose the saving that one comparison serves both groups.
		maxOwnNumbersByK = 100_000
	)
	rule := &r.Rule
	if r.Self && rule.Rows*r.Table.Width()/maxOwnNumbersByK > rule.K {
		return false
	}
	return simd.FastLevels() && r.Pieces == nil && math.IsInf(rule.Radius2, 1) &&
		rule.K >= minK && rule.Rows <= min(maxRowsByK*min(rule.K, maxRows), maxRows)
}

// A boundMatrix holds the candidates of a group of queries. It serves one worker, for group after group.
type boundMatrix struct {
	sweep   *sweep
	queries []int32
	blocks  []matrixBlock

	weights       simd.BoundWeights
	trial, counts simd.Levels
	masks         []uint32
	reachLevels   []int16
	shared        []sharedRow
	meter         blockMeter
}

// A matrixBlock holds the rows that have passed the tests of one block of queries.
type matrixBlock struct {
	rows         []int32
	lower, upper []simd.Levels
	kth          simd.Levels // at least K upper bounds lie in or below this level, unless it is the greatest
	counted      int         // the number of rows when that was last lowered
}

func (w *boundMatrix) reset(s *sweep, queries []int32) {
	w.sweep, w.queries = s, queries
	w.meter.start(s.request)
	for i := range search.Resize(&w.blocks, parallel.Chunks(len(queries), block)) {
		b := &w.blocks[i]
		*b = matrixBlock{rows: b.rows[:0], lower: b.lower[:0], upper: b.upper[:0]}
		for lane := range b.kth {
			b.kth[lane] = math.MaxInt16
		}
	}
}

// add keeps the bounds of the rows that have passed a test. They are those of comparer.pairBounds.
func (w *boundMatrix) add(f *comparer, t *blockTest) {
	w.weights.Lower = f.narrow
	w.weights.Upper = (1 + f.errorShare*(f.widen-1)) * (1 + roundingRoom)
	w.weights.Slack = w.weights.Upper + f.errorShare*f.widen
	for lane, slack := range f.lanes.slacks[t.lanes.Lo:t.lanes.Hi] {
		w.weights.LaneTerms[lane] = w.weights.Slack * slack
	}
	b := &w.blocks[t.lanes.Lo/block]
	had := len(b.rows)
	for _, row := range t.rows {
		b.rows = append(b.rows, f.rows.state.group.rows[row])
	}
	b.lower = slices.Grow(b.lower, len(t.rows))[:len(b.rows)]
	b.upper = slices.Grow(b.upper, len(t.rows))[:len(b.rows)]
	simd.Bounds(b.lower[had:], b.upper[had:], t.rows, t.sieve.Sums, f.rows.bases, f.rows.slacks, &w.weights)
}

// The last steps of a bisection, in levels. Limits that will fall again need be no finer than 1%.
const roughStep, finestStep = 16, 1

// renewLimits lowers the limits of all queries.
func (w *boundMatrix) renewLimits() {
	const worthwhile = 4 // the rows must have grown by one part in so many
	for i := range w.blocks {
		if b := &w.blocks[i]; len(b.rows) > b.counted+b.counted/worthwhile {
			w.bisect(b, roughStep)
		}
	}
}

// bisect lowers the K-th level of each lane by ever smaller steps, as long as K upper bounds remain.
func (w *boundMatrix) bisect(b *matrixBlock, lastStep int) {
	const allLevels, octave = 1 << 15, 1 << 10
	spare := len(b.rows) - w.sweep.request.Rule.K
	if spare < 0 {
		return
	}
	step := octave // a limit seldom falls by more than twice that at once
	if b.counted == 0 {
		step = allLevels
	}
	b.counted = len(b.rows)
	for ; step >= lastStep; step /= 2 {
		for lane, level := range &b.kth {
			w.trial[lane] = int16(max(int(level)-step, math.MinInt16))
		}
		simd.Count(&w.counts, &w.trial, b.upper)
		for lane, above := range &w.counts {
			b.kth[lane] += (w.trial[lane] - b.kth[lane]) * int16(simd.OneIf(int(above) <= spare))
		}
	}
}

// limit returns the squared distance beyond which the i-th query wants no row for its own sake.
func (w *boundMatrix) limit(i int) float32 {
	return simd.LevelEnd(w.blocks[i/block].kth[i%block]) * (1 + roundingRoom)
}

// deliver is like candidateLists.deliver.
func (w *boundMatrix) deliver(ctx context.Context, selector *search.Selector) (failed []int32) {
	for i, query := range w.queries {
		if i%block == 0 {
			if ctx.Err() != nil {
				break
			}
			w.shortlist(i)
			w.meter.measure(w.queries[i:min(i+block, len(w.queries))], w.shared)
		}
		selector.Found = w.meter.list(i % block)
		if !w.sweep.deliverWithin(selector, query, w.limit(i)) {
			failed = append(failed, query)
		}
	}
	return failed
}

// shortlist lists the candidates of the block that starts with a query, once all groups are compared.
func (w *boundMatrix) shortlist(first int) {
	b := &w.blocks[first/block]
	w.bisect(b, finestStep)
	for lane := range w.trial {
		w.trial[lane] = simd.Level(w.limit(first + lane))
		w.meter.limits[lane] = float64(w.limit(first+lane)) * w.sweep.unit2
	}
	reachLevels, masks := search.Resize(&w.reachLevels, len(b.rows)), search.Resize(&w.masks, len(b.rows))
	for i, row := range b.rows {
		reachLevels[i] = simd.Level(w.sweep.reach(row))
	}
	simd.Mark(masks, &w.trial, b.lower, reachLevels)
	inUse := uint32(uint64(1)<<min(len(w.queries)-first, block) - 1)
	table, reach2 := w.sweep.request.Table, w.sweep.request.Rule.Reach2
	w.shared = w.shared[:0]
	for i, row := range b.rows {
		shared := sharedRow{row: row, lanes: masks[i] & inUse, start: table.Raw().Row(int(row)) * table.Width()}
		if reach2 != nil {
			shared.reach = reach2[row] * search.Tie
		}
		w.shared = append(w.shared, shared)[:len(w.shared)+simd.OneIf(shared.lanes != 0)]
	}
}
