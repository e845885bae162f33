//go:build !amd64 && !arm64

package simd

func floatKernelsOf(Path) floatKernels { return portableFloats }
