// Package points holds the rows of numbers between which distances are taken, dense or sparse:
// views that select and scale them without a copy, and the groups of equal rows.
package points

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/diffmap/diffmap/internal/pages"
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
func (p *Points) At(i, j int) float64 {
	if uint(j) >= uint(p.raw.Columns) {
		panic(mat.ErrColAccess)
	}
	var value [1]float64
	p.read(value[:], i, j)
	return value[0]
}

// Row fills dst, which has one entry for each column, with the scaled row i, and returns it.
func (p *Points) Row(dst []float64, i int) []float64 {
	p.read(dst[:p.raw.Columns], i, 0)
	return dst
}

// read fills dst with the scaled numbers of row i from column j on.
func (p *Points) read(dst []float64, i, j int) {
	if p.IsSparse() {
		p.readSparse(dst, i, j)
	} else {
		p.widen(dst, p.raw.Row(i)*p.raw.Columns+j)
	}
	if p.raw.Scale != nil {
		for c, factor := range p.raw.Scale[j : j+len(dst)] {
			dst[c] *= factor
		}
	}
}

// widen fills dst with the stored numbers from a place on.
func (p *Points) widen(dst []float64, at int) {
	switch data := p.raw.Data.(type) {
	case []float64:
		copy(dst, data[at:])
	case []float32:
		pages.Convert(dst, data[at:])
	case []uint8:
		pages.Convert(dst, data[at:])
	}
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
	p.widen(r.values, lo)
	if p.raw.Scale != nil {
		for e, j := range columns {
			r.values[e] *= p.raw.Scale[j]
		}
	}
	return columns, r.values
}
