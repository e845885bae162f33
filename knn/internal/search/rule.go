package search

import (
	"math"

	"github.com/diffmap/diffmap/internal/simd"
)

// Tie is the ratio within which two squared distances count as equal.
const Tie = 1 + 1e-10

var infinity = math.Inf(1)

// A Rule says which rows of a table belong in a query's list.
//
// The query's reach is the distance to its K-th nearest row. Its list has the rows within the
// radius that lie within that reach or within their own, and in any case the nearest row.
type Rule struct {
	Rows    int       // in the table
	K       int       // 0 means no limit
	Radius2 float64   // the largest squared distance within the radius, or +Inf
	Reach2  []float64 // the squared reach of each row, or nil if rows have none
	Counts  []int32   // the copies that each row stands for when K are counted, or nil for one each

	// If ties put more rows than this within the query's reach, its list ends before them, and may
	// be empty. Copies of the query are no such tie. 0 means no limit.
	MaxLength int
}

// WantsAll tells whether every row is in every list.
func (r *Rule) WantsAll() bool { return r.Radius2 == infinity && (r.K == 0 || r.K >= r.Rows) }

// Limit returns the squared distance beyond which a query wants no row for its own sake, given
// upper bounds on the squared distances to its K-th and its nearest row.
func (r *Rule) Limit(kth, nearest float64) float64 { return max(min(kth*Tie, r.Radius2), nearest) }

// Reach returns the squared distance to the K-th of the sorted rows, or to the last if they are
// the whole table. It is +Inf if they are too few, or if K is 0.
func (r *Rule) Reach(sorted []Neighbor) float64 {
	if r.K == 0 {
		return infinity
	}
	if r.Counts == nil && r.K <= len(sorted) {
		return sorted[r.K-1].Dist2
	}
	if r.Counts != nil {
		seen := 0
		for _, n := range sorted {
			seen += int(r.Counts[n.Row])
			if seen >= r.K {
				return n.Dist2
			}
		}
	}
	if len(sorted) == r.Rows {
		return sorted[r.Rows-1].Dist2
	}
	return infinity
}

// Narrow returns, in place, those of the sorted rows that the rule wants, and the query's squared
// reach. Of a huge tie it keeps just enough rows to show that it is one.
func (r *Rule) Narrow(sorted []Neighbor) (list []Neighbor, reach2 float64) {
	inside := within(sorted, r.Radius2)
	reach2 = r.Reach(inside)
	if len(inside) == 0 {
		return sorted[:min(1, len(sorted))], reach2
	}
	own := len(within(inside, reach2*Tie))
	if r.MaxLength > 0 && reach2 > 0 {
		own = min(own, r.MaxLength+1)
	}
	return r.appendReaching(inside[:own], inside[own:]), reach2
}

// Finish turns a result of Narrow into a list. If that must end before a huge tie, the reach
// becomes the greatest that does not take in the tie.
func (r *Rule) Finish(narrowed []Neighbor, reach2 float64) List {
	if r.MaxLength == 0 || reach2 == 0 || len(narrowed) <= r.MaxLength || narrowed[r.MaxLength].Dist2 > reach2*Tie {
		return List{Neighbors: narrowed, Reach2: reach2}
	}
	reach2 /= Tie * Tie
	own := len(within(narrowed, reach2*Tie))
	return List{Neighbors: r.appendReaching(narrowed[:own], narrowed[own:]), Reach2: reach2, Cut: true}
}

// appendReaching appends to list those of the others that have the query within their own reach.
func (r *Rule) appendReaching(list, others []Neighbor) []Neighbor {
	if r.Reach2 == nil {
		return list
	}
	for _, n := range others {
		list = append(list, n)[:len(list)+simd.OneIf(n.Dist2 <= r.Reach2[n.Row]*Tie)]
	}
	return list
}

// within returns the sorted rows up to a squared distance.
func within(sorted []Neighbor, dist2 float64) []Neighbor {
	n := len(sorted)
	for n > 0 && sorted[n-1].Dist2 > dist2 {
		n--
	}
	return sorted[:n]
}
