package quotient

import (
	"bytes"
	"maps"
	"testing"

	"github.com/winnow/winnow/filters"
)

// makeKeySeries returns n keys. Different values of series give disjoint keys.
func makeKeySeries(series uint64, n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = series<<40 + uint64(i)
	}
	return keys
}

func mustMarshal(t *testing.T, f *Filter) []byte {
	t.Helper()
	data, err := f.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func newFilterWithKeys(t *testing.T, keys []uint64, capacity int, rate float64, opts ...filters.Option) *Filter {
	t.Helper()
	f, err := New(capacity, rate, opts...)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.AddBatch(keys); err != nil {
		t.Fatal(err)
	}
	return f
}

func findKeysOnLastQuotient(f *Filter, n int) (keys []uint64) {
	for key := uint64(0); len(keys) < n; key++ {
		if f.computeFingerprint(key)>>f.table.Width() == (f.table.FingerprintRange()-1)>>f.table.Width() {
			keys = append(keys, key)
		}
	}
	return keys
}

// mustEqualMultiset fails unless f is exactly the multiset of keys.
func mustEqualMultiset(t *testing.T, f *Filter, keys []uint64) {
	t.Helper()
	want := map[uint64]uint64{}
	for _, key := range keys {
		want[f.computeFingerprint(key)]++
	}
	if got := maps.Collect(f.table.All); !maps.Equal(got, want) {
		t.Fatalf("table.All yields %v, want %v", got, want)
	}
	if !f.table.IsConsistent() || f.keyCount != len(keys) || f.table.DistinctCount() != uint64(len(want)) {
		t.Fatalf("IsConsistent() = %v, keyCount = %d, DistinctCount() = %d; want true, %d, %d",
			f.table.IsConsistent(), f.keyCount, f.table.DistinctCount(), len(keys), len(want))
	}
	probes := append(makeKeySeries(7, 100), keys...)
	found := make([]bool, len(probes))
	f.ContainsBatch(probes, found)
	for i, key := range probes {
		copies := want[f.computeFingerprint(key)]
		if f.Count(key) != int(copies) || f.Contains(key) != (copies > 0) || found[i] != (copies > 0) {
			t.Fatalf("key %#x: Count = %d, Contains = %t, ContainsBatch = %t; want %d, %t, %t",
				key, f.Count(key), f.Contains(key), found[i], copies, copies > 0, copies > 0)
		}
	}
}

func mustBeUnchanged(t *testing.T, f *Filter, before []byte) {
	t.Helper()
	if got := mustMarshal(t, f); !bytes.Equal(got, before) {
		t.Fatalf("MarshalBinary = %x, want the unchanged bytes %x", got, before)
	}
}
