//go:build !linux

package pages

const huge, unneeded = 0, 0

func advise([]byte, int) {}
