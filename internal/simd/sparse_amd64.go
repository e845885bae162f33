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
