package store_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

func TestSplit(t *testing.T) {
	// The second filter's checksum ends in a zero, which is not padding.
	stored := [][]byte{
		conformance.MustMarshal(t, newFilter(t, 1000)), {1}, conformance.MustMarshal(t, newFilter(t, 3000)),
	}
	for seed := uint64(0); !bytes.HasSuffix(stored[1], []byte{0}); seed++ {
		stored[1] = conformance.MustMarshal(t, conformance.Must(blocked.New(1, 0.1, filters.WithSeed(seed))))
	}
	for _, padding := range [][]byte{nil, {0}, make([]byte, 5000)} {
		rest := slices.Concat(padding, bytes.Join(stored, padding), padding)
		for i, want := range stored {
			first, after, err := store.Split(rest)
			if err != nil || !bytes.Equal(first, want) {
				t.Fatalf("filter %d, %d padding bytes: Split = %x, %v; want %x, nil", i, len(padding), first, err, want)
			}
			if cap(first) != len(first) {
				t.Fatalf("filter %d, %d padding bytes: cap(first) = %d, want len(first) = %d",
					i, len(padding), cap(first), len(first))
			}
			rest = after
		}
		if len(rest) > 0 {
			t.Errorf("len(rest) = %d after the last filter and %d padding bytes, want 0", len(rest), len(padding))
		}
		if _, _, err := store.Split(padding); !errors.Is(err, io.EOF) {
			t.Errorf("Split of %d padding bytes: got error %v, want io.EOF", len(padding), err)
		}
	}
	for n := 1; n < len(stored[1]); n++ {
		if _, _, err := store.Split(stored[1][:n]); !errors.Is(err, filters.ErrCorrupt) || errors.Is(err, io.EOF) {
			t.Errorf("Split of a filter truncated to %d bytes: error = %v, want ErrCorrupt and not io.EOF", n, err)
		}
	}
}

func TestViewUncheckedValidatesHeaderAndLength(t *testing.T) {
	data := conformance.MustMarshal(t, newFilter(t, 1000))
	for offset, want := range map[int]error{20: filters.ErrCorrupt, 100: nil, len(data) - 1: nil} {
		corrupted := bytes.Clone(data)
		corrupted[offset] ^= 1
		if _, err := store.ViewUnchecked(corrupted); !errors.Is(err, want) {
			t.Errorf("ViewUnchecked with corruption at offset %d: error = %v, want %v", offset, err, want)
		}
	}
	for _, wrongLength := range [][]byte{nil, data[:len(data)-1], append(data, 0)} {
		if _, err := store.ViewUnchecked(wrongLength); !errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("ViewUnchecked of %d bytes: error = %v, want ErrCorrupt", len(wrongLength), err)
		}
	}
}

// The fuzz targets of the kinds call ViewUnchecked on invalid tables with valid headers.
func FuzzSplit(f *testing.F) {
	stored := conformance.Must(conformance.Must(blocked.New(1, 0.1)).MarshalBinary())
	f.Add(slices.Concat(stored, make([]byte, 28), stored, stored[:70]))
	f.Fuzz(func(t *testing.T, data []byte) {
		for len(data) > 0 {
			first, rest, err := store.Split(data)
			if err != nil {
				return
			}
			consumed := data[:len(data)-len(rest)]
			if !bytes.Equal(bytes.Trim(consumed, "\x00"), bytes.TrimRight(first, "\x00")) {
				t.Fatalf("Split returned first = %q, want the consumed bytes %q without padding", first, consumed)
			}
			if view, err := store.ViewUnchecked(first); err == nil && view.Contains(1) != store.MayContain(first, 1) {
				t.Fatalf("MayContain(first, 1) = %t, want %t as from view.Contains(1)",
					store.MayContain(first, 1), view.Contains(1))
			}
			data = rest
		}
	})
}
