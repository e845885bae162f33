//go:build !amd64 && !arm64

package simd

func floatKernelsOf(Path) floatKernels { return portableFloats }

func searchKernelsOf(Path) searchKernels { return portableSearch }

func sparseKernelsOf(Path) sparseKernels { return portableSparse }
