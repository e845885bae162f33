//go:build !amd64 && !arm64

package simd

func sparseKernelsOf(Path) sparseKernels { return portableSparse }
