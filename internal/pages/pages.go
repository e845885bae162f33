// Package pages takes and gives back memory for large slices of numbers.
package pages

import (
	"os"
	"strings"
	"unsafe"
)

// Number is a type without pointers.
type Number interface {
	float64 | float32 | int64 | int32 | int16 | int8 | uint64 | uint32 | uint16 | uint8
}

// Sizes in bytes.
const (
	small = 1 << 18 // below this, none of this pays
	large = 1 << 22 // from here on, huge pages do
)

// Make returns a slice that the caller must fill before reading it. The built-in make may clear
// all of it on one core, and so take its memory at once rather than as it is filled.
func Make[T Number](length int) []T {
	size := length * int(unsafe.Sizeof(T(0)))
	if size < small {
		return make([]T, length)
	}
	var memory strings.Builder // the standard library's one way to memory that is not cleared
	memory.Grow(size)
	memory.WriteByte(0)
	slice := unsafe.Slice((*T)(unsafe.Pointer(unsafe.StringData(memory.String()))), length)
	if size >= large {
		advise(Bytes(slice), huge) // far fewer faults to fill, and fewer TLB misses to gather from
	}
	return slice
}

// Release gives back the memory of a slice that will not be read again, without waiting for the
// garbage collector, on systems that allow it.
func Release[T Number](slice []T) { advise(Bytes(slice), discard) }

// Take gets the memory of a slice that is about to be filled in one call, rather than by a fault
// for each page, on systems that allow it.
func Take[T Number](slice []T) { advise(Bytes(slice), populate) }

// Zeros is the built-in make, for a large slice that will be read out of order. Memory that the
// heap has used before stays in small pages, so Zeros swaps it for new ones, where the system
// allows that. Those are cleared by whichever core first touches them.
func Zeros[T Number](length int) []T {
	slice := Make[T](length)
	if memory, page := Bytes(slice), os.Getpagesize(); len(memory) >= large && advise(memory, discard) {
		clear(memory[:page])
		clear(memory[len(memory)-page:])
	} else {
		clear(slice)
	}
	return slice
}

// Bytes views the memory of a slice.
func Bytes[T Number](slice []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slice))), len(slice)*int(unsafe.Sizeof(T(0))))
}
