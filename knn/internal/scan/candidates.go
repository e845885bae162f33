package scan

// This file keeps each query's candidates, and measures them in the end.
//
// To measure a pair exactly costs as much as to sift hundreds. So the pairs that pass wait as
// candidates, with bounds on their distance. The K-th least upper bound is a limit for the query,
// and as that falls, candidates whose lower bound lies beyond it are dropped unmeasured.

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// A candidate is a row that may be a neighbour, with bounds on its squared distance. If the query
// may lie within the row's own reach, the lower bound is −Inf, so that no limit drops it.
type candidate struct {
	lower, upper float32
	row          int32
}

// A candidateList holds one query's candidates.
type candidateList struct {
	items   []candidate
	pruned  int32 // their number when last pruned
	pruneAt int32 // the number at which to prune again
}

// A candidateStore gives each candidate list its first memory, out of one allocation.
type candidateStore struct {
	free  []candidate
	grown atomic.Int64 // by how many candidates lists have outgrown it
}

const wordsPerCandidate = int(unsafe.Sizeof(candidate{})) / 4

// asCandidates views memory that package pages can take and release.
func asCandidates(memory []uint32) []candidate {
	return unsafe.Slice((*candidate)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/wordsPerCandidate)
}

// candidateRoom returns the number of candidates for which each query has room at first.
func (s *sweep) candidateRoom() int {
	const spare, withRadius = 16, 64 // a radius may leave far fewer than K
	rule := &s.request.Rule
	room := 2*min(rule.K, rule.Rows) + spare
	if rule.Reach2 != nil { // about as many rows again reach the query
		room *= 2
	}
	if !math.IsInf(rule.Radius2, 1) {
		room = min(room, withRadius)
	}
	return room
}

// candidateWords is candidateRoom in 32-bit words.
func (s *sweep) candidateWords() int { return s.candidateRoom() * wordsPerCandidate }

// candidateLists holds the candidates of the queries in one group, which are known by their places in it.
type candidateLists struct {
	sweep    *sweep
	store    *candidateStore
	queries  []int32
	mutex    sync.Mutex
	limits   []float32 // no row beyond this is wanted for the query's sake
	lists    []candidateList
	ranker   ranker
	measured [][]search.Neighbor // in place of lists, once measureTogether has run
}

func (s *sweep) newCandidateLists(queries []int32, store *candidateStore) *candidateLists {
	rule, room := &s.request.Rule, s.candidateRoom()
	g := &candidateLists{
		sweep: s, store: store, queries: queries,
		limits: make([]float32, len(queries)), lists: make([]candidateList, len(queries)),
	}
	limit := infinity
	if s.request.Self { // the nearest row, which is wanted in any case, is the query itself
		limit = roundUp(rule.Radius2 / s.unit2)
	}
	for i := range queries {
		g.limits[i] = limit
		g.lists[i] = candidateList{items: store.free[:0:room], pruneAt: int32(min(rule.K+rule.K/2+1, room))}
		store.free = store.free[room:]
	}
	return g
}

func (g *candidateLists) copyLimits(dst []float32) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	copy(dst, g.limits)
}

// add takes hits, and updates a copy of the limits where they fall.
func (g *candidateLists) add(selector *search.Selector, hits []hit, limits []float32) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, h := range hits {
		list := &g.lists[h.to]
		list.items = append(list.items, h.candidate)
		if len(list.items) >= int(list.pruneAt) {
			g.prune(selector, int(h.to))
			limits[h.to] = g.limits[h.to]
		}
	}
}

// renewLimits lowers the limits of all queries.
func (g *candidateLists) renewLimits(selector *search.Selector) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for i := range g.queries {
		g.renewLimit(selector, i)
	}
}

// renewLimit prunes a query's list if it has grown enough since the last time.
func (g *candidateLists) renewLimit(selector *search.Selector, i int) {
	const worthwhile = 16 // one part in so many
	if pieces := g.sweep.request.Pieces; pieces != nil {
		g.limits[i] = min(g.limits[i], roundUp(pieces.Limit(int(g.queries[i]))/g.sweep.unit2))
	}
	if list := &g.lists[i]; len(list.items) > int(list.pruned+list.pruned/worthwhile) {
		g.prune(selector, i)
	}
}

// prune lowers a query's limit as far as the upper bounds allow, and drops what lies beyond. If
// that leaves the list nearly full, it makes room.
func (g *candidateLists) prune(selector *search.Selector, i int) {
	const leastGrowth = 4 // candidates between two prunings, besides half of those kept
	r, list := g.sweep.request, &g.lists[i]
	kth, nearest := math.Inf(1), 0.0
	if r.Rule.K > 0 && len(list.items) >= r.Rule.K {
		kth = float64(g.ranker.kth(list.items, r.Rule.K, g.limits[i])) * g.sweep.unit2
	}
	if kth > r.Rule.Radius2 && !r.Self {
		nearest = float64(g.ranker.kth(list.items, 1, g.limits[i])) * g.sweep.unit2
	}
	g.lowerLimit(i, r.Rule.Limit(kth, nearest))
	g.dropUnwanted(i)
	if room := cap(list.items); len(list.items) > room-room/8 {
		g.makeRoom(selector, i)
	}
	kept := len(list.items)
	list.pruned = int32(kept)
	list.pruneAt = int32(min(kept+kept/2+leastGrowth, cap(list.items)))
}

// lowerLimit notes that a query wants nothing beyond a squared distance for its own sake.
func (g *candidateLists) lowerLimit(i int, dist2 float64) {
	g.limits[i] = min(g.limits[i], roundUp(dist2/g.sweep.unit2))
	if pieces := g.sweep.request.Pieces; pieces != nil {
		pieces.Tighten(int(g.queries[i]), dist2)
	}
}

// dropUnwanted removes the candidates that lie beyond the query's limit.
func (g *candidateLists) dropUnwanted(i int) {
	items, limit := g.lists[i].items, g.limits[i]
	kept := 0
	for _, c := range items {
		items[kept] = c
		kept += simd.OneIf(c.lower <= limit)
	}
	g.lists[i].items = items[:kept]
}

// makeRoom measures a query's candidates if most of them might then be dropped, and doubles its
// room if that frees too little.
func (g *candidateLists) makeRoom(selector *search.Selector, i int) {
	list := &g.lists[i]
	room, droppable := cap(list.items), 0
	for _, c := range list.items {
		droppable += simd.OneIf(c.lower > -infinity)
	}
	if droppable > room/2 {
		g.measureEarly(selector, i)
	}
	if len(list.items) > room-room/4 {
		list.items = append(make([]candidate, 0, 2*room), list.items...)
		g.sweep.request.Hold(g.store.grown.Add(int64(room)) / 2)
	}
}

// measureEarly replaces a query's bounds by distances.
func (g *candidateLists) measureEarly(selector *search.Selector, i int) {
	g.measure(selector, i)
	g.lowerLimit(i, selector.Narrow())
	items := g.lists[i].items[:0]
	for _, n := range selector.Found {
		dist2 := n.Dist2 / g.sweep.unit2
		c := candidate{roundDown(dist2), roundUp(dist2), n.Row}
		if c.lower <= g.sweep.reach(n.Row) {
			c.lower = -infinity
		}
		items = append(items, c)
	}
	g.lists[i].items = items
}

// measure puts a query's candidates into the selector, with their exact distances.
func (g *candidateLists) measure(selector *search.Selector, i int) {
	selector.Found = selector.Found[:0]
	for _, c := range g.lists[i].items {
		selector.Found = append(selector.Found, search.Neighbor{Row: c.row})
	}
	selector.Measure(int(g.queries[i]))
}

// shortlist drops all that it can of a query's candidates, once all groups are compared.
func (g *candidateLists) shortlist(selector *search.Selector, i int) {
	g.renewLimit(selector, i)
	g.dropUnwanted(i)
}

// deliver measures and delivers the lists, and returns the queries whose limits proved too low.
func (g *candidateLists) deliver(ctx context.Context, selector *search.Selector) (failed []int32) {
	for i, query := range g.queries {
		if ctx.Err() != nil {
			break
		}
		if g.measured != nil {
			selector.Found = g.measured[i]
		} else {
			g.shortlist(selector, i)
			g.measure(selector, i)
		}
		if !g.sweep.deliverWithin(selector, query, g.limits[i]) {
			failed = append(failed, query)
		}
	}
	return failed
}
