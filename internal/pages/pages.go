// Package pages takes and gives back memory for large slices of numbers.
package pages

import "unsafe"

// Number is a type without pointers.
type Number interface {
	float64 | float32 | int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8
}

// Sizes in bytes.
const (
	small = 1 << 18 // below this, a system call costs more than it saves
	large = 1 << 22 // two huge pages, so that at least one lies wholly within a slice
)

// Make is the built-in make for a slice that may be large. It asks for huge pages, which take far
// fewer faults to fill and fewer TLB misses to gather from. Memory that the heap has used before
// would stay in small pages, so Make swaps it for new ones, which cost nothing until they are touched.
// Without huge pages a whole run takes 17% more CPU time on a helix of 175,434 rows, and 9% on the census.
func Make[T Number](length int) []T {
	slice := make([]T, length)
	if memory := Bytes(slice); len(memory) >= large {
		advise(memory, discard)
		advise(memory, huge)
	}
	return slice
}

// Release gives back the memory of a slice that will not be read again, without waiting for the
// garbage collector, on systems that allow it. Without it a whole run on a helix or a Swiss roll of
// 175,434 rows takes 13% more memory.
func Release[T Number](slice []T) { advise(Bytes(slice), discard) }

// Bytes views the memory of a slice.
func Bytes[T Number](slice []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slice))), len(slice)*int(unsafe.Sizeof(T(0))))
}

// EntryBytes is the size of one entry of a neighbour list or a graph: an int32 and a float64.
const EntryBytes = 12

// DenseBytes returns the size of a float64 matrix, or an amount that no machine has if that overflows.
func DenseBytes(rows, columns int) int64 { return int64(min(8*float64(rows)*float64(columns), 1<<62)) }
