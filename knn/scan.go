package knn

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// A scan compares groups of rows with each other, nearest groups first, by their sketches.
type scan struct {
	*frame
	indexed *sketch
}

func newScan(ctx context.Context, p *Points, threads int) (*scan, []int32, error) {
	f, err := newFrame(ctx, p, threads)
	if err != nil {
		return nil, nil, err
	}
	k, err := f.newSketch(ctx, p, threads)
	if err != nil {
		return nil, nil, err
	}
	return &scan{f, k}, k.order, nil
}

// A sweep is one search in progress.
type sweep struct {
	*scan
	*pool
	asking  *sketch
	near    [][]neighbor  // for each asking group, the indexed groups by the distance of their centres
	claimed []atomic.Bool // the pairs of groups that have been taken, if one visit serves both
}

func (t *scan) find(ctx context.Context, s *search) (err error) {
	w := &sweep{scan: t, asking: t.indexed}
	groups := len(t.indexed.groups)
	if s.self {
		w.claimed = make([]atomic.Bool, groups*groups)
	} else if w.asking, err = t.newSketch(ctx, s.queries, s.threads); err != nil {
		return err
	}
	w.pool = newPool(s, w.asking, t.unit)
	if w.near, err = parallel.Map(ctx, s.threads, len(w.asking.groups), 1, func(_, a, _ int) []neighbor { return w.rank(a) }); err != nil {
		return err
	}
	// Every group meets its nearest before any meets far ones, so that limits fall early.
	var rounds []span
	for lo := 0; lo < groups; lo = rounds[len(rounds)-1].hi {
		rounds = append(rounds, span{lo, min(lo+max(min(lo, 32), 1), groups)})
	}
	sifters := perWorker(s.threads, w.newSifter)
	steps := len(w.near) * (groups + groups/8 + 1)
	if err := parallel.For(ctx, s.threads, len(rounds)*len(w.near), 1, func(worker, task, _ int) {
		round, a := rounds[task/len(w.near)], task%len(w.near)
		sifters(worker).meet(ctx, a, w.near[a][round.lo:round.hi])
		s.advance(round.size(), steps)
	}); err != nil {
		return err
	}
	return parallel.For(ctx, s.threads, len(w.near), 1, func(worker, a, _ int) {
		r, g := sifters(worker).ruler, w.asking.groups[a]
		for place := g.lo; place < g.hi && ctx.Err() == nil; place++ {
			w.refresh(r, place)
			w.drop(place)
			list, reach2 := w.pool.choose(r, place)
			s.deliver(worker, int(w.asking.order[place]), list, reach2)
		}
		s.advance(groups/8+1, steps)
	})
}

// rank lists the indexed groups by their distance from an asking one.
func (w *sweep) rank(a int) []neighbor {
	near := make([]neighbor, len(w.indexed.groups))
	for b, g := range w.indexed.groups {
		near[b] = neighbor{simd.Distance(w.asking.groups[a].center, nil, g.center, g.center), int32(b)}
	}
	new(sorter).sort(near)
	return near
}

// take tells whether the pair of groups is still to be compared, and claims it.
func (w *sweep) take(a, b int) bool {
	return !w.self || !w.claimed[min(a, b)*len(w.near)+max(a, b)].Swap(true)
}

// reachOfLimit returns a distance that is at least the root of limit.
func reachOfLimit(limit float32) float64 { return math.Sqrt(float64(limit)) * (1 + 0x1p-20) }
