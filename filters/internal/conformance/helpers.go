package conformance

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/winnow/winnow/filters"
)

// MakeRandomKeys returns n keys that depend only on seed. Keys from different seeds collide with negligible
// probability.
func MakeRandomKeys(seed uint64, n int) []uint64 {
	source := rand.NewPCG(seed, 0x77696e6e6f77)
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = source.Uint64()
	}
	return keys
}

// MustContainAll fails unless f finds every key, in a batch and one at a time.
func MustContainAll(tb testing.TB, f filters.Filter, keys []uint64) {
	tb.Helper()
	found := make([]bool, len(keys))
	if hits := f.ContainsBatch(keys, found); hits != len(keys) {
		tb.Fatalf("ContainsBatch of members = %d, want %d; the first false negative is at index %d",
			hits, len(keys), slices.Index(found, false))
	}
	for i, key := range keys {
		if !f.Contains(key) {
			tb.Fatalf("Contains(%#x) = false for member %d of %d, want true", key, i, len(keys))
		}
	}
}

// MustMarshal returns a filter's stored form.
func MustMarshal(tb testing.TB, f filters.Filter) []byte {
	tb.Helper()
	data, err := f.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ScaleForShort returns n, or n/10 under -short.
func ScaleForShort(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func formatNumber(rate float64) string { return strconv.FormatFloat(rate, 'g', -1, 64) }

func countHits(f filters.Filter, keys []uint64) int {
	return f.ContainsBatch(keys, make([]bool, len(keys)))
}

func lookUpBatch(f filters.Filter, keys []uint64) []bool {
	found := make([]bool, len(keys))
	f.ContainsBatch(keys, found)
	return found
}

// makeMixedProbes returns the members and as many non-members, shuffled.
func makeMixedProbes(members []uint64) []uint64 {
	probes := slices.Concat(members, MakeRandomKeys(99, len(members)))
	rand.New(rand.NewPCG(9, 9)).Shuffle(len(probes), func(i, j int) { probes[i], probes[j] = probes[j], probes[i] })
	return probes
}

func checkErrorIs(t *testing.T, description string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("%s: error = %v, want %v", description, err, want)
	}
}

func checkPanics(t *testing.T, description string, call func()) {
	t.Helper()
	defer func() {
		if recover() == nil {
			t.Errorf("%s: recover() = nil, want a panic", description)
		}
	}()
	call()
}

func checkNoAllocation(t *testing.T, description string, call func()) {
	t.Helper()
	if allocations := testing.AllocsPerRun(3, call); allocations != 0 {
		t.Errorf("%s: AllocsPerRun = %v, want 0", description, allocations)
	}
}

// IgnoreOverCapacity returns err, or nil if err is filters.ErrOverCapacity, since that add still stored its keys.
func IgnoreOverCapacity(err error) error {
	if errors.Is(err, filters.ErrOverCapacity) {
		return nil
	}
	return err
}
