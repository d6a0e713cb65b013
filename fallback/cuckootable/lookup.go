package cuckootable

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"sync/atomic"

	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

// Contains looks up an unhashed key in a table with no concurrent writer. It is inlined, so that a narrow
// table's lookup makes no call.
func (t *Table) Contains(key uint64) bool {
	return compiler.InlineLeaf(func() bool { return t.newProbeFunc()(t.locateHash(hashing.Mix(key, t.seed))) })
}

// newProbeFunc returns the lookup of a located key by non-atomic loads. It is a function literal because a method
// of this size would not be inlined.
func (t *Table) newProbeFunc() func(k Key) bool {
	return func(k Key) bool {
		switch {
		case t.slotWordBits == 64: // The slots have 16 bits.
			pattern := uint64(k.Tag) * t.lows
			return t.eitherHasZero(t.loadWord(16*uint64(k.Left))^pattern, t.loadWord(16*uint64(k.Right)+8)^pattern)
		case t.slotsPerWord == BucketSlots:
			return t.newNarrowProbeFunc()(k)
		case t.slotsPerWord == 2 && t.foldMask == 0:
			return t.containsInSlotPairs(k)
		}
		return t.containsWide(k)
	}
}

// containsInSlotPairs is the lookup of an unfolded table with two slots per slot word. Both buckets are compared with
// the same pattern, and a row's first and last slot word are at the row's boundaries.
func (t *Table) containsInSlotPairs(k Key) bool {
	pattern, left, right := uint64(k.Tag)*t.lows, uint64(k.Left)*t.slotBits, uint64(k.Right)*t.slotBits
	a := t.loadWord(left) ^ pattern
	b := t.loadWord(left+t.slotWordBits/8)>>(t.slotWordBits%8) ^ pattern
	c := t.loadWord(right+t.bucketBits/8)>>(t.bucketBits%8) ^ pattern
	d := t.loadWord(right+t.slotBits-8)>>(t.spareBits%64) ^ pattern
	return t.hasZeroFlag(t.flagSlots(a) & t.flagSlots(b) & t.flagSlots(c) & t.flagSlots(d))
}

// newNarrowProbeFunc returns the lookup of a narrow table, whose buckets are a row's first
// and last word. Once inlined, it keeps the table's constants in registers.
func (t *Table) newNarrowProbeFunc() func(k Key) bool {
	rows, rowBytes, spareBits, lows, ends := t.bytes, uintptr(t.slotBits), t.spareBits%64, t.lows, t.slotEnds
	return func(k Key) bool {
		pattern := uint64(k.Tag) * lows
		left := binary.LittleEndian.Uint64(memory.ArrayAt[[8]byte](rows, uintptr(k.Left)*rowBytes)[:])
		right := binary.LittleEndian.Uint64(memory.ArrayAt[[8]byte](rows, uintptr(k.Right)*rowBytes+rowBytes-8)[:])
		return ends.eitherHasZero(left^pattern, right>>spareBits^pattern)
	}
}

// GetPrefetchOffsets returns the table's memory and the offsets of both ends of the bytes that a lookup loads
// from each of a key's buckets, for prefetching.
func (t *Table) GetPrefetchOffsets(key uint64) (table []byte, a, b, c, d uintptr) {
	k := t.locateHash(hashing.Mix(key, t.seed))
	first, last := t.computeBucketOffset(k.Left, leftSide), t.computeBucketOffset(k.Right, rightSide)+t.bucketBits-1
	span := max(t.bucketBits, 64) - 1
	return t.bytes, uintptr(first / 8), uintptr((first + span) / 8), uintptr((last - span) / 8), uintptr(last / 8)
}

// ContainsShared is Contains for a shared table, which other goroutines may write to.
func (t *Table) ContainsShared(key uint64) bool {
	if !HasOrderedAccess {
		return t.containsWithRetry(key)
	}
	// The first attempt is outside the retry loop, which would spill k and its offsets to the stack.
	k := t.locateHash(hashing.Mix(key, t.seed))
	version := t.versions.selectCounter(k.Tag)
	before := atomic.LoadUint32(version)
	found := t.newProbeFunc()(k)
	if atomic.LoadUint32(version) != before {
		return t.containsWithRetry(key)
	}
	return found
}

// containsWithRetry is ContainsShared by atomic loads, for any platform.
func (t *Table) containsWithRetry(key uint64) (found bool) {
	k := t.locateHash(hashing.Mix(key, t.seed))
	for version := t.versions.selectCounter(k.Tag); ; {
		before := atomic.LoadUint32(version)
		switch pattern := uint64(k.Tag) * t.lows; {
		case t.slotWordBits == 64: // The slots have 16 bits.
			found = t.eitherHasZero(memory.AtomicLoad(t.bytes, 16*uintptr(k.Left))^pattern,
				memory.AtomicLoad(t.bytes, 16*uintptr(k.Right)+8)^pattern)
		case t.slotsPerWord == BucketSlots:
			found = t.eitherHasZero(t.loadSlotWord(uint64(2*k.Left)*t.bucketBits)^pattern,
				t.loadSlotWord(uint64(2*k.Right+1)*t.bucketBits)^pattern)
		default:
			found = t.containsAtomic(k)
		}
		if atomic.LoadUint32(version) == before || found {
			return found
		}
	}
}

// ContainsLocated reports whether either of k's buckets contains k. It does not retry, so no other goroutine may
// be writing to k's rows.
func (t *Table) ContainsLocated(k Key) bool {
	t.checkBucketIndexes(k)
	if !HasOrderedAccess && t.versions != nil {
		return t.containsAtomic(k)
	}
	return t.newProbeFunc()(k)
}

// containsAtomic is the lookup of any table by atomic loads.
func (t *Table) containsAtomic(k Key) bool {
	left, leftPattern := t.computeBucketOffset(k.Left, leftSide), t.encodeSlot(k.Left, k.Tag)*t.lows
	right, rightPattern := t.computeBucketOffset(k.Right, rightSide), t.encodeSlot(k.Right, k.Tag)*t.lows
	var flags uint64
	for end, lows, step := left+t.bucketBits, t.lows, t.slotWordBits; left < end; left, right = left+step, right+step {
		a, b := t.loadSlotWord(left)^leftPattern, t.loadSlotWord(right)^rightPattern
		flags |= (a-lows)&^a | (b-lows)&^b
	}
	return flags&t.highs != 0
}

// slotEnds caches a table's lows-1 and ^highs. They reduce the instruction count of a single-key lookup, so the CPU
// can overlap more cache misses.
type slotEnds struct{ belowLows, notHighs uint64 }

// eitherHasZero is flagZeroSlots(a)|flagZeroSlots(b) != 0 in fewer instructions.
func (e slotEnds) eitherHasZero(a, b uint64) bool {
	return e.hasZeroFlag(e.flagSlots(a) & e.flagSlots(b))
}

// flagSlots is the complement of flagZeroSlots, with unspecified bits between the flags.
func (e slotEnds) flagSlots(slotWord uint64) uint64 { return e.belowLows - slotWord | slotWord }

// hasZeroFlag reports whether the highest bit of any slot of flags is zero.
func (e slotEnds) hasZeroFlag(flags uint64) bool { return flags|e.notHighs != 1<<64-1 }

// ContainsGroup looks up at most batch.GroupKeys keys, and returns the number found.
func (t *Table) ContainsGroup(keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if len(t.bytes) > batch.SharedCacheBytes {
		t.LocateGroup(keys, new(Group)) // This prefetches, at the cost of locating the keys twice.
	}
	switch {
	case t.versions != nil:
		for i, key := range keys {
			found[i] = t.ContainsShared(key)
			hitCount += compiler.BoolToInt(found[i])
		}
	case t.slotsPerWord == BucketSlots && runtime.GOARCH == "arm64": // amd64 has too few registers.
		mixer, locator, probe := hashing.NewMixer(t.seed), t.locator, t.newNarrowProbeFunc()
		for i, key := range keys {
			found[i] = probe(locator.locateHash(mixer.Mix(key)))
		}
		hitCount = bytes.Count(compiler.BoolsAsBytes(found), []byte{1})
	default:
		for i, key := range keys {
			hit := t.Contains(key)
			found[i] = hit
			hitCount += compiler.BoolToInt(hit)
		}
	}
	return hitCount
}
