package pages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const huge, unneeded = unix.MADV_HUGEPAGE, unix.MADV_DONTNEED

// advise applies advice to the pages that lie wholly within memory.
func advise(memory []byte, advice int) {
	if len(memory) < 1<<20 {
		return
	}
	size := os.Getpagesize()
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(size):]
	_ = unix.Madvise(memory[:len(memory)/size*size], advice)
}
