package parquet

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/winnow/winnow/filters"
)

// The types of Thrift's compact protocol.
const (
	typeStop = iota
	typeTrue
	typeFalse
	typeI8
	typeI16
	typeI32
	typeI64
	typeDouble
	typeBinary
	typeList
	typeSet
	typeMap
	typeStruct
	typeUUID
)

// Size and nesting limits for a BloomFilterHeader, which currently has at most 19 bytes and a nesting depth of 3.
const (
	maxHeaderBytes = 64 << 10
	maxDepth       = 32
)

// A thriftDecoder reads as much of the compact protocol as is needed to skip unknown fields. It never
// reads ahead. After an error it yields only zeros.
type thriftDecoder struct {
	// data is the input if r is nil. Otherwise r is the input, and data is a one-byte read buffer.
	data []byte
	r    io.Reader
	// endErr is the error for a read beyond the end of data. nil means io.EOF.
	endErr error

	err                  error
	consumedBytes, depth int
}

func (d *thriftDecoder) setCorruptError(format string, value int) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: the header %s", filters.ErrCorrupt, fmt.Sprintf(format, value))
	}
}

func (d *thriftDecoder) readByte() byte {
	index := d.consumedBytes
	switch {
	case d.err != nil:
	case d.consumedBytes == maxHeaderBytes:
		d.setCorruptError("is longer than the limit of %d bytes", maxHeaderBytes)
	case d.r != nil:
		_, d.err = io.ReadFull(d.r, d.data)
		index = 0
	case d.consumedBytes == len(d.data):
		d.err = cmp.Or(d.endErr, io.EOF)
	}
	if d.err == io.EOF && d.consumedBytes > 0 {
		d.err = io.ErrUnexpectedEOF
	}
	if d.err != nil {
		return 0
	}
	d.consumedBytes++
	return d.data[index]
}

// readNibbles reads a byte and returns its high and low 4 bits.
func (d *thriftDecoder) readNibbles() (high, low byte) {
	b := d.readByte()
	return b >> 4, b & 0xf
}

func (d *thriftDecoder) readUvarint() uint64 {
	var buf [binary.MaxVarintLen64]byte
	encoded := append(buf[:0], d.readByte())
	for encoded[len(encoded)-1] >= 0x80 && len(encoded) < len(buf) {
		encoded = append(encoded, d.readByte())
	}
	n, length := binary.Uvarint(encoded)
	if length <= 0 {
		d.setCorruptError("has a varint of more than %d bits", 64)
	}
	return n
}

func (d *thriftDecoder) readVarint() int64 {
	zigzag := d.readUvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// readFields yields the id and type of each field of a struct. The loop's body
// reads or skips the value.
func (d *thriftDecoder) readFields(yield func(id int64, fieldType byte) bool) {
	for id := int64(0); ; {
		delta, fieldType := d.readNibbles()
		if fieldType == typeStop {
			return
		}
		id += int64(delta)
		if delta == 0 {
			id = d.readVarint()
		}
		if !yield(id, fieldType) {
			return
		}
	}
}

// readUnion returns the id of the member that is set, or 0.
func (d *thriftDecoder) readUnion() (member int64) {
	for id, fieldType := range d.readFields {
		if member != 0 {
			d.setCorruptError("has a union with at least %d members set, but exactly 1 is required", 2)
		}
		member = id
		d.skipField(fieldType)
	}
	return member
}

func (d *thriftDecoder) skipField(fieldType byte) {
	if fieldType != typeTrue && fieldType != typeFalse { // A boolean field's type encodes its value.
		d.skipValue(fieldType)
	}
}

func (d *thriftDecoder) skipValue(valueType byte) {
	d.depth++
	if d.depth > maxDepth {
		d.setCorruptError("has a nesting depth above the limit of %d", maxDepth)
	}
	switch valueType {
	case typeTrue, typeFalse, typeI8:
		d.readByte()
	case typeI16, typeI32, typeI64:
		d.readUvarint()
	case typeDouble:
		d.skipRepeated(8, typeI8)
	case typeUUID:
		d.skipRepeated(16, typeI8)
	case typeBinary:
		d.skipRepeated(d.readUvarint(), typeI8)
	case typeList, typeSet:
		count, element := d.readNibbles()
		if count < 15 {
			d.skipRepeated(uint64(count), element)
		} else {
			d.skipRepeated(d.readUvarint(), element)
		}
	case typeMap:
		count := d.readUvarint()
		if count > 0 {
			key, value := d.readNibbles()
			d.skipRepeated(count, key, value)
		}
	case typeStruct:
		for _, fieldType := range d.readFields {
			d.skipField(fieldType)
		}
	default:
		d.setCorruptError("has a value of type %d, which is not a Thrift compact protocol type", int(valueType))
	}
	d.depth--
}

// skipRepeated terminates for any count, since every value consumes at least one byte.
func (d *thriftDecoder) skipRepeated(count uint64, valueTypes ...byte) {
	for ; count > 0 && d.err == nil; count-- {
		for _, valueType := range valueTypes {
			d.skipValue(valueType)
		}
	}
}
