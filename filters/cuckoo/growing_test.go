package cuckoo_test

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

func TestGrowThenRemoveHalf(t *testing.T) {
	const rate = 0.01
	keys := conformance.MakeRandomKeys(1, conformance.ScaleForShort(1_000_000))
	f := conformance.Must(cuckoo.NewGrowing(1000, rate))
	mustAdd(t, f, keys...)
	got, presizedBytes := f.Stats().Bytes, conformance.Must(cuckoo.New(len(keys), rate)).Stats().Bytes
	if !testing.Short() && float64(got) > 2.2*float64(presizedBytes) {
		t.Errorf("Stats().Bytes = %d, want at most 2.2 times the %d of a presized filter", got, presizedBytes)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	removedKeys, remainingKeys := keys[:len(keys)/2], keys[len(keys)/2:]
	if removed := f.RemoveBatch(removedKeys); removed != len(removedKeys) || f.Stats().Keys != len(remainingKeys) {
		t.Errorf("RemoveBatch = %d and Stats().Keys = %d, want %d and %d",
			removed, f.Stats().Keys, len(removedKeys), len(remainingKeys))
	}
	conformance.MustContainAll(t, f, remainingKeys)
}

func TestGrowingStopsAtMaxCapacity(t *testing.T) {
	const rate = 0.01
	limit := conformance.ScaleForShort(200_000)
	keys := conformance.MakeRandomKeys(1, 2*limit)
	f := conformance.Must(cuckoo.NewGrowing(10, rate, filters.WithMaxCapacity(limit)))
	mustAdd(t, f, keys[:limit]...)
	probes := conformance.MakeRandomKeys(2, 2*limit)
	expectedHits := rate * float64(len(probes))
	hits := f.ContainsBatch(probes, make([]bool, len(probes)))
	if float64(hits) > expectedHits+3*math.Sqrt(expectedHits) || f.Stats().Rate > rate {
		t.Errorf("ContainsBatch = %d of %d non-members, Stats().Rate = %v; want at most %.1f and %v",
			hits, len(probes), f.Stats().Rate, expectedHits+3*math.Sqrt(expectedHits), rate)
	}
	added, err := f.AddBatch(keys[limit:])
	if !errors.Is(err, filters.ErrFull) || errors.Is(err, filters.ErrCopies) || added > limit/10 {
		t.Errorf("AddBatch past the maximum capacity = %d, %v; want at most %d, and ErrFull but not ErrCopies",
			added, err, limit/10)
	}
	conformance.MustContainAll(t, f, keys[:limit+added])
}

func TestChurnCausesBoundedGrowth(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	// The key counts are just below, equal to and just above the capacity after one doubling.
	for _, n := range []int{1990, 2000, 2040} {
		members, f := conformance.MakeRandomKeys(1, n), conformance.Must(cuckoo.NewGrowing(1000, 0.001))
		mustAdd(t, f, members...)
		for range conformance.ScaleForShort(40) * n {
			i := r.IntN(n)
			if !f.Remove(members[i]) {
				t.Fatalf("Remove(%#x) = false for a member, want true", members[i])
			}
			members[i] = r.Uint64()
			mustAdd(t, f, members[i])
		}
		if stats := f.Stats(); stats.Capacity > 4000 {
			t.Errorf("after Remove and Add cycles at %d keys: Stats().Capacity = %d, want at most 4000",
				n, stats.Capacity)
		}
	}
}

// Each doubling reduces the slot width, so the test covers many widths.
func TestGrownFilterIsStoredAndReset(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, conformance.ScaleForShort(80_000))
	for _, rate := range []float64{0.03, 1e-4, 1e-8} {
		f := conformance.Must(cuckoo.NewGrowing(0, rate))
		empty, resumed := conformance.MustMarshal(t, f), new(cuckoo.Growing)
		for keyCount := 0; keyCount < len(keys); {
			if err := resumed.UnmarshalBinary(conformance.MustMarshal(t, f)); err != nil {
				t.Fatal(err)
			}
			newKeys := keys[keyCount:min(2*keyCount+300, len(keys))]
			keyCount += len(newKeys)
			mustAdd(t, f, newKeys...)
			mustAdd(t, resumed, newKeys...)
			data := conformance.MustMarshal(t, f)
			if got := conformance.MustMarshal(t, resumed); !bytes.Equal(got, data) {
				t.Fatalf("rate %v, %d keys: resumed.MarshalBinary (%d bytes) differs from f.MarshalBinary (%d bytes)",
					rate, keyCount, len(got), len(data))
			}
			conformance.MustContainAll(t, conformance.Must(store.View(data)), keys[:keyCount])
			for i, key := range keys[:100] {
				if !store.MayContain(data, key) {
					t.Fatalf("rate %v, %d keys: store.MayContain(data, keys[%d]) = false, want true", rate, keyCount, i)
				}
			}
		}
		resumed.Reset()
		if got := conformance.MustMarshal(t, resumed); !bytes.Equal(got, empty) {
			t.Errorf("rate %v: MarshalBinary after Reset (%d bytes) differs from a new filter's (%d bytes)",
				rate, len(got), len(empty))
		}
	}
}

func TestUnderstatedCapacityIsRejected(t *testing.T) {
	const capacityOffset = 24
	data := conformance.MustMarshal(t, conformance.Must(cuckoo.NewGrowing(0, 0.001)))
	clear(data[capacityOffset:][:8])
	err := new(cuckoo.Growing).UnmarshalBinary(conformance.UpdateChecksums(data))
	if !errors.Is(err, filters.ErrCorrupt) {
		t.Errorf("UnmarshalBinary with a stored capacity of 0 = %v, want ErrCorrupt", err)
	}
}
