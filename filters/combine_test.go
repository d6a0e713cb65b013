package filters_test

import (
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
)

// Stored filters depend on these values, which docs/format.md also lists.
func TestCombineGoldenValues(t *testing.T) {
	for _, c := range [][3]uint64{
		{0, 0, 0xbd0ed0d08a42a70c},
		{1, 2, 0xfe34486e43cafa0b},
		{2, 1, 0x46cb3ae10d9cc563},
		{1<<64 - 1, 1<<64 - 1, 0x99477acd9d972e4e},
	} {
		if got := filters.Combine(c[0], c[1]); got != c[2] {
			t.Errorf("Combine(%#x, %#x) = %#x, want %#x", c[0], c[1], got, c[2])
		}
	}
}

// newPairPatterns returns functions that each map distinct indexes to distinct tuples.
func newPairPatterns() map[string]func(i uint64) uint64 {
	pair := filters.Combine
	return map[string]func(i uint64) uint64{
		"grid":           func(i uint64) uint64 { return pair(i/256, i%256) },
		"grid of high":   func(i uint64) uint64 { return pair(i/256<<54, i%256<<56) },
		"negative grid":  func(i uint64) uint64 { return pair(-(i / 256), -(i % 256)) },
		"equal":          func(i uint64) uint64 { return pair(i, i) },
		"opposite":       func(i uint64) uint64 { return pair(i, -i) },
		"zero first":     func(i uint64) uint64 { return pair(0, i) },
		"zero then high": func(i uint64) uint64 { return pair(0, i<<46) },
		"zero last":      func(i uint64) uint64 { return pair(i, 0) },
		"nested left":    func(i uint64) uint64 { return pair(pair(i/2048, i/64%32), i%64) },
		"nested right":   func(i uint64) uint64 { return pair(i/2048, pair(i/64%32, i%64)) },
		"pair of pairs":  func(i uint64) uint64 { return pair(pair(i/4096, i/256%16), pair(i/16%16, i%16)) },
		"same pair":      func(i uint64) uint64 { return pair(pair(i/256, i%256), pair(i/256, i%256)) },
		"bits on the right": func(i uint64) (key uint64) {
			for bit := range 17 {
				key = pair(i>>bit&1, key)
			}
			return key
		},
	}
}

func TestPatternedPairsMeetRate(t *testing.T) {
	const memberCount, rate = 1 << 15, 0.01
	keys, found := make([]uint64, 2*memberCount), make([]bool, memberCount)
	for name, pattern := range newPairPatterns() {
		for i := range keys {
			// Members and non-members alternate, so that adjacent tuples are in different sets.
			keys[i%2*memberCount+i/2] = pattern(uint64(i))
		}
		for _, seed := range []uint64{0, 1, 1 << 63, 0x6a09e667f3bcc908, 0x9e3779b97f4a7c15} {
			f, err := blocked.New(memberCount, rate, filters.WithSeed(seed))
			if err != nil {
				t.Fatal(err)
			}
			f.AddBatch(keys[:memberCount])
			// The false-positive rate bound is over four standard deviations above the target rate.
			if got := float64(f.ContainsBatch(keys[memberCount:], found)) / memberCount; got > 1.25*rate {
				t.Errorf("%s, seed %#x: ContainsBatch false-positive rate = %v, want at most %v",
					name, seed, got, 1.25*rate)
			}
		}
		slices.Sort(keys)
		if got := len(slices.Compact(keys)); got < 2*memberCount {
			t.Errorf("%s: Combine returned %d distinct keys, want %d", name, got, 2*memberCount)
		}
	}
}

func TestTuplesOfZerosDifferByLength(t *testing.T) {
	seen := map[uint64]bool{}
	for key := uint64(0); len(seen) < 100; key = filters.Combine(key, 0) {
		if seen[key] {
			t.Fatalf("Combine of %d zeros = %#x, want a key that no shorter tuple has", len(seen)+1, key)
		}
		seen[key] = true
	}
}
