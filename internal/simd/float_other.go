//go:build !amd64

package simd

func floatKernelsOf(Path) floatKernels { return portableFloats }
