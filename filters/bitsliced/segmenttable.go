package bitsliced

import (
	"encoding/binary"
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
)

const (
	idBytes    = 8
	entryBytes = idBytes + 1
	// footerBytes is the size of the row digest and the checksum that end a segment table.
	footerBytes = 2 * checksumBytes
)

// A segmentTable is the stored list of an index's segments: their ids in ascending order, their size
// classes, and a footer. It follows the rows, so a 64-bit load from any byte of a row stays in the table.
type segmentTable []byte

// encodeSegmentTable returns the table of segments, with a zero footer.
func encodeSegmentTable(segments []segment) segmentTable {
	t := make(segmentTable, len(segments)*entryBytes+footerBytes)
	for i, s := range segments {
		binary.LittleEndian.PutUint64(t[i*idBytes:], s.id)
		t.classes()[i] = byte(s.class)
	}
	return t
}

// locateSegmentTable returns the offset of the segment table in a table of tableBytes.
func locateSegmentTable(header envelope.Header, tableBytes int) (offset int, err error) {
	if tableBytes < footerBytes || header.Size > uint64(tableBytes-footerBytes)/entryBytes {
		return 0, newCorruptError("table size %d is too small for %d segment entries of %d bytes and a %d-byte footer",
			tableBytes, header.Size, entryBytes, footerBytes)
	}
	return tableBytes - footerBytes - int(header.Size)*entryBytes, nil
}

func (t segmentTable) segmentCount() int { return (len(t) - footerBytes) / entryBytes }

func (t segmentTable) readID(index int) uint64 { return binary.LittleEndian.Uint64(t[index*idBytes:]) }

func (t segmentTable) classes() []byte { return t[t.segmentCount()*idBytes : len(t)-footerBytes] }

// appendIDs appends the id of every segment to dst.
func (t segmentTable) appendIDs(dst []uint64) []uint64 {
	for i := range t.segmentCount() {
		dst = append(dst, t.readID(i))
	}
	return dst
}

// checkEntries checks that the ids ascend and that the size classes exist.
func (t segmentTable) checkEntries() error {
	for i, class := range t.classes() {
		if class > maxSizeClass {
			return newCorruptError("segment id %d has size class %d, above the maximum %d",
				t.readID(i), class, maxSizeClass)
		}
		if i > 0 && t.readID(i) <= t.readID(i-1) {
			return newCorruptError("segment ids must increase: ids[%d] = %d, ids[%d] = %d",
				i-1, t.readID(i-1), i, t.readID(i))
		}
	}
	return nil
}

func newCorruptError(format string, args ...any) error {
	return fmt.Errorf("bitsliced: %w: %s", filters.ErrCorrupt, fmt.Sprintf(format, args...))
}
