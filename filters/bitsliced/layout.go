package bitsliced

import (
	"math/bits"
	"slices"

	"github.com/winnow/winnow/fallback/bitslicedtable"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// docs/format/bitsliced.md defines the layout. In short, a matrix has a row for each bit of a block in each
// of its stripes, and a row has that bit from every block in the stripe. Segments with the same size class
// and salt form a group, and a key selects the same block in all of them. A row interleaves a group's
// segments, so the bits that a query needs from the group are adjacent, and it skips the rest of the row.

const (
	// maxChunkSegments keeps the bitmap of a chunk's results small enough for the stack.
	maxChunkSegments = 1 << 16
	// maxFieldWidth is the maximum bit count that one 64-bit load covers at any bit offset.
	maxFieldWidth = 57
	// maxBatchFields keeps a batch's query state small enough for the stack.
	maxBatchFields = 256
)

// A layout gives the position of every segment's bits. It is derived from the header and the segment table.
type layout struct {
	header    envelope.Header
	segments  segmentTable
	bandCount int
	matrices  []matrix // in ascending order of level
	rowsBytes int      // the total size of the matrices
	chunks    []chunk
}

// A matrix holds the segments whose level is at least the matrix's level and below the next matrix's level.
type matrix struct {
	level    int // log2 of the number of stripes
	offset   int // the matrix's byte offset in the table
	rowBits  int
	rowBytes int // the size of a row, including its checksum
}

// A chunk is up to maxChunkSegments segments with consecutive ids.
type chunk struct {
	firstSegment, segmentCount int
	members                    []uint16 // the indexes in the chunk of its nonempty segments, group by group
	batches                    []fieldBatch
}

// A fieldBatch is up to maxBatchFields fields of one chunk and one matrix.
type fieldBatch struct {
	matrixIndex int
	fields      []field
}

// A field is up to maxFieldWidth segments of one group, whose bits for any one block are adjacent in a row.
type field struct {
	bitslicedtable.Grid
	firstBit    uint32 // the bit offset of block 0 in a row
	blockStride uint32 // in bits: the number of segments in the group
	firstMember uint16 // the index in chunk.members
	width       uint8
}

func packParams(bandCount int, levelMask uint32) envelope.Params {
	return envelope.Params(uint32(bandCount) | levelMask<<8)
}

// parseLayout returns the layout of a stored index whose segment table starts at offset in its table.
func parseLayout(header envelope.Header, segments segmentTable, offset int) (*layout, error) {
	if computed, stored := segments.computeChecksum(header), segments.readChecksum(); computed != stored {
		return nil, newCorruptError("the segment table has checksum %#08x, but %#08x is stored", computed, stored)
	}
	if err := segments.checkEntries(); err != nil {
		return nil, err
	}
	l, err := newLayout(header, segments)
	if err != nil {
		return nil, err
	}
	if l.rowsBytes != offset {
		return nil, newCorruptError("the segments need %d bytes of rows, but the table has %d", l.rowsBytes, offset)
	}
	l.groupSegments()
	return l, nil
}

// newLayout returns a layout without chunks, so that a caller can check its size before they are allocated.
func newLayout(header envelope.Header, segments segmentTable) (*layout, error) {
	l := &layout{header: header, segments: segments, bandCount: int(header.Params.At(0))}
	levelMask := uint32(header.Params) >> 8
	if l.bandCount < 1 || l.bandCount > maxBandCount || levelMask>>(maxLevel+1) != 0 {
		return nil, newCorruptError("band count %d must be from 1 to %d, and level mask %#x must be below 2^%d",
			l.bandCount, maxBandCount, levelMask, maxLevel+1)
	}
	var blockCounts [maxLevel + 1]uint64 // indexed by matrix
	for i, stored := range segments.classes() {
		class := sizeClass(stored)
		if class == 0 {
			continue
		}
		matrixIndex := l.selectMatrix(class)
		if matrixIndex < 0 {
			return nil, newCorruptError("level mask %#x has no matrix for size class %d of segment id %d",
				levelMask, class, segments.readID(i))
		}
		blockCounts[matrixIndex] += uint64(class.blockCount())
	}
	for ; levelMask != 0; levelMask &= levelMask - 1 {
		level, blockCount := bits.TrailingZeros32(levelMask), blockCounts[len(l.matrices)]
		rowBits, rowCount := blockCount>>level, uint64(l.bandCount*bandBits)<<level
		rowBytes := (rowBits+7)/8 + checksumBytes
		if blockCount == 0 || rowBytes > (alloc.MaxBytes-uint64(l.rowsBytes))/rowCount {
			return nil, newCorruptError("block count %d of the level %d matrix must be positive and fit in %d bytes",
				blockCount, level, alloc.MaxBytes-uint64(l.rowsBytes))
		}
		l.matrices = append(l.matrices, matrix{level, l.rowsBytes, int(rowBits), int(rowBytes)})
		l.rowsBytes += int(rowBytes * rowCount)
	}
	return l, nil
}

// selectMatrix returns the index of the highest matrix whose level is at most the class's, or -1.
func (l *layout) selectMatrix(class sizeClass) int {
	return bits.OnesCount32(uint32(l.header.Params)>>8&(2<<class.level()-1)) - 1
}

// groupSegments sets l.chunks.
func (l *layout) groupSegments() {
	var nextBits [maxLevel + 1]uint32 // indexed by matrix: the first unassigned bit offset in a row
	segmentCount := l.segments.segmentCount()
	for first := 0; first < segmentCount; first += maxChunkSegments {
		c := chunk{firstSegment: first, segmentCount: min(maxChunkSegments, segmentCount-first)}
		groupSizes := l.sortMembers(&c)
		l.addFields(&c, &groupSizes, &nextBits)
		l.chunks = append(l.chunks, c)
	}
}

// groupCounts holds one counter per group, at index sizeClass*len(salts) + saltIndex.
type groupCounts [(maxSizeClass + 1) * len(salts)]uint32

// sortMembers sets c.members with a counting sort, and returns the number of members in each group.
func (l *layout) sortMembers(c *chunk) (groupSizes groupCounts) {
	classes := l.segments.classes()[c.firstSegment:][:c.segmentCount]
	selectGroup := func(i int) int {
		return int(classes[i])*len(salts) + selectSalt(l.segments.readID(c.firstSegment+i), l.header.Seed)
	}
	for i, class := range classes {
		if class > 0 {
			groupSizes[selectGroup(i)]++
		}
	}
	var nextMembers groupCounts
	var memberCount uint32
	for group, size := range groupSizes {
		nextMembers[group] = memberCount
		memberCount += size
	}
	c.members = make([]uint16, memberCount)
	for i, class := range classes {
		if class > 0 {
			next := &nextMembers[selectGroup(i)]
			c.members[*next] = uint16(i)
			*next++
		}
	}
	return groupSizes
}

// addFields sets c.batches, and advances nextBits past the chunk's groups.
func (l *layout) addFields(c *chunk, groupSizes *groupCounts, nextBits *[maxLevel + 1]uint32) {
	var fieldCounts [maxLevel + 1]int // indexed by matrix
	fieldCount := 0
	for _, size := range groupSizes {
		fieldCount += (int(size) + maxFieldWidth - 1) / maxFieldWidth
	}
	fields := make([]field, 0, fieldCount)
	var firstMember uint32
	for group, size := range groupSizes {
		if size == 0 {
			continue
		}
		class := sizeClass(group / len(salts))
		matrixIndex := l.selectMatrix(class)
		g := newGrid(class, group%len(salts), l.matrices[matrixIndex].level)
		for i := uint32(0); i < size; i += maxFieldWidth {
			width := uint8(min(maxFieldWidth, size-i))
			fields = append(fields, field{g, nextBits[matrixIndex] + i, size, uint16(firstMember + i), width})
			fieldCounts[matrixIndex]++
		}
		nextBits[matrixIndex] += size * g.StripeCount * g.ColumnCount
		firstMember += size
	}
	for matrixIndex, count := range fieldCounts {
		for batch := range slices.Chunk(fields[:count], maxBatchFields) {
			c.batches = append(c.batches, fieldBatch{matrixIndex, batch})
		}
		fields = fields[count:]
	}
}

// locateRows sets each element of offsets to the position in the table of a key's row for that band.
func (m *matrix) locateRows(offsets []int, hash uint64) {
	var buf [maxBandCount]uint8
	bitIndexes := buf[:len(offsets)]
	bitslicedtable.SelectBits(bitIndexes, hash)
	stripe := int(hash >> (64 - m.level))
	for band, bitIndex := range bitIndexes {
		offsets[band] = m.offset + ((stripe*len(offsets)+band)*bandBits+int(bitIndex))*m.rowBytes
	}
}
