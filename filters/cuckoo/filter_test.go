package cuckoo_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/internal/kerneltest"
)

// The conformance suite covers insert failures, churn, and adds and removes against a
// multiset. The tests here cover behaviour specific to cuckoo tables.

type mutableFilter interface {
	filters.Remover
	filters.Deduper
}

// runForEachType runs test on an empty filter of each type and table layout.
func runForEachType(t *testing.T, capacity int, test func(*testing.T, mutableFilter)) {
	for _, rate := range rates {
		t.Run("Filter", func(t *testing.T) {
			test(t, conformance.Must(cuckoo.New(capacity, rate, filters.WithSeed(0))))
		})
		t.Run("Concurrent", func(t *testing.T) {
			test(t, conformance.Must(cuckoo.NewConcurrent(capacity, rate, filters.WithSeed(0))))
		})
		t.Run("Growing", func(t *testing.T) {
			test(t, conformance.Must(cuckoo.NewGrowing(capacity, rate, filters.WithSeed(0))))
		})
	}
}

func mustAdd(t *testing.T, f filters.Adder, keys ...uint64) {
	t.Helper()
	if added, err := f.AddBatch(keys); err != nil {
		t.Fatalf("AddBatch = %d, %v; want %d, nil", added, err, len(keys))
	}
}

func makeKeyWithHash(hash uint64) uint64 {
	return kerneltest.MakeKeyWithHash(hash, config.ScrambleSeed(0))
}

func TestAddsSucceedUpToCapacity(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 2000)
	for capacity := range len(keys) + 1 {
		for seed := range uint64(conformance.ScaleForShort(20)) {
			rate := []float64{0.00013, 0.03}[(capacity+int(seed))%2]
			f := conformance.Must(cuckoo.New(capacity, rate, filters.WithSeed(seed<<32|uint64(capacity))))
			if added, err := f.AddBatch(keys[:capacity]); err != nil {
				t.Fatalf("seed %d: AddBatch = %d, %v; want %d, nil", seed, added, err, capacity)
			}
		}
		if testing.Short() && capacity == 500 {
			break
		}
	}
}

func TestExtremeHashes(t *testing.T) {
	var keys []uint64
	for _, hash := range []uint64{0, math.MaxUint64, math.MaxUint32, math.MaxUint32 << 32, 1 << 63} {
		keys = append(keys, makeKeyWithHash(hash))
	}
	runForEachType(t, 100, func(t *testing.T, f mutableFilter) {
		hits := f.ContainsBatch(slices.Repeat(keys, 4), make([]bool, 4*len(keys)))
		if removed := f.RemoveBatch(keys); hits > 0 || removed > 0 {
			t.Fatalf("empty filter: ContainsBatch = %d, RemoveBatch = %d; want 0, 0", hits, removed)
		}
		mustAdd(t, f, keys...)
		for i, key := range keys {
			conformance.MustContainAll(t, f, slices.Repeat(keys[i:], 16))
			if removed := f.Remove(key); !removed || f.Contains(key) {
				t.Fatalf("Remove(keys[%d]) = %t, then Contains = %t; want true, false", i, removed, f.Contains(key))
			}
		}
	})
}

func TestRemoveKeepsCollidingKey(t *testing.T) {
	const hash = 0x89abcdef_12345678
	first, second := makeKeyWithHash(hash), makeKeyWithHash(hash^1<<31) // No tag includes bit 31.
	runForEachType(t, 100, func(t *testing.T, f mutableFilter) {
		mustAdd(t, f, first)
		if !f.Contains(second) {
			t.Fatalf("Contains(%#x) = false, want a collision with %#x in tag and bucket index", second, first)
		}
		mustAdd(t, f, second)
		if removed := f.Remove(first); !removed || !f.Contains(second) {
			t.Fatalf("Remove(%#x) = %t, then Contains(%#x) = %t; want true, true",
				first, removed, second, f.Contains(second))
		}
		if removed := f.Remove(second); !removed || f.Contains(second) {
			t.Fatalf("Remove(%#x) = %t, then Contains = %t; want true, false", second, removed, f.Contains(second))
		}
	})
}

// The table is at capacity, so that other keys must be displaced for the copies.
func TestCopyLimit(t *testing.T) {
	const key, maxCopies = 42, 8
	others := conformance.MakeRandomKeys(1, 1000)
	runForEachType(t, len(others), func(t *testing.T, f mutableFilter) {
		mustAdd(t, f, others...)
		size := f.Stats().Bytes
		mustAdd(t, f, slices.Repeat([]uint64{key}, maxCopies)...)
		before := conformance.MustMarshal(t, f)
		for range conformance.ScaleForShort(100) {
			if err := f.Add(key); !errors.Is(err, filters.ErrCopies) {
				t.Fatalf("Add(%#x) above the copy limit = %v, want ErrCopies", key, err)
			}
		}
		if f.Stats().Bytes != size || !bytes.Equal(conformance.MustMarshal(t, f), before) {
			t.Errorf("after the rejected Add: Stats().Bytes = %d, stored bytes unchanged = %t; want %d, true",
				f.Stats().Bytes, bytes.Equal(conformance.MustMarshal(t, f), before), size)
		}
		for remaining := maxCopies; remaining > 0; remaining-- {
			if found, removed := f.Contains(key), f.Remove(key); !found || !removed {
				t.Fatalf("%d copies remaining: Contains(%#x) = %t, then Remove = %t; want true, true",
					remaining, key, found, removed)
			}
		}
		if found, removed := f.Contains(key), f.Remove(key); found || removed {
			t.Errorf("after removing every copy: Contains(%#x) = %t, then Remove = %t; want false, false",
				key, found, removed)
		}
		conformance.MustContainAll(t, f, others)
	})
}
