package cuckootable

import (
	"sync/atomic"
	"testing"
)

func newTable(t *testing.T, shape Shape) *Table {
	table := new(Table)
	if !table.Init(shape, make([]byte, shape.Bytes()), 1) {
		t.Fatalf("Init(%+v, %d bytes) = false, want true", shape, shape.Bytes())
	}
	return table
}

func TestInitChecksTheSize(t *testing.T) {
	shape := Shape{BucketIndexCount: 64, TagBits: 13, Fold: 2}
	for _, size := range []uint64{0, shape.Bytes() - 1, shape.Bytes() + 8} {
		if new(Table).Init(shape, make([]byte, size), 1) {
			t.Errorf("Init of %d bytes = true, want false: shape.Bytes() = %d", size, shape.Bytes())
		}
	}
	for _, invalid := range []Shape{{}, {BucketIndexCount: 63, TagBits: 13, Fold: 2},
		{BucketIndexCount: 64, TagBits: 7}, {BucketIndexCount: 1 << 26, TagBits: 32, Fold: 26}} {
		if new(Table).Init(invalid, make([]byte, invalid.Bytes()), 1) {
			t.Errorf("Init of invalid shape %+v = true, want false", invalid)
		}
	}
}

func TestOutOfRangeBucketIndexPanics(t *testing.T) {
	large := newTable(t, Shape{BucketIndexCount: 1 << 12, TagBits: 16})
	k := Key{Left: 0, Right: 4000, Tag: 1}
	large.Put(k)
	left, right := large.Buckets(k)
	var move Move
	large.FindMove(left, &move)
	move.target = large.computeBucketOffset(k.Right, rightSide)
	for _, shape := range []Shape{{BucketIndexCount: 4, TagBits: 16}, {BucketIndexCount: 4, TagBits: 20, Fold: 1}} {
		small := newTable(t, shape)
		for name, call := range map[string]func(){
			"Put":             func() { small.Put(k) },
			"Remove":          func() { small.Remove(k) },
			"ContainsLocated": func() { small.ContainsLocated(k) },
			"PlanMove":        func() { small.PlanMove(right, 0, new(Move)) },
			"FindMove":        func() { small.FindMove(right, new(Move)) },
			"Move":            func() { small.Move(&move) },
		} {
			t.Run(name, func(t *testing.T) {
				defer func() {
					if recover() == nil {
						t.Errorf("%s with bucket index %d in shape %+v: recover() = nil, want a panic",
							name, k.Right, shape)
					}
				}()
				call()
			})
		}
	}
}

func TestVersionChangesOnlyIfLookupCanMissKey(t *testing.T) {
	table := newTable(t, Shape{BucketIndexCount: 64, TagBits: 13, Fold: 2})
	table.Share()
	k := table.Locate(42)
	var snapshot VersionSnapshot
	pollVersionChange := func() bool {
		defer table.ReadVersions(&snapshot)
		return table.ChangesSince(&snapshot).MayAffect(k)
	}

	table.Put(k)
	if ok, changed := table.Put(k), pollVersionChange(); !ok || changed {
		t.Errorf("second Put(%+v) = %t, version changed = %t; want true, false", k, ok, changed)
	}
	if ok, changed := table.Remove(k), pollVersionChange(); !ok || !changed {
		t.Errorf("Remove(%+v) = %t, version changed = %t; want true, true", k, ok, changed)
	}
	var move Move
	_, right := table.Buckets(k)
	if ok := table.FindMove(right, &move); !ok || move.Key() != k {
		t.Fatalf("FindMove(%d) = %t, move.Key() = %+v; want true, %+v", right, ok, move.Key(), k)
	}
	if ok, changed := table.Move(&move), pollVersionChange(); !ok || !changed {
		t.Errorf("Move(%+v) = %t, version changed = %t; want true, true", move, ok, changed)
	}
	if ok := table.Move(&move); ok || table.CountCopies(k) != 1 {
		t.Errorf("second Move(%+v) = %t, CountCopies = %d; want false, 1", move, ok, table.CountCopies(k))
	}
}

// The table has one occupied slot at a time, so each slot of both buckets must match by itself, in all its bits.
func TestLookupsCompareEveryBitOfEverySlot(t *testing.T) {
	const key = 42
	for slotBits := uint8(MinTagBits); slotBits <= MaxSlotBits; slotBits++ {
		for fold := slotBits - min(slotBits, MaxTagBits); fold <= min(slotBits-MinTagBits, 25); fold += 7 {
			table := newTable(t, Shape{BucketIndexCount: 3 << fold, TagBits: slotBits - fold, Fold: fold})
			table.Share()
			k := table.Locate(key)
			for slot := range uint64(RowSlots) {
				bucketIndex := [2]uint32{k.Left, k.Right}[slot/BucketSlots]
				offset := table.computeBucketOffset(bucketIndex, leftSide) + slot*table.slotBits
				// Inverting bit slotBits leaves the key's slot value unchanged.
				for invertedBit := range slotBits + 1 {
					value := (table.encodeSlot(bucketIndex, k.Tag) ^ 1<<invertedBit) & (1<<slotBits - 1)
					table.xorBits(offset, value)
					got := [...]bool{table.Contains(key), table.ContainsShared(key),
						table.ContainsLocated(k), table.containsWithRetry(key)}
					if want := invertedBit == slotBits; got != [...]bool{want, want, want, want} {
						t.Fatalf("shape %+v, slot %d, inverted bit %d: "+
							"Contains, ContainsShared, ContainsLocated, containsWithRetry = %v, want all %t",
							table.Shape(), slot, invertedBit, got, want)
					}
					table.xorBits(offset, value)
				}
			}
		}
	}
}

// One key moves continuously, so a lookup that did not retry would soon miss it in both
// slots. A table larger than a cache line keeps the two slots in different lines.
func TestContainsSharedFindsAMovingKey(t *testing.T) {
	const key, lookups = 42, 300_000
	table := newTable(t, Shape{BucketIndexCount: 1 << 12, TagBits: 30, Fold: 2})
	table.Share()
	table.Put(table.Locate(key))
	bucket, _ := table.Buckets(table.Locate(key))

	var stop atomic.Bool
	var moves atomic.Int64
	defer stop.Store(true)
	go func() {
		for move := new(Move); !stop.Load(); moves.Add(1) {
			table.FindMove(bucket, move)
			table.Move(move)
			bucket = move.To()
		}
	}()
	for i := 0; i < lookups || moves.Load() < lookups; i++ {
		if !table.ContainsShared(key) {
			t.Fatalf("lookup %d: ContainsShared(%d) = false during moves, want true", i, key)
		}
	}
}
