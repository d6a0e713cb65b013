package envelope

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/internal/compiler"
)

// storePrefix is the error message prefix of the functions that accept any kind.
const storePrefix = "store"

// CheckStored checks that data is exactly one intact filter of the given kind, and
// returns its header and its table, in place.
func CheckStored(data []byte, kind Kind) (Header, []byte, error) {
	h, stored, err := checkFilter(data, kind.String())
	if err == nil {
		err = h.CheckKind(kind)
	}
	return h, stored, err
}

// CheckKind returns filters.ErrIncompatible unless h has the expected kind.
func (h Header) CheckKind(expected Kind) error {
	if h.Kind == expected {
		return nil
	}
	return fmt.Errorf("%v: %w: the stored kind is %v, expected %v", expected, filters.ErrIncompatible, h.Kind, expected)
}

// Unmarshal is CheckStored that passes the header and a copy of the table to load.
func Unmarshal(data []byte, kind Kind, load func(h Header, table []byte) error) error {
	h, stored, err := CheckStored(data, kind)
	if err != nil {
		return err
	}
	copied, err := alloc.Allocate[byte](len(stored))
	if err != nil {
		return fmt.Errorf("%v: %w", kind, err)
	}
	alloc.Copy(copied, stored)
	return load(h, copied)
}

// View returns a filter of the stored kind that uses data in place. It has the kind's non-concurrent
// type, since nothing writes to it and atomics need alignment.
func View(data []byte) (filters.Filter, error) {
	h, stored, err := checkFilter(data, storePrefix)
	if err != nil {
		return nil, err
	}
	h.Concurrent = false
	return loadFilter(h, stored)
}

// ViewUnchecked is View that checks only the header and the length.
func ViewUnchecked(data []byte) (filters.Filter, error) {
	var h Header
	stored, failure := h.findTable(data)
	if failure.isSet() {
		return nil, failure.toError(storePrefix)
	}
	h.Concurrent, h.Unchecked = false, true
	return loadFilter(h, stored)
}

// CutFilter returns the stored filter at the start of data and the bytes after it. It reads only the
// header.
func CutFilter(data []byte) (first, rest []byte, err error) {
	if len(data) == 0 {
		return nil, nil, WrapReadError(storePrefix, "header", io.EOF)
	}
	tableBytes, failure := new(Header).parse(data)
	end := min(headerBytes+tableBytes+checksumBytes, len(data))
	if !failure.isSet() {
		failure = checkLength(int64(end), tableBytes)
	}
	if failure.isSet() {
		return nil, nil, failure.toError(storePrefix)
	}
	return data[:end:end], data[end:], nil
}

// Read returns a filter of the stored kind, consuming exactly its bytes from r.
func Read(r io.Reader) (filters.Filter, error) {
	h, stored, err := ReadTable(r, checkIsFilter)
	if err != nil {
		return nil, err
	}
	return loadFilter(h, stored)
}

// ReadTable is Read that returns the header and the table. If checkHeader returns an error, it reads no
// more than the header.
func ReadTable(r io.Reader, checkHeader func(Header) error) (h Header, stored []byte, err error) {
	header, tableBytes, err := h.readFrom(r, checkHeader)
	if err != nil {
		return Header{}, nil, err
	}
	stored, err = alloc.Read(r, tableBytes)
	if err != nil {
		return Header{}, nil, newTableReadError(tableBytes, err)
	}
	trailer := make([]byte, checksumBytes)
	if err := alloc.ReadFull(trailer, r); err != nil {
		return Header{}, nil, WrapReadError(storePrefix, "checksum", err)
	}
	if failure := checkTable(header, stored, trailer); failure.isSet() {
		return Header{}, nil, failure.toError(storePrefix)
	}
	return h, stored, nil
}

// ReadSized is Read for a filter that must be exactly the size bytes of r. It allocates
// its table once.
func ReadSized(r io.Reader, size int64) (filters.Filter, error) {
	data, err := ReadAll(r, size)
	if err != nil {
		return nil, err
	}
	h, stored, err := checkFilter(data, storePrefix)
	if err != nil {
		return nil, err
	}
	return loadFilter(h, stored)
}

// ReadAll returns the size bytes of r, for View, with the table aligned to a cache line. It allocates
// them only if their header is that of a filter of this size.
func ReadAll(r io.Reader, size int64) ([]byte, error) { return ReadAllIf(r, size, checkIsFilter) }

// ReadAllIf is ReadAll for the headers that checkHeader accepts.
func ReadAllIf(r io.Reader, size int64, checkHeader func(Header) error) ([]byte, error) {
	header, tableBytes, err := new(Header).readFrom(r, checkHeader)
	if err != nil {
		return nil, err
	}
	if failure := checkLength(size, tableBytes); failure.isSet() {
		return nil, failure.toError(storePrefix)
	}
	data, err := alloc.Allocate[byte](int(size))
	if err == nil {
		err = alloc.ReadFull(data[copy(data, header):], r)
	}
	if err != nil {
		return nil, newTableReadError(tableBytes, err)
	}
	return data, nil
}

// MayContain looks a key up in stored bytes, checking only their header and length. It returns true if
// it cannot parse them.
func MayContain(data []byte, key uint64) bool {
	var h Header
	tableBytes, failure := h.parse(data) // Calling findTable instead would make MayContain 7% slower.
	if failure.isSet() || checkLength(int64(len(data)), tableBytes).isSet() {
		return true
	}
	mayContain, end := registry[h.Kind].mayContain, headerBytes+tableBytes
	return mayContain == nil || mayContain(compiler.NoEscapePointer(&h), data[headerBytes:end:end], key)
}

// WrapReadError describes a failure to read part of a filter. A stream that ends early is filters.ErrCorrupt;
// other errors of the reader are wrapped.
func WrapReadError(prefix, part string, err error) error {
	switch {
	case err == io.EOF:
		return fmt.Errorf("%s: %w: the input is empty: %w", prefix, filters.ErrCorrupt, err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: %w: truncated in the %s: %w", prefix, filters.ErrCorrupt, part, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("%s: reading the %s: %w", prefix, part, err)
}

func newTableReadError(tableBytes int, err error) error {
	return WrapReadError(storePrefix, fmt.Sprintf("table of %d bytes", tableBytes), err)
}

// readFrom sets h from the next bytes of r. It returns those bytes, and the table size that they
// specify.
func (h *Header) readFrom(r io.Reader, checkHeader func(Header) error) (header []byte, tableBytes int, err error) {
	header = make([]byte, headerBytes)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, 0, WrapReadError(storePrefix, "header", err)
	}
	tableBytes, failure := h.parse(header)
	if failure.isSet() {
		return nil, 0, failure.toError(storePrefix)
	}
	return header, tableBytes, checkHeader(*h)
}

// checkFilter returns the header and table of data that is exactly one intact filter.
func checkFilter(data []byte, prefix string) (h Header, stored []byte, err error) {
	stored, failure := h.findTable(data)
	if !failure.isSet() {
		failure = checkTable(data, stored, data[headerBytes+len(stored):])
	}
	if failure.isSet() {
		return Header{}, nil, failure.toError(prefix)
	}
	return h, stored, nil
}

// findTable parses h from the start of data, and returns the table's bytes without verifying their checksum.
func (h *Header) findTable(data []byte) ([]byte, parseFailure) {
	tableBytes, failure := h.parse(data)
	if failure.isSet() {
		return nil, failure
	}
	if failure := checkLength(int64(len(data)), tableBytes); failure.isSet() {
		return nil, failure
	}
	end := headerBytes + tableBytes
	return data[headerBytes:end:end], parseFailure{}
}

// checkLength checks that size is that of one stored filter with a table of tableBytes.
func checkLength(size int64, tableBytes int) parseFailure {
	switch excessBytes := size - int64(headerBytes+tableBytes+checksumBytes); {
	case excessBytes < 0:
		return parseFailure{&filters.ErrCorrupt, "truncated by %d bytes", uint64(-excessBytes)}
	case excessBytes > 0:
		return parseFailure{&filters.ErrCorrupt, "%d bytes follow the filter", uint64(excessBytes)}
	}
	return parseFailure{}
}

// checkTable compares a table with the checksum that follows it.
func checkTable(header, stored, trailer []byte) parseFailure {
	checksum, expected := getHeaderChecksum(header), binary.LittleEndian.Uint32(trailer)
	for chunk := range alloc.SplitTable(stored) {
		checksum = crc32.Update(checksum, castagnoli, chunk)
	}
	if checksum != expected {
		return parseFailure{&filters.ErrCorrupt, "the table does not match its checksum %#08x", uint64(expected)}
	}
	return parseFailure{}
}
