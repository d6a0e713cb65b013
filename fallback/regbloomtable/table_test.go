package regbloomtable_test

import (
	"bytes"
	"math"
	"math/bits"
	"math/rand/v2"
	"testing"

	"github.com/winnow/winnow/fallback/regbloomtable"
)

func newTable(wordCount uint64) regbloomtable.Table {
	t, _ := regbloomtable.New(make([]byte, wordCount*regbloomtable.WordBytes))
	return t
}

func TestNewChecksTheSize(t *testing.T) {
	for size, want := range map[int]bool{0: false, 1: false, 7: false, 8: true, 9: false, 24: true} {
		if _, ok := regbloomtable.New(make([]byte, size)); ok != want {
			t.Errorf("New of %d bytes: ok = %v, want %v", size, ok, want)
		}
	}
}

// The masks are part of the stored format. docs/format/bloom.md gives these two values.
func TestBaseMasks(t *testing.T) {
	masks := regbloomtable.BaseMasks()
	if masks[0] != 0x0020200000024004 || masks[1023] != 0x0030002420000000 {
		t.Errorf("masks[0], masks[1023] = %#x, %#x; want 0x20200000024004, 0x30002420000000", masks[0], masks[1023])
	}
	for i, mask := range masks {
		if bits.OnesCount64(mask) != regbloomtable.BitsPerKey {
			t.Errorf("masks[%d] = %#x, want %d set bits", i, mask, regbloomtable.BitsPerKey)
		}
	}
}

// Probing one word with every selector gives its exact false-positive rate.
func TestOccupancyRateMatchesAllSelectors(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keyCount := range []int{1, 2, 5, 20, 200} {
		var estimated, exact float64
		for range 20 {
			table := newTable(1)
			for range keyCount {
				before, hash := table.Occupancy().Rate(), random.Uint64()
				table.Add(hash)
				increase, bound := table.Occupancy().Rate()-before, table.BoundRateIncrease(hash)
				if increase > bound+1e-12 {
					t.Fatalf("Add(%#x) increased Rate() by %v, want at most BoundRateIncrease = %v",
						hash, increase, bound)
				}
			}
			estimated += table.Occupancy().Rate()
			for selector := range uint64(regbloomtable.SelectorCount) {
				if table.Contains(selector) {
					exact += 1.0 / regbloomtable.SelectorCount
				}
			}
		}
		if math.Abs(estimated/exact-1) > 0.1 {
			t.Errorf("%d keys: Rate() / exact rate = %.3f, want 0.9 to 1.1", keyCount, estimated/exact)
		}
	}
}

func TestSharedEqualsTable(t *testing.T) {
	table, shared, random := newTable(37), newTable(37).Shared(), rand.New(rand.NewPCG(1, 2))
	for i := range 1000 {
		hash := random.Uint64()
		if got, want := shared.Contains(hash), table.Contains(hash); got != want {
			t.Fatalf("iteration %d: Shared.Contains(%#x) = %t, want Table's %t", i, hash, got, want)
		}
		if got, want := shared.Add(hash), table.Add(hash); got != want {
			t.Fatalf("iteration %d: Shared.Add(%#x) = %v, want Table's %v", i, hash, got, want)
		}
	}
	if !bytes.Equal(table.Bytes(), shared.Bytes()) || table.Occupancy() != shared.Occupancy() {
		t.Errorf("Shared: Bytes() = %x, Occupancy() = %+v; want Table's %x, %+v",
			shared.Bytes(), shared.Occupancy(), table.Bytes(), table.Occupancy())
	}
}

// The hashes lie on both sides of every boundary between words.
func TestFoldKeepsEveryHash(t *testing.T) {
	for from := uint64(1); from <= 24; from++ {
		for to := uint64(1); to <= from; to++ {
			for boundary := range 2 * from {
				hash := uint64(uint32((boundary/2<<32+from-1)/from-boundary%2))<<32 | 0x12345678
				large, small := newTable(from), newTable(to)
				large.Add(hash)
				large.Fold(small)
				if !small.Contains(hash) {
					t.Fatalf("Contains(%#x) = false after Fold from %d to %d words, want true", hash, from, to)
				}
			}
		}
	}
}
