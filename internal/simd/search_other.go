//go:build !amd64 && !arm64

package simd

func searchKernelsOf(Path) searchKernels { return portableSearch }
