//go:build !amd64

package simd

func searchKernelsOf(Path) searchKernels { return portableSearch }
