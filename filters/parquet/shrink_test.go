package parquet_test

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
)

// measureRate returns the false-positive rate of f on 200,000 non-members.
func measureRate(f *parquet.Filter[uint64]) float64 {
	nonMembers := conformance.MakeRandomKeys(2, 200_000)
	return float64(f.ContainsBatch(nonMembers, make([]bool, len(nonMembers)))) / float64(len(nonMembers))
}

func TestShrink(t *testing.T) {
	for _, c := range []struct {
		blockCount, values int
		rate               float64
		wantBlockCount     int
	}{
		{1 << 12, 0, 0.01, 1}, {1 << 12, 3000, 0.01, 128}, {1 << 12, 3500, 0.01, 256}, {1 << 12, 3000, 1e-4, 512},
		{1 << 12, 1, 1e-12, 256}, {3001, 2000, 0.01, 128}, {150, 3000, 0.01, 150}, {1, 5, 0.01, 1},
	} {
		values := conformance.MakeRandomKeys(1, c.values)
		f := newFilledFilter(c.blockCount, values)
		if err := f.Shrink(c.rate); err != nil || f.Stats().Bytes != 32*c.wantBlockCount {
			t.Errorf("%+v: Shrink = %v with Stats().Bytes = %d, want nil and %d",
				c, err, f.Stats().Bytes, 32*c.wantBlockCount)
		}
		if f.ContainsBatch(values, make([]bool, c.values)) != c.values || measureRate(f) > c.rate*1.1+1e-5 {
			t.Errorf("%+v: after Shrink, ContainsBatch = %d, measured rate = %v; want %d, at most %v",
				c, f.ContainsBatch(values, make([]bool, c.values)), measureRate(f), c.values, c.rate*1.1+1e-5)
		}
		if bits.OnesCount(uint(c.blockCount)) == 1 &&
			!bytes.Equal(mustMarshal(t, f), mustMarshal(t, newFilledFilter(c.wantBlockCount, values))) {
			t.Errorf("%+v: MarshalBinary after Shrink = %x, want %x",
				c, mustMarshal(t, f), mustMarshal(t, newFilledFilter(c.wantBlockCount, values)))
		}
	}
}

func TestFailedShrinkLeavesFilterUnchanged(t *testing.T) {
	f := mustNewFilter[uint64](t, 1000)
	f.AddBatch(conformance.MakeRandomKeys(1, 3000))
	before := mustMarshal(t, f)
	for _, rate := range []float64{0, 1, 1e-3, 0.01} {
		if err := f.Shrink(rate); !errors.Is(err, filters.ErrParameter) || !bytes.Equal(mustMarshal(t, f), before) {
			t.Errorf("Shrink(%v) = %v, filter modified = %t; want ErrParameter, false",
				rate, err, !bytes.Equal(mustMarshal(t, f), before))
		}
	}
}

func TestShrinkDoesNotModifyWrappedBitset(t *testing.T) {
	bitset, values := make([]byte, 32<<10), conformance.MakeRandomKeys(1, 100)
	f := conformance.Must(parquet.Wrap[uint64](bitset))
	f.AddBatch(values)
	before := bytes.Clone(bitset)
	if err := f.Shrink(0.01); err != nil || f.Stats().Bytes >= len(bitset) || !bytes.Equal(bitset, before) {
		t.Errorf("Shrink(0.01) = %v, Stats().Bytes = %d, bitset modified = %t; want nil, < %d, false",
			err, f.Stats().Bytes, !bytes.Equal(bitset, before), len(bitset))
	}
}

func TestStats(t *testing.T) {
	const capacity = 6000
	f, values := mustNewFilter[uint64](t, capacity), conformance.MakeRandomKeys(1, 30*capacity)
	want := filters.Stats{Kind: "parquet", Capacity: capacity, Bytes: 8192, TargetRate: 0.01}
	if got := f.Clone().Stats(); got != want {
		t.Errorf("Stats of an empty filter = %+v, want %+v", got, want)
	}
	for _, valueCount := range []int{capacity, 3 * capacity} {
		f.AddBatch(values[:valueCount])
		if stats := f.Stats(); math.Abs(float64(stats.Keys)/float64(valueCount)-1) > 0.03 ||
			math.Abs(stats.Rate/measureRate(f)-1) > 0.1 {
			t.Errorf("%d values, measured rate %v: Stats = %+v, want Keys within 3%% and Rate within 10%%",
				valueCount, measureRate(f), stats)
		}
	}
	f.AddBatch(values)
	if f.Stats().Rate != 1 || f.Stats().Keys < 3*capacity {
		t.Errorf("Stats of a saturated filter = %+v, want Rate = 1 and Keys >= %d", f.Stats(), 3*capacity)
	}
}

func TestShrinkReportsAnOverfilledFilter(t *testing.T) {
	for valueCount, want := range map[int]error{6000: nil, 9000: filters.ErrParameter, 500_000: filters.ErrParameter} {
		f := mustNewFilter[uint64](t, 6000)
		f.AddBatch(conformance.MakeRandomKeys(1, valueCount))
		if err := f.Shrink(0.01); !errors.Is(err, want) {
			t.Errorf("%d values: Shrink(0.01) = %v, want %v", valueCount, err, want)
		}
	}
}
