package scan

// This file decides which groups are compared, and in which order. As in a matrix product, one group
// of a pair is packed into blocks, and the rows of the other are streamed through them. A block prunes
// best if its rows lie close together, which decides the roles:
//
//	queries            packed      streamed    one parallel task
//	the table itself   the table   the table   a packed group's comparisons in one round
//	a shard            the table   queries     the same
//	other rows         queries     the table   a group of queries, from encoding to delivery
//
// The last way holds the codes and candidates of only one group for each worker.

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// A sweep is one pass of a request's queries over the table.
type sweep struct {
	index      *Index
	request    *search.Request
	errorShare float32 // the share of the worst rounding error that upper bounds allow for
	unit2      float64 // bounds and limits are squared distances divided by this
	table      *tableState
	workers    func(worker int) *worker
}

// A groupState is a group with what one sweep knows about its rows.
type groupState struct {
	group *group
	// If the rows are queries, one of these holds their candidates and limits.
	lists  *candidateLists
	matrix *boundMatrix
	// Otherwise a row's limit is its own reach, if the rule has reaches.
	reaches []float32

	pieces []int32 // the connected component of each row, in a search for bridges
	piece  int32   // that of all rows together, or search.Mixed
}

// A tableState holds the table's groups in the role of rows that are searched, not of queries.
type tableState struct {
	states  []*groupState
	reaches []float32 // by place in the index's order
}

// A worker is the scratch space of one goroutine.
type worker struct {
	comparer          comparer
	batch             batch
	codes, candidates []uint32 // of a group of queries
	matrix            boundMatrix
	nearest           []search.Neighbor
	sorter            search.Sorter
}

// sweep delivers the lists of all queries but those that it returns, whose limits proved too low.
func (ix *Index) sweep(ctx context.Context, r *search.Request, errorShare float32) (failed []int32, err error) {
	proj := ix.projection
	s := &sweep{index: ix, request: r, errorShare: errorShare, unit2: proj.unit * proj.unit}
	tables, giveBackTables := ix.tables.Lend(r, s.prepareTable)
	workers, giveBackWorkers := ix.workers.Lend(r, func(w *worker, number int) { w.comparer.start(s, number) })
	defer giveBackTables()
	defer giveBackWorkers()
	s.table, s.workers = tables(0), workers
	if !proj.longRows() && (wantsManyRows(r) || !r.Self && !r.Thin) {
		return s.byGroups(ctx)
	}
	queries := ix
	if !r.Self {
		if queries, err = newIndex(ctx, proj, r.Queries, r.Threads); err != nil {
			return nil, err
		}
	}
	memory := pages.Make[uint32](r.Queries.Len() * s.candidateWords())
	defer pages.Release(memory)
	store, states := &candidateStore{free: asCandidates(memory)}, make([]*groupState, len(queries.groups))
	for i, g := range queries.groups {
		states[i] = s.queryState(g, store)
	}
	switch {
	case r.Self:
		return s.inRounds(ctx, states, states, states)
	case r.Thin:
		return s.inRounds(ctx, s.table.states, states, states)
	}
	return s.inRounds(ctx, states, s.table.states, states) // long rows are best measured all together
}

func (s *sweep) prepareTable(t *tableState, _ int) {
	t.reaches = t.reaches[:0]
	if s.request.Rule.Reach2 != nil {
		search.Resize(&t.reaches, len(s.index.order))
	}
	rest := t.reaches
	for i, g := range s.index.groups {
		if i == len(t.states) {
			t.states = append(t.states, new(groupState))
		}
		state := t.states[i]
		*state = groupState{group: g, piece: search.Mixed}
		if len(rest) > 0 {
			state.reaches, rest = rest[:len(g.rows)], rest[len(g.rows):]
			for at, row := range g.rows {
				state.reaches[at] = s.reach(row)
			}
		}
		if pieces := s.request.Pieces; pieces != nil {
			state.setPieces(pieces.OfRow)
		}
	}
}

// reach returns the squared distance within which a row wants any query, in the sweep's unit, or −Inf
// if rows have no reaches.
func (s *sweep) reach(row int32) float32 {
	if reach2 := s.request.Rule.Reach2; reach2 != nil {
		return roundUp(reach2[row] / s.unit2)
	}
	return -infinity
}

// queryState returns the state of a group of queries, whose candidate lists start in the store.
func (s *sweep) queryState(g *group, store *candidateStore) *groupState {
	p := &groupState{group: g, lists: s.newCandidateLists(g.rows, store), piece: search.Mixed}
	if pieces := s.request.Pieces; pieces != nil {
		p.setPieces(pieces.OfQuery)
	}
	return p
}

func (p *groupState) setPieces(pieceOf []int32) {
	p.pieces = gather(pieceOf, p.group.rows)
	p.piece = commonPiece(p.pieces)
}

func commonPiece(pieces []int32) int32 {
	common := pieces[0]
	for _, piece := range pieces {
		common = search.CommonPiece(common, piece)
	}
	return common
}

// gather returns the values of some rows.
func gather[T any](values []T, rows []int32) []T {
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// nearestFirst lists groups by the squared distance of their centres from that of g. The result is valid
// until the next call.
func (w *worker) nearestFirst(g *group, others []*groupState) []search.Neighbor {
	near := search.Resize(&w.nearest, len(others))
	for i, other := range others {
		near[i] = search.Neighbor{Dist2: simd.Distance(g.center, nil, other.group.center, other.group.center), Row: int32(i)}
	}
	w.sorter.Sort(near)
	return near
}

// rounds cuts a list of so many groups, nearest first, into runs that grow by a factor. Limits are
// renewed between the rounds. They fall fastest at the start, so the first rounds are short.
func rounds(groups, growth int) (ranks []search.Span) {
	const growUntil = 64
	for lo := 0; lo < groups; lo = ranks[len(ranks)-1].Hi {
		ranks = append(ranks, search.Span{Lo: lo, Hi: min(lo+max(min(lo, growUntil)*growth, 1), groups)})
	}
	return ranks
}

// deliverWithin delivers a query's list from its measured candidates, unless that turns out to reach
// beyond the limit under which they were found, and so may lack rows.
func (s *sweep) deliverWithin(selector *search.Selector, query int32, limit float32) (delivered bool) {
	if selector.Narrow() > float64(limit)*s.unit2 && s.errorShare != strict {
		return false
	}
	selector.Deliver(int(query))
	return true
}

// byGroups takes one group of queries at a time from its encoding to its delivery.
func (s *sweep) byGroups(ctx context.Context) ([]int32, error) {
	r := s.request
	order, spans, err := s.index.projection.arrange(ctx, r.Queries, s.largestQueryGroup(), r.Threads)
	if err != nil {
		return nil, err
	}
	failures, err := parallel.Map(ctx, r.Threads, len(spans), 1, func(worker, i, _ int) []int32 {
		defer r.Advance(spans[i].Len(), len(order))
		return s.answerGroup(ctx, order[spans[i].Lo:spans[i].Hi], s.workers(worker))
	})
	return slices.Concat(failures...), err
}

// largestQueryGroup returns the most queries in a group. A larger one spreads the fixed cost of a
// comparison more thinly, as long as its candidates stay in the cache. A boundMatrix outgrows the cache
// anyway, so it is limited only by its memory, and by the need to keep all workers busy.
func (s *sweep) largestQueryGroup() int {
	const (
		minQueries, maxQueries = 256, 1024
		cachedCandidates       = 1 << 16
		matrixNeighbors        = 1 << 17 // their bounds take about 8 MB
		minMatrixGroups        = 64
	)
	r := s.request
	queries := cachedCandidates / s.candidateRoom()
	if wantsManyRows(r) {
		queries = min(matrixNeighbors/r.Rule.K, r.Queries.Len()/minMatrixGroups)
	}
	return min(max(queries, minQueries), maxQueries)
}

// answerGroup encodes a group of queries, compares it with the whole table, and delivers its lists.
func (s *sweep) answerGroup(ctx context.Context, queries []int32, w *worker) (failed []int32) {
	proj, table := s.index.projection, s.table.states
	records := proj.segmentRecords(search.Resize(&w.codes, proj.codeWords(len(queries))), len(queries))
	g := proj.encodeGroup(ctx, &w.batch, s.request.Queries, queries, records)
	if ctx.Err() != nil {
		return nil
	}
	compareAll := func(state *groupState) {
		near := w.nearestFirst(g, table)
		for _, round := range rounds(len(table), 1) {
			w.comparer.setPacked(state)
			for _, n := range near[round.Lo:round.Hi] {
				w.comparer.compare(ctx, table[n.Row], n.Dist2)
			}
		}
	}
	if wantsManyRows(s.request) {
		w.matrix.reset(s, queries)
		compareAll(&groupState{group: g, matrix: &w.matrix, piece: search.Mixed})
		return w.matrix.deliver(ctx, w.comparer.selector)
	}
	state := s.queryState(g, &candidateStore{free: asCandidates(search.Resize(&w.candidates, len(queries)*s.candidateWords()))})
	compareAll(state)
	return state.lists.deliver(ctx, w.comparer.selector)
}

// inRounds compares every packed group with its nearest streamed ones before any with far ones. It then
// delivers the lists of the queries, which are the packed groups, the streamed ones, or both.
func (s *sweep) inRounds(ctx context.Context, packed, streamed, queryStates []*groupState) ([]int32, error) {
	const deliveryShare = 8 // to deliver a group counts, as progress, as an eighth of its comparisons
	r, proj := s.request, s.index.projection
	deliverySteps := len(s.index.groups)/deliveryShare + 1
	steps := len(packed)*len(streamed) + len(queryStates)*deliverySteps

	near, err := parallel.Map(ctx, r.Threads, len(packed), 1, func(worker, a, _ int) []search.Neighbor {
		return slices.Clone(s.workers(worker).nearestFirst(packed[a].group, streamed))
	})
	if err != nil {
		return nil, err
	}
	isTurn := func(_, _, _ int) bool { return true }
	if r.Self {
		isTurn = oncePerPair(s.index.groups)
	}
	const slowGrowth, fastGrowth = 1, 4 // the size of a round, as a multiple of all before it
	growth := slowGrowth
	if r.Thin || !proj.hasCells() { // Each round packs again, and here renewed limits gain less.
		growth = fastGrowth
	}
	ranks := rounds(len(streamed), growth)
	if err := parallel.For(ctx, r.Threads, len(ranks)*len(packed), 1, func(worker, task, _ int) {
		round, a := ranks[task/len(packed)], task%len(packed)
		c := &s.workers(worker).comparer
		c.setPacked(packed[a])
		for rank := round.Lo; rank < round.Hi; rank++ {
			if n := near[a][rank]; isTurn(a, int(n.Row), rank) {
				c.compare(ctx, streamed[n.Row], n.Dist2)
			}
		}
		r.Advance(round.Len(), steps)
	}); err != nil {
		return nil, err
	}

	if proj.longRows() {
		if err := s.measureTogether(ctx, queryStates); err != nil {
			return nil, err
		}
	}
	failures, err := parallel.Map(ctx, r.Threads, len(queryStates), 1, func(worker, a, _ int) []int32 {
		defer r.Advance(deliverySteps, steps)
		return queryStates[a].lists.deliver(ctx, s.workers(worker).comparer.selector)
	})
	return slices.Concat(failures...), err
}

// oncePerPair serves a table that is compared with itself, where each pair of groups comes up twice. It
// returns a function that is true once for each pair, given the packed group a, and the streamed group b
// with its rank among a's nearest. A near pair is taken when it first comes up. Of a far pair the tighter
// group is packed, as its blocks prune better.
func oncePerPair(groups []*group) func(a, b, rank int) bool {
	const nearRanks = 2
	taken := make([]atomic.Bool, len(groups)*len(groups))
	return func(a, b, rank int) bool {
		if rank >= nearRanks && groups[a].spread2 > groups[b].spread2 {
			return false
		}
		return !taken[min(a, b)*len(groups)+max(a, b)].Swap(true)
	}
}
