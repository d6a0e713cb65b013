package cuckootable

import (
	"encoding/binary"
	"math/bits"
	"runtime"

	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

// A Table is a view of rows, with the constants that its shape implies. It must be initialized with Init. Contains,
// ContainsLocated and ContainsGroup work at any alignment. Other methods need word-aligned rows.
type Table struct {
	bytes    []byte
	shape    Shape
	seed     uint64
	versions *versions // nil unless the table is shared

	locator
	foldMask                   uint32
	slotBits, bucketBits       uint64
	slotsPerWord, slotWordBits uint64
	highs                      uint64 // the highest bit of each slot in a slot word
	gatherFactor               uint64 // a factor that packs the bits of highs into bits 60 to 63
	spareBits                  uint64 // 64-slotWordBits
	wordMasks
	rowWords *rowWords
}

// Init makes t a table that uses bytes in place. It reports false, and leaves t unchanged, unless shape is
// valid and len(bytes) equals shape.Bytes().
func (t *Table) Init(shape Shape, bytes []byte, seed uint64) (ok bool) {
	if !shape.IsValid() || shape.Bytes() != uint64(len(bytes)) {
		return false
	}
	slotBits, slots := uint64(shape.SlotBits()), uint64(shape.SlotsPerWord())
	masks := newWordMasks(slotBits, slots, 0)
	var gatherFactor uint64
	for i := range slots {
		gatherFactor |= 1 << ((61 + i - (i+1)*slotBits) % 64)
	}
	t.bytes, t.shape, t.seed, t.versions = bytes, shape, seed, nil
	t.bucketIndexCount, t.tagMask, t.sumShift = shape.BucketIndexCount, 1<<shape.TagBits-1,
		uint64(bits.LeadingZeros32(shape.BucketIndexCount)+1)
	t.foldMask, t.tagHash = 1<<shape.Fold-1, tagHash{tagFactor, tagXorMask}
	t.slotBits, t.bucketBits, t.slotsPerWord, t.slotWordBits = slotBits, BucketSlots*slotBits, slots, slots*slotBits
	t.wordMasks, t.highs = masks, ^masks.notHighs
	t.gatherFactor, t.spareBits, t.rowWords = gatherFactor, 64-t.slotWordBits, &rowWordsBySlotBits[slotBits]
	return true
}

// Bytes returns the rows and their padding. The result is nil only in the zero value.
func (t *Table) Bytes() []byte { return t.bytes }

// Shape returns the table's geometry.
func (t *Table) Shape() Shape { return t.shape }

// Seed returns the seed that keys are mixed with.
func (t *Table) Seed() uint64 { return t.seed }

// A Key is a located key: its two bucket indexes and its tag. Doubling the table changes no field. Methods
// panic if one of its bucket indexes is outside their table.
type Key struct{ Left, Right, Tag uint32 }

// Locate finds the bucket indexes and tag of an unhashed key.
func (t *Table) Locate(key uint64) (k Key) {
	compiler.InlineLeaf(func() bool {
		k = t.locateHash(hashing.Mix(key, t.seed))
		return true
	})
	return k
}

// A locator holds the constants needed to locate keys. A loop can keep it in registers.
type locator struct {
	bucketIndexCount, tagMask uint32
	sumShift                  uint64
	tagHash                   // for arm64, which would rebuild the constants for each key
}

type tagHash struct{ factor, xorMask uint32 }

// The constants of the hash of a tag.
const tagFactor, tagXorMask = 0x9e3779b1, 0x55555555

func (l locator) locateHash(hash uint64) Key {
	left, tag := hashing.ReduceRange(uint32(hash>>32), l.bucketIndexCount), max(uint32(hash)&l.tagMask, 1)
	return Key{left, l.computeAlternateIndex(left, tag), tag}
}

// computeAlternateIndex returns a tag's alternate bucket index. The two indexes sum, modulo bucketIndexCount, to a hash
// of the tag. That hash's range is a power of two, which avoids a wide multiply in the kernels, and its xor prevents
// the sums of consecutive tags from forming an arithmetic progression.
func (l locator) computeAlternateIndex(bucketIndex, tag uint32) uint32 {
	if runtime.GOARCH == "arm64" {
		tag = tag*l.factor ^ l.xorMask
	} else {
		tag = tag*tagFactor ^ tagXorMask
	}
	other := uint32(uint64(tag)>>(l.sumShift%64)) - bucketIndex
	return other + l.bucketIndexCount&uint32(int32(other)>>31)
}

// checkBucketIndexes panics if a bucket index of k is out of range, as for a key located in
// another table.
func (t *Table) checkBucketIndexes(k Key) {
	if k.Left >= t.bucketIndexCount || k.Right >= t.bucketIndexCount {
		panic(keyError{k.Left, k.Right, t.bucketIndexCount})
	}
}

// Row returns the row of a bucket index.
func (t *Table) Row(bucketIndex uint32) uint32 { return bucketIndex >> (t.shape.Fold % 32) }

// The side indexes of a row's left and right bucket.
const leftSide, rightSide = 0, 1

// computeBucketOffset returns the offset, in bits, of one of a bucket index's buckets.
func (t *Table) computeBucketOffset(bucketIndex, side uint32) uint64 {
	return uint64(2*t.Row(bucketIndex)+side) * t.bucketBits
}

// encodeSlot returns the slot value for tag at bucketIndex.
func (t *Table) encodeSlot(bucketIndex, tag uint32) uint64 {
	return uint64(bucketIndex&t.foldMask)<<(t.shape.TagBits%64) | uint64(tag)
}

// flagZeroSlots flags the slots of a slot word that are zero, by their highest bits. The lowest flag is exact.
// A borrow may set spurious flags above it.
func (t *Table) flagZeroSlots(slotWord uint64) uint64 {
	return (slotWord - t.lows) &^ slotWord & t.highs
}

func (t *Table) loadWord(offset uint64) uint64 {
	return binary.LittleEndian.Uint64(memory.ArrayAt[[8]byte](t.bytes, uintptr(offset))[:])
}

// loadSlotWordNonAtomic is loadSlotWord for a table with no concurrent writer.
func (t *Table) loadSlotWordNonAtomic(bit uint64) uint64 { return t.loadWord(bit/8) >> (bit % 8) }

// loadSlotWord atomically reads slotWordBits bits from an offset, with any bits above them. It loads two
// aligned words, except on amd64, whose atomic loads keep their order at any alignment. Either way it may tear
// a slot that is being written, but never an unchanged one.
func (t *Table) loadSlotWord(bit uint64) uint64 {
	if runtime.GOARCH == "amd64" {
		return memory.AtomicLoad(t.bytes, uintptr(bit/8)) >> (bit % 8)
	}
	return memory.AtomicLoad(t.bytes, uintptr(bit/64*8))>>(bit%64) |
		memory.AtomicLoad(t.bytes, uintptr((bit+t.slotWordBits-1)/64*8))<<1<<(^bit%64)
}

// xorBitsNonAtomic is xorBits for a table that is not shared.
func (t *Table) xorBitsNonAtomic(bit, value uint64) {
	word := memory.ArrayAt[[8]byte](t.bytes, uintptr(bit/8))[:]
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)^value<<(bit%8))
}

// xorBits xors value into the slot at an offset, to fill it or to empty it. In a shared table it is atomic,
// since a word may span rows that other writers have locked.
func (t *Table) xorBits(bit, value uint64) {
	if t.versions == nil {
		t.xorBitsNonAtomic(bit, value)
		return
	}
	memory.AtomicXor(t.bytes, uintptr(bit/64*8), value<<(bit%64))
	if rest := value >> 1 >> (^bit % 64); rest != 0 {
		memory.AtomicXor(t.bytes, uintptr(bit/64*8+8), rest)
	}
}
