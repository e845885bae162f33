package laplacian

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
)

// This file treats a Graph as any sparse matrix, square or not, with weights of either sign.

// allocate gives the matrix room for entries, which the caller must fill.
func (g *Graph) allocate(entries int) {
	g.Index, g.Weight = pages.Make[int32](entries), pages.Make[float64](entries)
}

// discard gives back the memory of a matrix that will not be read again.
func (g *Graph) discard() {
	pages.Release(g.Index)
	pages.Release(g.Weight)
}

// transpose returns the transpose of a matrix with the given number of columns. Each worker reads
// all of m, and writes a range of columns.
func transpose(ctx context.Context, threads int, m *Graph, columns int) (*Graph, error) {
	t := &Graph{Start: make([]int, columns+2)}
	t.allocate(len(m.Index))
	for _, c := range m.Index {
		t.Start[c+2]++
	}
	for c := range columns {
		t.Start[c+2] += t.Start[c+1]
	}
	next := t.Start[1:] // filling column c moves next[c] from its start to its end
	t.Start = t.Start[:columns+1]
	share := max(parallel.Chunks(columns, parallel.Threads(threads)), rowsPerChunk)
	return t, parallel.For(ctx, threads, columns, share, func(_, lo, hi int) {
		for i := range m.nodes() {
			index, weight := m.row(i)
			for e, c := range index {
				if uint(int(c)-lo) < uint(hi-lo) {
					t.Index[next[c]], t.Weight[next[c]] = int32(i), weight[e]
					next[c]++
				}
			}
		}
	})
}

// buildRows assembles a sparse matrix in parallel. newWorker returns a function, with scratch
// space of its own, that appends the entries of one row to Index and Weight.
func buildRows(ctx context.Context, threads, rows, chunk int, newWorker func() func(row int, m *Graph)) (*Graph, error) {
	type worker struct {
		appendRow func(int, *Graph)
		slabs     []Graph
		rest      Graph // the empty end of the last slab
	}
	workers, slabSize := make([]worker, parallel.Threads(threads)), min(16*rows, 1<<18)
	m := &Graph{Start: make([]int, rows+1)}
	parts, err := parallel.Map(ctx, threads, rows, chunk, func(id, lo, hi int) Graph {
		w := &workers[id]
		if w.appendRow == nil {
			w.appendRow = newWorker()
		}
		if min(cap(w.rest.Index), cap(w.rest.Weight)) < slabSize/8 {
			w.rest.allocate(slabSize)
			w.slabs = append(w.slabs, w.rest)
		}
		part := Graph{Index: w.rest.Index[:0], Weight: w.rest.Weight[:0]}
		for i := lo; i < hi; i++ {
			before := len(part.Index)
			w.appendRow(i, &part)
			m.Start[i+1] = len(part.Index) - before
		}
		w.rest.Index, w.rest.Weight = part.Index[len(part.Index):], part.Weight[len(part.Weight):]
		return part
	})
	defer func() {
		for _, w := range workers {
			for _, slab := range w.slabs {
				slab.discard()
			}
		}
	}()
	if err != nil {
		return nil, err
	}
	for i := range rows {
		m.Start[i+1] += m.Start[i]
	}
	m.allocate(m.Start[rows])
	return m, parallel.For(ctx, threads, rows, chunk, func(_, lo, _ int) {
		copy(m.Index[m.Start[lo]:], parts[lo/chunk].Index)
		copy(m.Weight[m.Start[lo]:], parts[lo/chunk].Weight)
	})
}

// An accumulator sums a sparse vector in a dense one, and remembers where.
type accumulator struct {
	values  []float64
	touched []int32 // may repeat a position whose sum has passed through 0
}

func newAccumulator(size int) *accumulator { return &accumulator{values: make([]float64, size)} }

func (a *accumulator) add(at int32, value float64) {
	if a.values[at] == 0 {
		a.touched = append(a.touched, at)
	}
	a.values[at] += value
}

// addRow adds scale times row i of m.
func (a *accumulator) addRow(scale float64, m *Graph, i int) {
	index, weight := m.row(i)
	a.addEntries(scale, index, weight)
}

// addEntries adds scale times a sparse vector. It has no branch on the data, which would be mispredicted.
func (a *accumulator) addEntries(scale float64, index []int32, weight []float64) {
	a.touched = slices.Grow(a.touched, len(index))
	values, touched, count := a.values, a.touched[:cap(a.touched)], len(a.touched)
	for e, at := range index {
		old := values[at]
		values[at], touched[count] = old+scale*weight[e], at
		count += isZero(old)
	}
	a.touched = touched[:count]
}

func isZero(x float64) int {
	if x == 0 {
		return 1
	}
	return 0
}

// drain returns the positions in use, each of which the caller must take.
func (a *accumulator) drain() []int32 {
	touched := a.touched
	a.touched = touched[:0]
	return touched
}

// appendTo moves the entries that are not 0 to the end of m.
func (a *accumulator) appendTo(m *Graph) {
	for _, at := range a.drain() {
		if value := a.take(at); value != 0 {
			m.Index, m.Weight = append(m.Index, at), append(m.Weight, value)
		}
	}
}

func (a *accumulator) take(at int32) float64 {
	value := a.values[at]
	a.values[at] = 0
	return value
}
