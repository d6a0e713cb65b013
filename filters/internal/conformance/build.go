package conformance

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
)

// TestBuild tests the Build of a kind that also has a constructor of empty filters, newFilter.
func TestBuild[F filters.Adder](
	t *testing.T, build func([]uint64, float64, ...filters.Option) (F, error),
	newFilter func(int, float64, ...filters.Option) (F, error), rates ...float64,
) {
	for _, rate := range rates {
		for _, distinctCount := range []int{0, 1, 2, 10, 100, 1000, ScaleForShort(30_000)} {
			members := MakeRandomKeys(uint64(distinctCount), distinctCount)
			minBytes := Must(newFilter(distinctCount, rate)).Stats().Bytes
			for _, duplicatesPerKey := range []float64{0, 0.015, 0.03, 0.1, 1, 9} {
				keys := slices.Repeat(members, 10)[:int(float64(distinctCount)*(1+duplicatesPerKey))]
				original := slices.Clone(keys)
				f := Must(build(keys, rate, filters.WithSeed(1)))
				stats := f.Stats()
				// The size of a table of a few blocks may be rounded up by one block.
				if stats.Capacity < distinctCount || stats.Capacity > len(keys) || stats.TargetRate != rate ||
					stats.Bytes > minBytes+max(minBytes/10, 32) {
					t.Errorf("Build of %d keys: Stats() = %+v, want %d <= Capacity <= %d, TargetRate = %v, Bytes <= %d",
						len(keys), stats, distinctCount, len(keys), rate, minBytes+max(minBytes/10, 32))
				}
				want := Must(newFilter(stats.Capacity, rate, filters.WithSeed(1)))
				mustAdd(t, want, members)
				if !bytes.Equal(MustMarshal(t, f), MustMarshal(t, want)) || !slices.Equal(keys, original) {
					t.Fatalf("Build of %d keys (%d distinct) at rate %v: bytes equal New and AddBatch's = %t, "+
						"keys unmodified = %t; want true, true", len(keys), distinctCount, rate,
						bytes.Equal(MustMarshal(t, f), MustMarshal(t, want)), slices.Equal(keys, original))
				}
				mustAdd(t, f, members) // The filter is writable, and duplicates do not cause ErrOverCapacity.
			}
		}
	}
	for _, rate := range []float64{0, 1, math.NaN(), 1e-30} {
		_, err := build(MakeRandomKeys(1, 10), rate)
		checkErrorIs(t, "Build at rate "+formatNumber(rate), err, filters.ErrParameter)
		if !strings.Contains(err.Error(), formatNumber(rate)) {
			t.Errorf("Build error = %q, want a message that contains rate %v", err, rate)
		}
	}
}
