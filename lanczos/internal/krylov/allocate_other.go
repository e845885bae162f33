//go:build !linux

package krylov

func allocate(count int) []float64 { return make([]float64, count) }
