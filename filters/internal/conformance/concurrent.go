package conformance

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/internal/kerneltest"
)

// CheckConcurrentVariant checks that a non-concurrent type and its concurrent variant load each
// other's bytes.
func CheckConcurrentVariant[P, C any, PF Mutable[P], CF Mutable[C]](t *testing.T, nonConcurrent PF, concurrent CF) {
	keys := MakeRandomKeys(1, nonConcurrent.Stats().Capacity)
	mustAdd(t, nonConcurrent, keys[:len(keys)/2])
	if err := concurrent.UnmarshalBinary(MustMarshal(t, nonConcurrent)); err != nil {
		t.Fatal(err)
	}
	mustAdd(t, concurrent, keys[len(keys)/2:])
	MustContainAll(t, concurrent, keys)
	if err := nonConcurrent.UnmarshalBinary(MustMarshal(t, concurrent)); err != nil {
		t.Fatal(err)
	}
	MustContainAll(t, nonConcurrent, keys)
	probes := MakeRandomKeys(2, 20000)
	if !slices.Equal(lookUpBatch(nonConcurrent, probes), lookUpBatch(concurrent, probes)) {
		t.Errorf("ContainsBatch(probes) results differ between %T (%d hits) and %T (%d hits), want equal",
			nonConcurrent, countHits(nonConcurrent, probes), concurrent, countHits(concurrent, probes))
	}
}

func (s dynamicSuite[T, F]) runConcurrentTests(t *testing.T) {
	// GOMAXPROCS is at least 4, so that with fewer cores the OS preempts the threads at arbitrary instructions.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(4, runtime.GOMAXPROCS(0))))
	if !s.EvictsKeys {
		t.Run("ReadersDuringWrites", s.wrapForEachLevelAndRate(s.testReadersDuringWrites))
	}
	t.Run("AddIfAbsentIsAtomic", func(t *testing.T) { kerneltest.RunAtEachLevel(t, s.testAddIfAbsentIsAtomic) })
	if s.NeverFull {
		t.Run("ConcurrentOverCapacity", s.wrapForEachRate(s.testConcurrentOverCapacity))
	}
	t.Run("AllMethodsConcurrently", s.testAllMethodsConcurrently)
}

// runWritersAndReaders runs write in writerCount goroutines, and calls each reader in a loop until
// they return.
func runWritersAndReaders(writerCount int, write func(writer int), readers ...func()) {
	var running atomic.Int32
	running.Store(int32(writerCount))
	var goroutines sync.WaitGroup
	goroutines.Add(writerCount + len(readers))
	for _, read := range readers {
		go func() {
			defer goroutines.Done()
			read()
			for running.Load() > 0 {
				read()
			}
		}()
	}
	for writer := range writerCount {
		go func() {
			defer goroutines.Done()
			defer running.Add(-1)
			write(writer)
		}()
	}
	goroutines.Wait()
}

// testReadersDuringWrites keeps a small table full while writers add and remove keys, so that the keys
// which readers look up are relocated repeatedly.
func (s dynamicSuite[T, F]) testReadersDuringWrites(t *testing.T, rate float64) {
	const capacity, writerCount, keysPerWriter = 400, 2, 50
	f, preloadedKeys := s.mustNew(t, capacity, rate), MakeRandomKeys(1, capacity-writerCount*keysPerWriter)
	mustAdd(t, f, preloadedKeys)
	remover, removes := filters.Adder(f).(filters.Remover)
	checkContainsAll := func(description string, f filters.Filter, keys []uint64) {
		if n := countHits(f, keys); n != len(keys) {
			t.Errorf("%s: ContainsBatch hit count = %d, want %d", description, n, len(keys))
		}
	}
	runWritersAndReaders(writerCount, func(writer int) {
		source := rand.NewPCG(2, uint64(writer))
		keys := make([]uint64, keysPerWriter)
		for range ScaleForShort(600) {
			for i := range keys {
				keys[i] = source.Uint64()
			}
			_, err := f.AddBatch(keys[1:])
			err = errors.Join(IgnoreOverCapacity(err), IgnoreOverCapacity(f.Add(keys[0])))
			if err != nil {
				t.Errorf("writer %d: AddBatch or Add error = %v, want nil or ErrOverCapacity", writer, err)
			}
			if t.Failed() {
				return
			}
			checkContainsAll("the writer's keys", f, keys)
			if !removes {
				continue
			}
			if !remover.Remove(keys[0]) {
				t.Errorf("writer %d: Remove(%#x) = false for an added key, want true", writer, keys[0])
			} else if removedCount := remover.RemoveBatch(keys[1:]); removedCount != len(keys)-1 {
				t.Errorf("writer %d: RemoveBatch(keys[1:]) = %d, want %d", writer, removedCount, len(keys)-1)
			}
		}
	}, func() {
		checkContainsAll("preloadedKeys", f, preloadedKeys)
	}, func() {
		if i := slices.IndexFunc(preloadedKeys, func(key uint64) bool { return !f.Contains(key) }); i >= 0 {
			t.Errorf("Contains(preloadedKeys[%d]) = false, want true", i)
		}
	}, func() {
		var saved bytes.Buffer
		_, writeErr := f.WriteTo(&saved)
		if loaded, err := store.Read(&saved); writeErr != nil || err != nil {
			t.Errorf("during concurrent writes: WriteTo error = %v, store.Read error = %v; want nil for both",
				writeErr, err)
		} else {
			checkContainsAll("preloadedKeys after WriteTo and store.Read", loaded, preloadedKeys)
		}
		checkContainsAll("preloadedKeys after Clone", F(f.Clone()), preloadedKeys)
		runtime.Gosched()
	})
	if keys := f.Stats().Keys; removes && keys != len(preloadedKeys) {
		t.Errorf("Stats().Keys = %d after the removals, want %d", keys, len(preloadedKeys))
	}
}

func (s dynamicSuite[T, F]) testAddIfAbsentIsAtomic(t *testing.T) {
	keys := MakeRandomKeys(1, ScaleForShort(100000))
	capacity := len(keys)
	if s.Grows {
		capacity /= 3
	}
	f := filters.Adder(s.mustNew(t, capacity, s.Rates[0])).(filters.Deduper)
	addedCounts := make([]atomic.Int32, len(keys))
	// Each writer starts at nextIndex, so that the writers keep racing on keys that are not yet added.
	var nextIndex atomic.Int64
	runWritersAndReaders(4, func(writer int) {
		var added [16]bool
		for start := 0; start < len(keys); start = int(nextIndex.Load()) {
			batch := keys[start:min(start+len(added), len(keys))]
			var err error
			if writer%2 == 0 {
				_, err = f.AddIfAbsentBatch(batch, added[:])
			}
			for i := 0; i < len(batch) && err == nil; i++ {
				if writer%2 == 1 {
					added[i], err = f.AddIfAbsent(batch[i])
				}
				if added[i] {
					addedCounts[start+i].Add(1)
				}
			}
			if err != nil {
				t.Error(err)
				return
			}
			nextIndex.CompareAndSwap(int64(start), int64(start+len(batch)))
		}
	})
	notAddedCount := 0
	for i := range addedCounts {
		if n := addedCounts[i].Load(); n > 1 {
			t.Fatalf("addedCounts[%d] = %d, want at most 1 writer to add each key", i, n)
		} else if n == 0 {
			notAddedCount++
		}
	}
	checkRate(t, "keys that no writer added", notAddedCount, len(keys), s.Rates[0])
	MustContainAll(t, f, keys)
}

// testAllMethodsConcurrently checks for races, deadlocks and panics while the table is reset and replaced by one of
// another size. Those operations remove keys, so it ignores the results of concurrent lookups.
func (s dynamicSuite[T, F]) testAllMethodsConcurrently(t *testing.T) {
	keys := MakeRandomKeys(1, 100)
	f := s.mustNew(t, 300, s.Rates[0])
	replacements := [][]byte{
		MustMarshal(t, f), MustMarshal(t, s.mustNew(t, 5000, s.Rates[len(s.Rates)-1], filters.WithSeed(1))),
	}
	runWritersAndReaders(1, func(int) {
		for i := range ScaleForShort(1000) {
			f.Reset()
			if err := f.UnmarshalBinary(replacements[i%2]); err != nil {
				t.Errorf("UnmarshalBinary(replacements[%d]) error = %v, want nil", i%2, err)
			}
		}
	}, func() { callWriteMethods(t, f, keys) }, func() { callWriteMethods(t, F(f.Clone()), keys) }, func() {
		countHits(f, keys)
		f.Contains(1)
	})
	f.Reset()
	mustAdd(t, f, keys)
	MustContainAll(t, f, keys)
}
