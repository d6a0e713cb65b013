package store_test

import (
	"bytes"
	"encoding"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/filters/store"
)

func isMapped(path string) bool {
	return bytes.Contains(conformance.Must(os.ReadFile("/proc/self/maps")), []byte(path))
}

// waitUntilUnmapped collects garbage until no mapping of path is left.
func waitUntilUnmapped(t *testing.T, path string) {
	t.Helper()
	for attemptCount := 0; isMapped(path); attemptCount++ {
		if attemptCount == 1000 {
			t.Fatalf("isMapped(%q) = true after %d garbage collections, want false", path, attemptCount)
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

func TestFileIsUnmappedWhenClosedOrUnreachable(t *testing.T) {
	path := saveToTempFile(t, newFilter(t, 1000))
	file := conformance.Must(store.Map(path))
	runtime.GC()
	if !isMapped(path) || !file.Contains(keys[0]) {
		t.Fatalf("reachable File: isMapped(%s) = %t, Contains(keys[0]) = %t; want true, true",
			path, isMapped(path), file.Contains(keys[0]))
	}
	mustSucceed(t, file.Close())
	if isMapped(path) {
		t.Errorf("isMapped(%s) = true after Close, want false", path)
	}
	conformance.Must(store.Map(path))
	waitUntilUnmapped(t, path)
}

func TestUnreachableMappingsDoNotAccumulate(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // As with a large live heap, allocation starts no collection.
	const goroutineCount, maxMappingCount = 4, 4096 + 2*4
	mapCount := 70_000 // mapCount exceeds the default of vm.max_map_count.
	if testing.Short() {
		mapCount = 2 * maxMappingCount
	}
	f := newFilter(t, 1000)
	path := saveToTempFile(t, f)
	reachable := conformance.Must(store.Map(path))
	var group sync.WaitGroup
	for range goroutineCount {
		group.Go(func() {
			for range mapCount / goroutineCount {
				if file, err := store.Map(path); err != nil || !file.Contains(keys[0]) {
					t.Errorf("Map error = %v, Contains(keys[0]) = %t; want nil, true",
						err, err == nil && file.Contains(keys[0]))
					return
				}
			}
		})
	}
	group.Wait()
	mappingCount := bytes.Count(conformance.Must(os.ReadFile("/proc/self/maps")), []byte(path))
	if mappingCount > maxMappingCount {
		t.Errorf("/proc/self/maps has %d mappings of %s, want at most %d", mappingCount, path, maxMappingCount)
	}
	checkFiltersEqual(t, reachable, f)
}

// limitAddressSpace limits the address space to its current size plus extraBytes and one runtime arena, until the test
// ends.
func limitAddressSpace(t *testing.T, extraBytes int) {
	t.Helper()
	var pageCount uint64
	conformance.Must(fmt.Sscan(string(conformance.Must(os.ReadFile("/proc/self/statm"))), &pageCount))
	var original syscall.Rlimit
	mustSucceed(t, syscall.Getrlimit(syscall.RLIMIT_AS, &original))
	limit := pageCount*uint64(os.Getpagesize()) + uint64(extraBytes) + 70<<20
	mustSucceed(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: original.Max}))
	t.Cleanup(func() { mustSucceed(t, syscall.Setrlimit(syscall.RLIMIT_AS, &original)) })
}

func TestMapReclaimsAddressSpace(t *testing.T) {
	if testing.Short() {
		t.Skip("limits the address space, which emulators and the race detector need")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	f := newFilter(t, 70_000_000) // Only one mapping of this size fits the address space limit.
	path := saveToTempFile(t, f)
	limitAddressSpace(t, f.Stats().Bytes)
	for _, shouldClose := range []bool{false, true, false} {
		file, err := store.Map(path)
		mustSucceed(t, err)
		if shouldClose {
			mustSucceed(t, file.Close())
		}
	}
	mustSucceed(t, conformance.Must(store.Map(path)).Close())
	runtime.KeepAlive(f)
}

func TestAllocationFailureReturnsError(t *testing.T) {
	if testing.Short() {
		t.Skip("limits the address space, which emulators and the race detector need")
	}
	f, foreign := newFilter(t, 8_000_000), conformance.Must(parquet.New[int64](8_000_000, 0.01))
	path, data := saveToTempFile(t, f), conformance.MustMarshal(t, f)
	foreignData := conformance.Must(foreign.MarshalBinary())
	view := conformance.Must(store.View(data))
	text := conformance.Must(view.(encoding.TextMarshaler).MarshalText())
	calls := map[string]func() error{
		"Read": func() error {
			_, err := store.Read(io.MultiReader(bytes.NewReader(data)))
			return err
		},
		"Open":                    func() error { _, err := store.Open(path); return err },
		"UnmarshalBinary":         func() error { return new(blocked.Filter).UnmarshalBinary(data) },
		"UnmarshalText":           func() error { return new(store.File).UnmarshalText(text) },
		"MarshalBinary":           func() error { _, err := f.MarshalBinary(); return err },
		"a view's MarshalBinary":  func() error { _, err := view.MarshalBinary(); return err },
		"parquet UnmarshalBinary": func() error { return foreign.UnmarshalBinary(foreignData) },
		"parquet MarshalBinary":   func() error { _, err := foreign.MarshalBinary(); return err },
	}

	limitAddressSpace(t, 0)
	for name, call := range calls {
		if err := call(); !errors.Is(err, filters.ErrParameter) || !errors.Is(err, syscall.ENOMEM) {
			t.Errorf("%s: got error %v, want ErrParameter and ENOMEM", name, err)
		}
	}
}
