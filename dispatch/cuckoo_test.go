package dispatch_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/kerneltest"
)

const cuckooSeed = 0x0123456789abcdef

func newCuckooShape(rows uint32, tagBits, fold uint8) cuckootable.Shape {
	return cuckootable.Shape{BucketIndexCount: rows << fold, TagBits: tagBits, Fold: fold}
}

// listCuckooShapes returns shapes of every slot width, unfolded and folded, at assorted sizes.
func listCuckooShapes() (shapes []cuckootable.Shape) {
	rows := []uint32{1, 2, 13, 32, 47}
	for width := uint8(cuckootable.MinTagBits); width <= cuckootable.MaxSlotBits; width++ {
		n := rows[int(width)%len(rows)]
		if width <= cuckootable.MaxTagBits {
			shapes = append(shapes, newCuckooShape(n, width, 0))
		}
		if fold := max(width/3, width-min(width, cuckootable.MaxTagBits)); width-fold >= cuckootable.MinTagBits {
			shapes = append(shapes, newCuckooShape(min(n, cuckootable.MaxBucketIndexCount>>fold), width-fold, fold))
		}
	}
	return shapes
}

// newCuckooKeys returns n keys that include duplicates within one vector, keys for the
// first and the last row, and hashes whose tag would be zero.
func newCuckooKeys(n int) []uint64 {
	keys := newRandomKeys(rand.New(rand.NewPCG(1, 2)), n)
	for i, hash := range []uint64{0, math.MaxUint64, math.MaxUint32, math.MaxUint32 << 32} {
		keys[2*i], keys[2*i+9] = kerneltest.MakeKeyWithHash(hash, cuckooSeed),
			kerneltest.MakeKeyWithHash(hash, cuckooSeed)
	}
	return keys
}

func newCuckooTable(shape cuckootable.Shape, bytes []byte) *cuckootable.Table {
	t := new(cuckootable.Table)
	if !t.Init(shape, bytes, cuckooSeed) {
		panic(fmt.Sprintf("Init(%+v, %d bytes) = false, want true", shape, len(bytes)))
	}
	return t
}

// buildHalfFilledCuckoo inserts every second key, ignoring insert failures, and returns the table bytes and each
// key's lookup result.
func buildHalfFilledCuckoo(shape cuckootable.Shape, keys []uint64) (table []byte, found []bool) {
	t := newCuckooTable(shape, make([]byte, shape.Bytes()))
	for i := 0; i < len(keys); i += 2 {
		t.Put(t.Locate(keys[i]))
	}
	for _, key := range keys {
		found = append(found, t.CountCopies(t.Locate(key)) > 0)
	}
	return t.Bytes(), found
}

func TestCuckooContainsAtEveryWidth(t *testing.T) {
	keys, arena := newCuckooKeys(191), kerneltest.NewArena(t, 4096)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range listCuckooShapes() {
			table, want := buildHalfFilledCuckoo(shape, keys)
			for _, edge := range kerneltest.Edges {
				found := make([]bool, len(keys))
				guarded := newCuckooTable(shape, kerneltest.CopyToEdge(arena, edge, table))
				hitCount := dispatch.CuckooContains(guarded, keys, found)
				if !slices.Equal(found, want) {
					t.Fatalf("shape %+v: CuckooContains: found = %v, want %v", shape, found, want)
				}
				checkResults(t, found, hitCount, want)
			}
		}
	})
}

func TestCuckooContainsAtEveryLength(t *testing.T) {
	keys := newCuckooKeys(4200)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, widths := range [][2]uint8{{16, 0}, {11, 0}, {14, 9}, {23, 14}} {
			for _, rows := range []uint32{100, batch.CoreCacheBytes / 11} {
				shape := newCuckooShape(rows+1, widths[0], widths[1])
				table, want := buildHalfFilledCuckoo(shape, keys)
				forEachBatch(t, keys, func(_ kerneltest.Edge, keys []uint64, found []bool) {
					checkResults(t, found, dispatch.CuckooContains(newCuckooTable(shape, table), keys, found),
						want[:len(keys)])
				})
			}
		}
	})
}

func TestCuckooLocate(t *testing.T) {
	keys := newCuckooKeys(batch.GroupKeys + 20)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range []cuckootable.Shape{newCuckooShape(1, 8, 0), newCuckooShape(1<<15, 32, 15),
			newCuckooShape(21001, 13, 0)} {
			table := newCuckooTable(shape, make([]byte, shape.Bytes()))
			forEachBatch(t, keys, func(_ kerneltest.Edge, keys []uint64, _ []bool) {
				for len(keys) > 0 {
					var group dispatch.CuckooGroup
					dispatch.CuckooLocate(table, keys, &group)
					n := group.Len()
					for i, key := range keys[:n] {
						if got, want := group.Key(i), table.Locate(key); got != want {
							t.Fatalf("shape %+v, key %#x: group.Key(%d) = %+v, want %+v", shape, key, i, got, want)
						}
					}
					keys = keys[n:]
				}
			})
		}
	})
}

func TestCuckooWritesMatchFallback(t *testing.T) {
	keys, arena := newCuckooKeys(300), kerneltest.NewArena(t, 2*batch.CoreCacheBytes)
	prefetched := []cuckootable.Shape{newCuckooShape(batch.CoreCacheBytes/11, 13, 0),
		newCuckooShape(batch.CoreCacheBytes/20, 20, 3)}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range append(listCuckooShapes(), prefetched...) {
			for _, edge := range kerneltest.Edges {
				checkCuckooWrites(t, shape, kerneltest.CopyToEdge(arena, edge, make([]byte, shape.Bytes())), keys)
			}
		}
	})
}

// checkCuckooWrites puts and removes groups of keys, and compares each result with the fallback's.
func checkCuckooWrites(t *testing.T, shape cuckootable.Shape, table []byte, keys []uint64) {
	got, want := newCuckooTable(shape, table), newCuckooTable(shape, slices.Clone(table))
	var group, nextGroup dispatch.CuckooGroup
	var located cuckootable.Group
	for round, rest := 0, slices.Repeat(keys, 3); len(rest) > 0; round++ {
		dispatch.CuckooLocate(got, rest[:min(len(rest), 1+round*37%80)], &group)
		n := group.Len()
		want.LocateGroup(rest[:n], &located)
		rest = rest[n:]
		dispatch.CuckooLocateNext(got, rest, &nextGroup)
		dispatch.CuckooPrefetchMoves(got, &group)
		for from := 0; from < n; from++ {
			var next, changedCount, wantNext, wantChangedCount int
			var absent, wantAbsent [batch.GroupKeys]bool
			switch round % 5 {
			case 0, 1:
				next, changedCount = dispatch.CuckooPut(got, &group, &nextGroup, from, nil)
				wantNext = want.PutGroup(&located, from, n)
				wantChangedCount = wantNext - from
			case 2, 3:
				next, changedCount = dispatch.CuckooPut(got, &group, &nextGroup, from, absent[:n])
				wantNext, wantChangedCount = want.PutAbsentGroup(&located, from, n, wantAbsent[:n])
			default:
				next, changedCount = dispatch.CuckooRemove(got, &group, from)
				wantNext, wantChangedCount = n, want.RemoveGroup(&located, from, next)
				if next < n && want.CountCopies(group.Key(next)) > 1 {
					wantNext = next
				}
			}
			if next != wantNext || changedCount != wantChangedCount || absent != wantAbsent ||
				!bytes.Equal(table, want.Bytes()) {
				t.Fatalf("%+v, round %d: next, changedCount = %d, %d, want %d, %d; "+
					"absent = %v, want %v; tables equal = %t", shape, round, next, changedCount,
					wantNext, wantChangedCount, absent[:n], wantAbsent[:n], bytes.Equal(table, want.Bytes()))
			}
			from = next
		}
	}
}

// Removing a key that has another copy must change its version, so that readers retry.
func TestCuckooRemoveChangesVersionsOrStops(t *testing.T) {
	keys := newRandomKeys(rand.New(rand.NewPCG(1, 2)), 16)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range []cuckootable.Shape{newCuckooShape(99, 16, 0), newCuckooShape(99, 20, 11)} {
			table := newCuckooTable(shape, make([]byte, shape.Bytes()))
			table.Share()
			for _, key := range append(keys, keys[9]) {
				table.Put(table.Locate(key))
			}
			var group dispatch.CuckooGroup
			dispatch.CuckooLocate(table, keys, &group)
			next, removedCount := dispatch.CuckooRemove(table, &group, 0)
			versionChanged := table.ChangesSince(new(cuckootable.VersionSnapshot)).MayAffect(group.Key(9))
			if removedCount != next || next != 9 && !versionChanged {
				t.Errorf("%+v: CuckooRemove: next = %d, removedCount = %d, versionChanged = %t; "+
					"want removedCount = next, and next = 9 or versionChanged = true",
					shape, next, removedCount, versionChanged)
			}
		}
	})
}

func TestCuckooUnfold(t *testing.T) {
	keys := newCuckooKeys(400)
	arenas := [2]kerneltest.Arena{kerneltest.NewArena(t, 1<<17), kerneltest.NewArena(t, 1<<17)}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range append(listCuckooShapes(), newCuckooShape(4100, 8, 1)) {
			if shape.Fold == 0 {
				continue
			}
			table, _ := buildHalfFilledCuckoo(shape, keys)
			doubled := shape
			doubled.Fold--
			want := make([]byte, doubled.Bytes())
			newCuckooTable(shape, table).Unfold(want)
			for _, edge := range kerneltest.Edges {
				got := kerneltest.CopyToEdge(arenas[0], edge, make([]byte, len(want)))
				dispatch.CuckooUnfold(newCuckooTable(shape, kerneltest.CopyToEdge(arenas[1], edge, table)), got)
				if !bytes.Equal(got, want) {
					t.Fatalf("%+v: CuckooUnfold wrote %x, want the fallback's %x", shape, got, want)
				}
			}
		}
	})
}

func TestCuckooPanicsOnOutOfBoundsArguments(t *testing.T) {
	keys, small, large := newCuckooKeys(batch.GroupKeys), newCuckooShape(2, 16, 0), newCuckooShape(9000, 16, 0)
	table := newCuckooTable(small, make([]byte, small.Bytes()))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		var group, otherGroup dispatch.CuckooGroup
		dispatch.CuckooLocate(table, keys, &group)
		dispatch.CuckooLocate(newCuckooTable(large, make([]byte, large.Bytes())), keys, &otherGroup)
		for name, call := range map[string]func(){
			"put of another table's group":      func() { dispatch.CuckooPut(table, &otherGroup, &group, 0, nil) },
			"removal of another table's group":  func() { dispatch.CuckooRemove(table, &otherGroup, 0) },
			"prefetch of another table's group": func() { dispatch.CuckooPrefetchMoves(table, &otherGroup) },
			"negative index":                    func() { dispatch.CuckooPut(table, &group, &group, -1, nil) },
			"short absent slice": func() {
				dispatch.CuckooPut(table, &group, &group, 0, make([]bool, 1, 64))
			},
			"short unfold destination": func() { dispatch.CuckooUnfold(table, make([]byte, 9, 4096)) },
			"zero-value table":         func() { dispatch.CuckooLocate(new(cuckootable.Table), keys, &group) },
		} {
			t.Run(name, func(t *testing.T) {
				defer func() {
					if recover() == nil {
						t.Errorf("%s: recover() = nil, want a panic", name)
					}
				}()
				call()
			})
		}
	})
}

func FuzzCuckoo(f *testing.F) {
	f.Add(uint8(3), uint8(11), uint8(0), bytes.Repeat([]byte("some keys, repeated"), 40))
	f.Add(uint8(9), uint8(20), uint8(13), bytes.Repeat([]byte("and some more keys."), 40))
	f.Fuzz(func(t *testing.T, rows, tagBits, fold uint8, data []byte) {
		shape := newCuckooShape(uint32(rows), tagBits, fold)
		if !shape.IsValid() {
			t.Skip("shape.IsValid() = false")
		}
		var keys []uint64
		for rest := data; len(rest) >= 8; rest = rest[8:] {
			keys = append(keys, binary.LittleEndian.Uint64(rest))
		}
		for range kerneltest.IterateLevels {
			// The table starts with arbitrary bits in its first rows.
			table := newCuckooTable(shape, make([]byte, shape.Bytes()))
			copy(table.Bytes()[:len(table.Bytes())/3], data)
			checkCuckooWrites(t, shape, table.Bytes(), keys)
			found, want := make([]bool, len(keys)), make([]bool, len(keys))
			for i, key := range keys {
				want[i] = table.CountCopies(table.Locate(key)) > 0
			}
			checkResults(t, found, dispatch.CuckooContains(table, keys, found), want)
		}
	})
}

// This tests byte offsets above 2^31 and 2^32. Only a few pages of each table are accessed.
func TestCuckooInHugeTables(t *testing.T) {
	const maxTableBytes = 5 << 30
	if testing.Short() || math.MaxInt < maxTableBytes {
		t.Skip("needs 5 GiB of address space")
	}
	keys := newCuckooKeys(100)
	for _, shape := range []cuckootable.Shape{
		newCuckooShape(300e6, 16, 0), newCuckooShape(300e6, 13, 0), newCuckooShape(400e6, 13, 0),
		newCuckooShape(160e6, 24, 2), newCuckooShape(200e6, 24, 2),
	} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			table := newCuckooTable(shape, kerneltest.NewArena(t, int(shape.Bytes())).Bytes()[:shape.Bytes()])
			var group dispatch.CuckooGroup
			dispatch.CuckooLocate(table, keys[:48], &group)
			n, _ := dispatch.CuckooPut(table, &group, &group, 0, nil)
			found, want := make([]bool, len(keys)), make([]bool, len(keys))
			for i, key := range keys {
				want[i] = i < n
				if table.Contains(key) != want[i] || table.ContainsLocated(table.Locate(key)) != want[i] {
					t.Fatalf("keys[%d]: Contains = %v, ContainsLocated = %v; want %v",
						i, table.Contains(key), table.ContainsLocated(table.Locate(key)), want[i])
				}
			}
			for range kerneltest.IterateLevels {
				checkResults(t, found, dispatch.CuckooContains(table, keys, found), want)
			}
		})
	}
}
