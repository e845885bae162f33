package simd

// Lanes is the side of the tile of a matrix product, and the number of vectors in a block.
const Lanes = 8

// floatKernels are the float64 kernels of one path. The callers below have checked all bounds.
type floatKernels struct {
	dot  func(x, y []float64) float64
	axpy func(alpha float64, x, y []float64)
	tile func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth int)
}

var (
	portableFloats = floatKernels{dot: dotGo, axpy: axpyGo, tile: tileGo}
	floats         = floatKernelsOf(Active())
)

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot(x, y []float64) float64 { return floats.dot(x, y[:len(x)]) }

// Axpy adds alpha·x to y, over the length of x.
func Axpy(alpha float64, x, y []float64) { floats.axpy(alpha, x, y[:len(x)]) }

// Tile adds alpha·A·B to the Lanes × Lanes matrix C, where C(i, j) is c[i·cRow + j], A(i, p) is
// a[i·aRow + p·aStep], B(p, j) is b[p·bRow + j], and p runs below depth, which is positive.
func Tile(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth int) {
	const last = Lanes - 1
	_, _, _ = c[last*cRow+last], a[last*aRow+(depth-1)*aStep], b[(depth-1)*bRow+last]
	floats.tile(c, cRow, alpha, a, aRow, aStep, b, bRow, depth)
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

func tileGo(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth int) {
	for i := range Lanes {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for p := range depth {
			left, row := a[i*aRow+p*aStep], (*[Lanes]float64)(b[p*bRow:])
			s0, s1, s2, s3 = s0+left*row[0], s1+left*row[1], s2+left*row[2], s3+left*row[3]
			s4, s5, s6, s7 = s4+left*row[4], s5+left*row[5], s6+left*row[6], s7+left*row[7]
		}
		axpyGo(alpha, []float64{s0, s1, s2, s3, s4, s5, s6, s7}, c[i*cRow:])
	}
}
