// Package pages tells the system how large slices will be used. It is advice: where the system
// takes none, reading is slower and needs more memory, with the same result.
package pages

import "unsafe"

// Prepare asks for huge pages under a slice that is about to be filled, which saves most page faults.
func Prepare[T any](slice []T) { advise(bytesOf(slice), huge) }

// Release gives back the memory of a slice of numbers that will not be read again, without
// waiting for the garbage collector.
func Release(slice []float64) { advise(bytesOf(slice), unneeded) }

func bytesOf[T any](slice []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slice))), cap(slice)*int(unsafe.Sizeof(element)))
}
