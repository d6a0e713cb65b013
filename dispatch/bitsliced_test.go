package dispatch_test

import (
	"bytes"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/bitslicedtable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

// addBitslicedKeys adds keys one bit at a time, as a query locates them.
func addBitslicedKeys(data []byte, grid bitslicedtable.Grid, bandCount int, keys []uint64) (newKeyCount int) {
	bitIndexes := make([]uint8, bandCount)
	for _, key := range keys {
		hash, isNew := hashing.Mix(key, blockedSeed), false
		bitslicedtable.SelectBits(bitIndexes, hash)
		block := int(grid.LocateBlock(uint32(hash>>32), uint32(hash>>32)))
		for band, bit := range bitIndexes {
			target := &data[(block*bandCount+band)*bitslicedtable.BandBytes+int(bit/8)]
			isNew = isNew || band < bitslicedtable.BandsPerHash && *target>>(bit%8)&1 == 0
			*target |= 1 << (bit % 8)
		}
		if isNew {
			newKeyCount++
		}
	}
	return newKeyCount
}

func TestBitslicedAddMatchesBitwiseModel(t *testing.T) {
	keys := newBlockedKeys[uint64]()
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range []struct {
			stripeCount, columnCount uint32
			bandCount                int
		}{
			{1, 1, 4}, {4, 11, 4}, {1, 3, 1}, {1, 3, 3}, {1, 2, 5}, {1, 5, 7}, {1, 1, 8}, {2, 8, 10},
			{128, 11, 6}, // large enough to be prefetched
		} {
			grid := bitslicedtable.Grid{
				StripeCount: shape.stripeCount, ColumnCount: shape.columnCount, Salt: 0x47b6137b,
			}
			size := int(shape.stripeCount*shape.columnCount) * shape.bandCount * bitslicedtable.BandBytes
			if testing.Short() && size > batch.CoreCacheBytes {
				continue
			}
			arena := kerneltest.NewArena(t, size)
			forEachBatch(t, keys, func(edge kerneltest.Edge, keys []uint64, _ []bool) {
				want := make([]byte, size)
				table := bitslicedtable.New(kerneltest.CopyToEdge(arena, edge, want), grid, shape.bandCount)
				wantCount := addBitslicedKeys(want, grid, shape.bandCount, keys)
				gotCount := dispatch.BitslicedAdd(&table, blockedSeed, keys)
				if gotCount != wantCount {
					t.Fatalf("shape %+v: BitslicedAdd of %d keys = %d, want %d", shape, len(keys), gotCount, wantCount)
				}
				if !bytes.Equal(table.Bytes(), want) {
					t.Fatalf("shape %+v: table.Bytes() after BitslicedAdd of %d keys: %s",
						shape, len(keys), describeDifference(table.Bytes(), want))
				}
			})
		}
	})
}
