package vqf_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/internal/kerneltest"
)

// Writers keep the key count well above the capacity, so that most adds move a tag, possibly one that a reader is
// looking up or that another writer is about to remove.
func TestConcurrentMoves(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(5, runtime.GOMAXPROCS(0))))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, rate := range rates {
			f := conformance.Must(vqf.NewConcurrent(2500, rate))
			preloadedKeys := conformance.MakeRandomKeys(1, 2500)
			conformance.Must(f.AddBatch(preloadedKeys))

			var writers, readers sync.WaitGroup
			var stop atomic.Bool
			startGoroutine := func(group *sync.WaitGroup, work func()) {
				group.Go(func() {
					work()
				})
			}
			for writer := range uint64(3) {
				startGoroutine(&writers, func() { addPastCapacity(t, f, writer) })
			}
			found := make([]bool, len(preloadedKeys))
			for name, hasFalseNegative := range map[string]func() bool{
				"ContainsBatch": func() bool { return f.ContainsBatch(preloadedKeys, found) != len(preloadedKeys) },
				"Contains": func() bool {
					return slices.ContainsFunc(preloadedKeys, func(key uint64) bool { return !f.Contains(key) })
				},
			} {
				startGoroutine(&readers, func() {
					for !stop.Load() {
						if hasFalseNegative() {
							t.Errorf("rate %v: %s = false for a preloaded key during writes, want true", rate, name)
							return
						}
					}
				})
			}
			writers.Wait()
			stop.Store(true)
			readers.Wait()
			if keyCount := f.Stats().Keys; keyCount != len(preloadedKeys) {
				t.Errorf("rate %v: Stats().Keys = %d, want %d", rate, keyCount, len(preloadedKeys))
			}
			if removedCount := f.RemoveBatch(preloadedKeys); removedCount != len(preloadedKeys) {
				t.Errorf("rate %v: RemoveBatch(preloadedKeys) = %d, want %d", rate, removedCount, len(preloadedKeys))
			}
		}
	})
}

// addPastCapacity adds keys to f, removes its oldest keys after each insert failure, and finally removes the remaining
// keys. Writer 0 adds in batches, and writer 1 adds only absent keys.
func addPastCapacity(t *testing.T, f *vqf.Concurrent, writer uint64) {
	source := rand.NewPCG(2, writer)
	var members []uint64
	for range conformance.ScaleForShort(20000) {
		keys, added, err := []uint64{source.Uint64()}, true, error(nil)
		switch writer {
		case 0:
			var done int
			keys = conformance.MakeRandomKeys(keys[0], 8)
			done, err = f.AddBatch(keys)
			keys = keys[:done]
		case 1:
			added, err = f.AddIfAbsent(keys[0])
		default:
			err = f.Add(keys[0])
			added = err == nil
		}
		if added {
			members = append(members, keys...)
		}
		if err != nil || len(members) > 200 {
			oldest := members[:min(len(members), 8)]
			if err != nil && !errors.Is(err, filters.ErrFull) {
				t.Errorf("writer %d: %s error = %v, want nil or ErrFull",
					writer, []string{"AddBatch", "AddIfAbsent", "Add"}[min(writer, 2)], err)
				return
			}
			if removedCount := f.RemoveBatch(oldest); removedCount != len(oldest) {
				t.Errorf("writer %d: RemoveBatch(oldest) = %d, want %d", writer, removedCount, len(oldest))
				return
			}
			members = members[len(oldest):]
		}
	}
	if removed := f.RemoveBatch(members); removed != len(members) {
		t.Errorf("writer %d: RemoveBatch = %d, want %d", writer, removed, len(members))
	}
}

// In a table that is nearly full, nearly every add moves a tag that the other
// writer may be removing, so each must hold the locks of both blocks.
func TestRemovesAreAtomicDuringMoves(t *testing.T) {
	const blockCount, slotsPerBlock, freeSlots, writers = 32, 28, 12, 2
	f, source := conformance.Must(vqf.NewConcurrent(780, 3e-5)), rand.NewPCG(1, 2)
	var members []uint64
	for len(members) < blockCount*slotsPerBlock-freeSlots {
		if key := source.Uint64(); f.Add(key) == nil {
			members = append(members, key)
		}
	}
	var done sync.WaitGroup
	for writer := range writers {
		ownKeys := members[writer*len(members)/writers:][:len(members)/writers]
		r := rand.New(rand.NewPCG(3, uint64(writer)))
		done.Go(func() {
			for range conformance.ScaleForShort(600_000) {
				i := r.IntN(len(ownKeys))
				if !f.Remove(ownKeys[i]) {
					t.Errorf("Remove(%#x) = false for a member, want true", ownKeys[i])
					return
				}
				ownKeys[i] = r.Uint64()
				for f.Add(ownKeys[i]) != nil {
					ownKeys[i] = r.Uint64()
				}
			}
		})
	}
	done.Wait()
	// UnmarshalBinary validates the tag count, and so detects a duplicated tag.
	if err := new(vqf.Filter).UnmarshalBinary(conformance.MustMarshal(t, f)); err != nil {
		t.Error(err)
	}
}
