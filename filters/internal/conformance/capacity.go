package conformance

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
)

// An addFunc adds keys by one method of a filter, and returns the last call's error.
type addFunc func(f filters.Adder, keys []uint64) error

// listAddFuncs returns an addFunc for each method of F that adds keys.
func listAddFuncs[F filters.Adder]() map[string]addFunc {
	addFuncs := map[string]addFunc{
		"Add": func(f filters.Adder, keys []uint64) (err error) {
			for _, key := range keys {
				err = f.Add(key)
			}
			return err
		},
		"AddBatch": func(f filters.Adder, keys []uint64) error {
			_, err := f.AddBatch(keys)
			return err
		},
	}
	if _, ok := filters.Adder(*new(F)).(filters.Deduper); !ok {
		return addFuncs
	}
	addFuncs["AddIfAbsent"] = func(f filters.Adder, keys []uint64) (err error) {
		for _, key := range keys {
			_, err = f.(filters.Deduper).AddIfAbsent(key)
		}
		return err
	}
	addFuncs["AddIfAbsentBatch"] = func(f filters.Adder, keys []uint64) error {
		_, err := f.(filters.Deduper).AddIfAbsentBatch(keys, make([]bool, len(keys)))
		return err
	}
	return addFuncs
}

// checkCapacityError fails unless err is the required result of an add after keyCount distinct keys have been
// added to f.
func checkCapacityError(t *testing.T, f filters.Filter, keyCount int, err error) {
	t.Helper()
	stats := f.Stats()
	switch {
	case err == nil && keyCount > stats.Capacity && stats.Rate > 3*stats.TargetRate:
		t.Fatalf("keyCount = %d, Stats() = %+v: add error = nil, want ErrOverCapacity since keyCount > Capacity and "+
			"Rate > 3*TargetRate", keyCount, stats)
	case err == nil:
	case !errors.Is(err, filters.ErrOverCapacity) || errors.Is(err, filters.ErrFull):
		t.Fatalf("keyCount = %d: add error = %v, want ErrOverCapacity and not ErrFull", keyCount, err)
	case keyCount <= stats.Capacity || stats.Rate <= stats.TargetRate:
		t.Fatalf("keyCount = %d, Stats() = %+v: add error = %q, want nil since keyCount <= Capacity or Rate <= "+
			"TargetRate", keyCount, stats, err)
	}
}

// testOverCapacity fills filters past their capacity by each method, with duplicates of earlier keys between
// the new keys, and checks the error of every call.
func (s dynamicSuite[T, F]) testOverCapacity(t *testing.T, rate float64) {
	for name, add := range listAddFuncs[F]() {
		for _, capacity := range []int{0, 1, 10, 100, 1000, ScaleForShort(60_000)} {
			for _, reloads := range []bool{false, true} {
				f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(uint64(capacity), 4*capacity+500)
				keyCount, step := 0, capacity/50+1
				var err error
				for ; err == nil; keyCount += step {
					if keyCount+step > len(keys) {
						t.Fatalf("%s: error = nil after %d keys, want ErrOverCapacity; Stats() = %+v",
							name, keyCount, f.Stats())
					}
					checkCapacityError(t, f, keyCount, add(f, keys[max(keyCount-4*step, 0):keyCount]))
					if reloads && keyCount/step%7 == 0 {
						f = reloadFilter(t, f)
					}
					err = add(f, keys[keyCount:keyCount+step])
					checkCapacityError(t, f, keyCount+step, err)
				}
				MustContainAll(t, f, keys[:keyCount])
				s.checkErrorPersists(t, f, add, keys[:keyCount], keys[keyCount:])
			}
		}
	}
}

func reloadFilter[T any, F Loadable[T]](t *testing.T, f F) F {
	t.Helper()
	loaded := F(new(T))
	if err := loaded.UnmarshalBinary(MustMarshal(t, f)); err != nil {
		t.Fatal(err)
	}
	return loaded
}

// checkErrorPersists checks that an overfilled filter accepts more keys, and that it and its copies return
// ErrOverCapacity, even for a duplicate key, until Reset.
func (s dynamicSuite[T, F]) checkErrorPersists(t *testing.T, f F, add addFunc, members, extraKeys []uint64) {
	t.Helper()
	checkErrorIs(t, "add(f, extraKeys)", add(f, extraKeys), filters.ErrOverCapacity)
	MustContainAll(t, f, extraKeys)
	for name, overfilled := range map[string]F{
		"the filter": f, "a clone": f.Clone(), "a loaded copy": reloadFilter(t, f),
	} {
		checkErrorIs(t, "adding a duplicate to "+name, add(overfilled, members[:1]), filters.ErrOverCapacity)
		overfilled.Reset()
		if err := add(overfilled, members[:f.Stats().Capacity]); err != nil {
			t.Fatalf("adding %d keys to %s after Reset: error = %v, want nil", f.Stats().Capacity, name, err)
		}
	}
}

func (s dynamicSuite[T, F]) testDuplicatesAtCapacity(t *testing.T, rate float64) {
	for name, add := range listAddFuncs[F]() {
		for set := range ScaleForShort(200) {
			capacity := []int{1, 3, 30, 300}[set%4]
			if set == 0 {
				capacity = ScaleForShort(50_000)
			}
			f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(uint64(set), capacity)
			for range 5 {
				if err := add(f, keys); err != nil {
					t.Fatalf("%s of %d distinct keys: error = %v, want nil; Stats() = %+v",
						name, capacity, err, f.Stats())
				}
			}
		}
	}
}

func (s dynamicSuite[T, F]) testMergeOverCapacity(t *testing.T, rate float64) {
	capacity := ScaleForShort(60_000)
	f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(1, 3*capacity)
	keyCount := 0
	var err error
	for shardKeys := range slices.Chunk(keys, capacity/4) {
		shard := s.mustNew(t, capacity, rate)
		mustAdd(t, shard, shardKeys)
		keyCount += len(shardKeys)
		err = fill.Merge(f, shard)
		checkCapacityError(t, f, keyCount, err)
	}
	checkErrorIs(t, "fill.Merge of the last shard", err, filters.ErrOverCapacity)
	MustContainAll(t, f, keys)
}

// testRemovalEndsOverCapacity checks add errors while it replaces keys one by one and the key count varies.
func (s dynamicSuite[T, F]) testRemovalEndsOverCapacity(t *testing.T, rate float64) {
	const capacity = 500
	f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(1, 2*capacity)
	remover := filters.Adder(f).(filters.Remover)
	for range 2 {
		for i, key := range keys {
			checkCapacityError(t, f, i+1, f.Add(key))
		}
		for i, key := range slices.Backward(keys) {
			remover.Remove(key)
			checkCapacityError(t, f, i+1, f.Add(key))
			remover.Remove(key)
		}
	}
}

// testConcurrentOverCapacity stops each writer at its first error. That error must occur after the key count exceeds
// the capacity, and before the rate exceeds about 3 times the target rate.
func (s dynamicSuite[T, F]) testConcurrentOverCapacity(t *testing.T, rate float64) {
	const writerCount, step = 4, 40
	capacity := ScaleForShort(100_000)
	for name, add := range listAddFuncs[F]() {
		f, keys := s.mustNew(t, capacity, rate), MakeRandomKeys(1, 3*capacity)
		var next atomic.Int64
		runWritersAndReaders(writerCount, func(int) {
			for end := int(next.Add(step)); end <= len(keys); end = int(next.Add(step)) {
				if add(f, keys[end-step:end]) != nil {
					return
				}
			}
		})
		keyCount := min(int(next.Load()), len(keys))
		MustContainAll(t, f, keys[:keyCount])
		if stats := f.Stats(); keyCount <= capacity || stats.Rate < 2*rate || stats.Rate > 3.5*rate {
			t.Errorf("%s: at the first error keyCount = %d, Stats().Rate = %v; want keyCount > %d, %v <= Rate <= %v",
				name, keyCount, stats.Rate, capacity, 2*rate, 3.5*rate)
		}
	}
}
