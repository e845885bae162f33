package knn

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/diffmap/diffmap/knn/internal/search"
	"github.com/diffmap/diffmap/knn/points"
)

// A Neighbor is an indexed row and its squared distance from a new one.
type Neighbor = points.Neighbor

// Search lists the neighbours of new rows among the indexed ones. The new rows are measured with
// the scale of the indexed points. A list with no row within the radius has the nearest row.
func (ix *Index) Search(ctx context.Context, queries *Points, q Query) (*Lists, error) {
	return ix.Join(ctx, queries, q, nil, nil)
}

// Join lists the indexed rows to which new rows would be joined in the graph. The reach of query
// i is the distance to its K-th nearest indexed row, where row j stands for counts[j] copies.
// Its list has each row j that lies within the radius, and within that reach or √reach2[j]; and
// the nearest row, unless that is part of a huge tie that is skipped. Either of reach2 and counts
// may be nil. The queries are measured with the scale of the indexed points.
func (ix *Index) Join(ctx context.Context, queries *Points, q Query, reach2 []float64, counts []int32) (*Lists, error) {
	r, err := ix.joinRequest(ctx, queries, q, reach2, counts)
	if err != nil {
		return nil, err
	}
	return ix.gather(ctx, r, ix.findNew)
}

// JoinEach is Join for any number of rows, in little memory: it passes each query's list and squared
// reach to use, and keeps nothing. The list is valid only during the call. Queries come in any
// order, on several goroutines at once.
func (ix *Index) JoinEach(ctx context.Context, queries *Points, q Query, reach2 []float64, counts []int32,
	use func(query int, list []Neighbor, reach2 float64),
) error {
	r, err := ix.joinRequest(ctx, queries, q, reach2, counts)
	if err != nil {
		return err
	}
	r.Deliver = func(_, query int, list search.List) { use(query, list.Neighbors, list.Reach2) }
	return ix.findNew(ctx, r)
}

func (ix *Index) joinRequest(ctx context.Context, queries *Points, q Query, reach2 []float64, counts []int32) (*search.Request, error) {
	rows, columns := ix.table.Dims()
	switch {
	case queries.Width() != columns:
		return nil, fmt.Errorf("knn: the new rows have %d columns, and the indexed rows %d", queries.Width(), columns)
	case reach2 != nil && len(reach2) != rows || counts != nil && len(counts) != rows:
		return nil, fmt.Errorf("knn: %d reaches and %d counts do not fit %d indexed rows", len(reach2), len(counts), rows)
	case counts != nil && slices.Min(counts) < 1:
		return nil, fmt.Errorf("knn: a count is %d; each indexed row stands for at least itself", slices.Min(counts))
	}
	queries, err := storedFor(ctx, queries, ix.opt)
	if err != nil {
		return nil, err
	}
	queries = queries.Scaled(ix.table.Raw().Scale)
	if err := search.Check(ctx, queries, ix.opt.Threads); err != nil {
		return nil, err
	}
	r, err := ix.request(queries, q)
	if err != nil {
		return nil, err
	}
	const fewQueries = 64
	r.Rule.Reach2, r.Rule.Counts, r.Small = reach2, counts, queries.Len() <= fewQueries
	return r, nil
}

// remote is the distance, in radii of a table, from which its squared distances differ by a ratio
// of under 1 + 4/remote, and so tie.
const remote = 1e11

// findNew answers a request for new rows, the remote ones at once.
//
// A new row with a fill value such as 1e20 lies so far from the table that all rows tie for it. If
// huge ties are skipped it has no neighbours, but a method would measure every row to see that.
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
	dist2 := make([]float64, p.Len())
	return dist2, search.MeasureAll(ctx, p, ix.table, ix.opt.Threads, func(rows []Neighbor) error {
		for _, n := range rows {
			dist2[n.Row] = n.Dist2
		}
		return nil
	})
}
