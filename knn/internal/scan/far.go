package scan

// This file answers new rows that lie far outside the table.
//
// Seen from far away, all rows lie at nearly the same distance, and bounds that allow for a share of
// that distance rule out none. So a far query x, of length R, ranks rows y by
//
//	(‖x − y‖² − R²)/R = ‖y‖²/R − 2x̂·y,    where x̂ = x/R,
//
// whose errors do not grow with R. If x̂ is encoded as u with the error e, and y as b + v with the
// error f, that is at least
//
//	(‖y‖²/R − 2(e‖v‖ + f)) − 2x̂·b − 2u·v,
//
// which has the form that the kernel tests, once a block's queries share the greatest R and e among
// them. The same errors give an upper bound, and the K-th least of those is the query's limit.

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// A farQuery is a query and its length, in the projection's unit.
type farQuery struct {
	query  int32
	length float64
}

// splitFar returns the queries that lie near the table, and the far ones by ascending length.
func (ix *Index) splitFar(ctx context.Context, queries *points.Points, threads int) (near []int32, far []farQuery, err error) {
	const farAlpha = 0.04 // beyond this length times α, the usual bounds pass several times too many rows
	proj := ix.projection
	least := farAlpha / proj.codec.Rounding
	lengths := make([]float64, queries.Len()) // 0 for the near ones
	batches := parallel.PerWorker(threads, func(int) *batch { return new(batch) })
	if err := parallel.For(ctx, threads, len(lengths), parallel.ChunkRows(queries.Width()), func(worker, lo, hi int) {
		b := batches(worker)
		for i := lo; i < hi; i++ {
			length2 := proj.centerRow(search.Resize(&b.spare, queries.Width()), queries, i, min(i+1, hi-1))
			if length2 > least*least && !math.IsInf(length2, 1) && !ix.nearAGroup(b, queries, int32(i)) {
				lengths[i] = math.Sqrt(length2)
			}
		}
	}); err != nil {
		return nil, nil, err
	}
	for i, length := range lengths {
		if length > 0 {
			far = append(far, farQuery{int32(i), length})
		} else {
			near = append(near, int32(i))
		}
	}
	slices.SortFunc(far, func(a, b farQuery) int { return cmp.Compare(a.length, b.length) })
	return near, far, nil
}

// nearAGroup tells whether a query lies in an outlying part of the table, and so is not far from all rows.
func (ix *Index) nearAGroup(b *batch, queries *points.Points, query int32) bool {
	const muchNearer2 = 4 // to a group's centre than to the table's
	ix.projection.read(b, queries, []int32{query}, ix.projection.localWidth())
	x, length2 := b.coordinates.Row(0), b.length2[0]
	return slices.ContainsFunc(ix.groups, func(g *group) bool {
		return muchNearer2*(length2-2*dense.Dot(x, g.center)+dense.Dot(g.center, g.center)) < length2
	})
}

// findFar answers the far queries of a request, a block at a time.
func (ix *Index) findFar(ctx context.Context, r *search.Request, far []farQuery) error {
	searches, giveBack := ix.farSearches.Lend(r, func(f *farSearch, worker int) {
		f.projection, f.request, f.selector = ix.projection, r, r.NewSelector(worker)
		f.sieve.Lanes = new(simd.Sides)
	})
	defer giveBack()
	return parallel.For(ctx, r.Threads, len(far), block, func(worker, lo, hi int) {
		searches(worker).answer(ctx, far[lo:hi], ix.groups)
	})
}

// A farSearch is one worker's state for a block of far queries.
type farSearch struct {
	projection *projection
	request    *search.Request
	selector   *search.Selector

	queries    []farQuery
	directions batch   // x̂ of each query
	error      float64 // the greatest error of their codes
	codes      []uint32
	packed     packedGroup
	sieve      simd.Sieve
	rows       []int32

	spreads []float32 // for each row of the present group, its upper bound less its lower
	lanes   [block]farLane
}

// A farLane holds the rows that have passed for one query.
type farLane struct {
	pending  []search.Neighbor // with lower bounds in place of distances, or −Inf if the row's reach may keep it
	uppers   []search.Neighbor // the least upper bounds
	measured []search.Neighbor
}

func (f *farSearch) answer(ctx context.Context, queries []farQuery, groups []*group) {
	f.start(queries)
	seen := 0
	for _, g := range groups {
		if ctx.Err() != nil {
			return
		}
		f.setBoundsAgainst(g)
		for lo := 0; lo < len(g.rows); {
			hi := min(lo+max(seen, block), len(g.rows)) // few rows at first, so that limits fall early
			f.sift(g, lo, hi)
			seen += hi - lo
			lo = hi
		}
	}
	for lane, q := range queries {
		f.measure(lane)
		f.selector.Deliver(int(q.query))
	}
}

// start encodes and packs the directions of a block of queries.
func (f *farSearch) start(queries []farQuery) {
	proj, n := f.projection, len(queries)
	f.queries = queries
	g := &group{
		rows: make([]int32, n), center: make([]float64, proj.localWidth()), rounded: make([]roundedRow, n),
		records: proj.segmentRecords(search.Resize(&f.codes, proj.codeWords(n)), n),
	}
	for lane, q := range queries {
		g.rows[lane] = q.query
	}
	proj.read(&f.directions, f.request.Queries, g.rows, proj.width())
	f.error = 0
	for lane, q := range queries {
		direction := f.directions.coordinates.Row(lane)
		floats.Scale(1/q.length, direction)
		proj.encodeRow(g, lane, direction, 1, 0)
		f.error = max(f.error, float64(g.rounded[lane].error))
		l := &f.lanes[lane]
		*l = farLane{l.pending[:0], l.uppers[:0], l.measured[:0]}
	}
	proj.pack(&f.packed, g)
	for lane := range block {
		f.sieve.Lanes.Limit[lane] = infinity
		if lane >= n {
			f.sieve.Lanes.Limit[lane], f.sieve.Lanes.MinusBase[lane] = 0, -infinity
		}
	}
}

// rank converts a limit on the squared distance from a query of the given length to one on the
// value by which that ranks rows.
func (f *farSearch) rank(dist2, length float64) float32 {
	proj := f.projection
	rank := dist2/(proj.unit*proj.unit*length) - length
	if rank > nearlyInf {
		return infinity
	}
	return float32(rank + proj.sumError()*math.Abs(rank) + 4*proj.drift(length))
}

// setBoundsAgainst sets each lane's and each row's share of the test against a group.
func (f *farSearch) setBoundsAgainst(g *group) {
	proj, n := f.projection, len(g.rows)
	centerError := 2 * (proj.sumError() + proj.drift(1)) * math.Sqrt(dense.Dot(g.center, g.center))
	for lane := range f.queries {
		f.sieve.Lanes.MinusBase[lane] = float32(2*dense.Dot(g.center, f.directions.coordinates.Row(lane)) + centerError)
	}
	search.Resize(&f.sieve.Sums, n+1)
	search.Resize(&f.sieve.Masks, n+simd.SiftSlack)
	sides := search.Resize(&f.sieve.Rows, n+1)
	shortest, longest := f.queries[0].length, f.queries[len(f.queries)-1].length
	perLength2, perLength := float32((1-proj.sumError())/longest), roundUp(2*(f.error+proj.sumError()))
	spreadPerLength2 := roundUp((1+3*proj.sumError())/shortest - (1-proj.sumError())/longest)
	spreads := search.Resize(&f.spreads, n)
	for i, row := range g.rounded {
		errorBound := perLength*float32(math.Sqrt(float64(row.length2))) + 2*row.error
		sides[i] = simd.Side{Limit: -infinity, Base: perLength2*row.centered2 - errorBound}
		spreads[i] = spreadPerLength2*row.centered2 + 2*(errorBound+float32(centerError))
	}
	if reach2 := f.request.Rule.Reach2; reach2 != nil {
		// A row within a third of the way, whose reach is under half of it, reaches no query.
		half := shortest * proj.unit / 2
		for i, row := range g.rows {
			if reach2[row] > half*half || 9*float64(g.rounded[i].centered2) > shortest*shortest {
				sides[i].Limit = f.rank(reach2[row]*search.Tie, shortest)
			}
		}
	}
}

// sift tests some rows of a group, and lowers the limits.
func (f *farSearch) sift(g *group, lo, hi int) {
	rows := search.Resize(&f.rows, hi-lo+simd.SiftSlack)[:hi-lo]
	for i := range rows {
		rows[i] = int32(lo + i)
	}
	for segment, records := range g.records {
		rows = f.projection.codec.Sift(&f.sieve, rows, records, f.packed.segments[segment], f.projection.words(segment), segment == 0)
	}
	inUse := uint32(uint64(1)<<len(f.queries) - 1)
	for at, row := range rows {
		for mask := f.sieve.Masks[at] & inUse; mask != 0; mask &= mask - 1 {
			lane := bits.TrailingZeros32(mask)
			f.lanes[lane].add(g.rows[row], f.sieve.Rows[row].Base-f.sieve.Sums[row][lane], f.spreads[row], f.sieve.Rows[row].Limit)
		}
	}
	for lane := range f.queries {
		f.lowerLimit(lane)
	}
}

func (l *farLane) add(row int32, lower, spread, reach float32) {
	if upper := lower + spread; upper < infinity {
		l.uppers = append(l.uppers, search.Neighbor{Dist2: float64(upper)})
	}
	if !(lower > reach) {
		lower = -infinity
	}
	l.pending = append(l.pending, search.Neighbor{Dist2: float64(lower), Row: row})
}

// lowerLimit takes a lane's limit from its upper bounds, once enough new ones have come. If those
// rule out too little, as with ties or a radius, it measures the rows.
func (f *farSearch) lowerLimit(lane int) {
	const pendingByK, sparePending = 16, 256
	l, k := &f.lanes[lane], min(f.request.Rule.K, f.request.Rule.Rows)
	if k > 0 && len(l.uppers) > k+k/4 {
		search.Partition(l.uppers, k-1)
		l.uppers = l.uppers[:k]
		proj, length := f.projection, f.queries[lane].length
		kth := (l.uppers[k-1].Dist2 + length + 4*proj.drift(length)) * length * proj.unit * proj.unit
		f.sieve.Lanes.Limit[lane] = min(f.sieve.Lanes.Limit[lane], f.rank(kth*search.Tie, length))
	}
	if len(l.pending) > pendingByK*k+sparePending+len(l.measured) {
		f.measure(lane)
	}
}

// measure takes the exact distances of a lane's pending rows, leaves its list so far in the selector, and
// lowers its limit.
func (f *farSearch) measure(lane int) {
	q, l, s := f.queries[lane], &f.lanes[lane], f.selector
	limit := &f.sieve.Lanes.Limit[lane]
	s.Found = s.Found[:0]
	for _, n := range l.pending {
		s.Found = append(s.Found, n)[:len(s.Found)+simd.OneIf(n.Dist2 <= float64(*limit))]
	}
	s.Measure(int(q.query))
	s.Found = append(s.Found, l.measured...)
	*limit = min(*limit, f.rank(s.Narrow(), q.length))
	l.measured = append(l.measured[:0], s.Found...)
	l.pending = l.pending[:0]
}
