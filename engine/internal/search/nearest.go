package search

import (
	"context"
	"math"
	"slices"

	"github.com/diffmap/diffmap/engine/internal/vec"
	"github.com/diffmap/diffmap/engine/notice"
	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/knn"
)

// Nearest returns the n nearest rows of each row and their distances, row after row. A row comes
// first in its own list, and its copies next. n is at most the number of rows.
func (s *Searcher) Nearest(ctx context.Context, n int) (indices []int64, distances []float64, err error) {
	const resultBytes = 16 // an index and a distance
	rows := len(s.Rows.Point)
	if err := s.Budget.Afford((resultBytes+pages.EntryBytes)*int64(rows)*int64(n), notice.Phrasef("use a smaller {neighbors}")); err != nil {
		return nil, nil, err
	}
	distinct, lists, err := s.wholeLists(ctx, n)
	if err != nil {
		return nil, nil, s.Explain(err)
	}
	members := vec.Members(distinct.Point, distinct.Copies)
	indices, distances = make([]int64, rows*n), make([]float64, rows*n)
	return indices, distances, vec.Each(ctx, s.Options.Threads, rows, func(row int) {
		indices[row*n] = int64(row)
		at, end := row*n+1, (row+1)*n
		near, dist2 := lists.Row(int(distinct.Point[row]))
		for e := 0; at < end; e++ {
			others := members[near[e]]
			for _, other := range others[:min(len(others), n)] {
				if int(other) != row && at < end {
					indices[at], distances[at] = int64(other), math.Sqrt(dist2[e])
					at++
				}
			}
		}
	})
}

// wholeLists returns the lists of the n nearest without what a map leaves out: rows that differ only
// by rounding are apart, and ties with much of the table are kept.
func (s *Searcher) wholeLists(ctx context.Context, n int) (*Rows, *knn.Lists, error) {
	rows := s.Rows
	if rows.exact == nil {
		lists, err := s.Lists(ctx, knn.Query{K: n})
		if err != nil || !slices.Contains(lists.Cut, true) {
			return rows, lists, err
		}
	} else {
		rows = rows.exact
	}
	defer s.Clock()()
	index, err := rows.Index(ctx, s.Options)
	if err != nil {
		return nil, nil, err
	}
	lists, err := index.Neighbors(ctx, knn.Query{K: min(n, len(rows.First))})
	return rows, lists, err
}
