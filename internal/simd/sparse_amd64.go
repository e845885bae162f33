package simd

func sparseKernelsOf(path Path) sparseKernels {
	switch path {
	case AVX512:
		return sparseKernels{gatherAVX512, scatterAVX512, accumulateAssembly, listAboveBy(listAboveAVX512)}
	case AVX2, AVXVNNI:
		return sparseKernels{gatherAVX2, scatterAVX2, accumulateAssembly, listAboveBy(listAboveAVX2)}
	}
	return portableSparse
}

func accumulateAssembly(sums *Sums, postings []Posting, factor float32, end int32) int {
	return accumulateFMA(&sums[0], &postings[0].Place, len(postings), factor, end)
}

type listKernel func(slots *int32, sums *float32, runs int, threshold float32, own *float32, step int) int

func listAboveBy(kernel listKernel) func([]int32, []float32, float32, []float32, int) int {
	return func(slots []int32, sums []float32, threshold float32, own []float32, step int) int {
		return kernel(&slots[0], &sums[0], len(sums)/sumRun, threshold, &own[0], step)
	}
}
