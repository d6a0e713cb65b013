package blocked

import (
	"io"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
)

func init() {
	envelope.Register(envelope.Blocked, envelope.Codec{
		Load: func(h envelope.Header, table []byte) (filters.Filter, error) {
			f := new(Filter)
			if err := f.load(h, table); err != nil || !h.Concurrent {
				return f, err
			}
			return share(f), nil
		},
		MayContain: func(h envelope.Header, table []byte, key uint64) bool {
			return !fits(&h, table) || dispatch.BlockedContainsOne(table, h.Seed, key)
		},
	})
}

func (f *Filter) header() envelope.Header {
	return envelope.Header{Kind: envelope.Blocked, Size: f.blocks(), Seed: f.seed, Capacity: f.capacity, Rate: f.rate}
}

func fits(h *envelope.Header, table []byte) bool {
	return h.Size > 0 && h.Params == 0 && len(table)%fallback.BlockBytes == 0 && uint64(len(table)/fallback.BlockBytes) == h.Size
}

func (f *Filter) load(h envelope.Header, table []byte) error {
	if !fits(&h, table) {
		return h.CorruptError(table)
	}
	*f = Filter{table: table, seed: h.Seed, capacity: h.Capacity, rate: h.Rate}
	return nil
}

// WriteTo writes the filter's stored form.
func (f *Filter) WriteTo(w io.Writer) (int64, error) { return envelope.Write(w, f.header(), f.table) }

// MarshalBinary returns the filter's stored form.
func (f *Filter) MarshalBinary() ([]byte, error) { return envelope.Marshal(f) }

// UnmarshalBinary replaces the filter with a copy of a stored Filter or
// Concurrent. If it fails, the filter is unchanged.
func (f *Filter) UnmarshalBinary(data []byte) error {
	h, table, err := envelope.Unmarshal(data, envelope.Blocked)
	if err != nil {
		return err
	}
	return f.load(h, table)
}
