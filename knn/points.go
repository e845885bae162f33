package knn

import (
	"fmt"
	"math"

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
}

// NewPoints views data, which holds one row after another, without copying it.
func NewPoints[T Element](rows, columns int, data []T) (*Points, error) {
	if rows < 0 || rows > math.MaxInt32 || columns < 1 || len(data)%columns != 0 || len(data)/columns != rows {
		return nil, fmt.Errorf("knn: %d numbers do not make %d rows of %d columns", len(data), rows, columns)
	}
	return &Points{rows: rows, columns: columns, data: data}, nil
}

// FromMatrix views x as Points. It copies nothing if x is Points or an unsliced *mat.Dense.
func FromMatrix(x mat.Matrix) (*Points, error) {
	if p, ok := x.(*Points); ok {
		return p, nil
	}
	rows, columns := x.Dims()
	if rows == 0 || columns == 0 {
		return nil, fmt.Errorf("knn: the matrix has %d rows and %d columns", rows, columns)
	}
	dense, ok := x.(*mat.Dense)
	if !ok || dense.RawMatrix().Stride != columns {
		dense = mat.DenseCopyOf(x)
	}
	return NewPoints(rows, columns, dense.RawMatrix().Data[:rows*columns])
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
	view.rows, view.selected = len(rows), make([]int32, len(rows))
	for i, row := range rows {
		view.selected[i] = int32(p.stored(int(row)))
	}
	return &view
}

// Storage returns what p views: a []float64, []float32 or []uint8 with all stored rows, before
// Select and Scaled, and the scale, or nil. The caller must change neither.
func (p *Points) Storage() (data any, scale []float64) { return p.data, p.scale }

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
	at := p.stored(i)*p.columns + j
	switch data := p.data.(type) {
	case []float64:
		copy(dst, data[at:])
	case []float32:
		widen(dst, data[at:])
	case []uint8:
		widen(dst, data[at:])
	}
	if p.scale != nil {
		for c, factor := range p.scale[j : j+len(dst)] {
			dst[c] *= factor
		}
	}
}

func widen[T Element](dst []float64, src []T) {
	for c, value := range src[:len(dst)] {
		dst[c] = float64(value)
	}
}
