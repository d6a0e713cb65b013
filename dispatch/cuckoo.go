package dispatch

import (
	"math"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/kernels"
)

// CuckooContains looks up keys and returns the number found. In a shared table it may miss
// a key whose version changes during the call.
func CuckooContains(t *cuckootable.Table, keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if batch.IsShort(len(keys)) && !t.IsShared() {
		return batch.TestEach(keys, found, func(key uint64) bool { return t.Contains(key) })
	}
	for c := range splitBatch(len(keys)) {
		table, seed, keys, found := t.Bytes(), t.Seed(), keys[c.start:c.end], found[c.start:]
		bucketIndexCount, tagBits, fold := unpackCuckooShape(t)
		switch slotsPerWord, fits32Bits := t.Shape().SlotsPerWord(), uint64(len(table)) <= math.MaxUint32; {
		case c.level == Go:
			hitCount += t.ContainsGroup(keys, found)
		case slotsPerWord == 4 && tagBits == 16:
			hitCount += kernels.CuckooContains16(c.isAVX512(), table, shouldPrefetch(table), seed,
				bucketIndexCount, tagBits, fold, keys, found)
		case slotsPerWord == 4 && fits32Bits:
			hitCount += kernels.CuckooContainsPacked(c.isAVX512(), table, shouldPrefetch(table), seed,
				bucketIndexCount, tagBits, fold, keys, found)
		case slotsPerWord == 2 && fits32Bits:
			hitCount += kernels.CuckooContainsPairs(c.isAVX512(), table, shouldPrefetch(table), seed,
				bucketIndexCount, tagBits, fold, keys, found)
		default:
			hitCount += kernels.CuckooContainsAny(c.isAVX512(), table, shouldPrefetch(table), seed,
				bucketIndexCount, tagBits, fold, keys, found)
		}
	}
	return hitCount
}

// unpackCuckooShape returns a table's shape as kernel arguments.
func unpackCuckooShape(t *cuckootable.Table) (bucketIndexCount, tagBits, fold uint64) {
	shape := t.Shape()
	if shape.BucketIndexCount == 0 {
		panic("dispatch: t.Shape().BucketIndexCount = 0, must be positive: t must be initialized with Init")
	}
	return uint64(shape.BucketIndexCount), uint64(shape.TagBits), uint64(shape.Fold)
}

// CuckooUnfold is t.Unfold.
func CuckooUnfold(t *cuckootable.Table, dst []byte) {
	if Active() == Go {
		t.Unfold(dst)
		return
	}
	// A row of 8 slots is SlotBits bytes, and unfolds into two rows of narrower slots. The kernel reads and writes
	// up to one word past its last row.
	rowBytes := t.Shape().SlotBits()
	pairBytes := 2 * (rowBytes - 1)
	for c := range splitBatch(int(t.Shape().Rows())) {
		rows, pairs := t.Bytes()[c.start*rowBytes:c.end*rowBytes+8], dst[c.start*pairBytes:c.end*pairBytes+8:len(dst)]
		kernels.CuckooUnfoldAVX2(rows, pairs, uint64(rowBytes), c.end-c.start)
	}
}
