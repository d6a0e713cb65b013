package extsort_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/xor"
)

// setResourceLimit lowers a resource limit of the process until the test ends.
func setResourceLimit(t *testing.T, resource int, value uint64) {
	var old syscall.Rlimit
	if err := errors.Join(syscall.Getrlimit(resource, &old),
		syscall.Setrlimit(resource, &syscall.Rlimit{Cur: value, Max: old.Max})); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := syscall.Setrlimit(resource, &old); err != nil {
			t.Error(err)
		}
	})
}

// RLIMIT_FSIZE makes a write fail as a full disk does.
func TestFullDiskIsAnError(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, largeKeyCount)
	forEachKind(t, func(t *testing.T, k kind) {
		// The first limit is reached while keys are added, and the second when they are sorted.
		for _, bytes := range []uint64{50_000, 8*largeKeyCount - 1} {
			t.Run(fmt.Sprint(bytes), func(t *testing.T) {
				b := conformance.Must(k.newBuilder(filters.WithScratch(0, t.TempDir())))
				defer b.Reset()
				setResourceLimit(t, syscall.RLIMIT_FSIZE, bytes)
				b.AddBatch(keys)
				if _, err := b.build(0.01); !errors.Is(err, syscall.EFBIG) || !errors.Is(b.Err(), syscall.EFBIG) {
					t.Errorf("Build error = %v, Err() = %v; want EFBIG for both", err, b.Err())
				}
			})
		}
	})
}

// The keys are already on disk in the solving phase, so the build can be retried.
func TestBuildRetriesAfterDiskFullWhileSolving(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, largeKeyCount)
	forEachKind(t, func(t *testing.T, k kind) {
		if k.name == "fuse" {
			t.Skip("fuse writes nothing while it solves")
		}
		b := conformance.Must(k.newBuilder(filters.WithScratch(0, t.TempDir())))
		b.AddBatch(keys)
		t.Run("full", func(t *testing.T) {
			_, err := b.build(0.01, filters.WithProgress(func(phase string, done, total int) {
				if phase == "solving" && done == total {
					setResourceLimit(t, syscall.RLIMIT_FSIZE, 0)
				}
			}))
			if !errors.Is(err, syscall.EFBIG) || b.Err() != nil {
				t.Errorf("Build error = %v, Err() = %v; want EFBIG, nil", err, b.Err())
			}
		})
		f := conformance.Must(b.build(0.01))
		if got, want := conformance.MustMarshal(t, f), k.buildStored(t, keys, 0.01); !bytes.Equal(got, want) {
			t.Errorf("MarshalBinary of Builder.Build retried after EFBIG = %.80x, want %.80x", got, want)
		}
	})
}

func countOpenFiles(dir string) (count int) {
	for _, entry := range conformance.Must(os.ReadDir("/proc/self/fd")) {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, dir) {
			count++
		}
	}
	return count
}

// The OS deletes an anonymous file when the process exits, even if it is killed.
func TestSpillFilesAreAnonymousAndClosed(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		dir := t.TempDir()
		b := conformance.Must(k.newBuilder(filters.WithWorkers(2), filters.WithScratch(470<<10, dir)))
		for _, release := range []func(){b.Reset, func() { conformance.Must(b.build(0.01)) }} {
			b.AddBatch(conformance.MakeRandomKeys(1, largeKeyCount))
			openCount, entries := countOpenFiles(dir), conformance.Must(os.ReadDir(dir))
			if openCount != 3 || len(entries) != 0 {
				t.Errorf("countOpenFiles(dir) = %d, ReadDir(dir) = %v; want 3 and no entries", openCount, entries)
			}
			release()
			if countOpenFiles(dir) != 0 {
				t.Errorf("countOpenFiles = %d after Reset or Build, want 0", countOpenFiles(dir))
			}
		}
	})
}

func TestAllocationFailureIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("limits the address space, which emulators and the race detector need")
	}
	keys := makeSequentialKeys(10_000_000)
	// The limit leaves the runtime one more arena for internal allocations.
	var pages uint64
	conformance.Must(fmt.Sscan(string(conformance.Must(os.ReadFile("/proc/self/statm"))), &pages))
	setResourceLimit(t, syscall.RLIMIT_AS, pages*uint64(os.Getpagesize())+70<<20)

	checkAllocationFailure := func(name string, _ any, err error) {
		if !errors.Is(err, filters.ErrParameter) || !errors.Is(err, syscall.ENOMEM) {
			t.Errorf("%s: error = %v, want ErrParameter and ENOMEM", name, err)
		}
	}
	for _, keys := range [][]uint64{keys[:1_000_000], keys} {
		for _, k := range kinds {
			f, err := k.build(keys, 0.01)
			checkAllocationFailure(k.name, f, err)
			b := conformance.Must(k.newBuilder())
			b.AddBatch(keys)
			f, err = b.build(0.01)
			checkAllocationFailure(k.name+" Builder", f, err)
		}
		var b xor.Builder
		b.AddBatch(keys)
		f, err := b.Build(0.01)
		checkAllocationFailure("xor Builder", f, err)
		if b.Len() < len(keys) {
			checkAllocationFailure("xor Builder.Err", nil, b.Err())
		}
	}
}
