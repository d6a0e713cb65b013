package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/segments"
	"github.com/winnow/winnow/filters/store"
)

func TestViewUncheckedReadsNoTablePage(t *testing.T) {
	const headerBytes = 64
	for _, kind := range []string{
		"blocked", "bloom", "counting", "cuckoo", "vqf", "quotient", "xor", "fuse", "ribbon",
	} {
		path := conformance.Must(filepath.Glob(filepath.Join("..", kind, "testdata", "*.winnow")))[0]
		data, pageSize := conformance.Must(os.ReadFile(path)), os.Getpagesize()
		memory := conformance.Must(unix.Mmap(-1, 0, pageSize+len(data), unix.PROT_READ|unix.PROT_WRITE,
			unix.MAP_ANON|unix.MAP_PRIVATE))
		guarded := append(memory[pageSize-headerBytes:pageSize-headerBytes], data...)
		mustSucceed(t, unix.Mprotect(memory[pageSize:], unix.PROT_NONE))

		first, _, err := store.Split(guarded)
		mustSucceed(t, err)
		index := segments.New([]filters.Filter{conformance.Must(store.ViewUnchecked(first))})

		mustSucceed(t, unix.Mprotect(memory[pageSize:], unix.PROT_READ))
		for _, key := range keys {
			if found := len(index.AppendAny(nil, key)) > 0; found != store.MayContain(data, key) {
				t.Fatalf("%s: len(AppendAny(nil, %#x)) > 0 is %t, want %t as from MayContain", path, key, found, !found)
			}
		}
		mustSucceed(t, unix.Munmap(memory))
	}
}
