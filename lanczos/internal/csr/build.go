package csr

import (
	"context"
	"slices"

	"github.com/diffmap/diffmap/internal/parallel"
	"github.com/diffmap/diffmap/internal/simd"
)

// A RowMaker appends the entries of one row to m.
type RowMaker func(row int, m *Matrix)

// A builder makes chunks of rows for one worker, one after another in large buffers.
type builder struct {
	makeRow RowMaker
	free    Matrix // has no entries, and the rest of the last buffer as its room
}

// Build assembles a matrix in parallel, so many rows at a time. Each worker calls newMaker once, and
// so has scratch space of its own.
func Build(ctx context.Context, threads, rows, chunk int, newMaker func() RowMaker) (*Matrix, error) {
	const typicalRow, largestBuffer = 16, 1 << 18 // in entries
	bufferSize := min(typicalRow*rows, largestBuffer)
	builders := parallel.PerWorker(threads, func(int) *builder { return &builder{makeRow: newMaker()} })
	m := &Matrix{Start: make([]int, rows+1)}
	parts, err := parallel.Map(ctx, threads, rows, chunk, func(worker, lo, hi int) Matrix {
		return builders(worker).makeRows(lo, m.Start[lo+1:hi+1], bufferSize)
	})
	if err != nil {
		return nil, err
	}
	for i := range rows { // lengths become offsets
		m.Start[i+1] += m.Start[i]
	}
	m.allocate(m.Start[rows])
	return m, parallel.For(ctx, threads, rows, chunk, func(_, lo, _ int) {
		copy(m.Index[m.Start[lo]:], parts[lo/chunk].Index)
		copy(m.Value[m.Start[lo]:], parts[lo/chunk].Value)
	})
}

// makeRows returns the entries of the rows from first on, and sets their lengths.
func (b *builder) makeRows(first int, lengths []int, bufferSize int) Matrix {
	// A chunk that overruns its buffer is merely moved by append, and an eighth makes that rare.
	if min(cap(b.free.Index), cap(b.free.Value)) < bufferSize/8 {
		b.free.Reserve(bufferSize)
	}
	part := b.free
	for i := range lengths {
		before := part.Entries()
		b.makeRow(first+i, &part)
		lengths[i] = part.Entries() - before
	}
	b.free = Matrix{Index: part.Index[part.Entries():], Value: part.Value[part.Entries():]}
	return part
}

// An Accumulator sums sparse vectors in a dense one, and remembers where. Reading the sum clears it, in
// a time that depends only on its entries.
type Accumulator struct {
	values  []float64
	touched []int32 // may repeat a position whose sum has passed through 0
}

// NewAccumulator returns an empty sum for vectors of the given length.
func NewAccumulator(length int) *Accumulator { return &Accumulator{values: make([]float64, length)} }

// Add adds one entry.
func (a *Accumulator) Add(at int32, value float64) { a.touched = add(a.values, a.touched, at, value) }

// AddEntries adds scale times a sparse vector.
func (a *Accumulator) AddEntries(scale float64, index []int32, value []float64) {
	values, touched := a.values, a.touched
	for e, at := range index {
		touched = add(values, touched, at, scale*value[e])
	}
	a.touched = touched
}

// AddProduct adds a sparse vector times m. It is AddEntries for many rows, without a call for each.
func (a *Accumulator) AddProduct(rows []int32, scales []float64, m *Matrix) {
	values, touched := a.values, a.touched
	for r, i := range rows {
		index, value := m.Row(int(i))
		for e, at := range index {
			touched = add(values, touched, at, scales[r]*value[e])
		}
	}
	a.touched = touched
}

// add returns the new touched. It has no branch on the data, which would be mispredicted: every
// position is appended, but only a new one is kept.
func add(values []float64, touched []int32, at int32, value float64) []int32 {
	old := values[at]
	values[at] = old + value
	return append(touched, at)[:len(touched)+simd.OneIf(old == 0)]
}

// Sort puts the positions in ascending order, where they are otherwise in that of their first entries.
func (a *Accumulator) Sort() { slices.Sort(a.touched) }

// Drain returns the positions in use, each of which the caller must Take.
func (a *Accumulator) Drain() []int32 {
	touched := a.touched
	a.touched = touched[:0]
	return touched
}

// Take returns the sum at a position, and clears it.
func (a *Accumulator) Take(at int32) float64 {
	value := a.values[at]
	a.values[at] = 0
	return value
}

// MoveTo appends the entries that are not 0 to m, and clears them.
func (a *Accumulator) MoveTo(m *Matrix) {
	for _, at := range a.Drain() {
		if value := a.Take(at); value != 0 {
			m.Append(at, value)
		}
	}
}
