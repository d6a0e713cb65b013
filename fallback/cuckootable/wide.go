package cuckootable

import "github.com/winnow/winnow/internal/memory"

// wordMasks are the masks of a slot word that starts at any bit offset in its load. They are shifted by that
// offset, so that the loaded word needs no shift.
type wordMasks struct {
	lows uint64 // the lowest bit of each slot
	slotEnds
}

// newWordMasks returns the masks of slotCount slots that start at bit shift of a load.
func newWordMasks(slotBits, slotCount, shift uint64) wordMasks {
	var lows uint64
	for i := range slotCount {
		lows |= 1 << ((shift + i*slotBits) % 64)
	}
	return wordMasks{lows, slotEnds{lows - 1, ^(lows << (slotBits - 1))}}
}

// A rowWord is one of the slot words that cover a row.
type rowWord struct {
	offset uint64 // of its load, in bytes from the start of the row
	wordMasks
}

// rowWords lists the slot words of a row by side. A bucket has two or four, and their loads stay inside the row.
type rowWords [2][BucketSlots]rowWord

// rowWordsBySlotBits is shared by all tables, which keeps a Table small and its Init fast.
var rowWordsBySlotBits = func() (words [MaxSlotBits + 1]rowWords) {
	for slotBits := uint64(MinTagBits); slotBits <= MaxSlotBits; slotBits++ {
		slotsPerWord := BucketSlots / uint64(countWideWords(slotBits))
		for slot := uint64(0); slot < RowSlots; slot += slotsPerWord {
			offset := min(slot*slotBits/8, slotBits-8)
			words[slotBits][slot/BucketSlots][slot%BucketSlots/slotsPerWord] =
				rowWord{offset, newWordMasks(slotBits, slotsPerWord, slot*slotBits-8*offset)}
		}
	}
	return words
}()

// countWideWords returns the number of slot words per bucket in rowWords.
func countWideWords(slotBits uint64) int {
	if slotBits <= maxPairSlotBits {
		return BucketSlots / 2
	}
	return BucketSlots
}

// noMatch is the result of a probe in which no slot matches. The AND of several results is noMatch if all of them are.
const noMatch = 1<<64 - 1

// probe returns noMatch unless the word, in the row at rowOffset, has a slot equal to slotValue.
func (w *rowWord) probe(rows []byte, rowOffset, slotValue uint64) uint64 {
	word := memory.Load64(rows, uintptr(rowOffset+w.offset)) ^ slotValue*w.lows
	return w.flagSlots(word) | w.notHighs
}

// containsWide is the lookup of any table by non-atomic loads. It is unrolled, because a loop has twice as many
// instructions.
func (t *Table) containsWide(k Key) bool {
	left, leftValue := uint64(t.Row(k.Left))*t.slotBits, t.encodeSlot(k.Left, k.Tag)
	right, rightValue := uint64(t.Row(k.Right))*t.slotBits, t.encodeSlot(k.Right, k.Tag)
	rows, leftWords, rightWords := t.bytes, &t.rowWords[leftSide], &t.rowWords[rightSide]
	result := leftWords[0].probe(rows, left, leftValue) & leftWords[1].probe(rows, left, leftValue) &
		rightWords[0].probe(rows, right, rightValue) & rightWords[1].probe(rows, right, rightValue)
	if countWideWords(t.slotBits) == BucketSlots {
		result &= leftWords[2].probe(rows, left, leftValue) & leftWords[3].probe(rows, left, leftValue) &
			rightWords[2].probe(rows, right, rightValue) & rightWords[3].probe(rows, right, rightValue)
	}
	return result != noMatch
}
