package knn

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// gather lets find answer a request, and collects the lists within the limits on memory.
func (ix *Index) gather(ctx context.Context, r *search.Request, find func(context.Context, *search.Request) error) (*Lists, error) {
	if err := ix.foresee(ctx, r); err != nil {
		return nil, err
	}
	b := newBuilder(r.Queries.Len(), usualLength(&r.Rule), r.Threads)
	if r.Rule.MaxLength > 0 {
		b.lists.Cut = make([]bool, r.Queries.Len())
	}
	r.Deliver = func(worker, query int, list search.List) {
		if r.Self {
			moveToFront(list.Neighbors, int32(query))
		}
		if spilled := b.put(worker, query, list); spilled > 0 {
			r.Hold(spilled)
		}
	}
	afford := func(entries int64) error { return ix.afford(r, entries+int64(len(b.lists.Index))) }
	if err := findAffordably(ctx, r, find, afford); err != nil {
		return nil, err
	}
	lists, err := b.finish(ctx)
	if err != nil {
		return nil, err
	}
	lists.rows = ix.table.Len()
	if r.Self {
		lists.order = ix.method.Order()
	}
	return lists, nil
}

// moveToFront makes a row its own first neighbour, ahead of its copies.
func moveToFront(list []search.Neighbor, row int32) {
	if list[0].Row != row {
		at := slices.Index(list, search.Neighbor{Row: row})
		copy(list[1:at+1], list)
		list[0].Row = row
	}
}

// usualLength returns the length of a list without ties, or 0 if lengths vary.
func usualLength(rule *search.Rule) int {
	switch {
	case !math.IsInf(rule.Radius2, 1) || rule.Reach2 != nil:
		return 0
	case rule.K == 0:
		return rule.Rows
	}
	return min(rule.K, rule.Rows)
}

// A builder collects lists that arrive in any order. Those of the usual length go straight to
// the place that is final if all have that length; the others spill, and finish moves everything.
type builder struct {
	lists   *Lists
	usual   int
	spills  [][]spill // by worker
	spilled atomic.Int64
}

type spill struct {
	row  int
	list []search.Neighbor
}

func newBuilder(rows, usual, threads int) *builder {
	lists := &Lists{
		Start:  make([]int, rows+1),
		Index:  pages.Make[int32](rows * usual),
		Dist2:  pages.Make[float64](rows * usual),
		Reach2: pages.Make[float64](rows),
	}
	for i := range lists.Start {
		lists.Start[i] = i * usual
	}
	return &builder{lists: lists, usual: usual, spills: make([][]spill, parallel.Threads(threads))}
}

// put stores a row's list. If that spills, put returns the number of entries spilled so far.
func (b *builder) put(worker, row int, list search.List) int64 {
	b.lists.Reach2[row] = list.Reach2
	if list.Cut {
		b.lists.Cut[row] = true
	}
	if len(list.Neighbors) == b.usual {
		b.lists.write(row, list.Neighbors)
		return 0
	}
	b.spills[worker] = append(b.spills[worker], spill{row, slices.Clone(list.Neighbors)})
	return b.spilled.Add(int64(len(list.Neighbors)))
}

func (b *builder) finish(ctx context.Context) (*Lists, error) {
	const chunk = 4096
	if !slices.ContainsFunc(b.spills, func(spills []spill) bool { return len(spills) > 0 }) {
		return b.lists, nil
	}
	rows, threads := len(b.lists.Reach2), len(b.spills)
	l := &Lists{Start: make([]int, rows+1), Reach2: b.lists.Reach2, Cut: b.lists.Cut}
	for _, spills := range b.spills {
		for _, s := range spills {
			l.Start[s.row+1] = len(s.list) - b.usual
		}
	}
	for i := range rows {
		l.Start[i+1] += l.Start[i] + b.usual
	}
	l.Index = pages.Make[int32](l.Start[rows])
	l.Dist2 = pages.Make[float64](l.Start[rows])
	if err := parallel.For(ctx, threads, rows, chunk, func(_, lo, hi int) { l.copyRows(b.lists, lo, hi) }); err != nil {
		return nil, err
	}
	return l, parallel.For(ctx, threads, len(b.spills), 1, func(_, worker, _ int) {
		for _, s := range b.spills[worker] {
			l.write(s.row, s.list)
		}
	})
}
