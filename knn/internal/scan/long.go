package scan

// This file measures the candidates of rows with very many columns.
//
// A long row does not stay in the cache, and is a candidate of many queries. So all candidates are
// measured together, one stretch of columns at a time, and each row comes from memory only once.

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// longRow is the number of columns beyond which rows are long.
const longRow = 8192

func (p *projection) longRows() bool { return len(p.center) > longRow }

// measureTogether sets the measured lists of all groups of queries.
func (s *sweep) measureTogether(ctx context.Context, states []*groupState) error {
	r := s.request
	lists := make([][]search.Neighbor, r.Queries.Len())
	if err := parallel.For(ctx, r.Threads, len(states), 1, func(worker, a, _ int) {
		g := states[a].lists
		for i, query := range g.queries {
			g.shortlist(s.workers(worker).comparer.selector, i)
			for _, c := range g.lists[i].items {
				lists[query] = append(lists[query], search.Neighbor{Row: c.row})
			}
		}
	}); err != nil {
		return err
	}
	var repeats []repeat
	if r.Self {
		repeats = removeRepeats(lists)
	}
	var order []int32 // near queries together, as they share candidates
	for _, state := range states {
		order = append(order, state.group.rows...)
	}
	meters := parallel.PerWorker(r.Threads, func(int) *search.Meter { return search.NewMeter(r.Table, r.Queries) })
	for column := 0; column < r.Table.Width(); column += search.Stretch {
		if err := parallel.For(ctx, r.Threads, len(order), block, func(worker, lo, hi int) {
			for _, query := range order[lo:hi] {
				meters(worker).MeasureStretch(int(query), column, lists[query])
			}
		}); err != nil {
			return err
		}
	}
	for _, e := range repeats {
		lists[e.query] = append(lists[e.query], search.Neighbor{Dist2: lists[e.row][e.at].Dist2, Row: e.row})
	}
	for _, state := range states {
		state.lists.measured = gather(lists, state.group.rows)
	}
	return nil
}

// A repeat is a pair of rows that are candidates of each other, and so need be measured only once. The
// query lies at a place in the row's list.
type repeat struct {
	query, row int32
	at         int
}

// removeRepeats leaves each pair of rows that want each other only in the list of the lower.
func removeRepeats(lists [][]search.Neighbor) (repeats []repeat) {
	for query := range int32(len(lists)) {
		kept := lists[query][:0]
		for _, n := range lists[query] {
			at := -1
			if n.Row < query {
				at = slices.IndexFunc(lists[n.Row], func(other search.Neighbor) bool { return other.Row == query })
			}
			if at >= 0 {
				repeats = append(repeats, repeat{query, n.Row, at})
			} else {
				kept = append(kept, n)
			}
		}
		lists[query] = kept
	}
	return repeats
}
