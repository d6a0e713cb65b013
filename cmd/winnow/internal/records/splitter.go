package records

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"
)

const (
	// MaxBytes is the maximum record size, excluding the line ending. It bounds memory use for input without line
	// breaks.
	MaxBytes = 16 << 20

	// readBytes is the size of one read. A chunk of this size stays in cache with its records and keys.
	readBytes = 64 << 10

	byteOrderMark = "\ufeff"
)

var (
	errLongLine  = fmt.Errorf("the record is longer than the limit of %d MiB", MaxBytes>>20)
	errOpenQuote = fmt.Errorf("unterminated quoted field: no closing quote within %d MiB", MaxBytes>>20)
)

// A recordSplitter splits a stream at the ends of records. It ends the last line
// with an LF, and removes byte-order marks from the starts of lines unless the
// format is binary.
type recordSplitter struct {
	source io.Reader
	format *Format

	text        []byte // read from source, and not yet consumed
	linesEnd    int    // text[:linesEnd] is whole lines
	err         error  // the error that source returned after text
	carryBuffer []byte // holds text between calls of readChunk
}

// peekRecord returns the record that starts at offset in the unconsumed text. It
// is valid until the next call of readChunk.
func (s *recordSplitter) peekRecord(offset int) (record, error) {
	end, err := s.findRecordEnd(offset, false)
	if err != nil {
		return record{}, err
	}
	return s.format.cutRecord(viewAsString(s.text[offset:end])), nil
}

// discardBytes consumes size bytes of records that peekRecord has returned.
func (s *recordSplitter) discardBytes(size int) { s.text, s.linesEnd = s.text[size:], s.linesEnd-size }

// readChunk reads until at least one complete record is buffered, then consumes and returns all buffered complete
// records, reusing buf.
func (s *recordSplitter) readChunk(buf []byte) ([]byte, error) {
	s.text = append(buf[:0], s.text...)
	end, err := s.findRecordEnd(0, true)
	chunk := s.text[:end]
	s.carryBuffer = append(s.carryBuffer[:0], s.text[end:]...)
	s.text, s.linesEnd = s.carryBuffer, s.linesEnd-end
	return chunk, err
}

// findRecordEnd reads until the record at start is complete, and returns its end offset or, if findsLast is set, that
// of the last complete record. A record whose quote is not closed ends with the input.
func (s *recordSplitter) findRecordEnd(start int, findsLast bool) (end int, err error) {
	end, inQuotes := start, false
	for scanned := start; ; s.readSource() {
		for scanned < s.linesEnd && (findsLast || end == start) {
			lines := viewAsString(s.text[scanned:s.linesEnd])
			size := 0
			if findsLast && !inQuotes {
				size = s.countBytesBeforeQuotes(lines)
			}
			if size == 0 {
				size = strings.IndexByte(lines, '\n') + 1
				_, inQuotes = s.format.scanLine(lines[:size], inQuotes)
			}
			scanned += size
			if !inQuotes {
				end = scanned
			}
		}
		isTooLong := len(s.text)-start > len(byteOrderMark)+MaxBytes+len("\r")
		switch {
		case end > start:
			return end, nil
		case s.err == io.EOF && inQuotes:
			return s.linesEnd, nil
		case s.err != nil:
			return start, s.err
		case isTooLong && inQuotes:
			return start, &lineError{cause: errOpenQuote}
		case isTooLong:
			return start, &lineError{cause: errLongLine}
		}
	}
}

// countBytesBeforeQuotes returns the size of the lines before the first one that
// has a CSV quote. Each of them is a record.
func (s *recordSplitter) countBytesBeforeQuotes(lines string) int {
	if !s.format.CSV {
		return len(lines)
	}
	before, _, _ := cutByte(lines, '"')
	return strings.LastIndexByte(before, '\n') + 1
}

// readSource appends the result of one read of the source to s.text.
func (s *recordSplitter) readSource() {
	start := len(s.text)
	if cap(s.text)-start < readBytes {
		s.text = slices.Grow(s.text, max(min(start, MaxBytes-start), 0)+2*readBytes)
	}
	var n int
	n, s.err = s.source.Read(s.text[start : start+readBytes])
	s.text = s.text[:start+n]

	end := len(s.text)
	if s.err != io.EOF {
		lastLF := bytes.LastIndexByte(s.text[start:], '\n')
		if lastLF < 0 {
			return
		}
		end = start + lastLF + 1
	}
	if !s.format.Binary {
		keptEnd := s.linesEnd + removeByteOrderMarks(s.text[s.linesEnd:end])
		s.text, end = slices.Delete(s.text, keptEnd, end), keptEnd
	}
	if end > s.linesEnd && s.text[end-1] != '\n' {
		s.text, end = append(s.text, '\n'), end+1
	}
	s.linesEnd = end
}

// removeByteOrderMarks removes byte-order marks at the starts of lines, which occur in concatenated files. It operates
// in place, and returns the new length.
func removeByteOrderMarks(lines []byte) (length int) {
	if !bytes.Contains(lines, []byte(byteOrderMark)) {
		return len(lines)
	}
	for line := range bytes.Lines(lines) {
		for bytes.HasPrefix(line, []byte(byteOrderMark)) {
			line = line[len(byteOrderMark):]
		}
		length += copy(lines[length:], line)
	}
	return length
}

// viewAsString returns a string that aliases text, which must not change while the string is in use.
func viewAsString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
