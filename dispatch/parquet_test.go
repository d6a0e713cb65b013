package dispatch_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestBlockedContainsAnyHash(t *testing.T) {
	hashes := newBlockedKeys[uint64]()
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, member := range []int{1, 7, 8, 70, 1025, len(hashes) - 1} {
			table := newBlockedTable(make([]byte, 37*blockedtable.BlockBytes))
			table.Add(hashes[member])
			guarded, first := newGuardedBlockedTables(t, table.Bytes()), slices.IndexFunc(hashes, table.Contains)
			forEachBatch(t, hashes, func(edge kerneltest.Edge, hashes []uint64, _ []bool) {
				if got := dispatch.BlockedContainsAnyHash(guarded[edge], hashes); got != (first < len(hashes)) {
					t.Fatalf("BlockedContainsAnyHash = %v for %d hashes with the first hit at index %d, want %v",
						got, len(hashes), first, !got)
				}
			})
		}
	})
}

func TestBlockedContainsOneParquet(t *testing.T) {
	// Each table bit is set with probability 3/4, so about 10% of the lookups return true.
	random, table := rand.New(rand.NewPCG(1, 2)), newBlockedTable(make([]byte, 37*blockedtable.BlockBytes))
	for i := range table.Bytes() {
		table.Bytes()[i] = byte(random.Uint32() | random.Uint32())
	}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, guarded := range newGuardedBlockedTables(t, table.Bytes()) {
			for range 500 {
				var value [16]byte
				low := random.Uint64()
				binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(value[:0], low), random.Uint64())
				for width, got := range map[int]bool{
					4:  dispatch.BlockedContainsOneParquet32(guarded, uint32(low)),
					8:  dispatch.BlockedContainsOneParquet64(guarded, low),
					16: dispatch.BlockedContainsOneParquet128(guarded, &value),
				} {
					if got != table.Contains(hashing.HashString(string(value[:width]))) {
						t.Fatalf("BlockedContainsOneParquet%d(%x) = %v, want %v", 8*width, value[:width], got, !got)
					}
				}
			}
		}
	})
}

func TestBlockedAddParquet128(t *testing.T) {
	values, random := make([][16]byte, 2100), rand.NewChaCha8([32]byte{})
	for i := range values {
		random.Read(values[i][:])
	}
	hash := func(value [16]byte) uint64 { return hashing.HashString(string(value[:])) }
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, blockCount := range blockedBlockCounts {
			checkBlockedAdds(t, blockCount, values, hash,
				func(table blockedtable.Table, values [][16]byte, _, _ []bool) {
					dispatch.BlockedAddParquet128(table, values)
				})
		}
	})
}
