package records

import (
	"errors"
	"iter"
	"strings"
	"unicode"

	"github.com/winnow/winnow/filters"
)

var errReorderedHeader = errors.New(
	"the header is repeated with a different column order: pass each file as a separate argument")

// A headerMatcher recognizes a header that recurs among the records, as it does in
// concatenated files. The zero value matches nothing.
type headerMatcher struct {
	isEnabled bool
	digest    rowDigest
	// valueBits is a Bloom filter of the header's values. It excludes nearly every record by its key, without a pass
	// over the other fields.
	valueBits [64]uint64
}

// A rowDigest identifies the values of a record, regardless of their quoting.
type rowDigest struct{ ordered, unordered uint64 }

func digestRow(values iter.Seq[string]) (digest rowDigest) {
	for value := range values {
		key := filters.Key(value)
		digest = rowDigest{filters.Combine(digest.ordered, key), digest.unordered + key}
	}
	return digest
}

// computeValueBit returns the index in valueBits of a value that is not empty.
func computeValueBit(value string) uint32 {
	return (uint32(len(value))<<16 | uint32(value[0])<<8 | uint32(value[len(value)-1])) * 0x9e3779b1 >> 20
}

func (m *headerMatcher) addValues(values iter.Seq[string]) {
	for value := range values {
		if value != "" {
			bit := computeValueBit(value)
			m.valueBits[bit/64] |= 1 << (bit % 64)
		}
	}
}

// mayContain reports whether value is empty or may have been passed to addValues.
func (m *headerMatcher) mayContain(value string) bool {
	if value == "" {
		return true
	}
	bit := computeValueBit(value)
	return m.valueBits[bit/64]&(1<<(bit%64)) != 0
}

// setHeader stores the header, which has columnCount fields. A header of one column,
// or one without letters such as "0,1", is never matched: a data row may equal it.
func (l *layout) setHeader(header record, columnCount int) {
	l.header, l.columnCount = strings.Clone(header.text), columnCount
	l.matcher.addValues(l.iterateValues(l.sepLine))
	if columnCount < 2 || !strings.ContainsFunc(header.content, unicode.IsLetter) {
		return
	}
	l.matcher.isEnabled, l.matcher.digest = true, digestRow(l.iterateValues(header.content))
	l.matcher.addValues(l.iterateValues(header.content))
}

// matchHeader reports whether content has the header's values. If they are in
// another order it returns an error, since the key's column may have moved.
func (l *layout) matchHeader(content string) (isHeader bool, err error) {
	digest := digestRow(l.iterateValues(content))
	if digest != l.matcher.digest && digest.unordered == l.matcher.digest.unordered {
		return false, &lineError{cause: errReorderedHeader}
	}
	return digest == l.matcher.digest, nil
}

// iterateValues yields the values of content's fields, up to any malformed quoting.
func (l *layout) iterateValues(content string) iter.Seq[string] {
	if !l.CSV {
		return strings.SplitSeq(content, l.Delimiter)
	}
	return func(yield func(string) bool) {
		for value, err := range iterateCSVValues(content, l.Delimiter) {
			if err != nil || !yield(value) {
				return
			}
		}
	}
}
