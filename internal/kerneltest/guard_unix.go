//go:build unix

package kerneltest

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func allocateGuardedMemory(tb testing.TB, size int) []byte {
	page := os.Getpagesize()
	size = (size/page + 1) * page
	mapping, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		tb.Fatalf("Mmap of %d bytes: %v", size+2*page, err)
	}
	tb.Cleanup(func() {
		if err := unix.Munmap(mapping); err != nil {
			tb.Errorf("Munmap of %d bytes: %v", len(mapping), err)
		}
	})
	memory := mapping[page : page+size : page+size]
	if err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		tb.Fatalf("Mprotect of %d bytes: %v", len(memory), err)
	}
	return memory
}
