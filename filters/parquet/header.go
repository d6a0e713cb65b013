package parquet

import (
	"errors"
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// sizeField is the ID of the header's first field. The fields in unionFieldNames follow it: unions in
// which only the first member is defined.
const sizeField = 1

var unionFieldNames = [...]string{"algorithm", "hash", "compression"}

// readHeader reads a BloomFilterHeader and returns the size of its bitset.
func readHeader(d *thriftDecoder) (int, error) {
	var size int64
	var hasSize bool
	var members [len(unionFieldNames)]int64
	for id, fieldType := range d.readFields {
		switch unionIndex := id - sizeField - 1; {
		case id == sizeField && fieldType == typeI32:
			size, hasSize = d.readVarint(), true
		case unionIndex >= 0 && unionIndex < int64(len(unionFieldNames)) && fieldType == typeStruct:
			members[unionIndex] = d.readUnion()
		default:
			d.skipField(fieldType)
		}
	}
	if errors.Is(d.err, filters.ErrCorrupt) {
		return 0, fmt.Errorf("%s: %w", kind, d.err)
	} else if d.err != nil {
		return 0, envelope.WrapReadError(kind, "header", d.err)
	}
	if !hasSize {
		return 0, fmt.Errorf("%s: %w: the header lacks the required field numBytes", kind, filters.ErrCorrupt)
	}
	for i, member := range members {
		if member == 0 {
			return 0, fmt.Errorf("%s: %w: the header lacks the required field %s",
				kind, filters.ErrCorrupt, unionFieldNames[i])
		} else if member != 1 {
			return 0, fmt.Errorf("%s: %w: header field %s has union member %d, but only member 1 is supported",
				kind, filters.ErrIncompatible, unionFieldNames[i], member)
		}
	}
	return int(size), checkSize(size)
}
