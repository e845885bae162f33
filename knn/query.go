package knn

import (
	"math"

	"github.com/diffmap/diffmap/knn/internal/search"
)

// Tie is 1 + 10⁻¹⁰, the ratio within which two squared distances count as equal.
const Tie = search.Tie

// A Query says which rows are neighbours. With both limits, both must hold.
type Query struct {
	K      int     // the K nearest, the row itself included, and all that tie with the K-th; 0 means no limit
	Radius float64 // those within this distance; 0 means no limit

	// SkipHugeTies ends a list before a tie for the K-th place, if that would make it longer than
	// LongestList. A row that is equally far from much of the table has no neighbours there.
	SkipHugeTies bool
}

// LongestList returns the most rows that ties may put in the list of the k nearest among so many
// rows, under Query.SkipHugeTies. It never falls as k rises.
func LongestList(k, rows int) int {
	const (
		timesK    = 8    // more than the ties of a lattice add
		smallRows = 128  // a table of so few equidistant rows keeps its edges
		share     = 10   // one row in so many is a large part of the table
		manyRows  = 4096 // and so is this many, however large the table
	)
	return max(timesK*min(k, rows), smallRows, min(rows/share, manyRows))
}

// rule returns what q asks of a table of so many rows.
func (q Query) rule(rows int) search.Rule {
	rule := search.Rule{Rows: rows, K: q.K, Radius2: math.Inf(1)}
	if q.Radius > 0 {
		rule.Radius2 = q.Radius * q.Radius * Tie
	}
	if q.SkipHugeTies && q.K > 0 {
		rule.MaxLength = LongestList(q.K, rows)
	}
	return rule
}
