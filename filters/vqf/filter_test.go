package vqf_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/internal/kerneltest"
)

// A mutableFilter is a Filter or a Concurrent.
type mutableFilter interface {
	filters.Remover
	filters.Deduper
}

// A filterFactory returns an empty filter with seed 0, for conformance.MakeKeyWithHash.
type filterFactory func(capacity int) mutableFilter

// runForEachType runs test on Filter and Concurrent, with both tag widths, at each SIMD level.
func runForEachType(t *testing.T, test func(t *testing.T, newFilter filterFactory, slotsPerBlock int)) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for i, width := range []string{"8 bits", "16 bits"} {
			slotsPerBlock := []int{48, 28}[i]
			t.Run("Filter/"+width, func(t *testing.T) {
				test(t, func(capacity int) mutableFilter {
					return conformance.Must(vqf.New(capacity, rates[i], filters.WithSeed(0)))
				}, slotsPerBlock)
			})
			t.Run("Concurrent/"+width, func(t *testing.T) {
				test(t, func(capacity int) mutableFilter {
					return conformance.Must(vqf.NewConcurrent(capacity, rates[i], filters.WithSeed(0)))
				}, slotsPerBlock)
			})
		}
	})
}

func TestInsertFailureLeavesFilterUnchanged(t *testing.T) {
	runForEachType(t, func(t *testing.T, newFilter filterFactory, slotsPerBlock int) {
		for _, capacity := range []int{0, 150, 1000} {
			f, source := newFilter(capacity), rand.NewPCG(1, 2)
			var accepted []uint64
			for failureCount := 0; failureCount <= conformance.ScaleForShort(1000); {
				key, before := source.Uint64(), conformance.MustMarshal(t, f)
				switch err := f.Add(key); {
				case err == nil:
					accepted = append(accepted, key)
				case !errors.Is(err, filters.ErrFull) || errors.Is(err, filters.ErrCopies) ||
					len(accepted) < capacity:
					t.Fatalf("capacity %d: Add after %d keys = %v, want nil, or ErrFull (not ErrCopies) "+
						"at or above capacity", capacity, len(accepted), err)
				case !bytes.Equal(conformance.MustMarshal(t, f), before):
					t.Fatalf("capacity %d: MarshalBinary changed after Add(%#x) = %v, want unchanged bytes",
						capacity, key, err)
				default:
					failureCount++
				}
			}
			conformance.MustContainAll(t, f, accepted)
			if removed := f.RemoveBatch(accepted); removed != len(accepted) {
				t.Errorf("capacity %d: RemoveBatch = %d, want %d", capacity, removed, len(accepted))
			}
		}
	})
}

// The filter is kept overfull, so that tags move frequently.
func TestOperationsMatchMultiset(t *testing.T) {
	runForEachType(t, func(t *testing.T, newFilter filterFactory, slotsPerBlock int) {
		r := rand.New(rand.NewPCG(3, 4))
		for _, capacity := range []int{1, 2*slotsPerBlock + 1, 5*slotsPerBlock - 3, 777} {
			f := newFilter(capacity)
			empty := conformance.MustMarshal(t, f)
			var members []uint64
			for step := range conformance.ScaleForShort(10000) {
				if key := r.Uint64N(uint64(2*capacity + 30)); len(members) == 0 || r.IntN(5) < 3 {
					if err := f.Add(key); err == nil {
						members = append(members, key)
					} else if !errors.Is(err, filters.ErrFull) {
						t.Fatalf("capacity %d, step %d: Add(%d) = %v, want nil or ErrFull", capacity, step, key, err)
					}
				} else if i := r.IntN(len(members)); f.Remove(members[i]) {
					members = slices.Delete(members, i, i+1)
				} else {
					t.Fatalf("capacity %d, step %d: Remove(%d) = false, want true", capacity, step, members[i])
				}
			}
			conformance.MustContainAll(t, f, members)
			if keyCount := f.Stats().Keys; keyCount != len(members) {
				t.Errorf("capacity %d: Stats().Keys = %d, want %d", capacity, keyCount, len(members))
			}
			if removedCount := f.RemoveBatch(members); removedCount != len(members) {
				t.Errorf("capacity %d: RemoveBatch(members) = %d, want %d", capacity, removedCount, len(members))
			}
			if got := conformance.MustMarshal(t, f); !bytes.Equal(got, empty) {
				t.Errorf("capacity %d: MarshalBinary after RemoveBatch(members) = %x, want %x", capacity, got, empty)
			}
		}
	})
}

func TestAddsSucceedUpToCapacity(t *testing.T) {
	for _, rate := range rates {
		for seed := range uint64(conformance.ScaleForShort(20)) {
			keys := conformance.MakeRandomKeys(seed, 2000)
			for capacity := range len(keys) + 1 {
				if testing.Short() && capacity > 300 && capacity%17 != 0 {
					continue
				}
				f := conformance.Must(vqf.New(capacity, rate, filters.WithSeed(seed<<32|uint64(capacity))))
				if added, err := f.AddBatch(keys[:capacity]); err != nil {
					t.Fatalf("rate %v, seed %d: AddBatch = %d, %v; want %d, nil", rate, seed, added, err, capacity)
				}
			}
		}
	}
}

// Each round replaces batchSize keys: the oldest, the newest or a random selection.
func TestChurnAtCapacity(t *testing.T) {
	for _, rate := range rates {
		for _, capacity := range []int{56, 96, 154, 333, conformance.ScaleForShort(100_000)} {
			for _, batchSize := range []int{8, capacity / 2} {
				r, members := rand.New(rand.NewPCG(5, 6)), conformance.MakeRandomKeys(1, capacity)
				f := conformance.Must(vqf.New(capacity, rate))
				conformance.Must(f.AddBatch(members))
				for round := range 30 * capacity / batchSize {
					starts := []int{round * batchSize, 0, r.IntN(capacity)}
					start := starts[round*batchSize/(10*capacity)] % (capacity - batchSize + 1)
					keys := members[start : start+batchSize]
					removed := f.RemoveBatch(keys)
					for i := range keys {
						keys[i] = r.Uint64()
					}
					if _, err := f.AddBatch(keys); err != nil || removed != batchSize {
						t.Fatalf("rate %v, capacity %d, round %d: RemoveBatch = %d, AddBatch error = %v; want %d, nil",
							rate, capacity, round, removed, err, batchSize)
					}
				}
				conformance.MustContainAll(t, f, members)
			}
		}
	}
}

func TestCollidingKeys(t *testing.T) {
	runForEachType(t, func(t *testing.T, newFilter filterFactory, _ int) {
		// A small table ignores the lowest bit of the half of the hash that selects the block.
		const hash = 0x5a5a5a5a_12345678
		first, second := conformance.MakeKeyWithHash(hash), conformance.MakeKeyWithHash(hash^1<<32)
		f := newFilter(1000)
		conformance.Must(f.AddBatch([]uint64{first}))
		if !f.Contains(second) {
			t.Fatalf("Contains(%#x) = false after adding the colliding key %#x, want true", second, first)
		}
		conformance.Must(f.AddBatch([]uint64{second}))
		if removed, found := f.Remove(first), f.Contains(second); !removed || !found {
			t.Fatalf("Remove(%#x) = %t, then Contains(%#x) = %t; want true, true", first, removed, second, found)
		}
		checkRemoveLastCopy(t, f, second)
	})
}

// checkRemoveLastCopy removes the only copy of key from f, and checks that key is then absent.
func checkRemoveLastCopy(t *testing.T, f mutableFilter, key uint64) {
	t.Helper()
	if !f.Remove(key) {
		t.Fatalf("Remove(%#x) = false for the last copy, want true", key)
	}
	if found, removed := f.Contains(key), f.Remove(key); found || removed {
		t.Fatalf("key %#x after removing the last copy: Contains = %t, Remove = %t; want false, false",
			key, found, removed)
	}
}

func TestDuplicatesReachCopyLimit(t *testing.T) {
	runForEachType(t, func(t *testing.T, newFilter filterFactory, slotsPerBlock int) {
		const key = 7
		f, others := newFilter(5000), conformance.MakeRandomKeys(1, 3000)
		conformance.Must(f.AddBatch(others))
		copyCount, err := f.AddBatch(slices.Repeat([]uint64{key}, 100))
		// The copies can displace every key except those with the same two candidate blocks.
		if !errors.Is(err, filters.ErrCopies) || copyCount > 2*slotsPerBlock || copyCount < 2*slotsPerBlock-5 {
			t.Fatalf("AddBatch of 100 copies = %d, %v; want %d to %d, ErrCopies",
				copyCount, err, 2*slotsPerBlock-5, 2*slotsPerBlock)
		}
		conformance.MustContainAll(t, f, others)
		for removedCount := range copyCount {
			if found, removed := f.Contains(key), f.Remove(key); !found || !removed {
				t.Fatalf("key %d after removing %d of %d copies: Contains = %t, Remove = %t; want true, true",
					key, removedCount, copyCount, found, removed)
			}
		}
		if found, removed := f.Contains(key), f.Remove(key); found || removed {
			t.Errorf("key %d after removing all %d copies: Contains = %t, Remove = %t; want false, false",
				key, copyCount, found, removed)
		}
		conformance.MustContainAll(t, f, others)
	})
}

func TestExtremeHashes(t *testing.T) {
	var keys []uint64
	for _, block := range []uint64{0, 0x80000000, math.MaxUint32} {
		for _, fingerprint := range []uint64{0, 0x0000ffff, 0x80000000, 0xffff0000, math.MaxUint32} {
			keys = append(keys, conformance.MakeKeyWithHash(block<<32|fingerprint))
		}
	}
	runForEachType(t, func(t *testing.T, newFilter filterFactory, _ int) {
		f := newFilter(1000)
		for _, key := range keys {
			// An unused slot contains 0, but must not match a key whose tag is 0.
			if added, err := f.AddIfAbsent(key); !added || err != nil {
				t.Fatalf("AddIfAbsent(%#x) = %t, %v; want true, nil", key, added, err)
			}
			checkRemoveLastCopy(t, f, key)
		}
		conformance.Must(f.AddBatch(keys))
		conformance.MustContainAll(t, f, keys)
	})
}

func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct {
		capacity   int
		rate       float64
		blockCount int
	}{
		{0, 0.0045, 2}, {96, 0.5, 2}, {97, 0.5, 4}, {1000, 0.0045, 24}, {1_000_000, 0.1, 22402},
		{1_000_000, 0.0045, 22402}, {1_000_000, 0.003, 32716}, {1_000_000, 0.0024, 40130},
		{1_000_000, 2.2e-5, 40130}, {1_000_000, 1e-5, 85198},
	} {
		if got := conformance.Must(vqf.New(c.capacity, c.rate)).Stats().Bytes / 64; got != c.blockCount {
			t.Errorf("New(%d, %v): Stats().Bytes / 64 = %d, want %d", c.capacity, c.rate, got, c.blockCount)
		}
	}
}

func BenchmarkInsertFailure(b *testing.B) {
	f, source := conformance.Must(vqf.New(1_000_000, rates[0])), rand.NewPCG(1, 2)
	for failureCount := 0; failureCount < 10_000; {
		if f.Add(source.Uint64()) != nil {
			failureCount++
		}
	}
	for b.Loop() {
		_ = f.Add(source.Uint64())
	}
}
