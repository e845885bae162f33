//go:build !linux

package pages

const populate, discard = 0, 0

func advise([]byte, int) {}
