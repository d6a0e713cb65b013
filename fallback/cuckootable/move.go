package cuckootable

import (
	"math/bits"

	"github.com/winnow/winnow/internal/cpulevel"
)

// A Bucket is a bucket's number: 2*row for a left bucket, and 2*row+1 for a right bucket. Methods panic if it
// is outside their table.
type Bucket uint32

// Row returns the bucket's row.
func (b Bucket) Row() uint32 { return uint32(b / 2) }

// Buckets returns a key's two buckets.
func (t *Table) Buckets(k Key) (left, right Bucket) {
	return Bucket(2*t.Row(k.Left) + leftSide), Bucket(2*t.Row(k.Right) + rightSide)
}

// A Move relocates the key in a slot to its alternate bucket.
type Move struct {
	from, to                Bucket
	source, target          uint64 // the offsets of the slots, in bits
	fromIndex, toIndex, tag uint32
}

// From returns the source bucket.
func (m *Move) From() Bucket { return m.from }

// To returns the destination bucket.
func (m *Move) To() Bucket { return m.to }

// Key returns the key that moves.
func (m *Move) Key() Key {
	if m.from%2 == leftSide {
		return Key{m.fromIndex, m.toIndex, m.tag}
	}
	return Key{m.toIndex, m.fromIndex, m.tag}
}

// ChainAfter sets m's target slot to the source slot of other.
func (m *Move) ChainAfter(other *Move) { m.target = other.source }

// locateBucket returns the offset of a bucket, in bits, and the first bucket index of its row.
func (t *Table) locateBucket(b Bucket) (bit uint64, firstIndex uint32) {
	if b.Row() >= t.Row(t.bucketIndexCount) {
		panic(bucketError{b, t.bucketIndexCount, t.shape.Fold})
	}
	return uint64(b) * t.bucketBits, b.Row() << (t.shape.Fold % 32)
}

// readStoredKey returns the bucket index and tag of the key in the slot at an offset.
func (t *Table) readStoredKey(firstIndex uint32, bit uint64) (bucketIndex, tag uint32) {
	value := t.loadSlotWord(bit)
	return firstIndex | uint32(value>>(t.shape.TagBits%64))&t.foldMask, uint32(value) & t.tagMask
}

// findAlternateBucket returns the bucket of bucketIndex on the side opposite to b.
func (t *Table) findAlternateBucket(b Bucket, bucketIndex uint32) Bucket {
	return Bucket(2*t.Row(bucketIndex)) + ^b%2
}

// PlanMove sets m to the move of the key in one of a bucket's slots, without a
// target slot. It reports false if the slot is empty.
func (t *Table) PlanMove(b Bucket, slot int, m *Move) bool {
	bit, firstIndex := t.locateBucket(b)
	bit += uint64(slot) % BucketSlots * t.slotBits
	bucketIndex, tag := t.readStoredKey(firstIndex, bit)
	other := t.computeAlternateIndex(bucketIndex, tag)
	m.from, m.to, m.source, m.fromIndex, m.toIndex, m.tag =
		b, t.findAlternateBucket(b, other), bit, bucketIndex, other, tag
	return tag != 0
}

// FindMove sets m to the move of a bucket's first key whose alternate bucket has an empty
// slot, and reports whether there is one.
func (t *Table) FindMove(b Bucket, m *Move) bool {
	if t.slotsPerWord < BucketSlots {
		return t.findMoveWide(b, m)
	}
	bucket, bucketIndex := t.locateBucket(b)
	tags := t.loadSlotWord(bucket)
	for slot := uint64(0); slot < BucketSlots; slot, tags = slot+1, tags>>(t.slotBits%64) {
		tag := uint32(tags) & t.tagMask
		other := t.computeAlternateIndex(bucketIndex, tag)
		to := Bucket(2*other) + ^b%2
		bit := uint64(to) * t.bucketBits
		if empty := t.flagZeroSlots(t.loadSlotWord(bit)); empty != 0 && tag != 0 {
			*m = Move{b, to, bucket + slot*t.slotBits, bit + t.findLowestSlot(empty), bucketIndex, other, tag}
			return true
		}
	}
	return false
}

func (t *Table) findMoveWide(b Bucket, m *Move) bool {
	bucket, firstIndex := t.locateBucket(b)
	for source := bucket; source < bucket+t.bucketBits; source += t.slotBits {
		bucketIndex, tag := t.readStoredKey(firstIndex, source)
		other := t.computeAlternateIndex(bucketIndex, tag)
		to := t.findAlternateBucket(b, other)
		for bit, end := uint64(to)*t.bucketBits, uint64(to+1)*t.bucketBits; bit < end; bit += t.slotWordBits {
			if empty := t.flagZeroSlots(t.loadSlotWord(bit)); empty != 0 && tag != 0 {
				*m = Move{b, to, source, bit + t.findLowestSlot(empty), bucketIndex, other, tag}
				return true
			}
		}
	}
	return false
}

// findLowestSlot returns the offset in its slot word of the lowest flagged slot.
func (t *Table) findLowestSlot(flags uint64) uint64 {
	return uint64(bits.TrailingZeros64(flags)) + 1 - t.slotBits
}

// Move applies m. In a shared table it reports false, and changes nothing, if one of the
// slots has changed since the move was planned.
func (t *Table) Move(m *Move) bool { return t.applyMove(m, 0, false) }

// MoveAndPut applies the moves of path in order, and stores k in the slot that the last one
// empties, which must be in one of its buckets. No other goroutine may be writing.
func (t *Table) MoveAndPut(path []Move, k Key) {
	// cpulevel.Level > 0 implies amd64 without the race detector. On amd64, readers observe non-atomic stores in
	// order, and those stores avoid the cross-core stall of an atomic store.
	nonAtomic, last := cpulevel.Level > 0, len(path)-1
	for i := range last {
		t.applyMove(&path[i], 0, nonAtomic)
	}
	bucketIndex := k.Left ^ (k.Left^k.Right)&-uint32(path[last].from%2) // on the side of path[last].from
	t.applyMove(&path[last], t.encodeSlot(bucketIndex, k.Tag), nonAtomic)
}

// applyMove applies m, and leaves value in the slot that it empties.
func (t *Table) applyMove(m *Move, value uint64, nonAtomic bool) bool {
	if end := 8 * uint64(len(t.bytes)); m.source+64 >= end || m.target+64 >= end {
		panic(moveError{m.source, m.target, end})
	}
	before, after := t.encodeSlot(m.fromIndex, m.tag), t.encodeSlot(m.toIndex, m.tag)
	if t.versions == nil || nonAtomic {
		t.xorBitsNonAtomic(m.target, after)
		if t.versions != nil {
			*t.versions.selectCounter(m.tag)++
		}
		t.xorBitsNonAtomic(m.source, before^value)
		return true
	}
	if (t.loadSlotWord(m.source)^before|t.loadSlotWord(m.target))<<(-t.slotBits%64) != 0 {
		return false
	}
	t.xorBits(m.target, after)
	t.incrementVersion(m.tag)
	t.xorBits(m.source, before^value)
	return true
}
