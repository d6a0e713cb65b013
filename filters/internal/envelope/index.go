package envelope

import (
	"fmt"

	"github.com/winnow/winnow/filters"
)

// HeaderBytes is the offset of the table in a stored form.
const HeaderBytes = headerBytes

// errIndex is the error for a bit-sliced index where a filter is expected.
var errIndex = fmt.Errorf("%s: %w: the stored kind is a bit-sliced index, not a filter; "+
	"open the index with bitsliced.Open, bitsliced.View or bitsliced.NewReader", storePrefix, filters.ErrIncompatible)

// ParseHeader is CheckStored for a caller that reads only parts of the table. data is the start of a stored form
// of size bytes.
func ParseHeader(data []byte, size int64, kind Kind) (h Header, tableBytes int, err error) {
	tableBytes, failure := h.parse(data)
	if !failure.isSet() {
		failure = checkLength(size, tableBytes)
	}
	if failure.isSet() {
		return Header{}, 0, failure.toError(kind.String())
	}
	return h, tableBytes, h.CheckKind(kind)
}
