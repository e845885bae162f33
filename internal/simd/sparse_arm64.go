package simd

func sparseKernelsOf(path Path) sparseKernels {
	if path == Portable {
		return portableSparse
	}
	// Accumulate takes one number at a time, which the compiler does as well as assembly would.
	return sparseKernels{gatherNEON, scatterNEON, accumulateGo, listAboveBy(listAboveNEON)}
}

//go:noescape
func gatherNEON(sum *[Lanes]float64, index []int32, values, x []float64)

//go:noescape
func scatterNEON(dst []float64, index []int32, values []float64, x *[Lanes]float64)

//go:noescape
func listAboveNEON(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int
