// Package search is what all methods of finding neighbours share: the question that is put to
// them, and the rule that turns the rows that they propose into lists.
//
// A method only has to propose every row that may be wanted. A Selector then measures the
// proposals exactly and applies the Rule, which is why all methods give the same lists.
package search

import (
	"context"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/knn/points"
)

// A Neighbor is a row of the table and its squared distance from a query.
type Neighbor = points.Neighbor

// A List is the answer to one query.
type List struct {
	Neighbors []Neighbor // nearest first, and equal distances by row
	Reach2    float64    // the query's squared reach
	Cut       bool       // the list ends before a huge tie
}

// A Method searches the table for which it was built. It is safe for concurrent use.
type Method interface {
	// Order returns all rows of the table, near ones together.
	Order() []int32
	// Find calls Selector.Deliver once for each query.
	Find(ctx context.Context, r *Request) error
}

// A Request asks for the neighbours of some rows, the queries, in a table.
type Request struct {
	Table   *points.Points
	Queries *points.Points // with the table's scale
	Rule    Rule
	Pieces  *Pieces // if set, a query wants no row of its own piece
	Threads int

	// These three are hints. A method that ignores them finds the same lists.
	Self  bool // query i is row i, so that one comparison can serve two lists
	Thin  bool // the queries are every n-th row of the table; Rule.Reach2 and Pieces are nil
	Small bool // the queries are a few new rows, and more such requests may follow

	// Deliver takes a query's list, which is valid only during the call. Calls with the same worker
	// never overlap.
	Deliver func(worker, query int, list List)
	// Hold is told how many candidates a method keeps beyond the usual. It may cancel the search.
	Hold func(entries int64)
	// Advance is told that so many more steps are done, out of a total.
	Advance func(steps, total int)
}

// NewRequest returns a request whose Hold and Advance do nothing. The caller sets Deliver.
func NewRequest(table, queries *points.Points, rule Rule, threads int) *Request {
	return &Request{
		Table: table, Queries: queries, Rule: rule, Threads: threads,
		Hold: func(int64) {}, Advance: func(int, int) {},
	}
}

// Subset returns the same request for some of its queries, with no progress. Pieces must be nil.
func (r *Request) Subset(queries []int32) *Request {
	subset := NewRequest(r.Table, r.Queries.Select(queries), r.Rule, r.Threads)
	subset.Hold, subset.Small = r.Hold, r.Small
	subset.Deliver = func(worker, query int, list List) {
		r.Deliver(worker, int(queries[query]), list)
	}
	return subset
}

// Each answers a request one query at a time, from the rows that propose appends to found.
func Each(ctx context.Context, r *Request, propose func(query int, found []Neighbor) []Neighbor) error {
	const chunk = 4 // a query may take as long as a pass over the table
	selectors := parallel.PerWorker(r.Threads, r.NewSelector)
	return parallel.For(ctx, r.Threads, r.Queries.Len(), chunk, func(worker, lo, hi int) {
		s := selectors(worker)
		for query := lo; query < hi; query++ {
			s.Found = propose(query, s.Found[:0])
			s.Measure(query)
			s.Narrow()
			s.Deliver(query)
		}
		r.Advance(hi-lo, r.Queries.Len())
	})
}

// A Selector turns the rows that a method has found for a query into its list. It serves one worker.
type Selector struct {
	Found []Neighbor // filled by the method, in any order and with no row twice

	request *Request
	worker  int
	meter   *Meter
	sorter  Sorter
	reach2  float64 // as of the last Narrow
}

// NewSelector returns the Selector of a worker.
func (r *Request) NewSelector(worker int) *Selector {
	return &Selector{request: r, worker: worker, meter: NewMeter(r.Table, r.Queries)}
}

// Measure sets the exact distances of the found rows from a query.
func (s *Selector) Measure(query int) { s.meter.Measure(query, s.Found) }

// Narrow sorts the found rows, which have been measured, and drops those that cannot matter
// whatever else is found. It returns the query's limit: a row beyond that squared distance is
// wanted only if it is within its own Rule.Reach2. A method may narrow as often as it likes.
func (s *Selector) Narrow() (limit float64) {
	if len(s.Found) == 0 {
		s.reach2 = infinity
		return infinity
	}
	rule := &s.request.Rule
	s.sorter.Sort(s.Found)
	s.Found, s.reach2 = rule.Narrow(s.Found)
	limit = rule.Limit(s.reach2, s.Found[0].Dist2)
	if rule.MaxLength > 0 && len(s.Found) > rule.MaxLength { // further rows would only lengthen a huge tie
		limit = min(limit, s.Found[rule.MaxLength].Dist2)
	}
	return limit
}

// Deliver hands on a query's list. It follows a Narrow of all the rows that matter.
func (s *Selector) Deliver(query int) {
	s.request.Deliver(s.worker, query, s.request.Rule.Finish(s.Found, s.reach2))
}
