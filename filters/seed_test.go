package filters_test

import (
	"bytes"
	"encoding"
	"errors"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/internal/hashing"
)

// cancellingPatterns map an index to a key. The keys of each cancel the mixer's first xorshift.
var cancellingPatterns = map[string]func(i uint64) uint64{
	"child and parent": func(i uint64) uint64 { return i<<32 | i/2 },
	"offset child":     func(i uint64) uint64 { return (i+123456789)<<32 | (i+123456789)/2 },
	"stride 2^33+1":    func(i uint64) uint64 { return i * (1<<33 + 1) },
	"stride 2^36+8":    func(i uint64) uint64 { return i * (1<<36 + 8) },
}

func generateKeys(pattern string, keyCount int) []uint64 {
	keys, keyAt := make([]uint64, keyCount), cancellingPatterns[pattern]
	for i := range keys {
		keys[i] = keyAt(uint64(i))
	}
	return keys
}

func readSeed(t *testing.T, f filters.Filter) uint64 {
	t.Helper()
	stored := conformance.MustMarshal(t, f)
	header, _, err := envelope.CheckStored(stored, envelope.PeekKind(stored))
	if err != nil {
		t.Fatal(err)
	}
	return header.Seed
}

// In each case the false-positive rate is 1.6 to 7.6 times the target if the weak seed is not replaced.
func TestCancellingKeysMeetRate(t *testing.T) {
	const rate, probeCount = 0.01, 100_000
	for _, test := range []struct {
		kind, pattern string
		capacity      int
	}{
		{"blocked", "child and parent", 26_200},
		{"blocked", "offset child", 22_200},
		{"blocked", "stride 2^33+1", 26_200},
		{"blocked", "stride 2^36+8", 34_200},
		{"quotient", "child and parent", 41_800},
		{"quotient", "offset child", 20_000},
		{"quotient", "stride 2^33+1", 43_200},
		{"quotient", "stride 2^36+8", 24_700},
	} {
		keys := generateKeys(test.pattern, test.capacity+probeCount)
		f := builders[test.kind](keys[:test.capacity], rate)
		if got := float64(len(selectHits(f, keys[test.capacity:]))) / probeCount; got > 1.15*rate {
			t.Errorf("%+v: ContainsBatch false-positive rate = %v, want at most %v", test, got, 1.15*rate)
		}
	}
}

// The table is full at 99.4% and 97.4% of its capacity if its weak seed is not replaced.
func TestCancellingKeysFitCuckooCapacity(t *testing.T) {
	const capacity = 1_000_016
	for _, pattern := range []string{"child and parent", "stride 2^33+1"} {
		f := conformance.Must(cuckoo.New(capacity, 0.001))
		if addedCount, err := f.AddBatch(generateKeys(pattern, capacity)); err != nil {
			t.Errorf("%s: AddBatch = %d, %v; want %d, nil", pattern, addedCount, err, capacity)
		}
	}
}

// Some of the static builds retry with a second seed, so the test also covers retry seeds.
func TestDefaultSeedsAreStrong(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 300)
	for kind, build := range builders {
		maxWeakness := 2
		switch kind {
		case "bloom", "counting":
			continue // These kinds accept every seed.
		case "blocked":
			maxWeakness = 11
		}
		for keyCount := range len(keys) {
			seed := readSeed(t, build(keys[:keyCount], 0.01))
			if kind == "window" {
				seed = config.ScrambleSeed(seed) // The stored seed is the tables' argument to WithSeed.
			}
			if weakness := hashing.ComputeSeedWeakness(seed); weakness > maxWeakness {
				t.Fatalf("%s of %d keys: ComputeSeedWeakness(%#x) = %d, want at most %d",
					kind, keyCount, seed, weakness, maxWeakness)
			}
		}
	}
}

// Default seeds must not change, or Merge of a new filter with a stored one would fail.
func TestDefaultSeedsOfMergeableKindsAreStable(t *testing.T) {
	for _, test := range []struct {
		kind     string
		capacity int
		want     uint64
	}{
		{"bloom", 1000, 0x7ad0bb7a94b082d1},    // derived seed kept at weakness 17
		{"counting", 1000, 0x8fc890b2378791af}, // derived seed kept at weakness 18
		{"blocked", 1014, 0xd5ba89569214ffd9},  // derived seed kept at weakness 11
		{"blocked", 4000, 0xeed87b6539a4d71b},  // derived seed replaced at weakness 12
		{"blocked", 1000, 0xf5587fda50a5d580},  // derived seed replaced at weakness 15
		{"regbloom", 1000, 0x5ecc966226aea198}, // derived seed replaced at any weakness
		{"quotient", 1000, 0x615204b954dfe8f5}, // derived seed replaced at weakness 18
	} {
		f := builders[test.kind](conformance.MakeRandomKeys(1, test.capacity), 0.01)
		if got := readSeed(t, f); got != test.want {
			t.Errorf("%s of capacity %d: stored Header.Seed = %#x, want %#x", test.kind, test.capacity, got, test.want)
		}
	}
}

func TestResetCloneMergesWithStoredFilter(t *testing.T) {
	t.Run("blocked", func(t *testing.T) { checkResetCloneMerges(t, blocked.New) })
	t.Run("regbloom", func(t *testing.T) { checkResetCloneMerges(t, regbloom.New) })
	t.Run("bloom", func(t *testing.T) { checkResetCloneMerges(t, bloom.New) })
	t.Run("counting", func(t *testing.T) { checkResetCloneMerges(t, counting.New) })
	t.Run("quotient", func(t *testing.T) { checkResetCloneMerges(t, quotient.New) })
}

type mergeableFilter[T any] interface {
	*T
	filters.Adder
	encoding.BinaryUnmarshaler
	Clone() *T
	Reset()
	Merge(other *T) error
}

// checkResetCloneMerges checks that Clone and Reset give a mergeable filter, as the seed-mismatch error recommends.
func checkResetCloneMerges[T any, F mergeableFilter[T]](
	t *testing.T, newFilter func(int, float64, ...filters.Option) (F, error),
) {
	const capacity, rate = 1000, 0.01
	keys := conformance.MakeRandomKeys(1, capacity)
	original := conformance.Must(newFilter(capacity, rate, filters.WithSeed(7)))
	empty := conformance.MustMarshal(t, original)
	conformance.Must(original.AddBatch(keys[:capacity/2]))
	loaded := F(new(T))
	if err := loaded.UnmarshalBinary(conformance.MustMarshal(t, original)); err != nil {
		t.Fatal(err)
	}
	if err := loaded.Merge(conformance.Must(newFilter(capacity, rate))); !errors.Is(err, filters.ErrIncompatible) {
		t.Fatalf("%T: Merge of a filter with a different seed = %v, want ErrIncompatible", loaded, err)
	}

	shard := F(loaded.Clone())
	shard.Reset()
	if got := conformance.MustMarshal(t, shard); !bytes.Equal(got, empty) {
		t.Errorf("%T: MarshalBinary after Clone and Reset (%d bytes) differs from a new filter's (%d bytes)",
			shard, len(got), len(empty))
	}
	conformance.Must(shard.AddBatch(keys[capacity/2:]))
	if err := loaded.Merge(shard); err != nil {
		t.Fatal(err)
	}
	conformance.MustContainAll(t, loaded, keys)
}
