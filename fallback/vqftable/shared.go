package vqftable

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/winnow/winnow/internal/memory"
)

// Share prepares an aligned table for concurrent reads and writes.
//
// A write shifts other keys' tags, so readers must detect it. versions holds a power-of-two
// number of counter pairs: writes begun and writes ended. Block i uses pair i modulo the
// pair count, and the blocks of one pair may have one writer at a time.
func (t *Table) Share(versions []uint32) {
	if len(versions) < 2 || bits.OnesCount(uint(len(versions))) != 1 {
		panic(fmt.Sprintf("vqftable: len(versions) = %d, must be a power of two and at least 2", len(versions)))
	}
	t.versions, t.versionMask = versions, uint32(len(versions)/2-1)
}

// Versions returns the counters passed to Share, or nil.
func (t *Table) Versions() []uint32 { return t.versions }

// selectVersionPair returns a block's pair of counters. The mask keeps it in bounds, and
// makes it nil in a table that is not shared.
func (t *Table) selectVersionPair(block uint32) *[2]uint32 {
	return (*[2]uint32)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(t.versions)), 8*uintptr(block&t.versionMask)))
}

func (t *Table) selectBeginCounter(block uint32) *uint32 { return &t.selectVersionPair(block)[0] }
func (t *Table) selectEndCounter(block uint32) *uint32   { return &t.selectVersionPair(block)[1] }

// ReadStamp counts the writes to a key's blocks that have ended. A reader of a shared table
// calls it before a lookup, and ValidateStamp after.
func (t *Table) ReadStamp(k Key) uint32 {
	return atomic.LoadUint32(t.selectEndCounter(k.First)) + atomic.LoadUint32(t.selectEndCounter(k.Second))
}

// ValidateStamp reports whether every write that has begun had ended when ReadStamp returned stamp. Counters
// only increase, so comparing their sums is sufficient.
func (t *Table) ValidateStamp(k Key, stamp uint32) bool {
	return atomic.LoadUint32(t.selectBeginCounter(k.First))+atomic.LoadUint32(t.selectBeginCounter(k.Second)) == stamp
}

// Clear empties a shared table, a block at a time.
func (t *Table) Clear() {
	for index := range t.blockCount {
		if t.blockAt(index).countTags(t.width) > 0 {
			t.storeBlock(index, new(block))
		}
	}
}

// countTags returns the number of tags in a block. Its loads are atomic.
func (b *block) countTags(w Width) int {
	count := bits.OnesCount64(memory.AtomicLoad(b[:], wideMetadataOffset))
	if w == Narrow {
		count += bits.OnesCount64(memory.AtomicLoad(b[:], narrowMetadataOffset))
	}
	return count
}

// loadBlock copies a block with atomic loads, and returns dst. A write can tear the copy.
//
// On 32-bit platforms, a pointer passed to an atomic load escapes. Callers use one variable for a block and its
// copy, so loadBlock takes an index: a block pointer would move the copy to the heap.
func (t *Table) loadBlock(index uint32, dst *block) *block {
	b := t.blockAt(index)
	for offset := uintptr(0); offset < BlockBytes; offset += 8 {
		binary.LittleEndian.PutUint64(dst[offset:], memory.AtomicLoad(b[:], offset))
	}
	return dst
}

// storeBlock writes back a changed copy of a block, and counts the write. Go code must
// use atomics on a shared table, so it works on such copies.
func (t *Table) storeBlock(index uint32, changed *block) {
	b := t.blockAt(index)
	atomic.AddUint32(t.selectBeginCounter(index), 1)
	for offset := uintptr(0); offset < BlockBytes; offset += 8 {
		if word := changed.loadWord(uint(offset)); word != memory.AtomicLoad(b[:], offset) {
			memory.AtomicStore(b[:], offset, word)
		}
	}
	atomic.AddUint32(t.selectEndCounter(index), 1)
}
