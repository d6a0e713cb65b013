package quotient

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
)

func TestResizePreservesResultsAndRate(t *testing.T) {
	const rate, maxCapacity = 0.01, 10_000
	keys, probes := makeKeySeries(1, maxCapacity), makeKeySeries(2, 50_000)
	before, after := make([]bool, len(probes)), make([]bool, len(probes))
	f := newFilterWithKeys(t, nil, 0, rate, filters.WithMaxCapacity(maxCapacity))
	for _, capacity := range []int{1, 3, 100, 101, 2000, maxCapacity} {
		f.ContainsBatch(probes, before)
		if err := errors.Join(f.UnmarshalBinary(mustMarshal(t, f)), f.Resize(capacity)); err != nil {
			t.Fatal(err)
		}
		f.ContainsBatch(probes, after)
		for i, key := range probes {
			if after[i] != before[i] {
				t.Errorf("ContainsBatch result for key %#x after Resize(%d) = %t, want the previous result %t",
					key, capacity, after[i], before[i])
				break
			}
		}
		if _, err := f.AddBatch(keys[f.keyCount:capacity]); err != nil {
			t.Fatal(err)
		}
		mustEqualMultiset(t, f, keys[:capacity])
		stats, maxSlots := f.Stats(), 2*countQuotientsForCapacity(capacity)+64
		if stats.Capacity != capacity || stats.Rate > rate || f.table.Slots() > maxSlots {
			t.Errorf("Stats() = %+v with %d slots, want Capacity = %d, Rate <= %v and at most %d slots",
				stats, f.table.Slots(), capacity, rate, maxSlots)
		}
	}
	if hits := f.ContainsBatch(probes, after); float64(hits) > rate*float64(len(probes)) {
		t.Errorf("ContainsBatch = %d of %d non-members, want at most %v", hits, len(probes), rate*float64(len(probes)))
	}
}

func TestResizeLimits(t *testing.T) {
	keys := makeKeySeries(1, 100)
	for limit, opts := range map[int][]filters.Option{100: nil, 700: {filters.WithMaxCapacity(700)}} {
		f := newFilterWithKeys(t, keys, 100, 0.01, opts...)
		before := mustMarshal(t, f)
		wantErrors := map[int]error{-1: filters.ErrParameter, 0: nil, 100: nil, limit + 1: filters.ErrParameter}
		for capacity, want := range wantErrors {
			if err := f.Resize(capacity); !errors.Is(err, want) {
				t.Errorf("limit %d: Resize(%d) = %v, want %v", limit, capacity, err, want)
			}
			mustBeUnchanged(t, f, before)
		}
		f.Reset()
		if err := f.Resize(limit); err != nil {
			t.Errorf("Resize(%d) after Reset = %v, want nil", limit, err)
		}
	}
}

func TestMergeOfDifferentSizes(t *testing.T) {
	keys := slices.Concat(slices.Repeat(makeKeySeries(1, 5), 24), makeKeySeries(2, 80))
	for _, capacities := range [][2]int{{100, 800}, {800, 100}, {400, 400}} {
		f := newFilterWithKeys(t, keys[:100], capacities[0], 0.003, filters.WithMaxCapacity(5000))
		other := newFilterWithKeys(t, keys[100:], capacities[1], 0.003, filters.WithMaxCapacity(5000))
		before := mustMarshal(t, f)
		if capacities[0] < len(keys) {
			if err := f.Merge(other); !errors.Is(err, filters.ErrFull) {
				t.Fatalf("Merge to a total of %d keys at capacity %d = %v, want ErrFull", len(keys), capacities[0], err)
			}
			mustBeUnchanged(t, f, before)
		}
		if err := errors.Join(f.Resize(400), f.Merge(other), f.Merge(f)); err != nil {
			t.Fatal(err)
		}
		mustEqualMultiset(t, f, slices.Repeat(keys, 2))
		mustEqualMultiset(t, other, keys[100:])
	}
}

// Adding these keys individually would take minutes: each insert scans or shifts all earlier entries.
func TestClusteredKeysMergeAndResizeInLinearTime(t *testing.T) {
	const keyCount = 100_000
	for _, quotient := range []uint64{0, countQuotientsForCapacity(2*keyCount) - 1} {
		var halves [2]*Filter
		for i := range halves {
			f := newFilterWithKeys(t, nil, 2*keyCount, 1e-7, filters.WithMaxCapacity(4*keyCount))
			f.keyCount, halves[i] = keyCount, f
			f.table.Fill(func(yield func(fingerprint, copies uint64) bool) {
				for n := uint64(0); n < keyCount && yield(quotient<<f.table.Width()+n*uint64(1+i), 1); n++ {
				}
			})
		}
		f := halves[0]
		err := errors.Join(f.Merge(halves[1]), f.Resize(4*keyCount), f.UnmarshalBinary(mustMarshal(t, f)))
		if err != nil {
			t.Fatal(err)
		}
		var total uint64
		for fingerprint, copies := range f.table.All {
			n, want := fingerprint-quotient<<halves[1].table.Width(), uint64(1)
			if n < keyCount && n%2 == 0 {
				want = 2
			}
			total += copies
			if copies != want {
				t.Fatalf("quotient %d: table.All yields %d copies of fingerprint %#x, want %d",
					quotient, copies, fingerprint, want)
			}
		}
		if total != 2*keyCount {
			t.Errorf("quotient %d: table.All yields %d copies in total after Merge, want %d",
				quotient, total, 2*keyCount)
		}
	}
}

func TestMergeSeedMismatchErrorNamesWithSeed(t *testing.T) {
	err := newFilterWithKeys(t, nil, 100, 0.01).Merge(newFilterWithKeys(t, nil, 100, 0.01, filters.WithSeed(0)))
	if !errors.Is(err, filters.ErrIncompatible) || !strings.Contains(err.Error(), "WithSeed") {
		t.Errorf("Merge with a different seed = %v, want ErrIncompatible containing %q", err, "WithSeed")
	}
}

// Merge requires equal fingerprint ranges, so they must be the same on every platform and in every release.
func TestGoldenSizes(t *testing.T) {
	for _, want := range []struct {
		capacity, maxCapacity int
		rate                  float64
		fingerprintRange      uint64
		bytes                 int
	}{
		{0, 0, 0.01, 128, 82},
		{1, 1, 1e-15, 1125899906842624, 426},
		{1000, 1000, 0.5, 17792, 916},
		{1000, 1000, 0.0034, 294144, 1492},
		{1000, 1000, 0.003, 569344, 1636},
		{1000, 1_000_000, 0.0034, 301176576, 2932},
		{1, 1 << 30, 1e-6, 1250999897423872, 434},
		{990_000, 990_000, 0.004, 281600000, 1409432},
		{1_000_000, 1_000_000, 1e-12, 1221680563761446912, 5868372},
	} {
		f := newFilterWithKeys(t, nil, want.capacity, want.rate, filters.WithMaxCapacity(want.maxCapacity))
		got := want
		got.fingerprintRange, got.bytes = f.table.FingerprintRange(), f.Stats().Bytes
		if got != want {
			t.Errorf("New(%d, %v, WithMaxCapacity(%d)): FingerprintRange() = %d, Stats().Bytes = %d; want %d, %d",
				want.capacity, want.rate, want.maxCapacity,
				got.fingerprintRange, got.bytes, want.fingerprintRange, want.bytes)
		}
	}
}

func TestNewRejectsOversizedFingerprints(t *testing.T) {
	if _, err := New(1, 1e-9, filters.WithMaxCapacity(1<<30)); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("New(1, 1e-9, WithMaxCapacity(1<<30)) error = %v, want ErrParameter", err)
	}
}

func TestResizeRejectsOversizedTable(t *testing.T) {
	const capacity = min(1<<39, math.MaxInt)
	f := newFilterWithKeys(t, makeKeySeries(1, 100), 100, 0.01, filters.WithMaxCapacity(capacity))
	before := mustMarshal(t, f)
	if err := f.Resize(capacity); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("Resize(%d) = %v, want ErrParameter", capacity, err)
	}
	mustBeUnchanged(t, f, before)
}
