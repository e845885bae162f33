package simd

func floatKernelsOf(path Path) floatKernels {
	if path == Portable {
		return portableFloats
	}
	return floatAssembly{dotNEON, axpyNEON, rotateNEON, blendNEON, tileNEON, 0, nil, stencilNEON, nil, forwardNEON, backwardNEON}.kernels()
}

//go:noescape
func dotNEON(x, y *float64, groups int) float64

//go:noescape
func axpyNEON(alpha float64, x, y *float64, groups int)

//go:noescape
func rotateNEON(c, s float64, x, y *float64, groups int)

//go:noescape
func blendNEON(dst *float64, alpha float64, x *float64, beta float64, scale, y *float64, rows int)

//go:noescape
func tileNEON(c *float64, cRow int, alpha float64, a *float64, aRow, aStep int, b *float64, bRow, depth, tiles int)

//go:noescape
func stencilNEON(start *int, index, ahead *int32, weight, scale *float64, rows int, coefficients [3]float64, operands [1][4]*float64)

//go:noescape
func forwardNEON(x *float64, order *int32, start *int, index *int32, share *float64, last int)

//go:noescape
func backwardNEON(x *float64, order *int32, start *int, index *int32, share, scale *float64, last int)
