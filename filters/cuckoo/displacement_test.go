package cuckoo

import (
	"bytes"
	"errors"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/kerneltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func makeSequentialKeys(n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(i)
	}
	return keys
}

// An insert fails fast only if isFull is true, which lowers the move limit. A Concurrent also needs knownFull to be
// set, so that it does not count its keys.
func TestFirstInsertFailureSetsKnownFull(t *testing.T) {
	for _, capacity := range []int{1000, 7000, 50_000} {
		c := must(NewConcurrent(capacity, 0.001))
		keys := makeSequentialKeys(2 * capacity)
		added, err := c.AddBatch(keys)
		s := c.handle.Load()
		if !errors.Is(err, filters.ErrFull) || !s.isFull(added) || !s.knownFull.Load() {
			t.Fatalf("capacity %d: AddBatch = %d, %v, isFull = %t, knownFull = %t; want ErrFull, true, true",
				capacity, added, err, s.isFull(added), s.knownFull.Load())
		}
		c.RemoveBatch(keys[capacity/2 : added])
		if _, err := c.AddBatch(keys[capacity/2 : capacity]); err != nil || s.knownFull.Load() {
			t.Errorf("capacity %d, after RemoveBatch: AddBatch error = %v, knownFull = %v; want nil, false",
				capacity, err, s.knownFull.Load())
		}
	}
}

func TestFullFiltersRejectSameKeys(t *testing.T) {
	keys := makeSequentialKeys(6000)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		nonConcurrent, concurrent := must(New(5000, 0.001)), must(NewConcurrent(5000, 0.001))
		for i, key := range keys {
			if got, want := concurrent.Add(key), nonConcurrent.Add(key); (got == nil) != (want == nil) {
				t.Fatalf("Concurrent.Add(keys[%d]) = %v, want %v as from Filter.Add", i, got, want)
			}
			if i%500 == 499 {
				concurrent.Remove(keys[i/500])
				nonConcurrent.Remove(keys[i/500])
			}
		}
		if !bytes.Equal(concurrent.handle.Load().table.Bytes(), nonConcurrent.table.Bytes()) {
			t.Errorf("after %d calls of Add, table.Bytes() differs between Concurrent (%+v) and Filter (%+v)",
				len(keys), concurrent.Stats(), nonConcurrent.Stats())
		}
	})
}

// With many duplicates, a search of maxMoves rarely succeeds, so it must not run for every failed insert.
func TestDuplicatesMakeTableFullAtCapacity(t *testing.T) {
	const capacity = 20_000
	c := must(NewConcurrent(capacity, 0.001))
	for key := uint64(0); c.Add(key/4) == nil || key < capacity; key++ {
	}
	s, keyCount := c.handle.Load(), c.Stats().Keys
	if !s.knownFull.Load() || keyCount*100 > int(s.plan.shape.Slots())*fullPercent {
		t.Errorf("after an insert failure: knownFull = %v with %d keys in %d slots, want true and load <= %d%%",
			s.knownFull.Load(), keyCount, s.plan.shape.Slots(), fullPercent)
	}
}
