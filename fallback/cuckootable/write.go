package cuckootable

import (
	"math/bits"

	"github.com/winnow/winnow/internal/compiler"
)

// A searchMask selects either the slots that match a key or the empty slots. Its value
// masks the pattern that slots are compared with.
type searchMask uint64

const (
	emptySlots    searchMask = 0
	matchingSlots searchMask = 1<<64 - 1
)

// scanBuckets returns a bit for each slot in k's buckets that target selects, with the left bucket's slots in
// the low bits.
func (t *Table) scanBuckets(k Key, target searchMask) (slots uint64) {
	t.checkBucketIndexes(k)
	left, leftPattern := t.computeBucketOffset(k.Left, leftSide), t.encodeSlot(k.Left, k.Tag)*t.lows&uint64(target)
	right, rightPattern := t.computeBucketOffset(k.Right, rightSide), t.encodeSlot(k.Right, k.Tag)*t.lows&uint64(target)
	for slot := uint64(0); slot < BucketSlots; slot += t.slotsPerWord {
		slots |= (t.maskZeroSlots(t.loadSlotWord(left)^leftPattern) |
			t.maskZeroSlots(t.loadSlotWord(right)^rightPattern)<<4) << (slot % 4)
		left, right = left+t.slotWordBits, right+t.slotWordBits
	}
	return slots
}

// maskZeroSlots returns a bit for each slot of a slot word that is zero, and for no other.
func (t *Table) maskZeroSlots(slotWord uint64) uint64 {
	return t.highs &^ ((slotWord | t.highs) - t.lows | slotWord) * t.gatherFactor >> 60
}

// CountCopies counts the slots that contain k.
func (t *Table) CountCopies(k Key) int { return bits.OnesCount64(t.scanBuckets(k, matchingSlots)) }

// Put stores k in the less loaded of its buckets, unless both are full.
func (t *Table) Put(k Key) bool { return t.putOrRemoveKey(k, emptySlots) }

// Remove empties the first slot that contains k.
func (t *Table) Remove(k Key) bool { return t.putOrRemoveKey(k, matchingSlots) }

// putOrRemoveKey is Put or Remove. Slots fill from the lowest, so the less loaded bucket has the numerically
// greater empty-slot flags.
func (t *Table) putOrRemoveKey(k Key, target searchMask) bool {
	if t.slotsPerWord < BucketSlots || t.versions != nil {
		return t.putOrRemoveKeyGeneric(k, target)
	}
	// This stores to both buckets, because a store whose address depends on a table load stalls later loads on
	// CPUs that do not speculate past it.
	t.checkBucketIndexes(k)
	leftAt, rightAt, pattern := uint64(2*k.Left)*t.bucketBits, uint64(2*k.Right+1)*t.bucketBits,
		uint64(k.Tag)*t.lows&uint64(target)
	left, right := t.flagZeroSlots(t.loadWord(leftAt/8)^pattern),
		t.flagZeroSlots(t.loadSlotWordNonAtomic(rightAt)^pattern)
	right &^= uint64(target) & -uint64(compiler.BoolToInt(left != 0)) // Remove selects the left bucket first.
	onRight := -uint64(compiler.BoolToInt(right > left))
	flags := left ^ (left^right)&onRight
	change := flags & -flags >> ((t.slotBits - 1) % 64) * uint64(k.Tag)
	t.xorBitsNonAtomic(leftAt, change&^onRight)
	t.xorBitsNonAtomic(rightAt, change&onRight)
	return flags != 0
}

// putOrRemoveKeyGeneric is putOrRemoveKey for any table.
func (t *Table) putOrRemoveKeyGeneric(k Key, target searchMask) bool {
	slots := t.scanBuckets(k, target)
	switch {
	case slots == 0:
		return false
	case target == emptySlots:
		slots &^= uint64(compiler.BoolToInt(slots>>4 > slots&0xf) * 0xf)
	case slots&(slots-1) != 0:
		t.incrementVersion(k.Tag)
	}
	slot := uint32(bits.TrailingZeros64(slots))
	bucketIndex := k.Left ^ (k.Left^k.Right)&-(slot/BucketSlots) // A branch would be mispredicted half the time.
	t.xorBits(t.computeBucketOffset(bucketIndex, leftSide)+uint64(slot)*t.slotBits, t.encodeSlot(bucketIndex, k.Tag))
	return true
}
