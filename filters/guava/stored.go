package guava

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic"
	"github.com/winnow/winnow/filters/internal/envelope"
)

const headerBytes = 6

// schemeByStrategy has MURMUR128_MITZ_32, which is found in old filters, and MURMUR128_MITZ_64.
var schemeByStrategy = []classic.Scheme{classic.Folded32, classic.Masked64}

// Read returns the filter that Guava's BloomFilter.writeTo wrote, consuming exactly its bytes from r.
// Bytes that are truncated or cannot be such a filter give filters.ErrCorrupt, and an unknown strategy
// gives filters.ErrIncompatible. The format has no checksum, so corruption of the table is not
// detected.
func Read[T Value](r io.Reader) (*Filter[T], error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, envelope.WrapReadError(kind, "header", err)
	}
	strategy, wordCount := int(header[0]), int32(binary.BigEndian.Uint32(header[2:]))
	switch {
	case binary.BigEndian.Uint16(header[:]) == classic.JavaSerializationMagic:
		return nil, format.NewJavaObjectError()
	case strategy >= len(schemeByStrategy):
		return nil, fmt.Errorf("%s: %w: unknown strategy %d, expected 0 to %d",
			kind, filters.ErrIncompatible, strategy, len(schemeByStrategy)-1)
	}
	table, err := format.ReadJavaTable(r, schemeByStrategy[strategy], 0, int32(header[1]), wordCount)
	if err != nil {
		return nil, err
	}
	return &Filter[T]{table: table}, nil
}

// WriteTo writes the filter for Guava's BloomFilter.readFrom.
func (f *Filter[T]) WriteTo(w io.Writer) (int64, error) {
	s := f.table.Shape
	header := []byte{uint8(slices.Index(schemeByStrategy, s.Scheme)), uint8(s.ProbeCount)}
	return f.table.Write(w, binary.BigEndian.AppendUint32(header, uint32(s.WordCount())))
}

// MarshalBinary returns the output of WriteTo.
func (f *Filter[T]) MarshalBinary() ([]byte, error) { return envelope.Marshal(f) }

// AppendBinary appends the result of MarshalBinary to dst.
func (f *Filter[T]) AppendBinary(dst []byte) ([]byte, error) { return envelope.Append(dst, f) }

// UnmarshalBinary replaces the filter with a copy of data, which must be exactly
// one filter. If it fails, the filter is unchanged.
func (f *Filter[T]) UnmarshalBinary(data []byte) error {
	return envelope.UnmarshalForeign(f, kind, data, Read[T])
}

// MarshalText returns the output of WriteTo, in base64.
func (f *Filter[T]) MarshalText() ([]byte, error) { return envelope.MarshalText(f) }

// UnmarshalText is UnmarshalBinary for the result of MarshalText.
func (f *Filter[T]) UnmarshalText(text []byte) error { return envelope.UnmarshalText(f, text) }
