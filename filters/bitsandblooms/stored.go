package bitsandblooms

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// A header is three big-endian uint64 values: m, k, and the length of the bitset, whose words follow.
const (
	bitsetOffset = 16
	headerBytes  = bitsetOffset + 8
)

// jsonPrefix starts the JSON form. No valid binary form starts with it: m would exceed the size limit.
const jsonPrefix = "{"

// Read returns the filter that BloomFilter.WriteTo or MarshalBinary wrote, consuming exactly its bytes from r.
// Decode the JSON form and gob streams into a *Filter with their own packages.
//
// Bytes that are truncated or cannot be such a filter give filters.ErrCorrupt. JSON, and a filter written after
// bitset.LittleEndian(), give filters.ErrIncompatible. The format has no checksum, so corruption of the table is
// not detected.
func Read[T Value](r io.Reader) (*Filter[T], error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, envelope.WrapReadError(kind, "header", err)
	}
	if string(header[:len(jsonPrefix)]) == jsonPrefix {
		return nil, fmt.Errorf("%s: %w: the input is JSON; decode it with json.Unmarshal",
			kind, filters.ErrIncompatible)
	}
	s := classic.Shape{
		Scheme:   classic.Quad,
		BitCount: binary.BigEndian.Uint64(header[:]), ProbeCount: binary.BigEndian.Uint64(header[8:]),
	}
	length := binary.BigEndian.Uint64(header[bitsetOffset:])
	if s.BitCount == 1 && length == 0 {
		// The library stores no word for m = 0, which NewWithEstimates(0, rate) selects along with k = uint(NaN).
		// Every probe selects the only bit, so one probe is equivalent.
		r, length, s.ProbeCount = bytes.NewReader(make([]byte, 8)), 1, min(s.ProbeCount, 1)
	}
	wordCount := classic.CountWords(length)
	if wordCount != s.WordCount() && classic.CountWords(bits.ReverseBytes64(length)) == s.WordCount() {
		return nil, fmt.Errorf("%s: %w: bitset length %#x is little-endian for m = %d; "+
			"write the filter again after bitset.BigEndian()", kind, filters.ErrIncompatible, length, s.BitCount)
	}
	table, err := format.ReadTable(r, s, wordCount)
	if err != nil {
		return nil, err
	}
	// The library treats a bit past the length as clear, so the length must cover every bit that Add can set.
	return &Filter[T]{table: table, bitsetLength: max(length, s.BitCount)}, nil
}

// WriteTo writes the filter for BloomFilter.ReadFrom.
func (f *Filter[T]) WriteTo(w io.Writer) (int64, error) {
	s := f.table.Shape
	header := binary.BigEndian.AppendUint64(encodeShape(s.BitCount, s.ProbeCount), f.bitsetLength)
	return f.table.Write(w, header)
}

// encodeShape returns the bytes that precede the bitset.
func encodeShape(m, k uint64) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, m), k)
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

// GobEncode is MarshalBinary. A gob stream records which of the two methods encoded a value, and
// bits-and-blooms uses this one.
func (f *Filter[T]) GobEncode() ([]byte, error) { return f.MarshalBinary() }

// GobDecode is UnmarshalBinary.
func (f *Filter[T]) GobDecode(data []byte) error { return f.UnmarshalBinary(data) }
