package krylov

import (
	"github.com/diffmap/diffmap/internal/dense"
	"github.com/diffmap/diffmap/internal/simd"
)

// stripRows is small enough for the strips of a few panels to stay in the first-level cache, so
// that a pass can do several things to them for one trip to memory.
const stripRows = 128

// A Strip is the rows from Lo up to Hi of a pass, with scratch space.
type Strip struct {
	Lo, Hi int
	Mass   []float64    // of these rows
	Sum    dense.Matrix // see Space.Sum

	temps [][]float64
	_     [64]byte // keeps workers off each other's cache lines
}

// Of returns the strip's rows of a panel.
func (t *Strip) Of(panel Panel) []float64 { return panel[t.Lo*Width : t.Hi*Width] }

// Temp returns the i-th scratch strip.
func (t *Strip) Temp(i int) []float64 {
	for len(t.temps) <= i {
		t.temps = append(t.temps, make([]float64, stripRows*Width))
	}
	return t.temps[i][:(t.Hi-t.Lo)*Width]
}

var zeros [stripRows * Width]float64

// Zeros returns a strip of zeros, which must stay so.
func (t *Strip) Zeros() []float64 { return zeros[:(t.Hi-t.Lo)*Width] }

// Weigh returns x times the masses, in the i-th scratch strip. Plain products with the result
// are the space's inner products with x.
func (t *Strip) Weigh(i int, x []float64) []float64 {
	simd.Blend(t.Temp(i), 0, x, 1, t.Mass, x)
	return t.Temp(i)
}

// AddGram adds basisᵀ·x to sum, which has Width rows for each panel of basis.
func (t *Strip) AddGram(sum dense.Matrix, basis []Panel, x []float64) {
	for j, panel := range basis {
		addGram(panelRows(sum, j), t.Of(panel), x)
	}
}

func addGram(sum dense.Matrix, x, y []float64) {
	simd.Tiles(sum.Data, sum.Stride, 1, x, 1, Width, y, Width, len(x)/Width, 1)
}

// AddProduct adds alpha·basis·coefficients to x.
func (t *Strip) AddProduct(x []float64, alpha float64, basis []Panel, coefficients dense.Matrix) {
	for j, panel := range basis {
		addProduct(x, alpha, t.Of(panel), panelRows(coefficients, j))
	}
}

func addProduct(dst []float64, alpha float64, x []float64, square dense.Matrix) {
	if rows := len(x) / Width; rows%Width == 0 {
		simd.Tiles(dst, Width, alpha, x, Width, 1, square.Data, square.Stride, Width, rows/Width)
	} else {
		dense.AddMul(dense.View(rows, Width, dst), alpha, dense.View(rows, Width, x), square)
	}
}
