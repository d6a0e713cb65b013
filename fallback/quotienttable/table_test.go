package quotienttable

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func newTable(quotientCount, width uint64) *Table {
	t := new(Table)
	t.Init(make([]byte, ComputeTableBytes(quotientCount<<width, width)), quotientCount<<width, width, 0)
	return t
}

func mustAdd(t *testing.T, table *Table, fingerprints ...uint64) {
	t.Helper()
	for _, fingerprint := range fingerprints {
		if _, ok := table.Add(fingerprint, 1); !ok {
			t.Fatalf("Add(%#x, 1): ok = false, want true", fingerprint)
		}
	}
}

// mustEqualMultiset fails unless table contains exactly the multiset members. Its bytes must also equal those that
// Fill writes, which verifies that Remove leaves no stale bits.
func mustEqualMultiset(t *testing.T, table *Table, members []uint64) {
	t.Helper()
	want := map[uint64]uint64{}
	for _, fingerprint := range members {
		want[fingerprint]++
	}
	if got := maps.Collect(table.All); !maps.Equal(got, want) {
		t.Fatalf("All yields %v, want %v", got, want)
	}
	if !table.IsConsistent() || table.DistinctCount() != uint64(len(want)) {
		t.Fatalf("IsConsistent() = %v, DistinctCount() = %d; want true, %d",
			table.IsConsistent(), table.DistinctCount(), len(want))
	}
	for member := range want {
		for _, probe := range []uint64{member, member ^ 1, (member + 1<<table.width) % table.fingerprintRange} {
			if copyCount := want[probe]; table.Count(probe) != copyCount || table.Contains(probe) != (copyCount > 0) {
				t.Fatalf("fingerprint %#x: Count = %d, Contains = %v; want %d, %v",
					probe, table.Count(probe), table.Contains(probe), copyCount, copyCount > 0)
			}
		}
	}
	rebuilt := newTable(table.fingerprintRange>>table.width, table.width)
	if ok := rebuilt.Fill(table.All); !ok || !bytes.Equal(rebuilt.bytes, table.bytes) {
		t.Fatalf("Fill(table.All) = %t, rebuilt.bytes = %x; want true, %x", ok, rebuilt.bytes, table.bytes)
	}
}

func TestRandomOperationsMatchMultiset(t *testing.T) {
	roundCount := 4 * (MaxWidth - MinWidth + 1)
	if testing.Short() {
		roundCount = 16
	}
	r := rand.New(rand.NewPCG(1, 2))
	for round := range roundCount {
		n := []uint64{2, 23, 64, 128, 250}[r.IntN(5)]
		table, limit := newTable(n, MinWidth+uint64(round*29%(MaxWidth-MinWidth+1))), int(n-1)
		pool := make([]uint64, []int{3, 20, 400}[round%3])
		for i := range pool {
			// The quotients are uniform, equal to the last quotient, near it, or near a block's start.
			quotient := []uint64{r.Uint64N(n), n - 1, 3*n - 3 + r.Uint64N(6),
				blockSlots*r.Uint64N(5) + 63 + r.Uint64N(2)}[round%4] % n
			pool[i] = quotient<<table.width | r.Uint64()&table.mask
		}
		var members []uint64
		for step := range 8 * limit {
			// Adds outnumber removals, except in one phase that drains the table.
			draining := step/(2*limit) == 2
			if len(members) == limit || len(members) > 0 && (r.IntN(5) == 0) != draining {
				i := r.IntN(len(members))
				if !table.Remove(members[i], 1) {
					t.Fatalf("round %d, step %d: Remove(%#x, 1) = false for a member, want true",
						round, step, members[i])
				}
				members = slices.Delete(members, i, i+1)
			} else {
				members = append(members, pool[r.IntN(1+r.IntN(len(pool)))])
				mustAdd(t, table, members[len(members)-1])
			}
			if r.IntN(1+limit/4) == 0 {
				mustEqualMultiset(t, table, members)
			}
		}
	}
}

func TestDuplicatesUseRunLengthCounter(t *testing.T) {
	const quotient, remainder, copyCount = 5, 42, 20_000
	table, members := newTable(64, 8), slices.Repeat([]uint64{quotient<<8 | remainder}, copyCount)
	mustAdd(t, table, members...)
	mustEqualMultiset(t, table, members)
	// want is the serialized run-length counter, as specified in docs/format/quotient.md.
	want := []byte{0xff, 0, remainder, 0x0, 0x2, 0xe, 0x4, 0, 0, 0, 0, 0, 0, 0, 0, 0}
	if counter := table.remainders[quotient:][:counterSlots]; !slices.Equal(counter, want) {
		t.Errorf("copyCount %#x: run-length counter = %x, want %x", copyCount, counter, want)
	}
	table.Remove(members[0], copyCount-1)
	mustEqualMultiset(t, table, members[:1])
}

// With 16 possible remainders, every one is next to a run-length counter's markers and digits.
func TestRunLengthCountersOfEveryRemainder(t *testing.T) {
	r, run := rand.New(rand.NewPCG(1, 2)), make([]uint64, 100)
	for i := range run {
		run[i] = 60<<MinWidth | r.Uint64N(1<<MinWidth)
	}
	for i, fingerprint := range run {
		table := newTable(128, MinWidth)
		members := slices.Concat(run[:i%20], slices.Repeat([]uint64{fingerprint, run[i/2]}, 15+i))
		mustAdd(t, table, members...)
		mustEqualMultiset(t, table, members)
	}
}

func TestOpenRunCountOverflowFailsInsert(t *testing.T) {
	// Each quotient gets two slots, so each run is shifted further than the previous one.
	fillTable := func(runCount uint64) (*Table, bool) {
		table := newTable(5*maxOpenRuns, 8)
		return table, table.Fill(func(yield func(fingerprint, copyCount uint64) bool) {
			for quotient := uint64(0); quotient < runCount && yield(quotient<<8, 2); quotient++ {
			}
		})
	}
	if _, ok := fillTable(2*maxOpenRuns + 2); ok {
		t.Errorf("Fill of %d runs: ok = true, want false above maxOpenRuns = %d", 2*maxOpenRuns+2, maxOpenRuns)
	}
	// At the block boundary after the last run's quotient, the open-run count is maxOpenRuns-1.
	const runCount = 2 * maxOpenRuns
	table, _ := fillTable(runCount)
	mustAdd(t, table, runCount<<8)
	before := slices.Clone(table.bytes)
	if _, ok := table.Add((runCount+1)<<8, 1); ok || !bytes.Equal(table.bytes, before) {
		t.Errorf("Add above maxOpenRuns = %d: ok = %t, table modified = %t; want false, false",
			maxOpenRuns, ok, !bytes.Equal(table.bytes, before))
	}
}

func TestUnterminatedRunsAreInconsistent(t *testing.T) {
	table := newTable(2*maxLookupDistance, 8)
	for slot := uint64(0); slot < table.slotCount; slot += blockSlots {
		table.blockAt(slot).setOccupied(1<<64 - 1)
	}
	if table.IsConsistent() || !table.Contains(1) {
		t.Errorf("corrupt table: IsConsistent() = %v, Contains(1) = %v; want false, true",
			table.IsConsistent(), table.Contains(1))
	}
}

// The table's slice has capacity beyond its length, which the table must not write.
func TestOutOfRangeFingerprintsAccessTableInBounds(t *testing.T) {
	const fingerprints, width = 64 << 8, 8
	size := ComputeTableBytes(fingerprints, width)
	memory := make([]byte, 100*size)
	var table Table
	table.Init(memory[:size], fingerprints, width, 0)
	defer func() {
		if recovered := recover(); recovered == nil || slices.Max(memory[size:]) != 0 {
			t.Errorf("Add(%d, 1): recover() = %v, slices.Max(memory[%d:]) = %#x; want a panic, 0",
				20*fingerprints+1, recovered, size, slices.Max(memory[size:]))
		}
	}()
	table.Add(20*fingerprints+1, 1)
}
