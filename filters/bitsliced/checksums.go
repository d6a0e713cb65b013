package bitsliced

import (
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/internal/hashing"
)

// A Reader never reads the whole file, so it cannot verify the envelope's checksum. Instead the segment
// table's checksum covers the header fields that lookups use and a digest of all rows, and each row's
// checksum covers the segment table's and the row's offset. So a row from another offset, or from an index
// that has replaced the file, is detected like any other corruption.

const checksumBytes = 4

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// updateChecksum calls crc32.Update on chunks of data, so that no call delays the garbage collector.
func updateChecksum(checksum uint32, data []byte) uint32 {
	for chunk := range alloc.SplitTable(data) {
		checksum = crc32.Update(checksum, castagnoli, chunk)
	}
	return checksum
}

// splitChecksum splits data, a row or a segment table, into its contents and its trailing checksum.
func splitChecksum(data []byte) (contents, checksum []byte) {
	return data[:len(data)-checksumBytes], data[len(data)-checksumBytes:]
}

func (t segmentTable) computeChecksum(header envelope.Header) uint32 {
	fields := binary.LittleEndian.AppendUint64(nil, header.Seed)
	fields = binary.LittleEndian.AppendUint32(fields, uint32(header.Params))
	contents, _ := splitChecksum(t)
	return updateChecksum(updateChecksum(0, fields), contents)
}

func (t segmentTable) readChecksum() uint32 {
	return binary.LittleEndian.Uint32(t[len(t)-checksumBytes:])
}

// checkRow verifies a row that was read from offset in the table.
func (l *layout) checkRow(row []byte, offset int) error {
	contents, checksum := splitChecksum(row)
	computed := updateChecksum(0, contents) ^ l.segments.readChecksum() ^ uint32(offset)
	if stored := binary.LittleEndian.Uint32(checksum); computed != stored {
		return newCorruptError("the row of %d bytes at offset %d has checksum %#08x, but %#08x is stored",
			len(row), envelope.HeaderBytes+offset, computed, stored)
	}
	return nil
}

// writeChecksums writes the checksums of table, whose rows and segment entries must already be written.
func (l *layout) writeChecksums(table []byte) {
	var digest uint64
	for _, row := range l.iterateRows(table) {
		contents, checksum := splitChecksum(row)
		crc := updateChecksum(0, contents)
		binary.LittleEndian.PutUint32(checksum, crc)
		digest = hashing.Combine(digest, uint64(crc))
	}
	segments := segmentTable(table[l.rowsBytes:])
	footer := segments[len(segments)-footerBytes:]
	binary.LittleEndian.PutUint32(footer, uint32(digest))
	binary.LittleEndian.PutUint32(footer[checksumBytes:], segments.computeChecksum(l.header))
	for offset, row := range l.iterateRows(table) {
		_, checksum := splitChecksum(row)
		crc := binary.LittleEndian.Uint32(checksum)
		binary.LittleEndian.PutUint32(checksum, crc^segments.readChecksum()^uint32(offset))
	}
}

// iterateRows yields the offset and the bytes of every row in table.
func (l *layout) iterateRows(table []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for _, m := range l.matrices {
			for i := range l.bandCount * bandBits << m.level {
				offset := m.offset + i*m.rowBytes
				if !yield(offset, table[offset:][:m.rowBytes]) {
					return
				}
			}
		}
	}
}
