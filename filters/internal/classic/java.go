package classic

import (
	"fmt"
	"io"

	"github.com/winnow/winnow/filters"
)

// JavaSerializationMagic is the first two bytes that Java's ObjectOutputStream writes.
const JavaSerializationMagic = 0xaced

// NewJavaObjectError returns the error for input that starts with JavaSerializationMagic.
func (f *Format) NewJavaObjectError() error {
	return fmt.Errorf("%s: %w: the input is a serialized Java object (magic number %#x); "+
		"save the filter with BloomFilter.writeTo", f.Kind, filters.ErrIncompatible, JavaSerializationMagic)
}

// ReadJavaTable is ReadTable for a header whose counts are Java ints, and whose size is in words.
func (f *Format) ReadJavaTable(r io.Reader, scheme Scheme, seed uint32, probeCount, wordCount int32) (Table, error) {
	if probeCount < 0 || wordCount < 0 {
		return Table{}, fmt.Errorf("%s: %w: the header specifies %d probes and %d words, but neither may be negative",
			f.Kind, filters.ErrCorrupt, probeCount, wordCount)
	}
	return f.ReadTable(r, Shape{scheme, seed, uint64(probeCount), 64 * uint64(wordCount)}, uint64(wordCount))
}
