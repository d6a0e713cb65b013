// Package cuckootable is the table of a cuckoo filter.
//
// A key has a tag, which is never zero, a left bucket index and a right bucket index.
// Either index can be computed from the other and the tag. The table is a list of rows,
// each a left and a right bucket of four slots, and the key is in the left bucket of its
// left bucket index or the right bucket of its right bucket index. An empty slot is zero.
// Slots are packed without gaps, so a row has as many bytes as a slot has bits.
//
// In a table that can double, 2^Fold adjacent bucket indexes share a row, and a slot holds
// the low Fold bits of its bucket index above the tag. Such a table returns the same
// results as the unfolded one, and doubles without needing the keys.
package cuckootable

// The limits of a Shape.
const (
	MaxBucketIndexCount = 1 << 30
	MinTagBits          = 8 // With fewer bits, nine keys share both buckets too frequently.
	MaxTagBits          = 32
	MaxSlotBits         = 57 // A slot at any bit offset is still one 64-bit load.
)

// MaxNarrowSlotBits is the maximum slot width at which a whole bucket fits in a slot word.
const MaxNarrowSlotBits = 64 / BucketSlots

// maxPairSlotBits is the maximum slot width at which two slots, at any bit offset, fit in a slot word.
const maxPairSlotBits = 28

// The slots in a bucket, and in a row of two buckets.
const (
	BucketSlots = 4
	RowSlots    = 2 * BucketSlots
)

// A Shape is the geometry of a table.
type Shape struct {
	BucketIndexCount uint32 // a multiple of 2^Fold
	TagBits          uint8
	Fold             uint8
}

// Rows is the number of rows.
func (s Shape) Rows() uint32 { return s.BucketIndexCount >> s.Fold }

// Slots is the number of slots.
func (s Shape) Slots() uint64 { return uint64(s.Rows()) * RowSlots }

// SlotBits is the width of a slot.
func (s Shape) SlotBits() int { return int(s.TagBits) + int(s.Fold) }

// Bytes is the size of the table: whole words, and one padding word for loads past the last slot.
func (s Shape) Bytes() uint64 { return (uint64(s.Rows())*uint64(s.SlotBits())+7)&^7 + 8 }

// IsValid reports whether TagBits is from MinTagBits to MaxTagBits, SlotBits is at most MaxSlotBits, and
// BucketIndexCount is a positive multiple of 2^Fold, up to MaxBucketIndexCount.
func (s Shape) IsValid() bool {
	return s.TagBits >= MinTagBits && s.TagBits <= MaxTagBits && s.SlotBits() <= MaxSlotBits &&
		s.BucketIndexCount <= MaxBucketIndexCount && s.Rows() > 0 && s.Rows()<<s.Fold == s.BucketIndexCount
}

// SlotsPerWord is the number of slots that one 64-bit slot word compares. The word starts at the first slot's byte.
// A table is narrow if the result equals BucketSlots, and otherwise wide.
func (s Shape) SlotsPerWord() int {
	switch {
	case s.SlotBits() <= MaxNarrowSlotBits && s.Fold == 0:
		return 4
	case s.SlotBits() <= maxPairSlotBits:
		return 2
	}
	return 1
}
