package pages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const discard, huge = unix.MADV_DONTNEED, unix.MADV_HUGEPAGE

// advise applies advice, which may be ignored, to the pages that lie wholly within memory.
func advise(memory []byte, advice int) {
	if len(memory) < small {
		return
	}
	size := os.Getpagesize()
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(size):]
	_ = unix.Madvise(memory[:len(memory)/size*size], advice) // Without it the work is only slower.
}
