package cuckoo_test

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/internal/kerneltest"
)

// runWritersAndReaders calls each reader in a loop until every writer has returned. There are
// more threads than cores, so that the OS preempts them at arbitrary points.
func runWritersAndReaders(writers []func(), readers ...func()) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(4, runtime.GOMAXPROCS(0))))
	var activeWriters atomic.Int32
	activeWriters.Store(int32(len(writers)))
	var all sync.WaitGroup
	all.Add(len(writers) + len(readers))
	for _, read := range readers {
		go func() {
			defer all.Done()
			read()
			for activeWriters.Load() > 0 {
				read()
			}
		}()
	}
	for _, write := range writers {
		go func() {
			defer all.Done()
			defer activeWriters.Add(-1)
			write()
		}()
	}
	all.Wait()
}

// checkContainsAll fails t if f.ContainsBatch or f.Contains has a false negative for keys.
func checkContainsAll(t *testing.T, f filters.Filter, keys []uint64) {
	if hits := f.ContainsBatch(keys, make([]bool, len(keys))); hits != len(keys) {
		t.Errorf("ContainsBatch = %d, want %d", hits, len(keys))
	}
	if i := slices.IndexFunc(keys, func(key uint64) bool { return !f.Contains(key) }); i >= 0 {
		t.Errorf("Contains(keys[%d]) = false, want true", i)
	}
}

// A very small table maximizes the displacements per key. With wide slots a lookup needs several loads,
// between which a move can occur.
func TestReadersDuringMoves(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, rate := range []float64{0.00013, 1e-8} {
			f := conformance.Must(cuckoo.NewConcurrent(16, rate))
			preloadedKeys := conformance.MakeRandomKeys(1, 64)
			mustAdd(t, f, preloadedKeys...)
			runWritersAndReaders([]func(){func() {
				source, transientKeys := rand.NewPCG(1, 2), make([]uint64, 48)
				for round := 0; round < max(conformance.ScaleForShort(10_000), 3000) && !t.Failed(); round++ {
					for i := range transientKeys {
						transientKeys[i] = source.Uint64()
					}
					if round%2 == 0 {
						added, _ := f.AddBatch(transientKeys) // Insert failures are allowed.
						f.RemoveBatch(transientKeys[:added])
						continue
					}
					failsToAdd := func(key uint64) bool { return f.Add(key) != nil }
					for _, key := range slices.DeleteFunc(transientKeys, failsToAdd) {
						f.Remove(key)
					}
				}
			}}, func() { checkContainsAll(t, f, preloadedKeys) })
		}
	})
}

func TestReadersAndSavesDuringGrowth(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		f := conformance.Must(cuckoo.NewGrowing(0, 0.001))
		var keys [3][]uint64
		var added [len(keys)]atomic.Int64
		var writers []func()
		for i := range keys {
			keys[i] = conformance.MakeRandomKeys(uint64(i), conformance.ScaleForShort(60_000))
			writers = append(writers, func() {
				for batch := range slices.Chunk(keys[i], 1+i*30) {
					// One key is added twice and removed once, so that removes race with doublings.
					if _, err := f.AddBatch(append(batch, batch[0])); err != nil {
						t.Errorf("writer %d: AddBatch error = %v, want nil", i, err)
						return
					}
					if !f.Remove(batch[0]) {
						t.Errorf("writer %d: Remove(%#x) = false after AddBatch, want true", i, batch[0])
						return
					}
					added[i].Add(int64(len(batch)))
				}
			})
		}
		getRecentKeys := func() (recent []uint64) {
			for i := range keys {
				n := added[i].Load()
				recent = append(recent, keys[i][max(0, n-200):n]...)
			}
			return recent
		}
		runWritersAndReaders(writers, func() { checkContainsAll(t, f, getRecentKeys()) }, func() {
			before, saved := getRecentKeys(), new(bytes.Buffer)
			_, writeErr := f.WriteTo(saved)
			if loaded, err := store.Read(saved); writeErr != nil || err != nil {
				t.Errorf("during growth: WriteTo error = %v, store.Read error = %v; want nil, nil", writeErr, err)
			} else {
				checkContainsAll(t, loaded, before)
			}
		})
		all := slices.Concat(keys[:]...)
		conformance.MustContainAll(t, f, all)
		if f.Stats().Keys != len(all) {
			t.Errorf("Stats().Keys = %d, want %d", f.Stats().Keys, len(all))
		}
	})
}

// A small initial capacity causes frequent doublings, which exercise the least frequent code path of an add.
func TestAddIfAbsentIsAtomicDuringDoubling(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 1200)
	for round := range conformance.ScaleForShort(300) {
		f := conformance.Must(cuckoo.NewGrowing(0, 1e-6))
		var addedCount, nextIndex atomic.Int64
		addKeys := func() {
			for i := nextIndex.Load(); i < int64(len(keys)); i = nextIndex.Load() {
				if conformance.Must(f.AddIfAbsent(keys[i])) {
					addedCount.Add(1)
				}
				nextIndex.CompareAndSwap(i, i+1)
			}
		}
		runWritersAndReaders([]func(){addKeys, addKeys})
		if addedCount.Load() > int64(len(keys)) {
			t.Fatalf("round %d: AddIfAbsent returned true %d times, want at most %d",
				round, addedCount.Load(), len(keys))
		}
	}
}
