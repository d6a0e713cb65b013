package cuckootable

import (
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

// A Group holds the left bucket indexes, right bucket indexes and tags of located keys.
type Group = [3][batch.GroupKeys]uint32

// KeyAt returns a group's i-th key.
func KeyAt(g *Group, i int) Key { return Key{g[0][i], g[1][i], g[2][i]} }

// LocateGroup locates keys into g, and prefetches their buckets.
func (t *Table) LocateGroup(keys []uint64, g *Group) {
	for i, key := range keys {
		k := t.locateHash(hashing.Mix(key, t.seed))
		g[0][i], g[1][i], g[2][i] = k.Left, k.Right, k.Tag
	}
	if len(t.bytes) <= batch.CoreCacheBytes {
		return
	}
	var sum byte
	for i := range keys {
		sum += t.prefetchByte(t.computeBucketOffset(g[leftSide][i], leftSide)) +
			t.prefetchByte(t.computeBucketOffset(g[rightSide][i], rightSide))
	}
	compiler.KeepLoads(sum)
}

// prefetchByte loads a byte from the cache line of a bit offset, to prefetch it.
func (t *Table) prefetchByte(bit uint64) byte {
	if t.versions != nil {
		return byte(memory.AtomicLoad(t.bytes, uintptr(bit/64*8)))
	}
	return memory.ArrayAt[[1]byte](t.bytes, uintptr(bit/8))[0]
}

// PutGroup is Put for keys from to to-1 of a group. It returns the index of the first key whose insert fails, or to.
func (t *Table) PutGroup(g *Group, from, to int) (next int) {
	for next = from; next < to && t.Put(KeyAt(g, next)); next++ {
	}
	return next
}

// PutAbsentGroup is PutGroup that skips the keys that the table contains. It sets absent[i] for each key before next.
func (t *Table) PutAbsentGroup(g *Group, from, to int, absent []bool) (next, storedCount int) {
	for next = from; next < to; next++ {
		k := KeyAt(g, next)
		missing := !t.ContainsLocated(k)
		if missing && !t.Put(k) {
			break
		}
		absent[next] = missing
		storedCount += compiler.BoolToInt(missing)
	}
	return next, storedCount
}

// RemoveGroup is Remove for keys from to to-1 of a group.
func (t *Table) RemoveGroup(g *Group, from, to int) (removedCount int) {
	for i := from; i < to; i++ {
		removedCount += compiler.BoolToInt(t.Remove(KeyAt(g, i)))
	}
	return removedCount
}
