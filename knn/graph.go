package knn

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/james-bowman/sparse"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
	"github.com/diffmap/diffmap/knn/internal/search"
)

// A Graph joins two rows if either lists the other. Its nodes are the rows in an order that
// keeps neighbours near each other in memory.
type Graph struct {
	Order []int32   // the row of each node
	Start []int     // the edges of node v are at Start[v]:Start[v+1]
	Index []int32   // the nodes at their other ends, ascending, without v itself
	Dist2 []float64 // their squared lengths, which the caller may overwrite
}

// Graph returns the symmetric union of the lists, which must be those of all rows among themselves.
func (l *Lists) Graph(ctx context.Context, opt Options) (*Graph, error) {
	if l.order == nil {
		return nil, errors.New("knn: only the lists of Neighbors or Merge make a graph")
	}
	n := len(l.order)
	g := &Graph{Order: slices.Clone(l.order), Start: make([]int, n+1)}
	ends := make([]end, n)
	if err := parallel.For(ctx, opt.Threads, n, lightChunk, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			ends[g.Order[i]].node = int32(i)
			ends[i].farthest = l.Dist2[l.Start[i+1]-1]
		}
	}); err != nil {
		return nil, err
	}
	missing, err := g.count(ctx, l, ends, opt.Threads)
	if err != nil {
		return nil, err
	}
	if bytes := int64(g.Start[n]+len(l.Index)) * pages.EntryBytes; opt.MaxBytes > 0 && bytes > opt.MaxBytes {
		return nil, &TooLargeError{Bytes: bytes}
	}
	if err := g.fill(ctx, l, ends, missing, opt.Threads); err != nil {
		return nil, err
	}
	return g, nil
}

// An end describes a row as the end of edges.
type end struct {
	node     int32
	farthest float64 // its list holds just the rows within this squared distance
}

// A reverse is an edge that only its other end lists. It is the slot-th such edge of its node.
type reverse struct {
	node, other, slot int32
	dist2             float64
}

const (
	graphChunk = 512     // nodes whose lists stay in the cache together
	lightChunk = 1 << 15 // nodes in a piece of work that does little with each
)

// count sets g.Start, and returns the edges that the lists lack.
func (g *Graph) count(ctx context.Context, l *Lists, ends []end, threads int) ([][]reverse, error) {
	lacking := make([]atomic.Int32, len(ends))
	rooms := parallel.PerWorker(threads, func(int) *[]reverse { return new([]reverse) })
	missing, err := parallel.Map(ctx, threads, len(ends), graphChunk, func(worker, lo, hi int) []reverse {
		edges := search.Resize(rooms(worker), l.prefetch(g.Order[lo:hi]))
		kept := 0
		for v := lo; v < hi; v++ {
			index, dist2 := l.Row(int(g.Order[v]))
			g.Start[v+1] = len(index) - 1
			for at, row := range index {
				edges[kept] = reverse{node: ends[row].node, other: int32(v), dist2: dist2[at]}
				kept += simd.OneIf(dist2[at] > ends[row].farthest)
			}
		}
		for i, e := range edges[:kept] {
			edges[i].slot = lacking[e.node].Add(1)
		}
		return slices.Clone(edges[:kept])
	})
	for v := range ends {
		g.Start[v+1] += g.Start[v] + int(lacking[v].Load())
	}
	return missing, err
}

// fill writes the edges: first the missing ones, from the back of each node's range, then the listed ones.
func (g *Graph) fill(ctx context.Context, l *Lists, ends []end, missing [][]reverse, threads int) error {
	g.Index = pages.Make[int32](g.Start[len(ends)])
	g.Dist2 = pages.Make[float64](g.Start[len(ends)])
	if err := parallel.For(ctx, threads, len(missing), lightChunk/graphChunk, func(_, lo, hi int) {
		for _, edges := range missing[lo:hi] {
			for _, e := range edges {
				at := g.Start[e.node+1] - int(e.slot)
				g.Index[at], g.Dist2[at] = e.other, e.dist2
			}
		}
	}); err != nil {
		return err
	}
	sorters := parallel.PerWorker(threads, func(int) *search.Sorter { return new(search.Sorter) })
	return parallel.For(ctx, threads, len(ends), graphChunk, func(worker, lo, hi int) {
		l.prefetch(g.Order[lo:hi])
		for v := lo; v < hi; v++ {
			rows, dist2 := l.Row(int(g.Order[v]))
			index, values := g.Index[g.Start[v]:g.Start[v+1]], g.Dist2[g.Start[v]:g.Start[v+1]]
			for at, row := range rows[1:] {
				index[at], values[at] = ends[row].node, dist2[at+1]
			}
			sorters(worker).SortByIndex(index, values)
		}
	})
}

// prefetch returns the total length of some lists, and brings them into the cache. They lie far apart,
// and this loop, unlike a longer one, lets the CPU wait for many at once.
func (l *Lists) prefetch(rows []int32) (entries int) {
	var sum float64
	for _, row := range rows {
		lo, hi := l.Start[row], l.Start[row+1]
		sum += l.Dist2[lo] + l.Dist2[(lo+hi)/2] + l.Dist2[hi-1] + float64(l.Index[lo]|l.Index[hi-1])
		entries += hi - lo
	}
	runtime.KeepAlive(&sum)
	return entries
}

// CSR returns the lengths of the edges, not squared, as a matrix in the order of the input rows.
func (g *Graph) CSR() *sparse.CSR {
	n := len(g.Order)
	node := search.Inverse(g.Order)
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
