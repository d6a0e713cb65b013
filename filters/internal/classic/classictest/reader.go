package classictest

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/internal/batch"
)

// CheckReader checks read and UnmarshalBinary with one valid filter, its truncations, and the invalid inputs,
// which map to their expected errors.
func CheckReader[F any, P Filter[string, F]](
	t *testing.T, read func(io.Reader) (P, error), valid string, invalid map[string]error,
) {
	stream := strings.NewReader(valid + "next")
	f := conformance.Must(read(iotest.OneByteReader(stream)))
	if stream.Len() != len("next") {
		t.Errorf("stream.Len() = %d after Read, want %d", stream.Len(), len("next"))
	}
	checkStreamErrors(t, read, valid)

	cases := maps.Clone(invalid)
	cases[valid+"\x00"] = filters.ErrCorrupt
	for n := range len(valid) {
		cases[valid[:n]] = filters.ErrCorrupt
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for data, want := range cases {
		err := f.UnmarshalBinary([]byte(data))
		if got := conformance.Must(f.MarshalBinary()); !errors.Is(err, want) || string(got) != valid {
			t.Errorf("UnmarshalBinary(%q) = %v, then MarshalBinary = %x; want %v, %x", data, err, got, want, valid)
		}
	}
	runtime.ReadMemStats(&after)
	if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > 4<<20 {
		t.Errorf("UnmarshalBinary of the invalid inputs: allocatedBytes = %d, want at most 4 MiB", allocatedBytes)
	}
}

func checkStreamErrors[P io.WriterTo](t *testing.T, read func(io.Reader) (P, error), valid string) {
	errStream := errors.New("injected I/O error")
	for n := range len(valid) {
		_, err := read(io.MultiReader(strings.NewReader(valid[:n]), iotest.ErrReader(errStream)))
		if !errors.Is(err, errStream) || errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("Read of a stream that fails at offset %d: error = %v, want errStream and not ErrCorrupt", n, err)
		}
	}
	reader, writer := io.Pipe()
	acceptedBytes := int64(len(valid) - 1)
	go func() {
		io.CopyN(io.Discard, reader, acceptedBytes)
		reader.CloseWithError(errStream)
	}()
	n, err := conformance.Must(read(strings.NewReader(valid))).WriteTo(writer)
	if n != acceptedBytes || !errors.Is(err, errStream) {
		t.Errorf("WriteTo = %d, %v; want %d, %v", n, err, acceptedBytes, errStream)
	}
}

// FuzzReader fuzzes read. The caller adds seeds, each of stored bytes and a value.
func FuzzReader[F any, P Filter[string, F]](f *testing.F, read func(io.Reader) (P, error)) {
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		r := bytes.NewReader(data)
		filter, err := read(r)
		if err != nil {
			CheckReadError(t, err)
			return
		}
		written, consumed := conformance.Must(filter.MarshalBinary()), data[:len(data)-r.Len()]
		if !bytes.Equal(written, consumed) {
			t.Fatalf("MarshalBinary = %x, want the bytes that Read consumed, %x", written, consumed)
		}
		ExerciseFilter(t, filter, value)
	})
}

// CheckReadError checks that err is one of the errors for invalid input.
func CheckReadError(t *testing.T, err error) {
	if !errors.Is(err, filters.ErrCorrupt) && !errors.Is(err, filters.ErrIncompatible) {
		t.Fatalf("read error = %v, want ErrCorrupt or ErrIncompatible", err)
	}
}

// ExerciseFilter looks up and adds value in a filter that was read from arbitrary input.
func ExerciseFilter[F any, P Filter[string, F]](t *testing.T, f P, value string) {
	values, found := make([]string, batch.GroupKeys), make([]bool, batch.GroupKeys)
	values[1] = value
	f.ContainsBatch(values, found)
	if found[1] != f.Contains(value) {
		t.Errorf("ContainsBatch: found[1] = %v, want Contains(%v) = %v", found[1], value, !found[1])
	}
	f.Add(value)
	if !f.Contains(value) {
		t.Errorf("Contains(%v) = false after Add, want true", value)
	}
	if stats := f.Stats(); stats.Keys < 0 || !(stats.Rate >= 0 && stats.Rate <= 1) {
		t.Errorf("Stats() = %+v, want Keys >= 0 and 0 <= Rate <= 1", stats)
	}
}
