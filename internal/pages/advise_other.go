//go:build !linux

package pages

const discard, huge = 0, 0

func advise([]byte, int) {}
