package set

import "testing"

// TestLatePrimaryTableWriterReportsNotAdded replays the race that a scheduler seldom produces: one writer has found no
// overflow table, and before it adds its key, another grows the set and adds the same key.
func TestLatePrimaryTableWriterReportsNotAdded(t *testing.T) {
	s, err := New[uint64](0, 0.01)
	if err != nil {
		t.Fatal(err)
	}
	const key = 7
	tables := s.loadTables()
	if added, err := s.AddIfAbsent(key); !added || err != nil || tables.overflow.Load() == nil {
		t.Fatalf("AddIfAbsent = %v, %v, overflow allocated = %t; want true, nil, true",
			added, err, tables.overflow.Load() != nil)
	}
	if added, _ := tables.primary.addKey(key, hashKey[uint64](key, tables.seed)); !added {
		t.Fatalf("primary.addKey(%d) = false, want true", key)
	}
	if tables.confirmAdd(key) {
		t.Errorf("confirmAdd(%d) = true for a key in the overflow table, want false", key)
	}
}

func TestCommitAfterResetCountsOnlyAddedKeys(t *testing.T) {
	var counter sampleCounter
	counter.reserve(10, 110)
	counter.commitReservation(10, 10)
	counter.reserve(100, 110)
	counter.reset()
	if counter.reserve(11, 110) {
		t.Fatal("reserve(11, 110) = true after reset with 100 keys reserved, want false")
	}
	if !counter.reserve(10, 110) {
		t.Fatal("reserve(10, 110) = false after reset with 100 keys reserved, want true")
	}
	counter.commitReservation(100, 7)
	counter.commitReservation(10, 5)
	if count := counter.loadTotal(); count != 12 {
		t.Errorf("loadTotal = %d after both commits, want 12", count)
	}
}

// A writer that found the primary table full before a Reset must not make the empty set grow.
func TestWriterDoesNotGrowSetAfterReset(t *testing.T) {
	s, err := New[uint64](1, 0.01)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.AddBatch([]uint64{1, 2}); err != nil {
		t.Fatal(err)
	}
	s.Reset()
	if overflow, err := s.loadTables().growIfFull(false, 3, 3); overflow != nil || err != nil {
		t.Errorf("growIfFull = %v, %v; want nil, nil", overflow, err)
	}
}
