// Package xortable is the table of xor and binary fuse filters: cells of one
// width, packed from the least significant bit up. The xor of a member's three
// cells is the low bits of its hash. See docs/format/fuse.md.
package xortable

import (
	"encoding/binary"
	"math"

	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

// MaxBits is the widest cell.
const MaxBits = 32

// IsValidWidth reports whether every cell of n bits lies within the 4 bytes that start at the cell's first byte, so
// that one 32-bit load reads it.
func IsValidWidth(n uint8) bool { return 1 <= n && n <= 26 || n == 28 || n == MaxBits }

// Dimensions determine a table's size. The zero value is that of a table with no keys.
type Dimensions struct {
	Starts, Segment uint32 // as in NewShape
	Shards          uint32 // the number of shards of that shape, or 0 in an unsharded table
	Bits            uint8  // in a cell
}

// Shape returns the shape of the cells, or of those in each shard.
func (d Dimensions) Shape() Shape { return NewShape(d.Starts, d.Segment) }

// Bytes returns the length of the table, including padding for the last cell's load.
func (d Dimensions) Bytes() uint64 {
	bytes := d.cellBytes()
	if d.Shards > 0 {
		return uint64(d.Shards) * (bytes + saltBytes)
	}
	if bytes > 0 {
		bytes += 3
	}
	return bytes
}

// cellBytes returns the size of the cells, or of those in each shard.
func (d Dimensions) cellBytes() uint64 {
	return ((uint64(d.Starts)+2)*uint64(d.Segment)*uint64(d.Bits) + 7) / 8
}

// A Table is a view of cells. The zero value contains no keys.
type Table struct {
	bytes []byte
	shape Shape
	seed  uint64
	bits  uint8

	shardCount uint32
	shardCells uint64
	saltOffset uintptr
}

// Init makes t use bytes in place, if they fit the dimensions. It initializes the caller's
// Table, since copying one would slow the lookup of a single key in stored bytes.
func (t *Table) Init(bytes []byte, d Dimensions, seed uint64) (ok bool) {
	return compiler.InlineLeaf(func() bool {
		shape := d.Shape()
		switch {
		case uint64(len(bytes)) != d.Bytes():
			return false
		case d == Dimensions{}:
		case d.Starts == 0 || d.Segment == 0 || !IsValidWidth(d.Bits) ||
			max(shape.Span, shape.Cells()) > math.MaxUint32,
			d.Starts > 1 && d.Segment&(d.Segment-1) != 0,
			d.Shards > 0 && (d.Shards > maxShards || d.Starts == 1 || d.Segment < minShardSegment):
			return false
		}
		t.bytes, t.shape, t.seed, t.bits = bytes, shape, seed, d.Bits
		t.shardCount, t.shardCells, t.saltOffset = d.Shards, shape.Cells(),
			uintptr(len(bytes))-saltBytes*uintptr(d.Shards)
		return true
	})
}

// Bytes returns the table's memory.
func (t *Table) Bytes() []byte { return t.bytes }

// Shape returns the shape of the cells, or of those in each shard.
func (t *Table) Shape() Shape { return t.shape }

// Seed returns the seed under which keys are mixed.
func (t *Table) Seed() uint64 { return t.seed }

// Bits returns the width of a cell, or 0 if the table has no keys.
func (t *Table) Bits() uint8 { return t.bits }

// Contains reports whether key may be a member. It is inlined, so that a lookup of 8-bit cells makes no call.
func (t *Table) Contains(key uint64) bool {
	return compiler.InlineLeaf(func() bool {
		if t.bits != 8 {
			return t.containsPacked(key)
		}
		// Each case has its own copy of locateFrom, since merging the copies adds instructions, which reduces
		// the overlap between the cache misses of successive keys.
		hash := hashing.Mix(key, t.seed)
		if t.shardCount == 0 {
			a, b, c := t.shape.locateFrom(0, hash)
			return t.loadByteSum(a, b, c) == byte(hash)
		}
		first, hash := t.resolveShard(hash)
		a, b, c := t.shape.locateFrom(first, hash)
		return t.loadByteSum(a, b, c) == byte(hash)
	})
}

// containsPacked is Contains for cells of any width. Inlined, it would spill more registers than the call does.
func (t *Table) containsPacked(key uint64) bool {
	hash := hashing.Mix(key, t.seed)
	var first uint64
	if t.shardCount != 0 {
		first, hash = t.resolveShard(hash)
	}
	a, b, c := t.shape.locateFrom(first, hash)
	return t.bits != 0 && t.isCellZero(t.loadCell(a)^t.loadCell(b)^t.loadCell(c)^uint32(hash))
}

// GetPrefetchOffsets returns the table's memory and the offsets of a key's cells, for prefetching.
func (t *Table) GetPrefetchOffsets(key uint64) (table []byte, a, b, c, d uintptr) {
	hash := hashing.Mix(key, t.seed)
	var first uint64
	if t.shardCount != 0 {
		first, hash = t.resolveShard(hash)
	}
	x, y, z := t.shape.locateFrom(first, hash)
	bits := uint64(t.bits)
	return t.bytes, uintptr(x * bits / 8), uintptr(y * bits / 8), uintptr(z * bits / 8), uintptr(z * bits / 8)
}

// loadByteSum returns the xor of three 8-bit cells.
func (t *Table) loadByteSum(a, b, c uint64) byte {
	return loadByte(t.bytes, a) ^ loadByte(t.bytes, b) ^ loadByte(t.bytes, c)
}

func loadByte(table []byte, offset uint64) byte {
	return memory.ArrayAt[[1]byte](table, uintptr(offset))[0]
}

// loadCell returns cell i in the low bits. The higher bits belong to the following cells.
func (t *Table) loadCell(i uint64) uint32 {
	bit := i * uint64(t.bits)
	return binary.LittleEndian.Uint32(memory.ArrayAt[[4]byte](t.bytes, uintptr(bit/8))[:]) >> (bit % 8)
}

// isCellZero reports whether the low t.bits bits of cell are zero.
func (t *Table) isCellZero(cell uint32) bool { return cell<<(-t.bits&31) == 0 }

// PackCells writes the low bits of each value to a cell of table.
func PackCells(table []byte, values []uint64, bits uint8) {
	width := uint(bits)
	if width == 8 {
		table = table[:len(values):len(table)]
		for i, value := range values {
			table[i] = byte(value)
		}
		return
	}
	var pending uint64
	var pendingBits uint
	for _, value := range values {
		pending |= value & (1<<width - 1) << (pendingBits & 31)
		pendingBits += width
		if pendingBits >= 32 {
			binary.LittleEndian.PutUint32(table, uint32(pending))
			table, pending, pendingBits = table[4:], pending>>32, pendingBits-32
		}
	}
	if pendingBits > 0 {
		binary.LittleEndian.PutUint32(table, uint32(pending))
	}
}
