package krylov

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// allocate returns zeros, on huge pages if the kernel is willing: they take far fewer faults to
// fill, and fewer TLB misses to gather from.
func allocate(count int) []float64 {
	numbers := make([]float64, count)
	if bytes := 8 * count; bytes >= 4<<20 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), bytes), unix.MADV_HUGEPAGE) // only a hint
	}
	return numbers
}
