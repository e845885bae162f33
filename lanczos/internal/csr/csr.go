// Package csr builds sparse matrices in compressed rows, and multiplies panels by them. A graph is
// the matrix of its edge weights, without a diagonal.
package csr

import (
	"context"

	"github.com/diffmap/diffmap/internal/pages"
	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/lanczos/internal/krylov"
)

// RowsPerChunk is the share of a matrix with short rows that a worker takes at once.
const RowsPerChunk = 1024

// A Matrix has Value[e] in column Index[e] of row i, for e from Start[i] up to Start[i+1].
type Matrix struct {
	Start []int
	Index []int32
	Value []float64
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return len(m.Start) - 1 }

// Entries returns the number of entries.
func (m *Matrix) Entries() int { return len(m.Index) }

// Row returns the columns and the values of row i, not copies.
func (m *Matrix) Row(i int) ([]int32, []float64) {
	lo, hi := m.Start[i], m.Start[i+1]
	return m.Index[lo:hi], m.Value[lo:hi]
}

// Append adds an entry after the last one.
func (m *Matrix) Append(column int32, value float64) {
	m.Index = append(m.Index, column)
	m.Value = append(m.Value, value)
}

// Reserve leaves the matrix without entries, and with room for so many. Room that stays unused is free.
func (m *Matrix) Reserve(entries int) {
	m.Index = pages.Make[int32](entries)[:0]
	m.Value = pages.Make[float64](entries)[:0]
}

// allocate gives the matrix so many entries, which the caller must fill.
func (m *Matrix) allocate(entries int) {
	m.Index = pages.Make[int32](entries)
	m.Value = pages.Make[float64](entries)
}

// Release gives back the memory of a matrix that will not be read again.
func (m *Matrix) Release() {
	pages.Release(m.Index)
	pages.Release(m.Value)
}

// EachRow calls body on the rows of m, which are those of space, in parallel.
func (m *Matrix) EachRow(space *krylov.Space, body func(i int, index []int32, value []float64)) {
	space.Each(func(strip *krylov.Strip) {
		for i := strip.Lo; i < strip.Hi; i++ {
			index, value := m.Row(i)
			body(i, index, value)
		}
	})
}

// Transpose returns the transpose of m, which has the given number of columns. Each worker reads
// all of m, and writes a range of columns.
func (m *Matrix) Transpose(ctx context.Context, threads, columns int) (*Matrix, error) {
	start := make([]int, columns+2)
	for _, c := range m.Index {
		start[c+2]++
	}
	for c := range columns {
		start[c+2] += start[c+1]
	}
	next := start[1:] // filling column c moves next[c] from its start to its end, where start[c+1] belongs
	t := &Matrix{Start: start[:columns+1]}
	t.allocate(m.Entries())
	share := max(parallel.Chunks(columns, parallel.Threads(threads)), RowsPerChunk)
	return t, parallel.For(ctx, threads, columns, share, func(_, lo, hi int) {
		for i := range m.Rows() {
			index, value := m.Row(i)
			for e, c := range index {
				if uint(int(c)-lo) < uint(hi-lo) { // lo ≤ c < hi
					t.Index[next[c]] = int32(i)
					t.Value[next[c]] = value[e]
					next[c]++
				}
			}
		}
	})
}

// PlusTranspose returns m + mᵀ, for a square m that has entries only above its diagonal.
func (m *Matrix) PlusTranspose(ctx context.Context, threads int) (*Matrix, error) {
	t, err := m.Transpose(ctx, threads, m.Rows())
	if err != nil {
		return nil, err
	}
	defer t.Release()
	return Build(ctx, threads, m.Rows(), RowsPerChunk, func() RowMaker {
		return func(i int, sum *Matrix) {
			for _, half := range []*Matrix{t, m} {
				index, value := half.Row(i)
				sum.Index = append(sum.Index, index...)
				sum.Value = append(sum.Value, value...)
			}
		}
	})
}

// Visit is one step of a breadth-first search. It appends the neighbours of a node that have not been
// seen to the queue.
func (m *Matrix) Visit(node int32, seen []bool, queue []int32) []int32 {
	neighbors, _ := m.Row(int(node))
	for _, j := range neighbors {
		if !seen[j] {
			seen[j] = true
			queue = append(queue, j)
		}
	}
	return queue
}

// Reciprocals returns the inverse of a diagonal matrix.
func Reciprocals(diagonal []float64) []float64 {
	inverse := make([]float64, len(diagonal))
	for i, value := range diagonal {
		inverse[i] = 1 / value
	}
	return inverse
}

// LeastGap times the masses is added to the diagonal of a Laplacian before any of it is inverted. That
// keeps the inverse from magnifying rounding errors past the signal.
const LeastGap = 1e-15
