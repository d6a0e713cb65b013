package alloc

import (
	"bytes"
	"runtime"
	"testing"
	"unsafe"
)

func TestRecycledMemoryIsZeroAndAligned(t *testing.T) {
	for _, size := range []int{0, 1, 1000, 2<<20 - cacheLineBytes, 3 << 20, 6<<20 + 1} {
		for range 3 {
			runtime.KeepAlive(bytes.Repeat([]byte{0xff}, size+cacheLineBytes))
			runtime.GC()
			table := Make[byte](size)
			if len(table) != size || cap(table) != size || bytes.Count(table, []byte{0}) != size {
				t.Fatalf("Make(%d): len = %d, cap = %d, zero byte count = %d; want %d for each",
					size, len(table), cap(table), bytes.Count(table, []byte{0}), size)
			}
			if address := uintptr(unsafe.Pointer(unsafe.SliceData(table))); address%cacheLineBytes != 0 {
				t.Fatalf("Make(%d): address = %#x, want a multiple of %d", size, address, cacheLineBytes)
			}
		}
	}
}
