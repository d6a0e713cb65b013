package column

import (
	"math"
	"slices"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/columnar"
)

// Select appends the rows that may be in f to dst, in ascending order. It panics
// if the column has more than 2^32 rows.
func (c Column) Select(f filters.Filter, dst []uint32) []uint32 {
	if !c.isShort() {
		return c.selectChunks(f, dst)
	}
	var results [maxShortRows]bool
	found := results[:c.rowCount]
	return columnar.AppendFoundRows(dst, found, c.lookUpShortColumn(f, found))
}

func (c *Column) selectChunks(f filters.Filter, dst []uint32) []uint32 {
	if uint64(c.rowCount) > math.MaxUint32+1 {
		panicf("row count %d exceeds 2^32, the range of a uint32 row index", c.rowCount)
	}
	s, target := c.prepareLookups(f, c.rowCount)
	for chunk := c.getChunk(0); chunk.len() > 0; chunk = c.getChunk(chunk.end) {
		rows := c.lookUpChunk(target, s, chunk)
		selectedCount := dispatch.CompactRows(s.rows[:], rows, uint32(chunk.start), s.hits[:])
		dst = append(dst, s.rows[:selectedCount]...)
	}
	scratchPool.Put(s)
	return dst
}

// Mark sets the bit of each row that may be in f, clears those of the other rows, and returns the
// number set. Row i is bit i%8 of bitmap[i/8], and later bits are unchanged. It panics if bitmap
// has fewer than Len bits.
func (c Column) Mark(f filters.Filter, bitmap []byte) (hits int) {
	if len(bitmap) < columnar.ComputeBitmapBytes(c.rowCount) {
		panicf("a bitmap of %d bytes is too short for %d rows, which need %d bytes",
			len(bitmap), c.rowCount, columnar.ComputeBitmapBytes(c.rowCount))
	}
	if !c.isShort() {
		return c.markChunks(f, bitmap)
	}
	var results [maxShortRows]bool
	found := results[:c.rowCount]
	hits = c.lookUpShortColumn(f, found)
	columnar.StoreResults(bitmap, found)
	return hits
}

func (c *Column) markChunks(f filters.Filter, bitmap []byte) (hits int) {
	s, target := c.prepareLookups(f, c.rowCount)
	for chunk := c.getChunk(0); chunk.len() > 0; chunk = c.getChunk(chunk.end) {
		resultBitmap := s.hits[:columnar.ComputeBitmapBytes(chunk.len())]
		if rows := c.lookUpChunk(target, s, chunk); len(rows) < chunk.len() {
			found := s.found[:chunk.len()]
			clear(found)
			for _, row := range rows[:dispatch.CompactRows(rows, rows, 0, resultBitmap)] {
				found[row] = true
			}
			dispatch.PackResults(resultBitmap, found)
		}
		hits += columnar.CountSetBits(resultBitmap)
		columnar.CopyBitmap(bitmap[chunk.start/8:], resultBitmap, chunk.len())
	}
	scratchPool.Put(s)
	return hits
}

// lookUpChunk looks up either all of chunk's rows or only the valid ones, and returns those rows.
// Bit i of s.hits is set if rows[i] is valid and may be in f.
func (c *Column) lookUpChunk(f batchFilter, s *scratch, chunk span) (rows []uint32) {
	validCount := c.buildValidBitmap(s, chunk)
	if c.shouldGather(validCount, chunk) {
		keys, rows := c.computeValidKeys(s, chunk, validCount)
		s.lookUpKeys(f, keys)
		return rows
	}
	s.lookUpKeys(f, c.computeKeys(s.keys[:chunk.len()], chunk, nil, &s.keyCache))
	if validCount < chunk.len() {
		columnar.AndBitmap(s.hits[:columnar.ComputeBitmapBytes(chunk.len())], s.valid[:], 0)
	}
	return columnar.GetAscendingRows(chunk.len())
}

// lookUpKeys sets bit i of s.hits to whether keys[i] may be in f.
func (s *scratch) lookUpKeys(f batchFilter, keys []uint64) {
	found := s.found[:len(keys)]
	f.ContainsBatch(keys, found)
	dispatch.PackResults(s.hits[:], found)
}

// Refine keeps the elements of rows that may be in f, in their order. It works in place, and
// returns a prefix of rows. Rows may be in any order and may contain duplicates. It panics, with
// rows unchanged, if one is not below Len.
func (c Column) Refine(f filters.Filter, rows []uint32) []uint32 {
	if dispatch.HasRowOutOfRange(rows, c.rowCount) {
		panicf("row %d is out of range in a column of %d rows", slices.Max(rows), c.rowCount)
	}
	if len(rows) > maxShortRows {
		return c.refineChunks(f, rows)
	}
	var results [maxShortRows]bool
	rows = c.removeNullRows(rows)
	found := results[:len(rows)]
	c.lookUpShortBatch(f, rows, found)
	return columnar.FilterRowsByResults(rows, found)
}

func (c *Column) refineChunks(f filters.Filter, rows []uint32) []uint32 {
	s, target := c.prepareLookups(f, len(rows))
	selectedCount := 0
	for start := 0; start < len(rows); start += chunkRows {
		validRows := c.removeNullRows(rows[start:min(start+chunkRows, len(rows))])
		s.lookUpKeys(target, c.computeKeys(s.keys[:len(validRows)], span{0, c.rowCount}, validRows, &s.keyCache))
		selectedCount += dispatch.CompactRows(rows[selectedCount:], validRows, 0, s.hits[:])
	}
	scratchPool.Put(s)
	return rows[:selectedCount]
}
