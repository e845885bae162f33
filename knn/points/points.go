// Package points holds the rows of numbers between which distances are taken, dense or sparse:
// views that select and scale them without a copy, and the groups of equal rows.
//
// The methods of Points are for everyone. The functions that reach its storage serve the stages
// of this module, and may change.
package points

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Element is a type in which Points stores its numbers.
type Element interface{ float64 | float32 | uint8 }

// Points is a read-only view of rows of numbers that keeps them in the type they came in. It is
// a mat.Matrix, and so the way to pass float32 and uint8 data without a float64 copy.
type Points struct {
	rows, columns int
	data          any       // []float64, []float32 or []uint8, row after row
	scale         []float64 // a factor for each column; nil means 1
	selected      []int32   // the rows of data in view; nil means all

	// In sparse rows, the entries of stored row i are data[start[i]:start[i+1]], and index has the
	// column of each, ascending within a row. All other cells are 0. Both are nil in dense rows.
	start []int
	index []int32
}

// New views data, which holds one row after another, without copying it.
func New[T Element](rows, columns int, data []T) (*Points, error) {
	if rows < 0 || rows > math.MaxInt32 || columns < 1 || len(data)%columns != 0 || len(data)/columns != rows {
		return nil, fmt.Errorf("knn: %d numbers do not make %d rows of %d columns", len(data), rows, columns)
	}
	return &Points{rows: rows, columns: columns, data: data}, nil
}

// Scaled views the stored numbers with column j multiplied by scale[j], in place of any earlier
// scale. A factor of 0 leaves its column out of all distances.
func (p *Points) Scaled(scale []float64) *Points {
	view := *p
	view.scale = scale
	return &view
}

// Select views the given rows of p, in the given order.
func (p *Points) Select(rows []int32) *Points {
	view := *p
	view.rows = len(rows)
	view.selected = make([]int32, len(rows))
	for i, row := range rows {
		view.selected[i] = int32(p.stored(int(row)))
	}
	return &view
}

// Len returns the number of rows.
func (p *Points) Len() int { return p.rows }

// Width returns the number of columns.
func (p *Points) Width() int { return p.columns }

// Dims returns the numbers of rows and columns.
func (p *Points) Dims() (rows, columns int) { return p.rows, p.columns }

// T returns the transpose.
func (p *Points) T() mat.Matrix { return mat.Transpose{Matrix: p} }

// At returns one scaled number.
func (p *Points) At(i, j int) float64 {
	if uint(j) >= uint(p.columns) {
		panic(mat.ErrColAccess)
	}
	var value [1]float64
	p.read(value[:], i, j)
	return value[0]
}

// Row fills dst, which has one entry for each column, with the scaled row i, and returns it.
func (p *Points) Row(dst []float64, i int) []float64 {
	p.read(dst[:p.columns], i, 0)
	return dst
}

func (p *Points) stored(i int) int {
	if p.selected != nil {
		return int(p.selected[i])
	}
	return i
}

// read fills dst with the scaled numbers of row i from column j on.
func (p *Points) read(dst []float64, i, j int) {
	if p.IsSparse() {
		p.readSparse(dst, i, j)
	} else {
		p.widen(dst, p.stored(i)*p.columns+j)
	}
	if p.scale != nil {
		for c, factor := range p.scale[j : j+len(dst)] {
			dst[c] *= factor
		}
	}
}

// widen fills dst with the stored numbers from a place on.
func (p *Points) widen(dst []float64, at int) {
	switch data := p.data.(type) {
	case []float64:
		copy(dst, data[at:])
	case []float32:
		Widen(dst, data[at:])
	case []uint8:
		Widen(dst, data[at:])
	}
}

// span returns the places in the storage between which row i lies.
func (p *Points) span(i int) (lo, hi int) {
	row := p.stored(i)
	if p.IsSparse() {
		return p.start[row], p.start[row+1]
	}
	return row * p.columns, (row + 1) * p.columns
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
		r.all = make([]int32, p.columns)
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
	lo, hi := r.points.span(i)
	return r.points.index[lo:hi]
}

// Entries returns the Columns of row i, and its scaled numbers there. The caller must change neither,
// and the numbers are valid until the next call.
func (r *Reader) Entries(i int) (columns []int32, values []float64) {
	p := r.points
	lo, hi := p.span(i)
	columns = r.all
	if p.IsSparse() {
		columns = p.index[lo:hi]
	}
	if data, ok := p.data.([]float64); ok && p.scale == nil {
		return columns, data[lo:hi]
	}
	r.values = slices.Grow(r.values[:0], hi-lo)[:hi-lo]
	p.widen(r.values, lo)
	if p.scale != nil {
		for e, j := range columns {
			r.values[e] *= p.scale[j]
		}
	}
	return columns, r.values
}
