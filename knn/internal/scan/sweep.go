package scan

// A sweep decides which groups meet, and in which order. One group of a meeting is packed into
// blocks, and the rows of the other pass through them. A block rules out most if its rows lie close
// together, which decides the roles:
//
//	queries            packed      passing     one task
//	the table itself   the table   the table   a packed group's meetings in one round
//	a shard            the table   queries     the same
//	other rows         queries     the table   all meetings of a group of queries, and its delivery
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
	errorShare float32   // the share of the worst rounding error that upper bounds allow for
	unit2      float64   // bounds and limits are squared distances divided by this
	reaches    []float32 // the rule's Reach2 in that unit, or nil
	filters    func(worker int) *pairFilter
}

// A party is a group as it takes part in a sweep.
type party struct {
	group   *group
	queries *queryGroup  // if its rows ask, either this
	wide    *wideQueries // or this holds their candidates
	reaches []float32    // otherwise, the limit of each row, if rows have reaches
	pieces  []int32      // the piece of each row, or nil
	piece   int32        // that of all together, or search.Mixed
}

func (ix *Index) newSweep(r *search.Request, errorShare float32) *sweep {
	s := &sweep{index: ix, request: r, errorShare: errorShare, unit2: ix.projection.unit * ix.projection.unit}
	if r.Rule.Reach2 != nil {
		s.reaches = make([]float32, len(r.Rule.Reach2))
		for row, reach2 := range r.Rule.Reach2 {
			s.reaches[row] = roundUp(reach2 / s.unit2)
		}
	}
	s.filters = parallel.PerWorker(r.Threads, s.newPairFilter)
	return s
}

// run delivers the lists of all queries but those that it returns, whose limits proved too low.
func (s *sweep) run(ctx context.Context) (failed []int32, err error) {
	r, proj := s.request, s.index.projection
	if isWide(r) && !proj.longRows() {
		return s.byGroups(ctx)
	}
	if r.Self {
		askers, memory := s.askers(s.index.groups)
		defer pages.Release(memory)
		return s.inRounds(ctx, askers, askers, askers)
	}
	if !r.Thin && !proj.longRows() {
		return s.byGroups(ctx)
	}
	queries, err := newIndex(ctx, proj, r.Queries, r.Threads)
	if err != nil {
		return nil, err
	}
	askers, memory := s.askers(queries.groups)
	defer pages.Release(memory)
	if r.Thin {
		return s.inRounds(ctx, s.table(), askers, askers)
	}
	return s.inRounds(ctx, askers, s.table(), askers) // long rows are best measured all together
}

// table returns the table's groups as parties that do not ask.
func (s *sweep) table() []*party {
	parties := make([]*party, len(s.index.groups))
	for i, g := range s.index.groups {
		parties[i] = &party{group: g, reaches: gather(s.reaches, g.rows), piece: search.Mixed}
		if pieces := s.request.Pieces; pieces != nil {
			parties[i].setPieces(pieces.OfRow)
		}
	}
	return parties
}

// askers returns groups of queries as parties, and the memory of their candidates.
func (s *sweep) askers(groups []*group) ([]*party, []uint32) {
	memory := pages.Make[uint32](s.request.Queries.Len() * s.candidateWords())
	store := &candidateStore{free: asCandidates(memory)}
	parties := make([]*party, len(groups))
	for i, g := range groups {
		parties[i] = s.asker(g, store)
	}
	return parties, memory
}

func (s *sweep) asker(g *group, store *candidateStore) *party {
	p := &party{group: g, queries: s.newQueryGroup(g.rows, store), piece: search.Mixed}
	if pieces := s.request.Pieces; pieces != nil {
		p.setPieces(pieces.OfQuery)
	}
	return p
}

func (p *party) setPieces(pieceOf []int32) {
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

// gather returns the values of some rows, or nil if there are no values.
func gather[T any](values []T, rows []int32) []T {
	if values == nil {
		return nil
	}
	gathered := make([]T, len(rows))
	for i, row := range rows {
		gathered[i] = values[row]
	}
	return gathered
}

// nearestFirst lists the passing parties by the squared distance of their centres from that of g.
func nearestFirst(g *group, passing []*party) []search.Neighbor {
	near := make([]search.Neighbor, len(passing))
	for b, p := range passing {
		near[b] = search.Neighbor{Dist2: simd.Distance(g.center, nil, p.group.center, p.group.center), Row: int32(b)}
	}
	new(search.Sorter).Sort(near)
	return near
}

// rounds cuts the ranks of so many groups into runs that grow by a factor. Limits are renewed
// between the rounds, and they fall fastest in the first.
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
	table := s.table()
	rooms := parallel.PerWorker(r.Threads, func(int) *groupRoom { return new(groupRoom) })
	failures, err := parallel.Map(ctx, r.Threads, len(spans), 1, func(worker, i, _ int) []int32 {
		defer r.Advance(spans[i].Len(), len(order))
		return s.answerGroup(ctx, order[spans[i].Lo:spans[i].Hi], table, s.filters(worker), rooms(worker))
	})
	return slices.Concat(failures...), err
}

// largestQueryGroup returns the most queries in a group. A larger one repays the cost of a meeting
// better, as long as its candidates stay in the cache. The bounds of wide queries leave it anyway,
// so those are limited only by their memory, and by the need to keep all workers busy.
func (s *sweep) largestQueryGroup() int {
	const (
		minQueries, maxQueries = 256, 1024
		cachedCandidates       = 1 << 16
		wideNeighbors          = 1 << 17 // their bounds take about 8 MB
		minWideGroups          = 64
	)
	r := s.request
	queries := cachedCandidates / s.candidateRoom()
	if isWide(r) {
		queries = min(wideNeighbors/r.Rule.K, r.Queries.Len()/minWideGroups)
	}
	return min(max(queries, minQueries), maxQueries)
}

// A groupRoom is the memory that one worker uses for group after group of queries.
type groupRoom struct {
	batch             batch
	codes, candidates []uint32
	wide              wideQueries
}

func (s *sweep) answerGroup(ctx context.Context, queries []int32, table []*party, filter *pairFilter, room *groupRoom) (failed []int32) {
	proj := s.index.projection
	records := proj.segmentRecords(search.Resize(&room.codes, proj.codeWords(len(queries))), len(queries))
	g := proj.encodeGroup(ctx, &room.batch, s.request.Queries, queries, records)
	if ctx.Err() != nil {
		return nil
	}
	meetAll := func(asker *party) {
		near := nearestFirst(g, table)
		for _, round := range rounds(len(table), 1) {
			filter.setPacked(asker)
			for _, n := range near[round.Lo:round.Hi] {
				filter.meet(ctx, table[n.Row], n.Dist2)
			}
		}
	}
	if isWide(s.request) {
		room.wide.reset(s, queries)
		meetAll(&party{group: g, wide: &room.wide, piece: search.Mixed})
		return room.wide.deliver(ctx, filter.selector)
	}
	asker := s.asker(g, &candidateStore{free: asCandidates(search.Resize(&room.candidates, len(queries)*s.candidateWords()))})
	meetAll(asker)
	return asker.queries.deliver(ctx, filter.selector)
}

// inRounds lets every packed group meet its nearest passing ones before any meets far ones, and
// then delivers the lists of the askers, which are the one or the other or both.
func (s *sweep) inRounds(ctx context.Context, packed, passing, askers []*party) ([]int32, error) {
	const deliveryShare = 8 // to deliver a group counts, as progress, as an eighth of its meetings
	r, proj := s.request, s.index.projection
	deliverySteps := len(s.index.groups)/deliveryShare + 1
	steps := len(packed)*len(passing) + len(askers)*deliverySteps

	near, err := parallel.Map(ctx, r.Threads, len(packed), 1, func(_, a, _ int) []search.Neighbor {
		return nearestFirst(packed[a].group, passing)
	})
	if err != nil {
		return nil, err
	}
	meets := func(_, _, _ int) bool { return true }
	if r.Self {
		meets = onceForBoth(s.index.groups)
	}
	const slowGrowth, fastGrowth = 1, 4 // the size of a round, as a multiple of all before it
	growth := slowGrowth
	if r.Thin || !proj.hasCells() { // Each round packs again, and here renewed limits gain less.
		growth = fastGrowth
	}
	ranks := rounds(len(passing), growth)
	if err := parallel.For(ctx, r.Threads, len(ranks)*len(packed), 1, func(worker, task, _ int) {
		round, a := ranks[task/len(packed)], task%len(packed)
		filter := s.filters(worker)
		filter.setPacked(packed[a])
		for rank := round.Lo; rank < round.Hi; rank++ {
			if n := near[a][rank]; meets(a, int(n.Row), rank) {
				filter.meet(ctx, passing[n.Row], n.Dist2)
			}
		}
		r.Advance(round.Len(), steps)
	}); err != nil {
		return nil, err
	}

	if proj.longRows() {
		if err := s.measureTogether(ctx, askers); err != nil {
			return nil, err
		}
	}
	failures, err := parallel.Map(ctx, r.Threads, len(askers), 1, func(worker, a, _ int) []int32 {
		defer r.Advance(deliverySteps, steps)
		return askers[a].queries.deliver(ctx, s.filters(worker).selector)
	})
	return slices.Concat(failures...), err
}

// onceForBoth returns a function that tells whether group a, packed, is to meet group b, which has
// the given rank among its nearest. It says so once for each pair. Near groups go to whichever
// comes first. Of far ones the tighter is packed, as its blocks rule out more.
func onceForBoth(groups []*group) func(a, b, rank int) bool {
	const nearRanks = 2
	taken := make([]atomic.Bool, len(groups)*len(groups))
	return func(a, b, rank int) bool {
		if rank >= nearRanks && groups[a].spread2 > groups[b].spread2 {
			return false
		}
		return !taken[min(a, b)*len(groups)+max(a, b)].Swap(true)
	}
}
