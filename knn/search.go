package knn

import (
	"context"
	"math"
	"slices"
	"sync"
)

// A search is one question put to a finder.
type search struct {
	Query
	points, queries *Points
	threads         int
	self            bool      // query i is row i
	reach2          []float64 // if set, row j is also wanted by every query within √reach2[j]
	counts          []int32   // the copies that each row stands for, or nil
	pieces          *pieces   // if set, only the closest pair that leaves each piece is wanted

	// deliver takes rows that include all those wanted by a query, in any order.
	deliver func(worker, query int, found []neighbor)

	progress func(done, total int64)
	mutex    sync.Mutex
	done     int64
}

// A neighbor is a row and its squared distance from some other.
type neighbor struct {
	dist2 float64
	row   int32
}

func (a neighbor) compare(b neighbor) int {
	switch {
	case a.dist2 < b.dist2:
		return -1
	case a.dist2 > b.dist2:
		return 1
	}
	return int(a.row - b.row)
}

// radius2 returns the largest squared distance that counts as within the radius.
func (s *search) radius2() float64 {
	if s.Radius == 0 {
		return math.Inf(1)
	}
	return s.Radius * s.Radius * Tie
}

// advance reports progress.
func (s *search) advance(steps, total int) {
	if s.progress != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.done += int64(steps)
		s.progress(s.done, int64(total))
	}
}

// choose turns what was found for a query into its list and its squared reach.
func (s *search) choose(query int, found []neighbor) ([]neighbor, float64) {
	slices.SortFunc(found, neighbor.compare)
	radius2, within := s.radius2(), len(found)
	for within > 0 && found[within-1].dist2 > radius2 {
		within--
	}
	reach2 := reachOf(found[:within], s.K, s.counts, s.points.rows)
	list := found[:0]
	for _, n := range found[:within] {
		if n.dist2 <= reach2*Tie || s.reach2 != nil && n.dist2 <= s.reach2[n.row]*Tie {
			list = append(list, n)
		}
	}
	if within == 0 {
		return found[:min(1, len(found))], reach2
	}
	if s.self && list[0].row != int32(query) { // a copy came first
		if at := slices.Index(list, neighbor{0, int32(query)}); at > 0 {
			copy(list[1:at+1], list)
			list[0].row = int32(query)
		}
	}
	return list, reach2
}

// reachOf returns the squared distance to the k-th of the sorted neighbours, as Lists.Reach2.
func reachOf(sorted []neighbor, k int, counts []int32, rows int) float64 {
	if k == 0 {
		return math.Inf(1)
	}
	if counts == nil && k <= len(sorted) {
		return sorted[k-1].dist2
	}
	if counts != nil {
		for _, n := range sorted {
			if k -= int(counts[n.row]); k <= 0 {
				return n.dist2
			}
		}
	}
	if len(sorted) == rows {
		return sorted[rows-1].dist2
	}
	return math.Inf(1)
}

// run puts s to the index's finder.
func (ix *Index) run(ctx context.Context, s *search) error {
	s.points, s.threads = ix.points, ix.opt.Threads
	return ix.finder.find(ctx, s)
}

// list runs s and gathers its lists.
func (ix *Index) list(ctx context.Context, s *search) (*Lists, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if err := ix.foresee(ctx, s); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	b := newBuilder(s.queries.rows, ix.usualLength(s), ix.opt.Threads)
	s.deliver = func(worker, query int, found []neighbor) {
		list, reach2 := s.choose(query, found)
		if spilled := b.put(worker, query, list, reach2); spilled > 0 {
			if err := ix.afford(s, spilled+int64(len(b.Index))); err != nil {
				stop(err)
			}
		}
	}
	if err := ix.run(ctx, s); err != nil {
		return nil, context.Cause(ctx)
	}
	lists, err := b.finish(ctx)
	if err != nil {
		return nil, err
	}
	lists.rows = ix.points.rows
	if s.self {
		lists.order = ix.order
	}
	return lists, nil
}

// usualLength returns the length of a list without ties, or 0 if lengths vary.
func (ix *Index) usualLength(s *search) int {
	switch {
	case s.Radius > 0 || s.reach2 != nil:
		return 0
	case s.K == 0:
		return ix.points.rows
	}
	return min(s.K, ix.points.rows)
}
