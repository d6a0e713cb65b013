package envelope

import (
	"bytes"
	"fmt"
	"io"

	"github.com/winnow/winnow/filters"
)

// UnmarshalForeign sets *dst to the filter that read finds in data. Bytes after
// that filter are an error.
func UnmarshalForeign[F any](dst *F, kind string, data []byte, read func(io.Reader) (*F, error)) error {
	r := bytes.NewReader(data)
	f, err := read(r)
	if err != nil {
		return err
	}
	if r.Len() > 0 {
		return fmt.Errorf("%s: %w: data has %d trailing bytes after the filter, expected 0",
			kind, filters.ErrCorrupt, r.Len())
	}
	*dst = *f
	return nil
}
