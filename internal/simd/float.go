package simd

// This file declares the float64 kernels of the dense products and the eigensolver, and gives their
// portable forms. Those keep their sums in separate variables, which the compiler holds in registers.

// Lanes is the side of the tile of a matrix product, and the width of the rows that Blend and
// a Stencil work on.
const Lanes = 8

// floatKernels are the float64 kernels of one path. The callers below have checked the bounds.
type floatKernels struct {
	dot         func(x, y []float64) float64
	axpy        func(alpha float64, x, y []float64)
	rotate      func(c, s float64, x, y []float64)
	blend       func(dst []float64, alpha float64, x []float64, beta float64, scale, y []float64)
	tiles       tileKernel
	wideTile    tileKernel
	stencil     func(s Stencil, o Operands)
	stencilPair func(s Stencil, first, second Operands)
	forward     func(t *Triangle, x []float64)
	backward    func(t *Triangle, x, scale []float64)
}

type tileKernel func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int)

var (
	portableFloats = floatKernels{dotGo, axpyGo, rotateGo, blendGo, tilesGo, wideTilesGo, stencilGo, inTurn(stencilGo), forwardGo, backwardGo}
	floats         = floatKernelsOf(Active())
)

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot(x, y []float64) float64 { return floats.dot(x, y[:len(x)]) }

// Axpy adds alpha·x to y, over the length of x.
func Axpy(alpha float64, x, y []float64) { floats.axpy(alpha, x, y[:len(x)]) }

// Rotate turns x and y into c·x − s·y and s·x + c·y, over the length of x.
func Rotate(c, s float64, x, y []float64) { floats.rotate(c, s, x, y[:len(x)]) }

// Blend sets row i of dst to alpha·x_i + beta·scale[i]·y_i. dst may be x or y.
func Blend(dst []float64, alpha float64, x []float64, beta float64, scale, y []float64) {
	floats.blend(dst, alpha, x[:len(dst)], beta, scale[:len(dst)/Lanes], y[:len(dst)])
}

// Tiles adds alpha·A·B to the count·Lanes × Lanes matrix C, where C(i, j) is c[i·cRow + j],
// A(i, p) is a[i·aRow + p·aStep], B(p, j) is b[p·bRow + j], and p runs below depth. Both depth
// and count are positive.
func Tiles(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
	last := count*Lanes - 1
	_, _, _ = c[last*cRow+Lanes-1], a[last*aRow+(depth-1)*aStep], b[(depth-1)*bRow+Lanes-1]
	floats.tiles(c, cRow, alpha, a, aRow, aStep, b, bRow, depth, count)
}

// WideTile is the number of columns that WideTiles takes.
const WideTile = 3 * Lanes

// WideTiles is Tiles for WideTile columns of B and C. It gives the same bits, with fewer loads.
func WideTiles(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
	last := count*Lanes - 1
	_, _, _ = c[last*cRow+WideTile-1], a[last*aRow+(depth-1)*aStep], b[(depth-1)*bRow+WideTile-1]
	floats.wideTile(c, cRow, alpha, a, aRow, aStep, b, bRow, depth, count)
}

func dotGo(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
	}
	for i, value := range x {
		s0 += value * y[i]
	}
	return s0 + s1 + s2 + s3
}

func axpyGo(alpha float64, x, y []float64) {
	for i, value := range x {
		y[i] += alpha * value
	}
}

func rotateGo(c, s float64, x, y []float64) {
	for i, value := range x {
		x[i], y[i] = c*value-s*y[i], s*value+c*y[i]
	}
}

func blendGo(dst []float64, alpha float64, x []float64, beta float64, scale, y []float64) {
	for i, factor := range scale {
		to, from, scaled := floatRow(dst, i), floatRow(x, i), floatRow(y, i)
		for j := range to {
			to[j] = alpha*from[j] + beta*factor*scaled[j]
		}
	}
}

func tilesGo(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
	for i := range count * Lanes {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for p := range depth {
			left, row := a[i*aRow+p*aStep], (*[Lanes]float64)(b[p*bRow:])
			s0, s1, s2, s3 = s0+left*row[0], s1+left*row[1], s2+left*row[2], s3+left*row[3]
			s4, s5, s6, s7 = s4+left*row[4], s5+left*row[5], s6+left*row[6], s7+left*row[7]
		}
		axpyGo(alpha, []float64{s0, s1, s2, s3, s4, s5, s6, s7}, c[i*cRow:])
	}
}

func wideTilesGo(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth, count int) {
	for j := 0; j < WideTile; j += Lanes {
		tilesGo(c[j:], cRow, alpha, a, aRow, aStep, b[j:], bRow, depth, count)
	}
}

func floatRow(x []float64, i int) *[Lanes]float64 { return (*[Lanes]float64)(x[i*Lanes:]) }

// prefetchRows is how far in advance the kernels ask for the rows of a tall matrix.
const prefetchRows = 256

// Scratch returns zeros for a short buffer that the kernels use again and again. Their prefetches run on
// past its end. If they met a page that was never touched, each would walk the page tables in vain, and
// if they met another core's buffer, they would take it from that core. So it has a margin of its own.
func Scratch(length int) []float64 {
	buffer := make([]float64, length+prefetchRows*Lanes)
	for i := range buffer { // make need not touch the pages
		buffer[i] = 1
	}
	clear(buffer[:length])
	return buffer[:length]
}
