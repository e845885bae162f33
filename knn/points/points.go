// Package points holds the rows of numbers between which distances are taken, dense or sparse:
// views that select and scale them without a copy, and the groups of equal rows.
package points

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/simd"
)

// Element is a type in which Points stores its numbers.
type Element interface{ float64 | float32 | uint8 }

// Points is a read-only view of rows of numbers that keeps them in the type they came in. It is
// a mat.Matrix, and so the way to pass float32 and uint8 data without a float64 copy.
type Points struct {
	rows int
	raw  Raw
}

// New views data, which holds one row after another, without copying it.
func New[T Element](rows, columns int, data []T) (*Points, error) {
	if rows < 0 || rows > math.MaxInt32 || columns < 1 || len(data)%columns != 0 || len(data)/columns != rows {
		return nil, fmt.Errorf("knn: %d numbers do not make %d rows of %d columns", len(data), rows, columns)
	}
	return &Points{rows, Raw{Data: data, Columns: columns}}, nil
}

// Scaled views the stored numbers with column j multiplied by scale[j], in place of any earlier
// scale. A factor of 0 leaves its column out of all distances.
func (p *Points) Scaled(scale []float64) *Points {
	view := *p
	view.raw.Scale = scale
	return &view
}

// Select views the given rows of p, in the given order.
func (p *Points) Select(rows []int32) *Points {
	view := *p
	view.rows = len(rows)
	view.raw.Selected = make([]int32, len(rows))
	for i, row := range rows {
		view.raw.Selected[i] = int32(p.raw.Row(int(row)))
	}
	return &view
}

// Len returns the number of rows.
func (p *Points) Len() int { return p.rows }

// Width returns the number of columns.
func (p *Points) Width() int { return p.raw.Columns }

// Dims returns the numbers of rows and columns.
func (p *Points) Dims() (rows, columns int) { return p.rows, p.raw.Columns }

// T returns the transpose.
func (p *Points) T() mat.Matrix { return mat.Transpose{Matrix: p} }

// At returns one scaled number.
func (p *Points) At(i, j int) (value float64) {
	if uint(i) >= uint(p.rows) || uint(j) >= uint(p.raw.Columns) {
		panic(mat.ErrIndexOutOfRange)
	}
	lo, hi := p.raw.Span(i)
	place, stored := j, true
	if p.IsSparse() {
		place, stored = slices.BinarySearch(p.raw.Index[lo:hi], int32(j))
	}
	if !stored {
		return 0
	}
	switch data := p.raw.Data.(type) {
	case []float64:
		value = data[lo+place]
	case []float32:
		value = float64(data[lo+place])
	case []uint8:
		value = float64(data[lo+place])
	}
	if p.raw.Scale != nil {
		value *= p.raw.Scale[j]
	}
	return value
}

// Row fills dst, which has one entry for each column, with the scaled row i, and returns it.
func (p *Points) Row(dst []float64, i int) []float64 {
	row := dst[:p.raw.Columns]
	lo, hi := p.raw.Span(i)
	if p.IsSparse() {
		// The entries go to the front and then, from the last, to their columns, which lie no further left.
		simd.Widen(row[:hi-lo], p.raw.Data, lo)
		clear(row[hi-lo:])
		for e, j := range slices.Backward(p.raw.Index[lo:hi]) {
			row[e], row[j] = 0, row[e]
		}
	} else {
		simd.Widen(row, p.raw.Data, lo)
	}
	if p.raw.Scale != nil {
		floats.Mul(row, p.raw.Scale[:len(row)])
	}
	return dst
}

// A Neighbor is a row and its squared distance from some other.
type Neighbor struct {
	Dist2 float64
	Row   int32
}

// A Reader gives the stored entries of rows, so that one loop serves dense and sparse rows alike.
// It serves one goroutine.
type Reader struct {
	points *Points
	all    []int32 // the columns of a dense row
	values []float64
}

// NewReader returns a Reader of the rows of p.
func (p *Points) NewReader() *Reader {
	r := &Reader{points: p}
	if !p.IsSparse() {
		r.all = make([]int32, p.raw.Columns)
		for j := range r.all {
			r.all[j] = int32(j)
		}
	}
	return r
}

// Columns returns the stored columns of row i, ascending. A dense row has all columns. The caller
// must not change them.
func (r *Reader) Columns(i int) []int32 {
	if !r.points.IsSparse() {
		return r.all
	}
	lo, hi := r.points.raw.Span(i)
	return r.points.raw.Index[lo:hi]
}

// Entries returns the Columns of row i, and its scaled numbers there. The caller must change neither,
// and the numbers are valid until the next call.
func (r *Reader) Entries(i int) (columns []int32, values []float64) {
	p := r.points
	lo, hi := p.raw.Span(i)
	columns = r.all
	if p.IsSparse() {
		columns = p.raw.Index[lo:hi]
	}
	if data, ok := p.raw.Data.([]float64); ok && p.raw.Scale == nil {
		return columns, data[lo:hi]
	}
	r.values = slices.Grow(r.values[:0], hi-lo)[:hi-lo]
	simd.Widen(r.values, p.raw.Data, lo)
	if p.raw.Scale != nil {
		for e, j := range columns {
			r.values[e] *= p.raw.Scale[j]
		}
	}
	return columns, r.values
}
