package dispatch_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

const blockedSeed = 0x0123456789abcdef

// blockedKernels are the entry points for one type of key.
type blockedKernels[K uint32 | uint64] struct {
	hash     func(K) uint64
	contains func(blockedtable.Table, []K, []bool) int
	add      func(blockedtable.Table, []K)
}

var (
	nativeKernels = blockedKernels[uint64]{
		func(key uint64) uint64 { return hashing.Mix(key, blockedSeed) },
		func(t blockedtable.Table, keys []uint64, found []bool) int {
			return dispatch.BlockedContains(t, blockedSeed, keys, found)
		},
		func(t blockedtable.Table, keys []uint64) { dispatch.BlockedAdd(t, blockedSeed, keys) },
	}
	hashKernels = blockedKernels[uint64]{func(h uint64) uint64 { return h }, dispatch.BlockedContainsHashes,
		dispatch.BlockedAddHashes}
	parquet32Kernels = blockedKernels[uint32]{hashing.XXH64Of32, dispatch.BlockedContainsParquet32,
		dispatch.BlockedAddParquet32}
	parquet64Kernels = blockedKernels[uint64]{hashing.XXH64Of64, dispatch.BlockedContainsParquet64,
		dispatch.BlockedAddParquet64}
)

// blockedBlockCounts are the tested table sizes: one block, an odd count, and a size that enables prefetching.
var blockedBlockCounts = []int{1, 37, batch.CoreCacheBytes/blockedtable.BlockBytes + 1}

// newBlockedKeys returns keys that include duplicates within one vector, and keys for the
// first and last block.
func newBlockedKeys[K uint32 | uint64]() []K {
	keys := make([]K, 4200)
	for i, key := range newRandomKeys(rand.New(rand.NewPCG(1, 2)), len(keys)) {
		keys[i] = K(key)
	}
	for i, key := range []uint64{0, math.MaxUint64, keyWithHash(0, blockedSeed),
		keyWithHash(math.MaxUint64, blockedSeed)} {
		keys[i], keys[i+5] = K(key), K(key)
	}
	return keys
}

func TestBlockedMatchesFallback(t *testing.T) {
	t.Run("native", nativeKernels.testAgainstFallback)
	t.Run("hashes", hashKernels.testAgainstFallback)
	t.Run("parquet32", parquet32Kernels.testAgainstFallback)
	t.Run("parquet64", parquet64Kernels.testAgainstFallback)
}

func (k blockedKernels[K]) testAgainstFallback(t *testing.T) {
	keys := newBlockedKeys[K]()
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, blockCount := range blockedBlockCounts {
			table := newBlockedTable(make([]byte, blockCount*blockedtable.BlockBytes))
			for i := 0; i < min(len(keys), 60*blockCount); i += 2 {
				table.Add(k.hash(keys[i]))
			}
			want := make([]bool, len(keys))
			for i, key := range keys {
				want[i] = table.Contains(k.hash(key))
			}
			guarded := newGuardedBlockedTables(t, table.Bytes())
			forEachBatch(t, keys, func(edge kerneltest.Edge, keys []K, found []bool) {
				checkResults(t, found, k.contains(guarded[edge], keys, found), want[:len(keys)])
			})
			checkBlockedAdds(t, blockCount, keys, k.hash, func(table blockedtable.Table, keys []K, _, _ []bool) {
				k.add(table, keys)
			})
		}
	})
}

func TestBlockedAddIfAbsent(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, blockCount := range blockedBlockCounts {
			checkBlockedAdds(t, blockCount, newBlockedKeys[uint64](), nativeKernels.hash,
				func(table blockedtable.Table, keys []uint64, absent, want []bool) {
					dispatch.BlockedAddIfAbsent(table, blockedSeed, keys, absent)
					if !slices.Equal(absent, want) {
						t.Fatalf("BlockedAddIfAbsent of %d keys to %d blocks: absent = %v, want %v",
							len(keys), blockCount, absent, want)
					}
				})
		}
	})
}

func newBlockedTable(data []byte) blockedtable.Table {
	table, _ := blockedtable.New(data)
	return table
}

// newGuardedBlockedTables returns a copy of table adjacent to a guard page at each edge.
func newGuardedBlockedTables(t *testing.T, table []byte) (guarded [2]blockedtable.Table) {
	for _, edge := range kerneltest.Edges {
		guarded[edge] = newBlockedTable(kerneltest.CopyToEdge(kerneltest.NewArena(t, len(table)), edge, table))
	}
	return guarded
}

// checkBlockedAdds compares add, on an empty table, with single-key adds.
func checkBlockedAdds[K uint32 | uint64 | [16]byte](t *testing.T, blockCount int, keys []K, hash func(K) uint64,
	add func(table blockedtable.Table, keys []K, absent, wantAbsent []bool)) {
	want := newBlockedTable(make([]byte, blockCount*blockedtable.BlockBytes))
	guarded := newGuardedBlockedTables(t, want.Bytes())
	var wantAbsent []bool
	forEachBatch(t, keys, func(edge kerneltest.Edge, keys []K, absent []bool) {
		if len(want.Bytes()) > batch.CoreCacheBytes && len(keys)%8 != 0 {
			return // Comparing a large table is slow, and tails are covered by the small tables.
		}
		for _, key := range keys[len(wantAbsent):] {
			wantAbsent = append(wantAbsent, want.Add(hash(key)))
		}
		clear(guarded[edge].Bytes())
		add(guarded[edge], keys, absent, wantAbsent)
		if !bytes.Equal(guarded[edge].Bytes(), want.Bytes()) {
			t.Fatalf("table.Bytes() after a batch add of %d keys to %d blocks: %s",
				len(keys), blockCount, describeDifference(guarded[edge].Bytes(), want.Bytes()))
		}
	})
}

func FuzzBlocked(f *testing.F) {
	f.Add(uint16(3), bytes.Repeat([]byte("some keys, repeated"), 40))
	f.Fuzz(func(t *testing.T, blockCount uint16, data []byte) {
		var keys []uint64
		var keys32 []uint32
		for ; len(data) >= 8; data = data[8:] {
			keys, keys32 = append(keys, binary.LittleEndian.Uint64(data)),
				append(keys32, binary.LittleEndian.Uint32(data))
		}
		size := (int(blockCount)%10000 + 1) * blockedtable.BlockBytes
		nativeKernels.fuzzAgainstFallback(t, size, keys)
		hashKernels.fuzzAgainstFallback(t, size, keys)
		parquet32Kernels.fuzzAgainstFallback(t, size, keys32)
		parquet64Kernels.fuzzAgainstFallback(t, size, keys)
	})
}

func (k blockedKernels[K]) fuzzAgainstFallback(t *testing.T, size int, keys []K) {
	members, want, wantFound := keys[:len(keys)/2], newBlockedTable(make([]byte, size)), make([]bool, len(keys))
	for _, key := range members {
		want.Add(k.hash(key))
	}
	for i, key := range keys {
		wantFound[i] = want.Contains(k.hash(key))
	}
	for level := range kerneltest.IterateLevels {
		table, found := newBlockedTable(make([]byte, size)), make([]bool, len(keys))
		k.add(table, members)
		if !bytes.Equal(table.Bytes(), want.Bytes()) {
			t.Fatalf("level %v: table.Bytes() after add of %d keys: %s",
				level, len(members), describeDifference(table.Bytes(), want.Bytes()))
		}
		checkResults(t, found, k.contains(table, keys, found), wantFound)
	}
}
