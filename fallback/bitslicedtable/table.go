// Package bitslicedtable is the filter of one segment of a bit-sliced index, before it is transposed.
//
// It is a blocked Bloom filter. A block consists of bands of 256 bits, and a key sets one bit in each band
// of one block. The blocks form a grid of stripes and columns. The stripe comes from the top bits of the
// hash, so that it is common to all segments and can be part of a row's address. The column comes from a
// salted product, so that segments with equal keys have different false positives.
package bitslicedtable

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

const (
	// BandBits is the size of a band: one byte of a hash selects a bit.
	BandBits = 256
	// BandBytes is the size of a band in bytes.
	BandBytes = BandBits / 8
	// BandsPerHash is the number of bands that take their bit from one hash.
	BandsPerHash = 4
	// MaxBandCount is the maximum number of bands in a block.
	MaxBandCount = 32
	// MaxBlockCount keeps the index of every 32-bit word of a table below 2^32.
	MaxBlockCount = 1 << 24
)

// A Grid is the arrangement of a filter's blocks. Salt is an odd multiplier.
type Grid struct{ StripeCount, ColumnCount, Salt uint32 }

// LocateBlock returns the index of a key's block. high is the high half of the key's hash. stripeBits is
// high, shifted left past any bits that have selected this grid as a part of a larger one.
func (g Grid) LocateBlock(high, stripeBits uint32) uint32 {
	stripe := hashing.ReduceRange(stripeBits, g.StripeCount)
	return stripe*g.ColumnCount + hashing.ReduceRange(high*g.Salt, g.ColumnCount)
}

// SelectBits sets each element of bitIndexes to the index of a key's bit in that band.
func SelectBits(bitIndexes []uint8, hash uint64) {
	source := hash
	for band := range bitIndexes {
		if band%BandsPerHash == 0 && band > 0 {
			source = hashing.Mix(hash, DeriveBandSeed(band))
		}
		bitIndexes[band], source = uint8(source), source>>8
	}
}

// DeriveBandSeed returns the seed with which a key's hash is mixed again to select its bits in the bands from
// firstBand, a positive multiple of BandsPerHash.
func DeriveBandSeed(firstBand int) uint64 { return uint64(firstBand) * 0x9e3779b97f4a7c15 }

// A Table is a filter's blocks, stored contiguously.
type Table struct {
	data      []byte
	grid      Grid
	bandCount int
}

// New returns a Table that uses data in place. It panics unless bandCount and the grid's block count
// are in range, and data has exactly their size.
func New(data []byte, grid Grid, bandCount int) Table {
	blockCount := uint64(grid.StripeCount) * uint64(grid.ColumnCount)
	if bandCount < 1 || bandCount > MaxBandCount || blockCount < 1 || blockCount > MaxBlockCount ||
		uint64(len(data)) != blockCount*uint64(bandCount)*BandBytes {
		panic(sizeError{len(data), bandCount, blockCount})
	}
	return Table{data, grid, bandCount}
}

// A sizeError is a panic value. It is formatted lazily, so that New is inlinable.
type sizeError struct {
	dataLen, bandCount int
	blockCount         uint64
}

func (e sizeError) Error() string {
	return fmt.Sprintf("bitslicedtable: bandCount = %d, blockCount = %d, len(data) = %d; "+
		"must be 1 to %d, 1 to %d and blockCount*bandCount*%d, respectively",
		e.bandCount, e.blockCount, e.dataLen, MaxBandCount, uint64(MaxBlockCount), BandBytes)
}

// Bytes returns the table's memory.
func (t *Table) Bytes() []byte { return t.data }

// Grid returns the arrangement of the table's blocks.
func (t *Table) Grid() Grid { return t.grid }

// BandCount returns the number of bands in a block.
func (t *Table) BandCount() int { return t.bandCount }

// AddKeys adds keys in order, and returns how many of them set a new bit in one of the first BandsPerHash
// bands. In an empty table, that is a lower bound on the number of distinct keys.
func (t *Table) AddKeys(seed uint64, keys []uint64) (newKeyCount int) {
	var group hashing.Group
	var offsets [len(group)]uintptr
	grid, blockBytes := t.grid, uintptr(t.bandCount*BandBytes)
	for len(keys) > 0 {
		hashes := group.Mix(keys[:min(len(keys), len(group))], seed)
		for i, hash := range hashes {
			high := uint32(hash >> 32)
			offsets[i] = uintptr(grid.LocateBlock(high, high)) * blockBytes
		}
		newKeyCount += setBits(t.data, offsets[:len(hashes)], hashes, min(t.bandCount, BandsPerHash))
		for band := BandsPerHash; band < t.bandCount; band += BandsPerHash {
			var derived hashing.Group
			derived.Mix(hashes, DeriveBandSeed(band))
			setBits(t.data[band*BandBytes:], offsets[:len(hashes)], derived[:], min(t.bandCount-band, BandsPerHash))
		}
		keys = keys[len(hashes):]
	}
	return newKeyCount
}

// setBits sets a bit in each of the 1 to 4 bands at each offset, and returns the number of offsets at which
// one of those bits was clear.
func setBits(data []byte, offsets []uintptr, hashes []uint64, bandCount int) (changedCount int) {
	hashes = hashes[:len(offsets)]
	for i, offset := range offsets {
		hash := hashes[i]
		changedBits := setBit(data, offset, hash)
		if bandCount > 1 {
			changedBits |= setBit(data, offset+BandBytes, hash>>8)
		}
		if bandCount > 2 {
			changedBits |= setBit(data, offset+2*BandBytes, hash>>16)
		}
		if bandCount > 3 {
			changedBits |= setBit(data, offset+3*BandBytes, hash>>24)
		}
		changedCount += compiler.BoolToInt(changedBits != 0)
	}
	return changedCount
}

// setBit sets the bit that the low byte of hash selects in the band at offset. It returns nonzero if the bit was clear.
func setBit(data []byte, offset uintptr, hash uint64) (changedBit uint32) {
	word := memory.ArrayAt[[4]byte](data, offset+uintptr(uint8(hash)/32*4))[:]
	old := binary.LittleEndian.Uint32(word)
	updated := old | 1<<(hash%32)
	binary.LittleEndian.PutUint32(word, updated)
	return old ^ updated
}

// SumBlockRates returns the sum, over the blocks in data, of the probability that a key which selects the block
// finds all of its bits set. The result is the same on every platform.
func SumBlockRates(data []byte, bandCount int) (sum float64) {
	for len(data) > 0 {
		rate := 1.0
		for range bandCount {
			band := (*[BandBytes]byte)(data)
			count := func(offset int) int { return bits.OnesCount64(binary.LittleEndian.Uint64(band[offset:])) }
			rate = float64(rate * float64(float64(count(0)+count(8)+count(16)+count(24))/BandBits))
			data = data[BandBytes:]
		}
		sum += rate
	}
	return sum
}
