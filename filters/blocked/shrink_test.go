package blocked_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

func TestShrinkPreservesKeysAndMeetsRate(t *testing.T) {
	probes := conformance.MakeRandomKeys(2, conformance.ScaleForShort(1_000_000))
	for _, keyCount := range []int{0, 1, 50, 3000, 40_000} {
		for _, rate := range []float64{0.1, 0.01, 0.001} {
			keys := conformance.MakeRandomKeys(1, keyCount)
			f := mustNew(t, 500_000, 0.01)
			conformance.Must(f.AddBatch(keys))
			if err := f.Shrink(rate); err != nil {
				t.Fatal(err)
			}
			loaded := conformance.Must(store.View(conformance.MustMarshal(t, f)))
			conformance.MustContainAll(t, loaded, keys)

			mean := rate * float64(len(probes))
			falsePositiveCount := float64(f.ContainsBatch(probes, make([]bool, len(probes))))
			if falsePositiveCount > mean+4*math.Sqrt(mean) {
				t.Errorf("%d keys at rate %v: ContainsBatch = %v of %d non-members, want at most %.1f",
					keyCount, rate, falsePositiveCount, len(probes), mean+4*math.Sqrt(mean))
			}
			stats, minBytes := f.Stats(), float64(conformance.Must(blocked.SizeFor(keyCount, rate)))
			if float64(stats.Bytes) > 1.2*minBytes+64 || stats.TargetRate != rate ||
				math.Abs(float64(stats.Capacity-keyCount)) > 0.02*float64(keyCount)+1 {
				t.Errorf("after Shrink: Stats() = %+v, want Capacity = %d ± %.1f, TargetRate = %v and Bytes <= %.0f",
					stats, keyCount, 0.02*float64(keyCount)+1, rate, 1.2*minBytes+64)
			}
		}
	}
}

// At a size that does not divide the block count, the keys of some old blocks are stored in two new blocks.
func TestShrinkSelectsDivisorOfBlockCount(t *testing.T) {
	capacity := 50_000
	for conformance.Must(blocked.SizeFor(capacity, 0.01))%(6*32) != 0 {
		capacity++
	}
	for keyCount, divisor := range map[int]int{22_000: 2, 15_000: 3} {
		f, keys := mustNew(t, capacity, 0.01), conformance.MakeRandomKeys(1, keyCount)
		conformance.Must(f.AddBatch(keys))
		want := f.Stats().Bytes / divisor
		if err := f.Shrink(0.01); err != nil || f.Stats().Bytes != want || f.Stats().Rate > 0.01 {
			t.Errorf("%d keys: Shrink = %v and Stats() = %+v, want nil, Bytes = %d and Rate <= 0.01",
				keyCount, err, f.Stats(), want)
		}
		conformance.MustContainAll(t, f, keys)
	}
}

func TestShrinkWithoutSmallerSizeLeavesFilterUnchanged(t *testing.T) {
	f := mustNew(t, 5000, 0.01)
	conformance.Must(f.AddBatch(conformance.MakeRandomKeys(1, 5000)))
	before := conformance.MustMarshal(t, f)
	for rate, want := range map[float64]error{
		0.01: nil, 0.0001: filters.ErrParameter, 0: filters.ErrParameter, 2: filters.ErrParameter,
	} {
		if err := f.Shrink(rate); !errors.Is(err, want) || !bytes.Equal(conformance.MustMarshal(t, f), before) {
			t.Errorf("Shrink(%v) = %v, stored bytes unchanged = %t; want %v, true",
				rate, err, bytes.Equal(conformance.MustMarshal(t, f), before), want)
		}
	}
	for _, extraKeyCount := range []int{1000, 1_000_000} {
		extraKeys := conformance.MakeRandomKeys(2, extraKeyCount)
		if _, err := f.AddBatch(extraKeys); conformance.IgnoreOverCapacity(err) != nil {
			t.Fatalf("AddBatch of %d keys above capacity: error = %v, want nil or ErrOverCapacity", extraKeyCount, err)
		}
		if err := f.Shrink(0.01); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("Shrink(0.01) with %d keys above capacity = %v, want ErrParameter", extraKeyCount, err)
		}
	}
}

// Shrinking to over half the size loads the blocks unevenly, which the key count does not reflect.
func TestStatsRateIsAccurateAfterShrink(t *testing.T) {
	probes := conformance.MakeRandomKeys(2, conformance.ScaleForShort(2_000_000))
	for _, keyCount := range []int{30_000, 42_000, 48_000} {
		f := mustNew(t, 100_000, 0.01)
		conformance.Must(f.AddBatch(conformance.MakeRandomKeys(1, keyCount)))
		if err := f.Shrink(0.01); err != nil {
			t.Fatal(err)
		}
		expected := f.Stats().Rate * float64(len(probes))
		falsePositives := float64(f.ContainsBatch(probes, make([]bool, len(probes))))
		if math.Abs(falsePositives-expected) > 4*math.Sqrt(expected) {
			t.Errorf("%d keys: ContainsBatch = %v of %d non-members, want %.0f ± %.0f from Stats().Rate",
				keyCount, falsePositives, len(probes), expected, 4*math.Sqrt(expected))
		}
		_, err := f.AddBatch(conformance.MakeRandomKeys(3, keyCount/2))
		if !errors.Is(err, filters.ErrOverCapacity) {
			t.Errorf("%d keys: AddBatch of 50%% more keys returned %v, want ErrOverCapacity; Stats() = %+v",
				keyCount, err, f.Stats())
		}
	}
}
