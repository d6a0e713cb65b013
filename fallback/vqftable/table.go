// Package vqftable is the table of a vector quotient filter: an even number of blocks, from 2 to 2^29. A key
// has a fingerprint and two blocks, and is stored in the less loaded block. Every operation stays in bounds,
// for any table contents.
package vqftable

import (
	"fmt"
	"iter"
	"math/bits"

	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

const maxBlocks = 1 << 29

// A Table is a view of blocks. Using the zero value panics.
type Table struct {
	bytes       []byte
	versions    []uint32 // nil unless the table is shared
	layout      *layout
	seed        uint64
	blockCount  uint32
	versionMask uint32
	width       Width
}

// Init makes a table use bytes in place, if they are a valid number of blocks.
func (t *Table) Init(bytes []byte, width Width, seed uint64) (ok bool) {
	blockCount := uint(len(bytes)) / BlockBytes
	if blockCount == 0 || blockCount > maxBlocks || len(bytes)%(2*BlockBytes) != 0 || width != Narrow && width != Wide {
		return false
	}
	t.bytes, t.layout, t.blockCount, t.width = bytes, width.layout(), uint32(blockCount), width
	t.seed, t.versions, t.versionMask = seed, nil, 0
	return true
}

// Bytes returns the blocks. The result is nil only in the zero value.
func (t *Table) Bytes() []byte { return t.bytes }

// Blocks returns the number of blocks.
func (t *Table) Blocks() uint32 { return t.blockCount }

// Width returns the width of the tags.
func (t *Table) Width() Width { return t.width }

// Seed returns the seed that keys are mixed with.
func (t *Table) Seed() uint64 { return t.seed }

// IsWide reports whether the width is Wide.
func (t *Table) IsWide() bool { return t.width == Wide }

// A Key is a located key: its two blocks and its fingerprint. The table treats two keys
// that differ only in the order of the blocks as equal, and distinguishes all others.
type Key struct {
	First, Second uint32 // blocks
	Fingerprint   uint32 // bucket<<16 | tag
}

// RestrictTo confines an operation to one of the key's blocks.
func (k Key) RestrictTo(block uint32) Key { return Key{block, block, k.Fingerprint} }

// Hash mixes key with the seed. It is separate from LocateHash so that both fit the inlining budget.
func (t *Table) Hash(key uint64) uint64 { return hashing.Mix(key, t.seed) }

// LocateHash derives a block index from a hash's high 32 bits, and a fingerprint from its low 32 bits.
func (t *Table) LocateHash(hash uint64) Key {
	return t.completeKey(uint32(hash>>32*uint64(t.blockCount)>>32),
		uint32(hash)>>16*t.layout.bucketCount&^0xffff|uint32(hash)&t.layout.tagMask)
}

// completeKey finds a fingerprint's other block. The two block indexes sum, modulo the number of blocks, to a
// hash of the fingerprint, so either can be computed from the other. The sum is odd and the number of blocks
// even, so they are never the same block.
func (t *Table) completeKey(block, fingerprint uint32) Key {
	other := uint32(uint64(fingerprint*0x9e3779b1)*uint64(t.blockCount)>>32) | 1 - block
	return Key{block, other + t.blockCount&uint32(int32(other)>>31), fingerprint}
}

// CheckKey panics unless a key's blocks and bucket are in the table.
func (t *Table) CheckKey(k Key) {
	if k.First >= t.blockCount || k.Second >= t.blockCount || k.Fingerprint>>16 >= t.layout.bucketCount {
		panic(keyError{k, t.blockCount, t.layout.bucketCount})
	}
}

// A keyError is a panic value. It is formatted lazily, so that CheckKey is inlinable.
type keyError struct {
	key                     Key
	blockCount, bucketCount uint32
}

func (e keyError) Error() string {
	return fmt.Sprintf("vqftable: k.First = %d and k.Second = %d must be less than Blocks() = %d, "+
		"and k.Fingerprint>>16 = %d must be less than the bucket count %d",
		e.key.First, e.key.Second, e.blockCount, e.key.Fingerprint>>16, e.bucketCount)
}

func (t *Table) blockAt(index uint32) *block {
	return memory.ArrayAt[block](t.bytes, uintptr(index)*BlockBytes)
}

// GetPrefetchOffsets returns the table's memory and the offsets of both ends of a key's blocks,
// for prefetching.
func (t *Table) GetPrefetchOffsets(key uint64) (table []byte, a, b, c, d uintptr) {
	k := t.LocateHash(t.Hash(key))
	first, second := uintptr(k.First)*BlockBytes, uintptr(k.Second)*BlockBytes
	return t.bytes, first, first + BlockBytes - 1, second, second + BlockBytes - 1
}

// Contains reports whether either block contains k.Fingerprint.
func (t *Table) Contains(k Key) bool {
	t.CheckKey(k)
	first, second := t.blockAt(k.First), t.blockAt(k.Second)
	if t.versions != nil {
		first, second = t.loadBlock(k.First, new(block)), t.loadBlock(k.Second, new(block))
	}
	matches, _, _ := t.layout.findFingerprint(first, second, k.Fingerprint)
	return matches != 0
}

// HasFreeSlot reports whether a block has a free slot. The table must be aligned.
func (t *Table) HasFreeSlot(index uint32) bool {
	return index < t.blockCount && uint(t.blockAt(index).countTags(t.width)) < t.layout.slotCount
}

// SelectEmptierBlock returns the less loaded block, or k.First on a tie, and whether it has a free slot. The
// table must be aligned.
func (t *Table) SelectEmptierBlock(k Key) (block uint32, hasFreeSlot bool) {
	t.CheckKey(k)
	first, second := t.blockAt(k.First).countTags(t.width), t.blockAt(k.Second).countTags(t.width)
	return k.First ^ (k.First^k.Second)&-uint32(compiler.BoolToInt(second < first)),
		uint(min(first, second)) < t.layout.slotCount
}

// Add inserts k.Fingerprint into the less loaded block. It reports false, and changes nothing, if both are full.
func (t *Table) Add(k Key) bool {
	index, hasFreeSlot := t.SelectEmptierBlock(k)
	switch b := t.blockAt(index); {
	case !hasFreeSlot:
	case t.versions == nil:
		b.insertFingerprint(t.layout, k.Fingerprint)
	default:
		b = t.loadBlock(index, new(block))
		b.insertFingerprint(t.layout, k.Fingerprint)
		t.storeBlock(index, b)
	}
	return hasFreeSlot
}

// Remove removes one copy of the fingerprint from the first block that has one.
func (t *Table) Remove(k Key) bool {
	t.CheckKey(k)
	first, second := t.blockAt(k.First), t.blockAt(k.Second)
	if t.versions != nil {
		first, second = t.loadBlock(k.First, new(block)), t.loadBlock(k.Second, new(block))
	}
	matches, blockChoice, start := t.layout.findFingerprint(first, second, k.Fingerprint)
	if matches == 0 {
		return false
	}
	index := k.First ^ (k.First^k.Second)&-uint32(blockChoice)
	slot := start + uint(bits.TrailingZeros64(matches))*t.layout.tagsPerWord/64
	if t.versions == nil {
		t.blockAt(index).removeFingerprint(t.layout, slot, k.Fingerprint)
		return true
	}
	b := [...]*block{first, second}[blockChoice]
	b.removeFingerprint(t.layout, slot, k.Fingerprint)
	t.storeBlock(index, b)
	return true
}

// StoredKeys yields every key in k's blocks, with the block that contains it as First. During concurrent
// writes, it may yield keys that are not stored.
func (t *Table) StoredKeys(k Key) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		t.CheckKey(k)
		for _, index := range [...]uint32{k.First, k.Second} {
			b := t.loadBlock(index, new(block))
			low, high := b.loadMetadata(t.layout)
			for slot := 0; slot < t.width.Slots() && low|high != 0; slot++ {
				position := bits.TrailingZeros64(low)
				if low == 0 {
					position += bits.TrailingZeros64(high)
					high &= high - 1
				}
				low &= low - 1
				bucket, tag := uint32(position-slot), uint32(b.loadWord(uint(slot)*t.layout.tagBytes))&t.layout.tagMask
				if bucket < t.layout.bucketCount && !yield(t.completeKey(index, bucket<<16|tag)) {
					return
				}
			}
		}
	}
}

// Validate counts the keys, and reports whether the table is valid: no block has
// more tags than slots, or a tag past its last bucket.
func (t *Table) Validate() (keyCount uint64, valid bool) {
	l := t.layout
	for index := range t.blockCount {
		low, high := t.blockAt(index).loadMetadata(l)
		count, usedBits := bits.OnesCount64(low)+bits.OnesCount64(high), bits.Len64(low)
		if high != 0 {
			usedBits = 64 + bits.Len64(high)
		}
		if count > int(l.slotCount) || usedBits-count >= int(l.bucketCount) {
			return 0, false
		}
		keyCount += uint64(count)
	}
	return keyCount, true
}
