package pages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const populate, discard, huge = unix.MADV_POPULATE_WRITE, unix.MADV_DONTNEED, unix.MADV_HUGEPAGE

// advise applies advice, which may be ignored, to the pages that lie wholly within memory.
func advise(memory []byte, advice int) (taken bool) {
	if len(memory) < small {
		return false
	}
	size := os.Getpagesize()
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(size):]
	return unix.Madvise(memory[:len(memory)/size*size], advice) == nil
}
