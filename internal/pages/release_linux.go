package pages

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// release discards the pages that lie wholly within memory.
func release(memory []byte) {
	size := os.Getpagesize()
	memory = memory[-uintptr(unsafe.Pointer(&memory[0]))%uintptr(size):]
	_ = unix.Madvise(memory[:len(memory)/size*size], unix.MADV_DONTNEED) // only advice
}
