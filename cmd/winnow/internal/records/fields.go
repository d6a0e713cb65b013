package records

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strings"
)

// errMissing is the error for a record that lacks a field or a JSON value of the key.
var errMissing = errors.New("the record lacks a field or JSON value of the key")

// A layout is a Format with the settings that one input's preamble determines: the delimiter
// of CSV, the number of each field, and the header.
type layout struct {
	Format
	header      string // empty if there is none
	columnCount int    // the header's number of fields, or 0 if records are not compared with it
	sepLine     string // empty if there is none
	matcher     headerMatcher
}

// selectBlankSeparatedFields sets values[i] to field l.Fields[i] of content, counting
// fields as awk does.
func (l *layout) selectBlankSeparatedFields(values []string, content string) error {
	for i := range l.Fields {
		start, end := 0, 0
		for range l.Fields[i].Number {
			start = skipBlanks(content, end)
			if start == len(content) {
				return errMissing
			}
			end = findBlank(content, start+1)
		}
		values[i] = content[start:end]
	}
	return nil
}

// findBlank returns the first index >= start at which text has a space or a tab, or
// len(text). It tests eight bytes at a time.
func findBlank(text string, start int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; start+8 <= len(text); start += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[start : start+8]))
		// The lowest set bit of mask is in the first byte whose value is <= 0x20 (space).
		if mask := (word - ones*(' '+1)) &^ word & highBits; mask != 0 {
			start += bits.TrailingZeros64(mask) / 8
			break
		}
	}
	for start < len(text) && !isBlankByte(text[start]) {
		start++
	}
	return start
}

// selectUnquotedFields sets values[i] to field l.Fields[i] of content, in which every
// occurrence of l.Delimiter separates two fields.
func (l *layout) selectUnquotedFields(values []string, content string) error {
	if l.columnCount > 0 {
		if err := l.checkFieldCount(content, strings.Count(content, l.Delimiter)+1); err != nil {
			return err
		}
	}
	for i := range l.Fields {
		rest, number := content, l.Fields[i].Number
		for range number - 1 {
			index := strings.Index(rest, l.Delimiter)
			if index < 0 {
				return errMissing
			}
			rest = rest[index+len(l.Delimiter):]
		}
		if l.CSV && number > 1 {
			rest = trimPadding(rest, l.Delimiter)
		}
		if index := strings.Index(rest, l.Delimiter); index >= 0 {
			rest = rest[:index]
		}
		values[i] = rest
	}
	return nil
}

// selectQuotedFields sets values[i] to the value of field l.Fields[i] of a CSV record.
func (l *layout) selectQuotedFields(values []string, content string) error {
	fieldCount, selectedCount := 0, 0
	for text := content; ; {
		field, rest, hasRest, err := cutCSVField(text, l.Delimiter)
		if err != nil {
			// Malformed quoting that spans lines may have joined valid records.
			cause := fmt.Errorf("invalid CSV with delimiter %q: %w", l.Delimiter, err)
			return &lineError{cause: cause, isSkippable: !strings.Contains(content, "\n")}
		}
		fieldCount++
		for i := range l.Fields {
			if l.Fields[i].Number == fieldCount {
				values[i] = unquoteCSVField(field)
				selectedCount++
			}
		}
		if !hasRest {
			break
		}
		text = rest
	}
	if err := l.checkFieldCount(content, fieldCount); err != nil || selectedCount == len(l.Fields) {
		return err
	}
	return errMissing
}

// checkFieldCount rejects a record with more fields than the header: a delimiter in one of its values has shifted the
// fields after it. Trailing tabs, which are invisible in editors, are allowed. A trailing comma is not, since an
// unquoted comma in a value produces a trailing comma whenever the last field is empty.
func (l *layout) checkFieldCount(content string, fieldCount int) error {
	if l.columnCount == 0 || fieldCount <= l.columnCount {
		return nil
	}
	trailingTabCount := len(content) - len(strings.TrimRight(content, "\t"))
	if l.Delimiter == "\t" && fieldCount-trailingTabCount <= l.columnCount {
		return nil
	}
	return &lineError{cause: fmt.Errorf(
		"the record has %d fields, but the header has %d: a value may contain the delimiter %q",
		fieldCount, l.columnCount, l.Delimiter)}
}

// describeMissingField returns the cause of errMissing. A record that lacks any
// field of the key lacks the one with the highest number.
func (l *layout) describeMissingField() error {
	var last Field
	for _, field := range l.Fields {
		if field.Number > last.Number {
			last = field
		}
	}
	if last.Name != "" {
		return fmt.Errorf("no field %d (column %q): expected at least %[1]d fields", last.Number, last.Name)
	}
	return fmt.Errorf("no field %d: expected at least %[1]d fields in the record", last.Number)
}
