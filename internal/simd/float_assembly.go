//go:build amd64 || arm64

package simd

import "unsafe"

// lookahead is how many entries in advance the sparse product asks for the rows it will gather.
const lookahead = 256

// floatAssembly holds kernels that take pointers, and positive counts of whole groups of Lanes numbers.
type floatAssembly struct {
	dot    func(x, y *float64, groups int) float64
	axpy   func(alpha float64, x, y *float64, groups int)
	rotate func(c, s float64, x, y *float64, groups int)
	blend  func(dst *float64, alpha float64, x *float64, beta float64, scale, y *float64, rows int)
	tile   func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)
	// wideTile takes wideColumns, which divides WideTile. It may be nil.
	wideColumns int
	wideTile    func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)
	// The coefficients are OfOwn, OfOther and OfSum. stencilPair may be nil.
	stencil     func(start *int, index, ahead *int32, weight, scale *float64, rows int, coefficients [3]float64, operands [1][4]*float64)
	stencilPair func(start *int, index, ahead *int32, weight, scale *float64, rows int, coefficients [3]float64, operands [2][4]*float64)
	forward     func(x *float64, order *int32, start *int, index *int32, share *float64, last int)
	backward    func(x *float64, order *int32, start *int, index *int32, share, scale *float64, last int)
}

// kernels wraps the assembly, leaving tails to the portable code.
func (f floatAssembly) kernels() floatKernels {
	kernels := floatKernels{
		dot: func(x, y []float64) float64 {
			whole := len(x) / Lanes * Lanes
			sum := dotGo(x[whole:], y[whole:])
			if whole > 0 {
				sum += f.dot(&x[0], &y[0], whole/Lanes)
			}
			return sum
		},
		axpy: func(alpha float64, x, y []float64) {
			whole := len(x) / Lanes * Lanes
			axpyGo(alpha, x[whole:], y[whole:])
			if whole > 0 {
				f.axpy(alpha, &x[0], &y[0], whole/Lanes)
			}
		},
		rotate: func(c, s float64, x, y []float64) {
			whole := len(x) / Lanes * Lanes
			rotateGo(c, s, x[whole:], y[whole:])
			if whole > 0 {
				f.rotate(c, s, &x[0], &y[0], whole/Lanes)
			}
		},
		blend: func(dst []float64, alpha float64, x []float64, beta float64, scale, y []float64) {
			if len(scale) > 0 {
				f.blend(&dst[0], alpha, &x[0], beta, &scale[0], &y[0], len(scale))
			}
		},
		tiles: func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
			f.tile(&c[0], cRow, alpha, &a[0], aRow, aStep, &b[0], bRow, depth, count)
		},
		stencil: func(s Stencil, o Operands) {
			f.stencil(&s.Start[0], unsafe.SliceData(s.Index), s.ahead(), unsafe.SliceData(s.Weight), &s.Scale[0], len(s.Scale),
				[3]float64{s.OfOwn, s.OfOther, s.OfSum}, [1][4]*float64{o.pointers()})
		},
		stencilPair: func(s Stencil, first, second Operands) {
			f.stencilPair(&s.Start[0], unsafe.SliceData(s.Index), s.ahead(), unsafe.SliceData(s.Weight), &s.Scale[0], len(s.Scale),
				[3]float64{s.OfOwn, s.OfOther, s.OfSum}, [2][4]*float64{first.pointers(), second.pointers()})
		},
		forward: func(t *Triangle, x []float64) {
			f.forward(&x[0], &t.Order[0], &t.Start[0], unsafe.SliceData(t.Index), unsafe.SliceData(t.Share), len(t.Order)-1)
		},
		backward: func(t *Triangle, x, scale []float64) {
			f.backward(&x[0], &t.Order[0], &t.Start[0], unsafe.SliceData(t.Index), unsafe.SliceData(t.Share), &scale[0], len(t.Order)-1)
		},
	}
	kernels.wideTile = sideBySide(kernels.tiles)
	if f.wideTile != nil {
		kernels.wideTile = func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
			for j := 0; j < WideTile; j += f.wideColumns {
				f.wideTile(&c[j], cRow, alpha, &a[0], aRow, aStep, &b[j], bRow, depth, count)
			}
		}
	}
	if f.stencilPair == nil {
		kernels.stencilPair = inTurn(kernels.stencil)
	}
	return kernels
}

// ahead returns Index from lookahead entries on, or near its end from the start.
func (s *Stencil) ahead() *int32 {
	if len(s.Index)+lookahead >= cap(s.Index) {
		return unsafe.SliceData(s.Index)
	}
	return &s.Index[:lookahead+1][lookahead]
}

func (o *Operands) pointers() [4]*float64 {
	return [4]*float64{&o.Dst[0], &o.Own[0], &o.Other[0], &o.X[0]}
}
