package simd

func floatKernelsOf(path Path) floatKernels {
	switch path {
	case AVX512:
		return floatAssembly{dotAVX512, axpyAVX512, tileAVX512}.kernels()
	case AVX2:
		return floatAssembly{dotAVX2, axpyAVX2, tileAVX2}.kernels()
	}
	return portableFloats
}

// floatAssembly holds kernels that take pointers and whole groups of numbers.
type floatAssembly struct {
	dot  func(x, y *float64, groups int) float64
	axpy func(alpha float64, x, y *float64, groups int)
	tile func(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth int)
}

// kernels wraps the assembly, leaving tails to the portable code.
func (f floatAssembly) kernels() floatKernels {
	return floatKernels{
		dot: func(x, y []float64) float64 {
			whole := len(x) &^ 31
			sum := dotGo(x[whole:], y[whole:])
			if whole > 0 {
				sum += f.dot(&x[0], &y[0], whole/32)
			}
			return sum
		},
		axpy: func(alpha float64, x, y []float64) {
			whole := len(x) &^ 7
			axpyGo(alpha, x[whole:], y[whole:])
			if whole > 0 {
				f.axpy(alpha, &x[0], &y[0], whole/8)
			}
		},
		tile: func(c []float64, cRow int, alpha float64, a []float64, aRow, aStep int, b []float64, bRow, depth int) {
			f.tile(&c[0], cRow, alpha, &a[0], aRow, aStep, &b[0], bRow, depth)
		},
	}
}
