package knn

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/internal/parallel"
)

// A Graph joins two rows if either lists the other. Its nodes are the rows in an order that
// keeps neighbours near each other in memory.
type Graph struct {
	Order []int32   // the row of each node
	Start []int     // the edges of node v are at Start[v]:Start[v+1]
	Index []int32   // the nodes at their other ends, ascending, without v itself
	Dist2 []float64 // their squared lengths, which the caller may overwrite
}

// Graph returns the symmetric union of the lists, which must not come from Join or Shard.
func (l *Lists) Graph(ctx context.Context, opt Options) (*Graph, error) {
	if l.order == nil {
		return nil, errors.New("knn: only the lists of Neighbors or Merge make a graph")
	}
	n := len(l.order)
	g := &Graph{Order: slices.Clone(l.order), Start: make([]int, n+1)}
	each := func(body func(v int, index []int32, dist2 []float64)) error {
		return parallel.For(ctx, opt.Threads, n, 1024, func(_, lo, hi int) {
			for v := lo; v < hi; v++ {
				index, dist2 := l.Row(int(g.Order[v]))
				body(v, index[1:], dist2[1:])
			}
		})
	}
	node, farthest, extra := inverse(g.Order), make([]float64, n), make([]atomic.Int32, n)
	for row := range farthest {
		farthest[row] = l.Dist2[l.Start[row+1]-1]
	}
	if err := each(func(v int, index []int32, dist2 []float64) {
		g.Start[v+1] = len(index)
		for at, row := range index {
			if dist2[at] > farthest[row] {
				extra[node[row]].Add(1)
			}
		}
	}); err != nil {
		return nil, err
	}
	for v := range n {
		g.Start[v+1] += g.Start[v] + int(extra[v].Load())
	}
	if bytes := int64(g.Start[n]+len(l.Index)) * entryBytes; opt.MaxBytes > 0 && bytes > opt.MaxBytes {
		return nil, &TooLargeError{Bytes: bytes}
	}
	g.Index, g.Dist2 = make([]int32, g.Start[n]), make([]float64, g.Start[n])
	if err := each(func(v int, index []int32, dist2 []float64) {
		for at, row := range index {
			w := node[row]
			g.Index[g.Start[v]+at], g.Dist2[g.Start[v]+at] = w, dist2[at]
			if dist2[at] > farthest[row] {
				back := g.Start[w+1] - 1 - int(extra[w].Add(-1))
				g.Index[back], g.Dist2[back] = int32(v), dist2[at]
			}
		}
	}); err != nil {
		return nil, err
	}
	return g, parallel.For(ctx, opt.Threads, n, 1024, func(_, lo, hi int) {
		var s sorter
		for v := lo; v < hi; v++ {
			s.sortByIndex(g.Index[g.Start[v]:g.Start[v+1]], g.Dist2[g.Start[v]:g.Start[v+1]])
		}
	})
}

// CSR returns the lengths of the edges, not squared, as a matrix in the order of the input rows.
func (g *Graph) CSR() *sparse.CSR {
	n := len(g.Order)
	node := inverse(g.Order)
	start := make([]int, n+1)
	for row, v := range node {
		start[row+1] = start[row] + g.Start[v+1] - g.Start[v]
	}
	// The matrix is symmetric, so filling it column by column leaves each row ascending.
	next := slices.Clone(start)
	index, lengths := make([]int, len(g.Index)), make([]float64, len(g.Index))
	for column, v := range node {
		for at := g.Start[v]; at < g.Start[v+1]; at++ {
			row := g.Order[g.Index[at]]
			index[next[row]], lengths[next[row]] = column, math.Sqrt(g.Dist2[at])
			next[row]++
		}
	}
	return sparse.NewCSR(n, n, start, index, lengths)
}

// inverse returns the inverse of a permutation.
func inverse(order []int32) []int32 {
	place := make([]int32, len(order))
	for at, row := range order {
		place[row] = int32(at)
	}
	return place
}
