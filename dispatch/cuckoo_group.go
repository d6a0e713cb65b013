package dispatch

import (
	"fmt"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/kernels"
)

// A CuckooGroup is a group of located keys. The kernels do not check its bucket indexes, so
// only CuckooLocate can set them, and using a group with a table of a different
// BucketIndexCount panics.
//
// The functions that write a group need exclusive write access to the table. Readers of a
// shared table may run concurrently: a kernel rewrites adjacent slots with unchanged
// values.
type CuckooGroup struct {
	keys             cuckootable.Group
	keyCount         int
	bucketIndexCount uint32
}

// Len returns the number of keys.
func (g *CuckooGroup) Len() int { return g.keyCount }

// Key returns the i-th key.
func (g *CuckooGroup) Key(i int) cuckootable.Key { return cuckootable.KeyAt(&g.keys, i) }

// shouldUseKernel reports whether a kernel should process the keys of g starting at index from.
func (g *CuckooGroup) shouldUseKernel(t *cuckootable.Table, from int) bool {
	if g.bucketIndexCount != t.Shape().BucketIndexCount || from < 0 {
		panic(cuckooGroupError{g.bucketIndexCount, t.Shape().BucketIndexCount, from})
	}
	return Active() != Go && from < g.keyCount
}

// CuckooLocate sets g to the first keys of a batch, and prefetches their buckets.
func CuckooLocate(t *cuckootable.Table, keys []uint64, g *CuckooGroup) {
	g.locateKeys(t, keys, shouldPrefetch(t.Bytes()))
}

// CuckooLocateNext is CuckooLocate without prefetching: CuckooPut prefetches the buckets of its nextGroup.
func CuckooLocateNext(t *cuckootable.Table, keys []uint64, g *CuckooGroup) {
	g.locateKeys(t, keys, false)
}

func (g *CuckooGroup) locateKeys(t *cuckootable.Table, keys []uint64, prefetch bool) {
	bucketIndexCount, tagBits, fold := unpackCuckooShape(t)
	g.keyCount, g.bucketIndexCount = 0, uint32(bucketIndexCount)
	for c := range splitBatch(min(len(keys), batch.GroupKeys)) {
		g.keyCount = c.end
		if c.level == Go {
			t.LocateGroup(keys[:g.keyCount], &g.keys)
		} else {
			kernels.CuckooLocate(c.isAVX512(), t.Bytes(), prefetch, t.Seed(), bucketIndexCount, tagBits, fold,
				keys[:g.keyCount], &g.keys)
		}
		break // g contains only the first chunk, so that one level processes all of its keys.
	}
}

// CuckooPrefetchMoves prefetches the buckets that t.FindMove would read for the keys of g whose buckets are both
// full. At level Go it is a no-op, because prefetching is slower there.
func CuckooPrefetchMoves(t *cuckootable.Table, g *CuckooGroup) {
	if bucketIndexCount, tagBits, fold := unpackCuckooShape(t); g.shouldUseKernel(t, 0) {
		kernels.CuckooPrefetchMovesAVX2(t.Bytes(), tagBits, fold, &g.keys, 0, g.keyCount, bucketIndexCount)
	}
}

// CuckooPut is t.PutGroup for the keys of g starting at index from, or t.PutAbsentGroup if
// absent is not nil. It also prefetches the buckets of nextGroup.
func CuckooPut(t *cuckootable.Table, g, nextGroup *CuckooGroup, from int, absent []bool) (next, storedCount int) {
	_, tagBits, fold := unpackCuckooShape(t)
	useKernel, narrow := g.shouldUseKernel(t, from), t.Shape().SlotsPerWord() == cuckootable.BucketSlots
	var toPrefetch *cuckootable.Group
	if shouldPrefetch(t.Bytes()) {
		toPrefetch = &nextGroup.keys
	}
	switch {
	case absent != nil && !useKernel:
		return t.PutAbsentGroup(&g.keys, from, g.keyCount, absent)
	case absent != nil && narrow:
		return kernels.CuckooPutAbsentAVX2(t.Bytes(), tagBits, &g.keys, from, g.keyCount, toPrefetch,
			batch.SliceResults(absent, g.keyCount))
	case absent != nil:
		return kernels.CuckooPutAbsentWideAVX2(t.Bytes(), tagBits, fold, &g.keys, from, g.keyCount, toPrefetch,
			batch.SliceResults(absent, g.keyCount))
	case !useKernel:
		next = t.PutGroup(&g.keys, from, g.keyCount)
	case narrow:
		next = kernels.CuckooPutAVX2(t.Bytes(), tagBits, &g.keys, from, g.keyCount, toPrefetch)
	default:
		next = kernels.CuckooPutWideAVX2(t.Bytes(), tagBits, fold, &g.keys, from, g.keyCount, toPrefetch)
	}
	return next, next - from
}

// CuckooRemove is t.RemoveGroup for the keys of g starting at index from, but may stop at a
// key that has several copies, since a kernel cannot change versions. It returns the index
// of that key, or g.Len().
func CuckooRemove(t *cuckootable.Table, g *CuckooGroup, from int) (next, removedCount int) {
	switch _, tagBits, fold := unpackCuckooShape(t); {
	case !g.shouldUseKernel(t, from):
		return g.keyCount, t.RemoveGroup(&g.keys, from, g.keyCount)
	case t.Shape().SlotsPerWord() == cuckootable.BucketSlots && !t.IsShared():
		return g.keyCount, kernels.CuckooRemoveAVX2(t.Bytes(), tagBits, &g.keys, from, g.keyCount)
	default:
		return kernels.CuckooRemoveUniqueAVX2(t.Bytes(), tagBits, fold, &g.keys, from, g.keyCount)
	}
}

// A cuckooGroupError is a panic value. It is formatted lazily, so that shouldUseKernel is inlinable.
type cuckooGroupError struct {
	groupIndexCount, tableIndexCount uint32
	from                             int
}

func (e cuckooGroupError) Error() string {
	if e.from < 0 {
		return fmt.Sprintf("dispatch: from = %d, must not be negative", e.from)
	}
	return fmt.Sprintf("dispatch: group g was located with BucketIndexCount = %d, must equal table t's %d",
		e.groupIndexCount, e.tableIndexCount)
}
