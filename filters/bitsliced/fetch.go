package bitsliced

import (
	"context"
	"fmt"
	"io"

	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// A rowSet is the rows of one round of reads, concatenated in one buffer.
type rowSet struct {
	reads         []rowRead
	bufferOffsets map[int]int // maps a row's table offset to its offset in buffer
	totalBytes    int
	buffer        []byte // set by fetchRows
}

type rowRead struct{ tableOffset, rowBytes int }

func newRowSet() *rowSet { return &rowSet{bufferOffsets: map[int]int{}} }

// addRow adds a row, unless the set already contains it.
func (s *rowSet) addRow(tableOffset, rowBytes int) {
	if _, isPresent := s.bufferOffsets[tableOffset]; !isPresent {
		s.reads = append(s.reads, rowRead{tableOffset, rowBytes})
		s.bufferOffsets[tableOffset] = s.totalBytes
		s.totalBytes += rowBytes
	}
}

// fetchRows reads and verifies rows. It returns at the first error or when ctx is done, without waiting for the
// reads in progress, which an errgroup.Group would do. They may still write to rows.buffer, so it is never reused.
func (r *Reader) fetchRows(ctx context.Context, rows *rowSet) error {
	const loadPadding = 7 // batchState.applyKey loads up to 7 bytes past the end of a row.
	if err := alloc.CheckAvailable(uint64(rows.totalBytes)); err != nil {
		return fmt.Errorf("bitsliced: row buffer: %w", err)
	}
	rows.buffer = make([]byte, rows.totalBytes+loadPadding)
	results := make(chan error, len(rows.reads))
	for startedCount, finishedCount := 0, 0; finishedCount < len(rows.reads); {
		if ctx.Err() != nil { // A select with several ready cases could start another read.
			return newContextError(ctx)
		}
		readSlots := r.readSlots
		if startedCount == len(rows.reads) {
			readSlots = nil
		}
		select {
		case readSlots <- struct{}{}:
			read := rows.reads[startedCount]
			row := rows.buffer[rows.bufferOffsets[read.tableOffset]:][:read.rowBytes:read.rowBytes]
			startedCount++
			go func() {
				results <- r.fetchRow(row, read.tableOffset)
				<-r.readSlots
			}()
		case err := <-results:
			if err != nil {
				return err
			}
			finishedCount++
		case <-ctx.Done():
			return newContextError(ctx)
		}
	}
	return nil
}

func (r *Reader) fetchRow(row []byte, tableOffset int) error {
	if err := readFullAt(r.source, row, envelope.HeaderBytes+int64(tableOffset), "row"); err != nil {
		return err
	}
	return r.layout.checkRow(row, tableOffset)
}

// readFullAt fills dst in one r.ReadAt call; part names the data in errors. io.ReaderAt allows io.EOF with a
// complete read, and requires an error with a short one. A short read with a nil error or an unwrapped io.EOF
// means truncation. Any other error is an I/O failure of r: net/http reports a lost connection as
// io.ErrUnexpectedEOF or a wrapped io.EOF.
func readFullAt(r io.ReaderAt, dst []byte, offset int64, part string) error {
	n, err := r.ReadAt(dst, offset)
	switch {
	case err != nil && err != io.EOF:
		return fmt.Errorf("bitsliced: reading the %s of %d bytes at offset %d: %w", part, len(dst), offset, err)
	case n < len(dst):
		return newCorruptError("truncated in the %s at offset %d: ReadAt returned %d of %d bytes",
			part, offset, n, len(dst))
	}
	return nil
}

func newContextError(ctx context.Context) error { return fmt.Errorf("bitsliced: %w", ctx.Err()) }
