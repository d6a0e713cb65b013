package bitsandblooms

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic/classictest"
	"github.com/winnow/winnow/filters/internal/conformance"
)

// encodeFilter returns a header followed by one word.
func encodeFilter(m, k, length uint64) string {
	return string(binary.BigEndian.AppendUint64(encodeShape(m, k), length)) + "\x00\xfb\xff\x00\x00\x00\x00\x01"
}

// validJSON is the JSON form of encodeFilter(60, 3, 60).
const validJSON = `{"m":60,"k":3,"b":"AAAAAAAAADwA-_8AAAAAAQ=="}`

func TestInvalidBytesAreRejected(t *testing.T) {
	classictest.CheckReader(t, Read[string], encodeFilter(60, 3, 60), map[string]error{
		encodeFilter(60, 3, 60<<56):                     filters.ErrIncompatible,
		validJSON:                                       filters.ErrIncompatible,
		encodeFilter(1, 0, 0):                           filters.ErrCorrupt,
		encodeFilter(0, 3, 60):                          filters.ErrCorrupt,
		encodeFilter(60, 0, 60):                         filters.ErrCorrupt,
		encodeFilter(60, 3, 0):                          filters.ErrCorrupt,
		encodeFilter(65, 3, 60):                         filters.ErrCorrupt,
		encodeFilter(60, 1<<40, 60):                     filters.ErrCorrupt,
		encodeFilter(1<<32, 3, 1<<32):                   filters.ErrCorrupt,
		encodeFilter(60, 3, math.MaxUint64):             filters.ErrCorrupt,
		encodeFilter(math.MaxUint64, 3, math.MaxUint64): filters.ErrCorrupt,
	})
}

func TestShortBitsetIsExtendedToM(t *testing.T) {
	f := conformance.Must(Read[string](strings.NewReader(encodeFilter(60, 3, 57))))
	if got, want := string(conformance.Must(f.MarshalBinary())), encodeFilter(60, 3, 60); got != want {
		t.Errorf("MarshalBinary = %x, want %x", got, want)
	}
}

func TestUnmarshalJSON(t *testing.T) {
	var f Filter[string]
	standardAlphabet := strings.NewReplacer("-", "+", "_", "/").Replace(validJSON)
	// After each case, the filter must equal the one that validJSON encodes.
	for _, c := range []struct {
		text string
		want error
	}{
		{standardAlphabet, nil}, {validJSON, nil}, {"null", nil},
		{"{}", filters.ErrCorrupt}, {"[]", filters.ErrCorrupt}, {validJSON[:20], filters.ErrCorrupt},
		{`{"m":60,"k":3,"b":null}`, filters.ErrCorrupt},
		{`{"m":60,"k":3,"b":"?"}`, filters.ErrCorrupt},
		{`{"m":60,"k":3,"b":"AAAAAAAAADw="}`, filters.ErrCorrupt},
		{strings.Replace(validJSON, "60", "-1", 1), filters.ErrCorrupt},
		{strings.Replace(validJSON, "60", "6000000000", 1), filters.ErrCorrupt},
	} {
		err := f.UnmarshalJSON([]byte(c.text))
		if got, _ := f.MarshalJSON(); !errors.Is(err, c.want) || string(got) != validJSON {
			t.Errorf("UnmarshalJSON(%s) = %v, then MarshalJSON = %s; want %v, %s", c.text, err, got, c.want, validJSON)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(encodeFilter(60, 3, 60)+"rest"), "value")
	f.Add([]byte(encodeFilter(1, 200, 64)), "")
	f.Add([]byte(encodeFilter(1, 1<<63, 0)), "value")
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		r := bytes.NewReader(data)
		filter, err := Read[string](r)
		if err != nil {
			classictest.CheckReadError(t, err)
			return
		}
		// A bitset length below m is written as m.
		want := bytes.Clone(data[:len(data)-r.Len()])
		length := max(binary.BigEndian.Uint64(want), binary.BigEndian.Uint64(want[bitsetOffset:]))
		binary.BigEndian.PutUint64(want[bitsetOffset:], length)
		if len(want) == headerBytes { // A filter with no word is written with one bit and one probe.
			want = append(binary.BigEndian.AppendUint64(encodeShape(1, 1), 1), make([]byte, 8)...)
		}
		if got := conformance.Must(filter.MarshalBinary()); !bytes.Equal(got, want) {
			t.Fatalf("MarshalBinary = %x, want %x", got, want)
		}
		classictest.ExerciseFilter(t, filter, value)
	})
}

func FuzzUnmarshalJSON(f *testing.F) {
	f.Add([]byte(validJSON), "value")
	f.Fuzz(func(t *testing.T, text []byte, value string) {
		filter := conformance.Must(New[string](1, 0.5))
		if err := filter.UnmarshalJSON(text); err != nil {
			classictest.CheckReadError(t, err)
		}
		classictest.ExerciseFilter(t, filter, value)
	})
}
