package simd

func floatKernelsOf(path Path) floatKernels {
	switch path {
	case AVX512:
		return floatAssembly{dotAVX512, axpyAVX512, rotateAVX512, blendAVX512, tileAVX512, WideTile, wideTileAVX512, stencilAVX512, stencilPairAVX512, forwardAVX512, backwardAVX512}.kernels()
	case AVX2, AVXVNNI:
		return floatAssembly{dotAVX2, axpyAVX2, rotateAVX2, blendAVX2, tileAVX2, WideTile / 2, wideTileAVX2, stencilAVX2, stencilPairAVX2, forwardAVX2, backwardAVX2}.kernels()
	}
	return portableFloats
}

func searchKernelsOf(path Path) searchKernels {
	if path == Portable {
		return portableSearch
	}
	bytes := &Codec{
		PerWord: 4, Rounding: byteRounding, flip: flipBytes,
		sift: siftWith(siftNarrowAVX2), dots: dotsNarrowAVX2, extent: extentAVX2, round: roundBytesAVX2,
	}
	shorts := &Codec{
		PerWord: 2, Rounding: shortRounding,
		sift: siftWith(siftShortsAVX2), dots: dotsShortsAVX2, extent: extentAVX2, round: roundShortsAVX2,
	}
	k := searchKernels{
		gaps: gapsAVX2, ranks: ranksAVX2, either: eitherAVX2, prefilter: prefilterWith(prefilterAVX2),
		levels:     levelsWith(boundsAVX2, countAVX2, markAVX2),
		distance64: distance64AVX2, distance32: distance32AVX2, distance8: distance8AVX2,
		distances64: distances64AVX2, distances32: distances32AVX2, distances8: distances8AVX2,
		block64: blockDistances64AVX2, block32: blockDistances32AVX2, block8: blockDistances8AVX2,
		fast: bytes, fine: shorts,
	}
	switch path {
	case AVX2:
		bytes.narrow, bytes.Rounding = true, narrowRounding
	case AVXVNNI:
		bytes.sift, k.prefilter = siftWith(siftBytesAVXVNNI), prefilterWith(prefilterAVXVNNI)
	case AVX512:
		bytes.sift, bytes.dots = siftWith(siftBytesAVX512), dotsBytesAVX512
		shorts.sift, shorts.dots = siftWith(siftShortsAVX512), dotsShortsAVX512
		k.gaps, k.ranks, k.either, k.prefilter = gapsAVX512, ranksAVX512, eitherAVX512, prefilterWith(prefilterAVX512)
		k.distance64, k.distance32, k.distance8 = distance64AVX512, distance32AVX512, distance8AVX512
		k.distances64, k.distances32, k.distances8 = distances64AVX512, distances32AVX512, distances8AVX512
		k.block64, k.block32, k.block8 = blockDistances64AVX512, blockDistances32AVX512, blockDistances8AVX512
	}
	return k
}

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
