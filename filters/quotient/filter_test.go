package quotient

import (
	"errors"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
)

func TestKeysOnLastQuotientFillTable(t *testing.T) {
	// At capacities 57 and 230 the last quotient is the table's last slot. At 57 the table has one block.
	for _, capacity := range []int{57, 230, 1, 500} {
		f := newFilterWithKeys(t, nil, capacity, 0.004, filters.WithMaxCapacity(8*capacity))
		keys := findKeysOnLastQuotient(f, 2*capacity)
		added, err := f.AddBatch(keys)
		if added < capacity || !errors.Is(err, filters.ErrFull) {
			t.Fatalf("AddBatch = %d, %v; want at least %d, ErrFull", added, err, capacity)
		}
		mustEqualMultiset(t, f, keys[:added])
		if err := f.Resize(8 * capacity); err != nil {
			t.Fatal(err)
		}
		mustEqualMultiset(t, f, keys[:added])
		if _, err := f.AddBatch(keys[added:]); err != nil {
			t.Fatal(err)
		}
		mustEqualMultiset(t, f, keys)
		f.RemoveBatch(keys)
		mustEqualMultiset(t, f, nil)
	}
}

func TestDuplicatesDoNotRaiseRate(t *testing.T) {
	const copies = 20_000
	keys := slices.Concat(makeKeySeries(1, 100), slices.Repeat([]uint64{42}, copies))
	f := newFilterWithKeys(t, keys, len(keys), 0.004)
	mustEqualMultiset(t, f, keys)
	if stats := f.Stats(); stats.Keys != len(keys) || stats.Rate > 0.004/100 {
		t.Errorf("101 distinct keys: Stats() = %+v, want Keys = %d and Rate <= %v", stats, len(keys), 0.004/100)
	}
	f.RemoveBatch(keys[101:])
	mustEqualMultiset(t, f, keys[:101])
}

func TestRemoveAbsentKeyLeavesFilterUnchanged(t *testing.T) {
	f := newFilterWithKeys(t, makeKeySeries(1, 300), 300, 0.06)
	before := mustMarshal(t, f)
	absent := slices.DeleteFunc(makeKeySeries(2, 2000), f.Contains)
	if removedCount := f.RemoveBatch(absent); removedCount != 0 {
		t.Errorf("RemoveBatch of %d absent keys = %d, want 0", len(absent), removedCount)
	}
	if i := slices.IndexFunc(absent, f.Remove); i >= 0 {
		t.Errorf("Remove(%#x) = true for an absent key, want false", absent[i])
	}
	mustBeUnchanged(t, f, before)
}

func TestTableAbove2To32Bits(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 750 MiB")
	}
	keys := makeKeySeries(1, 20_000)
	f := newFilterWithKeys(t, keys, 200_000_000, 1e-7)
	if f.table.Slots()*f.table.Width() < 1<<32+1<<28 {
		t.Fatalf("table size = %d bits, want at least 2^32 + 2^28", f.table.Slots()*f.table.Width())
	}
	if hits := f.ContainsBatch(keys, make([]bool, len(keys))); hits != len(keys) {
		t.Errorf("ContainsBatch = %d, want %d", hits, len(keys))
	}
	if removedCount := f.RemoveBatch(keys); removedCount != len(keys) {
		t.Errorf("RemoveBatch(keys) = %d, want %d", removedCount, len(keys))
	}
	if i := slices.IndexFunc(keys, f.Contains); i >= 0 {
		t.Errorf("Contains(%#x) = true after RemoveBatch, want false", keys[i])
	}
}
