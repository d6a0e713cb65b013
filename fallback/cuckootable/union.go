package cuckootable

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// UnionTables is the maximum number of tables in a Union.
const UnionTables = 4

// A Union looks up keys in tables of one shape and seed, and locates each key once for all of them. Lookups may run
// concurrently with one goroutine that calls Init and SetActive or, if the tables are shared, writes to them. The zero
// value has no tables.
type Union struct {
	// activeMask has a bit for each table that lookups probe. Lookups read the other fields
	// only if it is not zero.
	activeMask atomic.Uint32
	// rows[i] points to the bytes of tables[i] if that is active, and otherwise to those of an
	// active table. So a lookup needs no loop, and probes for an inactive table cause no cache miss.
	rows   [UnionTables]atomic.Pointer[byte]
	tables [UnionTables]*Table
	// common is a copy of tables[0], for the constants and versions that all tables have.
	common Table
	// rightMasks are for a row's last word, which is the right bucket of a narrow table.
	rightMasks wordMasks
}

// Init sets the tables of a zero Union, all inactive. If isShared is set, it calls Share on them and makes them
// use one set of versions. It reports false, and changes nothing, unless there are 1 to UnionTables unfolded
// tables of one shape and seed.
func (u *Union) Init(tables []*Table, isShared bool) (ok bool) {
	if len(tables) == 0 || len(tables) > UnionTables || u.tables[0] != nil {
		return false
	}
	for _, t := range tables {
		if t.shape != tables[0].shape || t.seed != tables[0].seed || t.shape.Fold != 0 || t.bytes == nil {
			return false
		}
	}
	for i, t := range tables {
		if isShared {
			t.Share()
			t.versions = tables[0].versions
		}
		u.tables[i] = new(*t) // A later Init of t must not resize the table that lookups probe.
	}
	u.common = *tables[0]
	u.rightMasks = newWordMasks(u.common.slotBits, u.common.slotsPerWord, u.common.spareBits)
	if u.common.versions == nil {
		u.common.versions = new(versions) // Constant versions avoid a nil check in Find.
	}
	return true
}

// SetActive includes the table at index in lookups, or excludes it. A concurrent lookup may or may not probe
// that table, and probes all other active tables. It panics if index is not less than the number of tables
// passed to Init.
func (u *Union) SetActive(index int, isActive bool) {
	if u.tables[index] == nil {
		panic(tableIndexError(index))
	}
	mask := u.activeMask.Load()&^(1<<index) | uint32(compiler.BoolToInt(isActive))<<index
	for i := 0; i < UnionTables && mask != 0; i++ {
		if mask>>i&1 != 0 {
			u.rows[i].Store(&u.tables[i].bytes[0])
		} else {
			u.rows[i].Store(&u.tables[bits.TrailingZeros32(mask)].bytes[0])
		}
	}
	u.activeMask.Store(mask)
}

// ActiveTables yields the active tables. Shared tables all have the same versions.
func (u *Union) ActiveTables(yield func(*Table) bool) {
	for mask := u.activeMask.Load(); mask != 0 && yield(u.tables[bits.TrailingZeros32(mask)]); mask &= mask - 1 {
	}
}

// Find locates an unhashed key, and reports whether an active table contains it. If no table is active, k is zero.
func (u *Union) Find(key uint64) (k Key, found bool) {
	t := &u.common
	if !HasOrderedAccess || u.activeMask.Load() == 0 || t.slotsPerWord != BucketSlots {
		return u.findGeneric(key)
	}
	k = t.locateHash(hashing.Mix(key, t.seed))
	version := t.versions.selectCounter(k.Tag)
	before := atomic.LoadUint32(version)
	rowBytes := t.slotBits
	result := u.probeWord(uint64(k.Left)*rowBytes, k.Tag, &t.wordMasks) &
		u.probeWord(uint64(k.Right)*rowBytes+rowBytes-8, k.Tag, &u.rightMasks)
	if atomic.LoadUint32(version) != before {
		return u.findGeneric(key)
	}
	return k, result != noMatch
}

// findGeneric is Find for any tables and platform.
func (u *Union) findGeneric(key uint64) (k Key, found bool) {
	if u.activeMask.Load() == 0 {
		return Key{}, false
	}
	t := &u.common
	k = t.locateHash(hashing.Mix(key, t.seed))
	for version := t.versions.selectCounter(k.Tag); ; {
		before := atomic.LoadUint32(version)
		found = u.containsLocated(k)
		if atomic.LoadUint32(version) == before || found {
			return k, found
		}
	}
}

func (u *Union) containsLocated(k Key) bool {
	if !HasOrderedAccess {
		hitMask := 0
		for t := range u.ActiveTables {
			hitMask |= compiler.BoolToInt(t.ContainsLocated(k))
		}
		return hitMask != 0
	}
	t, result := &u.common, uint64(noMatch)
	left, right := uint64(k.Left)*t.slotBits, uint64(k.Right)*t.slotBits
	for i := range countWideWords(t.slotBits) {
		leftWord, rightWord := &t.rowWords[leftSide][i], &t.rowWords[rightSide][i]
		result &= u.probeWord(left+leftWord.offset, k.Tag, &leftWord.wordMasks) &
			u.probeWord(right+rightWord.offset, k.Tag, &rightWord.wordMasks)
	}
	return result != noMatch
}

// probeWord returns noMatch unless a slot in the word at a byte offset of some table contains tag. It requires
// HasOrderedAccess.
func (u *Union) probeWord(offset uint64, tag uint32, masks *wordMasks) uint64 {
	return compiler.InlineLeaf(func() uint64 {
		pattern, belowLows := uint64(tag)*masks.lows, masks.belowLows
		// These loads are written inline, because each inlined helper call would add two NOP instructions.
		a := *(*uint64)(unsafe.Add(unsafe.Pointer(u.rows[0].Load()), offset)) ^ pattern
		b := *(*uint64)(unsafe.Add(unsafe.Pointer(u.rows[1].Load()), offset)) ^ pattern
		c := *(*uint64)(unsafe.Add(unsafe.Pointer(u.rows[2].Load()), offset)) ^ pattern
		d := *(*uint64)(unsafe.Add(unsafe.Pointer(u.rows[3].Load()), offset)) ^ pattern
		return (belowLows-a|a)&(belowLows-b|b)&(belowLows-c|c)&(belowLows-d|d) | masks.notHighs
	})
}
