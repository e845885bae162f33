package krylov

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Allocate returns zeros, on huge pages if the kernel is willing: they take far fewer faults to
// fill, and fewer TLB misses to gather from.
func Allocate[T int32 | float64](count int) []T {
	numbers := make([]T, count)
	if bytes := count * int(unsafe.Sizeof(T(0))); bytes >= 4<<20 {
		_ = unix.Madvise(unsafe.Slice((*byte)(unsafe.Pointer(&numbers[0])), bytes), unix.MADV_HUGEPAGE) // only a hint
	}
	return numbers
}
