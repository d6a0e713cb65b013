package quotient

import (
	"fmt"
	"io"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/quotienttable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/internal/sizing"
)

func init() {
	envelope.Register(envelope.Quotient, envelope.Codec[Filter]{
		Load: (*Filter).load,
		MayContain: func(h *envelope.Header, table []byte, key uint64) bool {
			var t quotienttable.Table
			return !initTableView(&t, h, table) || dispatch.QuotientContainsKey(&t, key)
		},
		FastPath: func(f *Filter) envelope.FastPath { return envelope.FastPath{Table: fastPathTable{f}} },
	})
}

// A fastPathTable combines the table's GetPrefetchOffsets with the filter's Contains, which uses
// a kernel.
type fastPathTable struct{ *Filter }

func (t fastPathTable) GetPrefetchOffsets(key uint64) (table []byte, a, b, c, d uintptr) {
	return t.table.GetPrefetchOffsets(key)
}

func (f *Filter) header() envelope.Header {
	return envelope.Header{
		Kind: envelope.Quotient, Params: envelope.NewParams(uint8(f.table.Width())), Size: f.table.FingerprintRange(),
		Seed: f.table.Seed(), Capacity: f.capacity, KeyCount: f.keyCount, Rate: f.rate,
	}
}

// initTableView points t at the stored table without reading it, and reports whether its size
// is consistent with h.
func initTableView(t *quotienttable.Table, h *envelope.Header, table []byte) bool {
	width := h.Params.At(0)
	return h.Params == envelope.NewParams(width) && t.Init(table, h.Size, uint64(width), h.Seed)
}

func (f *Filter) load(h envelope.Header, table []byte) error {
	var t quotienttable.Table
	if !initTableView(&t, &h, table) || max(h.KeyCount, h.Capacity) > computeKeyLimit(&t) {
		return h.NewCorruptError(table)
	}
	if !h.Unchecked {
		if maxCapacity := t.MaxCapacity(); maxCapacity < uint64(h.Capacity) || maxCapacity > sizing.MaxKeys {
			return fmt.Errorf("%v: %w: maximum capacity %d is below capacity %d or above the limit of %d",
				h.Kind, filters.ErrCorrupt, maxCapacity, h.Capacity, uint64(sizing.MaxKeys))
		}
		if !t.IsConsistent() {
			return fmt.Errorf("%v: %w: the open-run counts of the %d-slot table do not match its "+
				"occupied and run-end bits", h.Kind, filters.ErrCorrupt, t.Slots())
		}
	}
	f.table, f.keyCount, f.maxKeyCount, f.capacity, f.rate = t, h.KeyCount, computeKeyLimit(&t), h.Capacity, h.Rate
	return nil
}

// WriteTo writes the filter's stored form.
func (f *Filter) WriteTo(w io.Writer) (int64, error) {
	return envelope.Write(w, f.header(), f.table.Bytes())
}

// MarshalBinary returns the filter's stored form.
func (f *Filter) MarshalBinary() ([]byte, error) { return envelope.Marshal(f) }

// AppendBinary appends the result of MarshalBinary to dst.
func (f *Filter) AppendBinary(dst []byte) ([]byte, error) { return envelope.Append(dst, f) }

// String summarises Stats in one line.
func (f *Filter) String() string { return envelope.FormatSummary(f.table.Bytes() != nil, f.Stats) }

// UnmarshalBinary replaces the filter with a copy of a stored one. If it fails,
// the filter is unchanged.
func (f *Filter) UnmarshalBinary(data []byte) error {
	return envelope.Unmarshal(data, envelope.Quotient, f.load)
}

// MarshalText returns the stored form in base64, for text formats such as JSON.
func (f *Filter) MarshalText() ([]byte, error) { return envelope.MarshalText(f) }

// UnmarshalText is UnmarshalBinary for the result of MarshalText.
func (f *Filter) UnmarshalText(text []byte) error { return envelope.UnmarshalText(f, text) }
