package cuckootable

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestUnionFindsWhatItsActiveTablesContain(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for tagBits := uint8(MinTagBits); tagBits <= MaxTagBits; tagBits++ {
		tables, keys := make([]*Table, UnionTables), make([]uint64, 200)
		for i := range tables {
			tables[i] = newTable(t, Shape{BucketIndexCount: 5, TagBits: tagBits})
		}
		var union Union
		if !union.Init(tables, tagBits%2 == 0) {
			t.Fatalf("Union.Init of %d tables with %d-bit tags = false, want true", len(tables), tagBits)
		}
		for i := range keys {
			keys[i] = r.Uint64()
			table := tables[i%UnionTables]
			table.AliasForPut().Put(table.Locate(keys[i]))
		}
		for mask := range 1 << UnionTables {
			for i := range tables {
				union.SetActive(i, mask>>i&1 != 0)
			}
			for _, key := range keys {
				want := false
				for i, table := range tables {
					want = want || mask>>i&1 != 0 && table.Contains(key)
				}
				if k, got := union.Find(key); got != want || mask != 0 && k != tables[0].Locate(key) {
					t.Fatalf("%d-bit tags, mask %04b: Find(%#x) = %+v, %v; want %+v (any Key if mask = 0), %v",
						tagBits, mask, key, k, got, tables[0].Locate(key), want)
				}
			}
		}
	}
}

// A view of a stored window has such tables. An atomic load of them faults on 32-bit platforms and on Arm.
func TestUnionOfUnsharedTablesWorksAtAnyAlignment(t *testing.T) {
	const key = 42
	for _, tagBits := range []uint8{15, 26, 31} {
		aligned := newTable(t, Shape{BucketIndexCount: 5, TagBits: tagBits})
		aligned.Put(aligned.Locate(key))
		for offset := range 8 {
			var view Table
			view.Init(aligned.Shape(), append(make([]byte, offset, 256), aligned.Bytes()...)[offset:], aligned.Seed())
			var union Union
			union.Init([]*Table{&view}, false)
			union.SetActive(0, true)
			if _, found := union.Find(key); !found {
				t.Errorf("%d-bit tags at offset %d: Find(%d) = false, want true", tagBits, offset, key)
			}
		}
	}
}

func TestUnionRejectsIncompatibleTables(t *testing.T) {
	table := newTable(t, Shape{BucketIndexCount: 4, TagBits: 12})
	otherSeed := new(*table)
	otherSeed.seed++
	for name, tables := range map[string][]*Table{
		"none":       nil,
		"too many":   {table, table, table, table, table},
		"zero value": {new(Table)},
		"folded":     {newTable(t, Shape{BucketIndexCount: 4, TagBits: 12, Fold: 1})},
		"two shapes": {table, newTable(t, Shape{BucketIndexCount: 8, TagBits: 12})},
		"two seeds":  {table, otherSeed},
	} {
		if new(Union).Init(tables, false) {
			t.Errorf("%s: Init = true, want false", name)
		}
	}
}

func TestUnionFindsKeyThatIsBeingMoved(t *testing.T) {
	// GOMAXPROCS exceeds the core count, so that the OS preempts threads at arbitrary instructions.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const key, readerCount = 7, 3
	moveCount := 1_000_000
	if testing.Short() {
		moveCount = 2000
	}
	for _, tagBits := range []uint8{15, 26} {
		shape := Shape{BucketIndexCount: 64, TagBits: tagBits}
		table := newTable(t, shape)
		var union Union
		union.Init([]*Table{newTable(t, shape), table}, true)
		union.SetActive(1, true)
		table.Put(table.Locate(key))
		var isDone atomic.Bool
		var readers sync.WaitGroup
		for range readerCount {
			readers.Go(func() {
				for !isDone.Load() {
					if _, found := union.Find(key); !found {
						t.Errorf("%d-bit tags: Find(%#x) = false during moves, want true", tagBits, key)
						return
					}
				}
			})
		}
		left, right := table.Buckets(table.Locate(key))
		for range moveCount {
			var move Move
			if !table.FindMove(left, &move) && !table.FindMove(right, &move) {
				t.Errorf("%d-bit tags: FindMove = false for buckets %d and %d, want true for one", tagBits, left, right)
				break
			}
			if !table.Move(&move) {
				t.Errorf("%d-bit tags: Move(%+v) = false, want true", tagBits, move)
				break
			}
		}
		isDone.Store(true)
		readers.Wait()
	}
}
