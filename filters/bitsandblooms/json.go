package bitsandblooms

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
)

// A jsonFilter is the JSON form of a filter.
type jsonFilter struct {
	BitCount   uint64 `json:"m"`
	ProbeCount uint64 `json:"k"`
	Bitset     string `json:"b"` // the binary form from bitsetOffset, in base64
}

// MarshalJSON returns the same JSON as BloomFilter.MarshalJSON: an object with the members m, k and b.
func (f *Filter[T]) MarshalJSON() ([]byte, error) {
	data, err := f.MarshalBinary()
	if err != nil {
		return nil, err
	}
	// The base64 string and the JSON result each take 4/3 * len(data) bytes.
	if err := alloc.CheckAvailable(3 * uint64(len(data))); err != nil {
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	s := f.table.Shape
	return json.Marshal(jsonFilter{s.BitCount, s.ProbeCount, base64.URLEncoding.EncodeToString(data[bitsetOffset:])})
}

// UnmarshalJSON is UnmarshalBinary for the JSON form. It also accepts the alphabet that
// bitset.Base64StdEncoding selects. JSON's null leaves the filter unchanged.
func (f *Filter[T]) UnmarshalJSON(text []byte) error {
	if err := alloc.CheckAvailable(2 * uint64(len(text))); err != nil {
		return fmt.Errorf("%s: %w", kind, err)
	}
	var object *jsonFilter
	if err := json.Unmarshal(text, &object); err != nil {
		return fmt.Errorf("%s: %w: %w", kind, filters.ErrCorrupt, err)
	}
	if object == nil {
		return nil
	}
	if object.Bitset == "" {
		return fmt.Errorf(`%s: %w: the JSON field "b" is missing or empty, expected a base64 bitset`,
			kind, filters.ErrCorrupt)
	}
	encoding := base64.URLEncoding
	if strings.ContainsAny(object.Bitset, "+/") {
		encoding = base64.StdEncoding
	}
	data, err := encoding.AppendDecode(encodeShape(object.BitCount, object.ProbeCount), []byte(object.Bitset))
	if err != nil {
		return fmt.Errorf(`%s: %w: decoding the bitset "b": %w`, kind, filters.ErrCorrupt, err)
	}
	return f.UnmarshalBinary(data)
}
