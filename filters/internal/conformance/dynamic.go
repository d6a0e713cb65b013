package conformance

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
)

// A dynamicSuite tests the methods that write.
type dynamicSuite[T any, F Mutable[T]] struct {
	suite[T, F]
	newFilter func(capacity int, rate float64, opts ...filters.Option) (F, error)
}

func (s dynamicSuite[T, F]) runDynamic(t *testing.T) {
	t.Run("InvalidCapacities", s.testInvalidCapacities)
	t.Run("BatchesEqualLoops", s.wrapForEachLevelAndRate(s.testBatchesEqualLoops))
	if !s.EvictsKeys {
		t.Run("Overfill", s.wrapForEachRate(s.testOverfill))
	}
	t.Run("ResetAndClone", s.testResetAndClone)
	var f filters.Adder = F(nil)
	if _, ok := f.(filters.Remover); ok {
		t.Run("RemoveAndAddCycles", s.wrapForEachRate(s.testRemoveAndAddCycles))
		t.Run("Multiset", s.wrapForEachRate(func(t *testing.T, rate float64) {
			for _, capacity := range []int{0, 1, 7, 61, 333} {
				script := make([]byte, ScaleForShort(6000))
				rand.NewChaCha8([32]byte{byte(capacity)}).Read(script)
				runScript(t, s.mustNew(t, capacity, rate), script)
			}
		}))
	}
	if _, ok := f.(interface{ Merge(F) error }); ok {
		t.Run("Merge", s.wrapForEachRate(s.testMerge))
	}
	if s.NeverFull {
		t.Run("OverCapacity", s.wrapForEachRate(s.testOverCapacity))
		t.Run("DuplicatesAtCapacity", s.wrapForEachRate(s.testDuplicatesAtCapacity))
		t.Run("MergeOverCapacity", s.wrapForEachRate(s.testMergeOverCapacity))
		if _, ok := f.(filters.Remover); ok {
			t.Run("RemovalEndsOverCapacity", s.wrapForEachRate(s.testRemovalEndsOverCapacity))
		}
	}
	if s.Concurrent {
		s.runConcurrentTests(t)
	}
}

// mustNew returns an empty filter. If the kind is growable, its maximum capacity is 4*capacity.
func (s dynamicSuite[T, F]) mustNew(t *testing.T, capacity int, rate float64, opts ...filters.Option) F {
	t.Helper()
	if s.Grows {
		opts = append(opts, filters.WithMaxCapacity(4*capacity))
	}
	f, err := s.newFilter(capacity, rate, opts...)
	if err != nil {
		t.Fatalf("newFilter(%d, %v) error = %v, want nil", capacity, rate, err)
	}
	return f
}

func mustAdd(t *testing.T, f filters.Adder, keys []uint64) {
	t.Helper()
	if added, err := f.AddBatch(keys); added != len(keys) || err != nil {
		t.Fatalf("AddBatch(keys) = %d, %v; want %d, nil", added, err, len(keys))
	}
}

func (s dynamicSuite[T, F]) testInvalidCapacities(t *testing.T) {
	for _, capacity := range []int{-1, math.MinInt, math.MaxInt, min(math.MaxInt, 1<<39)} {
		_, err := s.newFilter(capacity, s.Rates[0])
		checkErrorIs(t, "newFilter with capacity "+formatNumber(float64(capacity)), err, filters.ErrParameter)
	}
}

// testBatchesEqualLoops adds the same keys to two filters, in batches and one by one. Duplicates are
// close together, so that they share a vector.
func (s dynamicSuite[T, F]) testBatchesEqualLoops(t *testing.T, rate float64) {
	keys := MakeRandomKeys(1, ScaleForShort(10000))
	for i := 20; i < len(keys); i += 37 {
		keys[i] = keys[i-1-i%19]
	}
	batched, looped := s.mustNew(t, 2*len(keys), rate), s.mustNew(t, 2*len(keys), rate)
	checkSameBytes := func(description string) {
		t.Helper()
		if got, want := MustMarshal(t, batched), MustMarshal(t, looped); !bytes.Equal(got, want) {
			t.Fatalf("MarshalBinary after %s = %.80x, want that of the single-key loop, %.80x", description, got, want)
		}
	}
	first, overlapping := keys[:len(keys)/2], keys[len(keys)/4:]

	mustAdd(t, batched, first[:5])
	mustAdd(t, batched, first[5:])
	for _, key := range first {
		if err := looped.Add(key); err != nil {
			t.Fatal(err)
		}
	}
	checkSameBytes("AddBatch")
	MustContainAll(t, batched, first)

	added := make([]bool, len(overlapping))
	if f, ok := filters.Adder(batched).(filters.Deduper); ok {
		if done, err := f.AddIfAbsentBatch(overlapping, added); done != len(overlapping) || err != nil {
			t.Fatalf("AddIfAbsentBatch(overlapping) = %d, %v; want %d, nil", done, err, len(overlapping))
		}
		for i, key := range overlapping {
			absent := !looped.Contains(key)
			if got, err := filters.Adder(looped).(filters.Deduper).AddIfAbsent(key); got != absent ||
				added[i] != absent || err != nil {
				t.Fatalf("AddIfAbsent(%#x) = %t, %v, AddIfAbsentBatch added[%d] = %t; want %t, nil, %t",
					key, got, err, i, added[i], absent, absent)
			}
		}
		checkSameBytes("AddIfAbsentBatch")
		MustContainAll(t, f, keys)
		checkPanics(t, "AddIfAbsentBatch with len(added) < len(keys)", func() {
			_, _ = f.AddIfAbsentBatch(MakeRandomKeys(2, 40), added[:39])
		})
		checkSameBytes("a panic in AddIfAbsentBatch")
	}

	if f, ok := filters.Adder(batched).(filters.Remover); ok {
		if removed := f.RemoveBatch(first); removed != len(first) {
			t.Fatalf("RemoveBatch of added keys = %d, want %d", removed, len(first))
		}
		for i, key := range first {
			if !filters.Adder(looped).(filters.Remover).Remove(key) {
				t.Fatalf("Remove(first[%d]) = false for added key %#x, want true", i, key)
			}
		}
		checkSameBytes("RemoveBatch")
	}

	checkNoAllocation(t, "Reset and the add and remove methods", func() {
		batched.Reset()
		_, err := batched.AddBatch(keys)
		err = errors.Join(err, batched.Add(1))
		if f, ok := filters.Adder(batched).(filters.Deduper); ok {
			_, batchErr := f.AddIfAbsentBatch(overlapping, added)
			_, singleErr := f.AddIfAbsent(2)
			err = errors.Join(err, batchErr, singleErr)
		}
		if f, ok := filters.Adder(batched).(filters.Remover); ok {
			f.Remove(1)
			f.RemoveBatch(keys)
		}
		if err != nil {
			t.Error(err)
		}
	})
}

func (s dynamicSuite[T, F]) testOverfill(t *testing.T, rate float64) {
	const capacity = 250
	f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(1, 40*capacity)
	added, err := f.AddBatch(keys)
	if s.NeverFull {
		MustContainAll(t, f, keys)
		if stats := f.Stats(); added != len(keys) || !errors.Is(err, filters.ErrOverCapacity) ||
			stats.Rate < 0.5 || stats.Rate > 1 || stats.Keys < 4*capacity {
			t.Fatalf("AddBatch(keys) = %d, %v, Stats() = %+v; want %d, ErrOverCapacity, 0.5 <= Rate <= 1, Keys >= %d",
				added, err, stats, len(keys), 4*capacity)
		}
		return
	}
	if !errors.Is(err, filters.ErrFull) || errors.Is(err, filters.ErrCopies) || added < capacity ||
		f.Stats().Keys != added {
		t.Fatalf("AddBatch(keys) = %d, %v, Stats().Keys = %d; want equal counts >= %d, ErrFull and not ErrCopies",
			added, err, f.Stats().Keys, capacity)
	}
	accepted := slices.Clone(keys[:added])
	deduper, dedupes := filters.Adder(f).(filters.Deduper)
	for i, key := range keys[added:][:ScaleForShort(1000)] {
		before, isAdded := MustMarshal(t, f), true
		if dedupes && i%2 == 1 {
			isAdded, err = deduper.AddIfAbsent(key)
		} else {
			err = f.Add(key)
		}
		if err == nil && isAdded {
			accepted = append(accepted, key)
		} else if err != nil && !errors.Is(err, filters.ErrFull) || !bytes.Equal(MustMarshal(t, f), before) {
			t.Fatalf("Add or AddIfAbsent did not store %#x: error = %v, MarshalBinary unchanged = %t; "+
				"want nil or ErrFull, true", key, err, bytes.Equal(MustMarshal(t, f), before))
		}
	}
	MustContainAll(t, f, accepted)
}

func (s dynamicSuite[T, F]) testResetAndClone(t *testing.T) {
	keys := MakeRandomKeys(1, 1000)
	f := s.mustNew(t, len(keys), s.Rates[0], filters.WithSeed(3))
	empty := MustMarshal(t, f)
	mustAdd(t, f, keys)
	full, clone := MustMarshal(t, f), F(f.Clone())
	f.Reset()
	if !bytes.Equal(MustMarshal(t, f), empty) || !bytes.Equal(MustMarshal(t, clone), full) {
		t.Fatalf("after Reset: stored bytes equal an empty filter's = %t, clone unchanged = %t; want true, true",
			bytes.Equal(MustMarshal(t, f), empty), bytes.Equal(MustMarshal(t, clone), full))
	}
	MustContainAll(t, clone, keys)
	mustAdd(t, f, keys)
	if got := MustMarshal(t, f); !bytes.Equal(got, full) {
		t.Errorf("MarshalBinary after Reset and AddBatch of %d keys = %.80x, want %.80x", len(keys), got, full)
	}

	// A loaded filter behaves exactly as the one that was saved.
	f.Reset()
	mustAdd(t, f, keys[:500])
	if err := clone.UnmarshalBinary(MustMarshal(t, f)); err != nil {
		t.Fatal(err)
	}
	mustAdd(t, clone, keys[500:])
	if got := MustMarshal(t, clone); !bytes.Equal(got, full) {
		t.Errorf("MarshalBinary after UnmarshalBinary and AddBatch = %.80x, want %.80x", got, full)
	}
}

func (s dynamicSuite[T, F]) testRemoveAndAddCycles(t *testing.T, rate float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, capacity := range []int{1, 29, ScaleForShort(5000)} {
		members := MakeRandomKeys(1, capacity)
		f := filters.Adder(s.mustBuild(t, members, rate)).(filters.Remover)
		for round := range 10 * capacity {
			i := r.IntN(capacity)
			if !f.Remove(members[i]) {
				t.Fatalf("capacity %d, round %d: Remove(members[%d]) = false, want true", capacity, round, i)
			}
			members[i] = r.Uint64()
			if err := f.Add(members[i]); err != nil {
				t.Fatalf("capacity %d, round %d: Add error = %v, want nil", capacity, round, err)
			}
		}
		MustContainAll(t, f, members)
		removed := f.RemoveBatch(members)
		if removed != capacity {
			t.Errorf("RemoveBatch(members) = %d, want %d", removed, capacity)
		}
		if !s.NeverFull && countHits(f, members)+f.Stats().Keys != 0 {
			t.Errorf("capacity %d, after RemoveBatch: ContainsBatch(members) = %d, Stats().Keys = %d; want 0, 0",
				capacity, countHits(f, members), f.Stats().Keys)
		}
	}
}

func (s dynamicSuite[T, F]) testMerge(t *testing.T, rate float64) {
	keys := MakeRandomKeys(1, 1000)
	buildShard := func(keys []uint64, opts ...filters.Option) F {
		f := s.mustNew(t, 1000, rate, opts...)
		mustAdd(t, f, keys)
		return f
	}
	f, other := buildShard(keys[:400]), buildShard(keys[400:])
	merge, otherBefore := filters.Adder(f).(interface{ Merge(F) error }).Merge, MustMarshal(t, other)
	if err := merge(other); err != nil {
		t.Fatal(err)
	}
	MustContainAll(t, f, keys)
	merged, probes := MustMarshal(t, f), MakeRandomKeys(2, 5000)
	areResultsEqual := slices.Equal(lookUpBatch(f, probes), lookUpBatch(buildShard(keys), probes))
	if isOtherUnchanged := bytes.Equal(MustMarshal(t, other), otherBefore); !areResultsEqual || !isOtherUnchanged {
		t.Errorf("after Merge(other): ContainsBatch results equal those of a filter of all keys = %t, "+
			"other unchanged = %t; want true, true", areResultsEqual, isOtherUnchanged)
	}
	checkErrorIs(t, "Merge of another seed", merge(buildShard(keys, filters.WithSeed(5))), filters.ErrIncompatible)
	checkErrorIs(t, "Merge of another size", merge(s.mustNew(t, 1700, rate)), filters.ErrIncompatible)
	if got := MustMarshal(t, f); !bytes.Equal(got, merged) {
		t.Errorf("MarshalBinary after Merge returned ErrIncompatible = %.80x, want unchanged %.80x", got, merged)
	}
	if err := merge(f); err != nil && !errors.Is(err, filters.ErrFull) {
		t.Errorf("f.Merge(f) error = %v, want nil or ErrFull", err)
	}
	MustContainAll(t, f, keys)
}
