package knn

// A new row with a fill value such as 1e20 lies so far from the table that all rows tie for it. If
// huge ties are skipped it has no neighbours, but a method would measure every row to see that.

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// remote is the distance, in radii of a table, from which its squared distances differ by a ratio
// of under 1 + 4/remote, and so tie.
const remote = 1e11

// findNew answers a request for new rows, the remote ones at once.
func (ix *Index) findNew(ctx context.Context, r *search.Request) error {
	rule := &r.Rule
	if rule.MaxLength == 0 || rule.Rows <= rule.MaxLength || !math.IsInf(rule.Radius2, 1) || r.Queries.Len() == 0 ||
		ix.opt.Method == Inverted { // which sees a huge tie early by itself
		return ix.find(ctx, r)
	}
	dist2, err := ix.fromFirstRow(ctx, r.Queries)
	if err != nil {
		return err
	}
	last := []search.Neighbor{{Row: int32(rule.Rows - 1)}} // its distance is a cheap bound from below on the radius
	search.NewMeter(ix.table, ix.table).Measure(0, last)
	if slices.Max(dist2) <= remote*remote*last[0].Dist2 {
		return ix.find(ctx, r)
	}
	tableDist2, err := ix.fromFirstRow(ctx, ix.table)
	if err != nil {
		return err
	}
	beyond2 := remote * remote * slices.Max(tableDist2)
	if rule.Reach2 != nil {
		beyond2 = max(beyond2, 2*slices.Max(rule.Reach2))
	}
	var others []int32
	for query, d := range dist2 {
		if d > beyond2 {
			r.Deliver(0, query, search.List{Reach2: d / (Tie * Tie), Cut: true})
		} else {
			others = append(others, int32(query))
		}
	}
	return ix.find(ctx, r.Subset(others))
}

// fromFirstRow returns the squared distance of each row of p from the table's first.
func (ix *Index) fromFirstRow(ctx context.Context, p *Points) ([]float64, error) {
	const chunk = 4096
	dist2 := make([]float64, p.Len())
	return dist2, parallel.For(ctx, ix.opt.Threads, p.Len(), chunk, func(_, lo, hi int) {
		list := make([]search.Neighbor, hi-lo)
		for i := range list {
			list[i].Row = int32(lo + i)
		}
		search.NewMeter(p, ix.table).Measure(0, list)
		for _, n := range list {
			dist2[n.Row] = n.Dist2
		}
	})
}
