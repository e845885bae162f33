//go:build amd64 || arm64

package simd

// This file adapts the assembly, which takes pointers, to the kernels' types.

import (
	"math/bits"
	"unsafe"
)

// lookahead is how many entries in advance the sparse product asks for the rows it will gather.
const lookahead = 256

// floatAssembly holds kernels that take pointers, and positive counts of whole groups of Lanes numbers.
type floatAssembly struct {
	dot    func(x, y *float64, groups int) float64
	axpy   func(alpha float64, x, y *float64, groups int)
	rotate func(c, s float64, x, y *float64, groups int)
	blend  func(dst *float64, alpha float64, x *float64, beta float64, scale, y *float64, rows int)
	tile   func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)
	// wideTile takes wideColumns, which divides WideTile.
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
		wideTile: func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
			for j := 0; j < WideTile; j += f.wideColumns {
				f.wideTile(&c[j], cRow, alpha, &a[0], aRow, aStep, &b[j], bRow, depth, count)
			}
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

// A siftAssembly reads the sums of a row from the address from + (row·4·Block & fromMask).
type siftAssembly func(rows []int32, records, packed *uint32, words int, limits, sides, from *float32, fromMask int, sums *float32, masks *uint32) int

func siftWith(kernel siftAssembly) func(*Sieve, []int32, []uint32, []uint32, int, bool) int {
	return func(s *Sieve, rows []int32, records, packed []uint32, words int, first bool) int {
		from, fromMask := &s.Sums[0][0], -1
		if first {
			from, fromMask = &s.Lanes.MinusBase[0], 0
		}
		return kernel(rows, &records[0], &packed[0], words, &s.Lanes.Limit[0], &s.Rows[0].Limit, from, fromMask, &s.Sums[0][0], &s.Masks[0])
	}
}

type prefilterAssembly func(rows []int32, masks *uint32, prefixes *uint8, limits, bases *int32, packed *uint32, laneLimits, laneBases *int32) int

func prefilterWith(kernel prefilterAssembly) prefilterKernel {
	return func(list []int32, masks []uint32, rows *PrefixRows, lanes *PrefixBlock, laneLimits, laneBases *[Block]int32) int {
		return kernel(list, &masks[0], &rows.Codes[0][0], &rows.Limits[0], &rows.Bases[0], &lanes[0][0], &laneLimits[0], &laneBases[0])
	}
}

func levelsWith(
	bounds func(lower, upper *int16, rows []int32, sums, bases, slacks, weights *float32),
	count func(counts, limits, levels *int16, rows int),
	mark func(masks []uint32, limits, levels, rowLimits *int16),
) levelKernels {
	return levelKernels{
		bounds: func(lower, upper []Levels, rows []int32, sums [][Block]float32, bases, slacks []float32, w *BoundWeights) {
			bounds(&lower[0][0], &upper[0][0], rows, &sums[0][0], &bases[0], &slacks[0], &w.LaneTerms[0])
		},
		count: func(counts, limits *Levels, levels []Levels) {
			count(&counts[0], &limits[0], &levels[0][0], len(levels))
		},
		mark: func(masks []uint32, limits *Levels, levels []Levels, rowLimits []int16) {
			mark(masks, &limits[0], &levels[0][0], &rowLimits[0])
		},
	}
}

type listKernel func(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int

func listAboveBy(kernel listKernel) func([]int32, []float32, float32, []float32, int) int {
	return func(slots []int32, sums []float32, threshold float32, own []float32, step int) int {
		return kernel(&slots[0], &sums[0], len(sums)/sumRun, threshold, &own[0], step)
	}
}

// markedFirst[mask] lists the places of the bits that are set in mask. AVX2 and NEON have no instruction
// that moves marked lanes to the front, so their kernels use this table.
//
//nolint:unused // The assembly reads it.
var markedFirst = func() (table [256][8]uint8) {
	for mask := range table {
		for i, rest := 0, uint(mask); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[mask][i] = uint8(bits.TrailingZeros(rest))
		}
	}
	return table
}()
