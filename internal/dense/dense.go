// Package dense holds fast float64 products of vectors and of row-major matrices. Every call is
// serial: callers run them on chunks.
package dense

import (
	"sync"

	"github.com/diffmap/diffmap/internal/simd"
)

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot(x, y []float64) float64 { return simd.Dot(x, y) }

// Axpy adds alpha·x to y, over the length of x.
func Axpy(alpha float64, x, y []float64) { simd.Axpy(alpha, x, y) }

// A Matrix is a view whose entry (i, j) is Data[i·Stride + j].
type Matrix struct {
	Rows, Columns, Stride int
	Data                  []float64
}

// New returns a matrix of zeros.
func New(rows, columns int) Matrix { return View(rows, columns, make([]float64, rows*columns)) }

// View returns the matrix that data holds, one row after another.
func View(rows, columns int, data []float64) Matrix {
	return Matrix{Rows: rows, Columns: columns, Stride: columns, Data: data[:rows*columns]}
}

// Row returns row i, not a copy.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Columns] }

// RowRange views the rows from lo up to hi.
func (m Matrix) RowRange(lo, hi int) Matrix {
	return Matrix{hi - lo, m.Columns, m.Stride, m.Data[min(lo*m.Stride, len(m.Data)):]}
}

// ColumnRange views the columns from lo up to hi.
func (m Matrix) ColumnRange(lo, hi int) Matrix {
	return Matrix{m.Rows, hi - lo, m.Stride, m.Data[min(lo, len(m.Data)):]}
}

// Clear sets all entries to 0.
func (m Matrix) Clear() {
	if m.Stride == m.Columns {
		clear(m.Data[:m.Rows*m.Columns])
		return
	}
	for i := range m.Rows {
		clear(m.Row(i))
	}
}

// CopyFrom sets m to the equally shaped source.
func (m Matrix) CopyFrom(source Matrix) {
	if m.Stride == m.Columns && source.Stride == m.Columns {
		copy(m.Data[:m.Rows*m.Columns], source.Data)
		return
	}
	for i := range m.Rows {
		copy(m.Row(i), source.Row(i))
	}
}

// Mul sets c to a·b. In this and the other products, c must not overlap a or b. They are fastest
// when both sides of c are multiples of 8.
func Mul(c, a, b Matrix) {
	c.Clear()
	AddMul(c, 1, a, b)
}

// AddMul adds alpha·a·b to c.
func AddMul(c Matrix, alpha float64, a, b Matrix) {
	if a.Rows != c.Rows || a.Columns != b.Rows || b.Columns != c.Columns {
		panic("dense: shapes do not match")
	}
	addProduct(c, alpha, a.Data, a.Stride, 1, b)
}

// AddTransMul adds alpha·aᵀ·b to c.
func AddTransMul(c Matrix, alpha float64, a, b Matrix) {
	if a.Columns != c.Rows || a.Rows != b.Rows || b.Columns != c.Columns {
		panic("dense: shapes do not match")
	}
	addProduct(c, alpha, a.Data, 1, a.Stride, b)
}

const (
	side = simd.Lanes
	// A panel of B, panelDepth × panelWidth, stays in the second-level cache while A passes by.
	panelDepth = 128
	panelWidth = 256
)

// edges holds copies, padded to a whole tile, of what lies at the edges of the matrices. Stale
// numbers in the padding reach only those entries of c that are not read.
type edges struct {
	a, b [side * panelDepth]float64
	c    [side * side]float64
}

var edgePool = sync.Pool{New: func() any { return new(edges) }}

// addProduct adds alpha·A·b to c, where A(i, p) is a[i·aRow + p·aStep].
func addProduct(c Matrix, alpha float64, a []float64, aRow, aStep int, b Matrix) {
	if c.Rows == 0 {
		return
	}
	edge := edgePool.Get().(*edges)
	defer edgePool.Put(edge)
	for j := 0; j < c.Columns; j += panelWidth {
		end := min(j+panelWidth, c.Columns)
		for p := 0; p < b.Rows; p += panelDepth {
			panel := b.RowRange(p, min(p+panelDepth, b.Rows)).ColumnRange(j, end)
			edge.addPanel(c.ColumnRange(j, end), alpha, a[p*aStep:], aRow, aStep, panel)
		}
	}
}

func (e *edges) addPanel(c Matrix, alpha float64, a []float64, aRow, aStep int, b Matrix) {
	depth, whole := b.Rows, c.Columns&^(side-1)
	if whole < c.Columns {
		View(depth, side, e.b[:]).ColumnRange(0, c.Columns-whole).CopyFrom(b.ColumnRange(whole, c.Columns))
	}
	for i := 0; i < c.Rows; i += side {
		rows, left, row, step := min(side, c.Rows-i), a[i*aRow:], aRow, aStep
		if rows < side {
			for r := range rows {
				for p := range depth {
					e.a[p*side+r] = left[r*aRow+p*aStep]
				}
			}
			left, row, step = e.a[:], 1, side
		}
		for j := 0; j < c.Columns; j += side {
			right, stride := b.Data[j:], b.Stride
			if j == whole {
				right, stride = e.b[:], side
			}
			if rows == side && j < whole {
				simd.Tiles(c.Data[i*c.Stride+j:], c.Stride, alpha, left, row, step, right, stride, depth, 1)
				continue
			}
			clear(e.c[:])
			simd.Tiles(e.c[:], side, alpha, left, row, step, right, stride, depth, 1)
			for r := range rows {
				Axpy(1, e.c[r*side:][:min(side, c.Columns-j)], c.Row(i + r)[j:])
			}
		}
	}
}

// Transposed returns a copy of mᵀ.
func (m Matrix) Transposed() Matrix {
	t := New(m.Columns, m.Rows)
	for i := range m.Rows {
		for j, value := range m.Row(i) {
			t.Data[j*t.Stride+i] = value
		}
	}
	return t
}

// Product returns a·b in a new matrix.
func Product(a, b Matrix) Matrix {
	c := New(a.Rows, b.Columns)
	AddMul(c, 1, a, b)
	return c
}
