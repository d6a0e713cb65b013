package counting_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/internal/bloomcore"
	"github.com/winnow/winnow/filters/internal/conformance"
)

func newFilterWithKeys(t *testing.T, capacity int, keys ...uint64) *counting.Filter {
	t.Helper()
	f, err := counting.New(capacity, 0.01)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.AddBatch(keys); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSaturatedCountersCauseNoFalseNegatives(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 100)
	for _, copies := range []int{14, 15, 16, 17, 300} {
		f := newFilterWithKeys(t, len(keys), keys...)
		for _, key := range keys {
			duplicates := slices.Repeat([]uint64{key}, copies-1)
			if _, err := f.AddBatch(duplicates); err != nil || f.Count(key) < min(copies, counting.MaxCount) {
				t.Fatalf("%d copies: AddBatch error = %v and Count(%#x) = %d, want nil and at least %d",
					copies, err, key, f.Count(key), min(copies, counting.MaxCount))
			}
			if removed := f.RemoveBatch(duplicates); removed != len(duplicates) {
				t.Fatalf("RemoveBatch of copies of %#x = %d, want %d", key, removed, len(duplicates))
			}
			conformance.MustContainAll(t, f, keys)
		}
	}
}

func TestRemoveAbsentKeyLeavesFilterUnchanged(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 100)
	f := newFilterWithKeys(t, len(keys),
		slices.Concat(keys, slices.Repeat(keys[:10], 13), slices.Repeat(keys[10:20], 20))...)
	before := conformance.MustMarshal(t, f)
	absent := slices.DeleteFunc(conformance.MakeRandomKeys(2, 2000), f.Contains)
	for _, key := range absent {
		if removed := f.Remove(key); removed || !bytes.Equal(conformance.MustMarshal(t, f), before) {
			t.Fatalf("Remove(%#x) of an absent key = %t, stored bytes unchanged = %t; want false, true",
				key, removed, bytes.Equal(conformance.MustMarshal(t, f), before))
		}
	}
	if removed := f.RemoveBatch(absent); removed != 0 || !bytes.Equal(conformance.MustMarshal(t, f), before) {
		t.Errorf("RemoveBatch of %d absent keys = %d, stored bytes unchanged = %t; want 0, true",
			len(absent), removed, bytes.Equal(conformance.MustMarshal(t, f), before))
	}
}

// In a table of 16 counters, most keys probe some counter twice.
func TestTwoProbesOnOneCounter(t *testing.T) {
	empty, keys, rejectedCount := conformance.MustMarshal(t, newFilterWithKeys(t, 1)),
		conformance.MakeRandomKeys(1, 200), 0
	for _, key := range keys {
		f := newFilterWithKeys(t, 1, key)
		before := conformance.MustMarshal(t, f)
		for _, falsePositive := range keys {
			if !f.Contains(falsePositive) {
				continue
			}
			// Both keys have the same probe count, so a removal clears the table or leaves it unchanged.
			clone, want := f.Clone(), empty
			if !clone.Remove(falsePositive) {
				want = before
				rejectedCount++
			}
			if !bytes.Equal(conformance.MustMarshal(t, clone), want) {
				t.Fatalf("stored bytes after Remove(%#x), a false positive of %#x = % x, want % x",
					falsePositive, key, conformance.MustMarshal(t, clone), want)
			}
		}
		if !f.Remove(key) {
			t.Fatalf("Remove(%#x) = false for a member, want true", key)
		}
	}
	if rejectedCount == 0 {
		t.Error("rejectedCount = 0, want at least one false positive that probes a counter of 1 twice")
	}
}

func TestCountNeverUnderestimates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		capacity := 1 + round%20
		shards := [2]*counting.Filter{newFilterWithKeys(t, capacity), newFilterWithKeys(t, capacity)}
		var copies [2][12]int
		for step := range 200 {
			dst, src, key := r.IntN(2), r.IntN(2), r.IntN(len(copies[0]))
			var err error
			switch f, choice := shards[dst], r.IntN(50); {
			case choice == 0:
				err = f.Merge(shards[src])
				for key, n := range copies[src] {
					copies[dst][key] += n
				}
			case choice < 20:
				err = f.Add(uint64(key))
				copies[dst][key]++
			case copies[dst][key] > 0:
				copies[dst][key]--
				if !f.Remove(uint64(key)) {
					t.Fatalf("round %d, step %d: Remove(%d) = false, want true", round, step, key)
				}
			}
			total := 0
			for key, n := range copies[dst] {
				total += n
				if shards[dst].Count(uint64(key)) < min(n, counting.MaxCount) {
					t.Fatalf("round %d, step %d: Count(%d) = %d, want at least %d",
						round, step, key, shards[dst].Count(uint64(key)), min(n, counting.MaxCount))
				}
			}
			if keys := shards[dst].Stats().Keys; keys != total || conformance.IgnoreOverCapacity(err) != nil {
				t.Fatalf("round %d, step %d: Stats().Keys = %d, error %v; want %d, and nil or ErrOverCapacity",
					round, step, keys, err, total)
			}
		}
	}
}

func TestInexactCountsAreBoundedByRate(t *testing.T) {
	keys, inexactCount := conformance.MakeRandomKeys(1, 3000), 0
	f := newFilterWithKeys(t, len(keys), slices.Concat(keys, keys[:1000], keys[:1000])...)
	for i, key := range keys {
		if want := 1 + 2*min(1000/(i+1), 1); f.Count(key) != want {
			inexactCount++
		}
	}
	if inexactCount > 45 {
		t.Errorf("Count differs from the copy count for %d of %d keys at rate 0.01, want at most 45",
			inexactCount, len(keys))
	}
}

func TestKeyCountSaturatesUnderRepeatedMerges(t *testing.T) {
	f := newFilterWithKeys(t, 10, 7)
	for range 70 {
		if err := f.Merge(f); err != nil {
			t.Fatal(err)
		}
	}
	err := f.UnmarshalBinary(conformance.MustMarshal(t, f))
	if err != nil || f.Stats().Keys != bloomcore.MaxKeys || !f.Contains(7) {
		t.Errorf("after 70 merges: UnmarshalBinary = %v, Stats().Keys = %d, Contains(7) = %v; want nil, MaxKeys, true",
			err, f.Stats().Keys, f.Contains(7))
	}
}
