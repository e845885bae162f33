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
