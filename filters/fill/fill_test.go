package fill_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/fill"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	all, shard := must(blocked.New(1000, 0.01)), must(blocked.New(1000, 0.01))
	must(shard.AddBatch([]uint64{filters.Key("barley")}))

	// The kind of this stored filter is known only at run time.
	stored := must(store.View(must(shard.MarshalBinary())))
	if err := fill.Merge(all, stored); err != nil {
		panic(err)
	}
	fmt.Println(all.Contains(filters.Key("barley")), fill.Overfilled(all.Stats()))
	// Output: true false
}

func TestMergeConvertsSourceAndRejectsIncompatible(t *testing.T) {
	dst, src := must(blocked.NewConcurrent(100, 0.01)), must(blocked.NewConcurrent(100, 0.01))
	must(src.AddBatch([]uint64{7}))
	if err := fill.Merge(dst, src); err != nil || !dst.Contains(7) {
		t.Errorf("Merge of concurrent filters = %v and Contains(7) = %v, want nil and true", err, dst.Contains(7))
	}
	if err := fill.Merge(dst, must(bloom.New(100, 0.01))); !errors.Is(err, filters.ErrIncompatible) {
		t.Errorf("Merge of a bloom filter into a blocked filter = %v, want ErrIncompatible", err)
	}
	err := fill.Merge(must(store.View(must(dst.MarshalBinary()))), src)
	if !errors.Is(err, filters.ErrIncompatible) || !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Merge into a view returned %v, want ErrIncompatible and ErrUnsupported", err)
	}
}

func TestOverfilledToleratesEstimateError(t *testing.T) {
	seedCount := uint64(300)
	if testing.Short() {
		seedCount = 10
	}
	for _, capacity := range []int{10, 100, 2000} {
		keys := make([]uint64, capacity+capacity/4+20)
		for i := range keys {
			keys[i] = uint64(i)
		}
		for _, rate := range []float64{0.3, 0.01, 1e-4} {
			for seed := range seedCount {
				option := filters.WithSeed(seed)
				for _, f := range []filters.Adder{
					must(regbloom.New(capacity, max(rate, 0.001), option)),
					must(blocked.New(capacity, rate, option)), must(bloom.New(capacity, rate, option)),
					must(counting.New(capacity, rate, option)),
				} {
					must(f.AddBatch(keys[:capacity]))
					if fill.Overfilled(f.Stats()) {
						t.Errorf("Overfilled(%+v) = true at exactly the capacity, want false", f.Stats())
					}
					if _, err := f.AddBatch(keys[capacity:]); err != nil && !errors.Is(err, filters.ErrOverCapacity) {
						t.Fatalf("%T: AddBatch above capacity %d: error = %v, want nil or ErrOverCapacity",
							f, capacity, err)
					}
					if stats := f.Stats(); stats.Rate > 3*stats.TargetRate && !fill.Overfilled(stats) {
						t.Errorf("Overfilled(%+v) = false above 3 times the target rate, want true", stats)
					}
				}
			}
		}
	}
}

func TestOverfilledHasNoMarginForExactCounts(t *testing.T) {
	f := must(counting.New(100, 1e-4))
	for key := uint64(0); key <= 100 || f.Stats().Rate <= 1e-4; key++ {
		must(f.AddBatch([]uint64{key}))
	}
	if !fill.Overfilled(f.Stats()) {
		t.Errorf("Overfilled(%+v) = false above the capacity and the target rate, want true", f.Stats())
	}
}

func TestFilterOfUnknownCapacityIsNotOverfilled(t *testing.T) {
	f := must(parquet.Wrap[int64](make([]byte, 1024)))
	f.AddBatch([]int64{1, 2, 3})
	if fill.Overfilled(f.Stats()) {
		t.Errorf("Overfilled(%+v) = true with unknown capacity and rate, want false", f.Stats())
	}
}
