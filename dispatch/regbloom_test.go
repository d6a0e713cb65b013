package dispatch_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

// regbloomKernels are the entry points for one type of table and key.
type regbloomKernels struct {
	hash                  func(uint64) uint64
	contains, addIfAbsent func(regbloomtable.Table, []uint64, []bool) int
}

func mixRegbloomKey(key uint64) uint64 { return hashing.Mix(key, blockedSeed) }

var regbloomVariants = map[string]regbloomKernels{
	"native": {mixRegbloomKey, func(t regbloomtable.Table, keys []uint64, found []bool) int {
		return dispatch.RegbloomContains(t, blockedSeed, keys, found)
	}, func(t regbloomtable.Table, keys []uint64, absent []bool) int {
		return dispatch.RegbloomAddIfAbsent(t, blockedSeed, keys, absent)
	}},
	"shared": {mixRegbloomKey, func(t regbloomtable.Table, keys []uint64, found []bool) int {
		return dispatch.RegbloomSharedContains(t.Shared(), blockedSeed, keys, found)
	}, func(t regbloomtable.Table, keys []uint64, absent []bool) int {
		return dispatch.RegbloomSharedAddIfAbsent(t.Shared(), blockedSeed, keys, absent)
	}},
	"hashes": {func(hash uint64) uint64 { return hash }, func(t regbloomtable.Table, keys []uint64, found []bool) int {
		return dispatch.RegbloomSharedContainsHashes(t.Shared(), keys, found)
	}, func(t regbloomtable.Table, keys []uint64, absent []bool) int {
		return dispatch.RegbloomSharedAddIfAbsentHashes(t.Shared(), keys, absent)
	}},
}

// regbloomWordCounts are the tested table sizes: one word, an odd count, and a size that enables prefetching.
var regbloomWordCounts = []int{1, 137, batch.CoreCacheBytes/regbloomtable.WordBytes + 1}

func newRegbloomTable(data []byte) regbloomtable.Table {
	table, _ := regbloomtable.New(data)
	return table
}

// newGuardedRegbloomTables returns a copy of table adjacent to a guard page at each edge.
func newGuardedRegbloomTables(t *testing.T, table []byte) (guarded [2]regbloomtable.Table) {
	for _, edge := range kerneltest.Edges {
		guarded[edge] = newRegbloomTable(kerneltest.CopyToEdge(kerneltest.NewArena(t, len(table)), edge, table))
	}
	return guarded
}

func TestRegbloomMatchesFallback(t *testing.T) {
	for name, k := range regbloomVariants {
		t.Run(name, func(t *testing.T) {
			kerneltest.RunAtEachLevel(t, func(t *testing.T) {
				for _, wordCount := range regbloomWordCounts {
					k.checkLookups(t, wordCount)
					k.checkAdds(t, wordCount, func(table regbloomtable.Table, keys []uint64, absent, want []bool) {
						checkResults(t, absent, k.addIfAbsent(table, keys, absent), want)
					})
				}
			})
		})
	}
}

func TestRegbloomAdd(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, wordCount := range regbloomWordCounts {
			regbloomVariants["native"].checkAdds(t, wordCount,
				func(table regbloomtable.Table, keys []uint64, _, _ []bool) {
					dispatch.RegbloomAdd(table, blockedSeed, keys)
				})
		}
	})
}

// The fallback prefetches only tables larger than batch.SharedCacheBytes.
func TestRegbloomTableAboveSharedCache(t *testing.T) {
	table := newRegbloomTable(make([]byte, batch.SharedCacheBytes+regbloomtable.WordBytes))
	random := rand.New(rand.NewPCG(1, 2))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, k := range regbloomVariants {
			k.checkAddedKeysAreFound(t, table, newRandomKeys(random, 16))
		}
	})
}

// This tests byte offsets above 2^31 and 2^32. Only a few pages of the table are accessed.
func TestRegbloomInHugeTable(t *testing.T) {
	const tableBytes = 5 << 30
	if testing.Short() || math.MaxInt < tableBytes {
		t.Skip("needs 5 GiB of address space")
	}
	table := newRegbloomTable(kerneltest.NewArena(t, min(tableBytes, math.MaxInt)).Bytes())
	random := rand.New(rand.NewPCG(1, 2))
	for range kerneltest.IterateLevels {
		for _, k := range regbloomVariants {
			k.checkAddedKeysAreFound(t, table, newRandomKeys(random, 64))
		}
	}
}

// checkAddedKeysAreFound adds keys, which must be absent from table, and looks them up as a batch and singly.
func (k regbloomKernels) checkAddedKeysAreFound(t *testing.T, table regbloomtable.Table, keys []uint64) {
	t.Helper()
	results, allTrue := make([]bool, len(keys)), slices.Repeat([]bool{true}, len(keys))
	checkResults(t, results, k.addIfAbsent(table, keys, results), allTrue)
	checkResults(t, results, k.contains(table, keys, results), allTrue)
	if i := slices.IndexFunc(keys, func(key uint64) bool { return !table.Contains(k.hash(key)) }); i >= 0 {
		t.Errorf("Contains(hash(%#x)) = false after addIfAbsent of keys[%d], want true", keys[i], i)
	}
}

func (k regbloomKernels) checkLookups(t *testing.T, wordCount int) {
	keys, table := newBlockedKeys[uint64](), newRegbloomTable(make([]byte, wordCount*regbloomtable.WordBytes))
	for i := 0; i < min(len(keys), 30*wordCount); i += 2 {
		table.Add(k.hash(keys[i]))
	}
	want := make([]bool, len(keys))
	for i, key := range keys {
		want[i] = table.Contains(k.hash(key))
	}
	guarded := newGuardedRegbloomTables(t, table.Bytes())
	forEachBatch(t, keys, func(edge kerneltest.Edge, keys []uint64, found []bool) {
		checkResults(t, found, k.contains(guarded[edge], keys, found), want[:len(keys)])
	})
}

// checkAdds compares add, on an empty table, with single-key adds.
func (k regbloomKernels) checkAdds(t *testing.T, wordCount int,
	add func(table regbloomtable.Table, keys []uint64, absent, wantAbsent []bool)) {
	want := newRegbloomTable(make([]byte, wordCount*regbloomtable.WordBytes))
	guarded := newGuardedRegbloomTables(t, want.Bytes())
	var wantAbsent []bool
	forEachBatch(t, newBlockedKeys[uint64](), func(edge kerneltest.Edge, keys []uint64, absent []bool) {
		if len(want.Bytes()) > batch.CoreCacheBytes && len(keys)%8 != 0 {
			return // Comparing a large table is slow, and tails are covered by the small tables.
		}
		for _, key := range keys[len(wantAbsent):] {
			wantAbsent = append(wantAbsent, want.Add(k.hash(key)))
		}
		clear(guarded[edge].Bytes())
		add(guarded[edge], keys, absent, wantAbsent)
		if !bytes.Equal(guarded[edge].Bytes(), want.Bytes()) {
			t.Fatalf("table.Bytes() after a batch add of %d keys to %d words: %s",
				len(keys), wordCount, describeDifference(guarded[edge].Bytes(), want.Bytes()))
		}
	})
}

func FuzzRegbloom(f *testing.F) {
	f.Add(uint16(3), bytes.Repeat([]byte("some keys, repeated"), 40))
	f.Fuzz(func(t *testing.T, wordCount uint16, data []byte) {
		var keys []uint64
		for key := range slices.Chunk(data[:len(data)&^7], 8) {
			keys = append(keys, binary.LittleEndian.Uint64(key))
		}
		for _, k := range regbloomVariants {
			k.fuzzAgainstFallback(t, (int(wordCount)+1)*regbloomtable.WordBytes, keys)
		}
	})
}

func (k regbloomKernels) fuzzAgainstFallback(t *testing.T, size int, keys []uint64) {
	members, want := keys[:len(keys)/2], newRegbloomTable(make([]byte, size))
	var wantAbsent, wantFound []bool
	for _, key := range members {
		wantAbsent = append(wantAbsent, want.Add(k.hash(key)))
	}
	for _, key := range keys {
		wantFound = append(wantFound, want.Contains(k.hash(key)))
	}
	for level := range kerneltest.IterateLevels {
		table, results := newRegbloomTable(make([]byte, size)), make([]bool, len(keys))
		checkResults(t, results, k.addIfAbsent(table, members, results), wantAbsent)
		if !bytes.Equal(table.Bytes(), want.Bytes()) {
			t.Fatalf("level %v: table.Bytes() after addIfAbsent of %d keys: %s",
				level, len(members), describeDifference(table.Bytes(), want.Bytes()))
		}
		checkResults(t, results, k.contains(table, keys, results), wantFound)
	}
}
