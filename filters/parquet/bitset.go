package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

const blockBytes = blockedtable.BlockBytes

// A Bitset is a read-only filter in memory that the caller owns. It is safe for concurrent use. The
// zero value panics.
type Bitset[T Value] struct{ table blockedtable.Table }

// View uses in place the bytes that follow a filter's header, at any alignment,
// for a Parquet reader that has parsed the header itself. They must not change
// while the Bitset is in use. A length that the format does not allow is
// filters.ErrCorrupt, and a compressed bitset is filters.ErrIncompatible.
func View[T Value](bitset []byte) (Bitset[T], error) {
	if isGzipped(bitset) {
		return Bitset[T]{}, fmt.Errorf("%s: %w: bitset (%d bytes) is compressed with gzip, but must be uncompressed",
			kind, filters.ErrIncompatible, len(bitset))
	}
	if err := checkSize(int64(len(bitset))); err != nil {
		return Bitset[T]{}, err
	}
	return Bitset[T]{newTable(bitset)}, nil
}

// isGzipped recognises the compressed bitsets of parquet-go, whose readers return them without the
// header that records the compression. One in 32 has a valid length, and would give false negatives. A gzip
// stream ends with the length of its content. About one uncompressed bitset in 2^37 matches both the gzip
// prefix and that trailer.
func isGzipped(bitset []byte) bool {
	return bytes.HasPrefix(bitset, []byte("\x1f\x8b\x08\x00")) &&
		binary.LittleEndian.Uint32(bitset[len(bitset)-4:])%blockBytes == 0
}

// Contains is Filter.Contains.
func (b Bitset[T]) Contains(value T) bool { return containsValue(b.table, value) }

// ContainsBatch is Filter.ContainsBatch.
func (b Bitset[T]) ContainsBatch(values []T, found []bool) (hits int) {
	return containsBatch(mustBeInitialized(b.table), values, found)
}

// ContainsHashes is Filter.ContainsHashes.
func (b Bitset[T]) ContainsHashes(h Hashes[T], found []bool) (hits int) {
	return h.containsEach(mustBeInitialized(b.table), found)
}

// ContainsAny is Filter.ContainsAny.
func (b Bitset[T]) ContainsAny(h Hashes[T]) bool { return h.containsAny(mustBeInitialized(b.table)) }

// Stats is Filter.Stats.
func (b Bitset[T]) Stats() filters.Stats {
	return sizing.ComputeBlockedStats(kind, mustBeInitialized(b.table).Occupancy())
}

func checkSize(size int64) error {
	const limit = min(math.MaxInt32, alloc.MaxBytes) &^ (blockBytes - 1)
	if size <= 0 || size > limit || size%blockBytes != 0 {
		return fmt.Errorf("%s: %w: the bitset size is %d bytes, but must be a multiple of 32 from 32 to %d",
			kind, filters.ErrCorrupt, size, limit)
	}
	return nil
}

// newTable returns the table of a bitset whose size has been checked.
func newTable(bitset []byte) blockedtable.Table {
	t, _ := blockedtable.New(bitset)
	return t
}

// mustBeInitialized returns the table of a Filter or a Bitset, and panics if that is a zero value.
func mustBeInitialized(t blockedtable.Table) blockedtable.Table {
	alloc.CheckInitialized(t.Bytes() != nil)
	return t
}
