//go:build !linux

package krylov

// Allocate returns zeros.
func Allocate[T int32 | float64](count int) []T { return make([]T, count) }
