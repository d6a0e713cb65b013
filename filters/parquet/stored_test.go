package parquet_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
)

const (
	oneBlock   = "\x15\x40"
	unionField = "\x1c\x1c\x00\x00"
	fields     = oneBlock + unionField + unionField + unionField
)

var headers = map[string]struct {
	header string
	want   error
}{
	"canonical":      {fields + "\x00", nil},
	"long field ids": {"\x05\x02\x40" + "\x0c\x04\x1c\x00\x00" + unionField + unionField + "\x00", nil},
	"unknown scalars": {fields + "\x11\x12\x13\x07\x14\x80\x01\x16\x02\x17" + "12345678" +
		"\x18\x02ab\x1d" + "0123456789abcdef" + "\x00", nil},
	"unknown containers": {fields + "\x19\x21\x01\x02" + "\x1a\xf3\x0f" + "123456789012345" +
		"\x1b\x00" + "\x1b\x01\x5c\x02\x11\x00" + "\x00", nil},
	"field in a member": {oneBlock + "\x1c\x1c\x15\x02\x00\x00" + unionField + unionField + "\x00", nil},
	"another hash":      {oneBlock + unionField + "\x1c\x2c\x00\x00" + unionField + "\x00", filters.ErrIncompatible},
	"compressed":        {oneBlock + unionField + unionField + "\x1c\x2c\x00\x00" + "\x00", filters.ErrIncompatible},
	"long header":       {fields + "\x18\xe0\xd4\x03" + strings.Repeat("x", 60000) + "\x00", nil},
	"two members": {oneBlock + "\x1c\x2c\x00\x0c\x02\x00\x00" + unionField + unionField + "\x00",
		filters.ErrCorrupt},
	"no compression":      {oneBlock + unionField + unionField + "\x00", filters.ErrCorrupt},
	"no fields":           {"\x00", filters.ErrCorrupt},
	"zero size":           {"\x15\x00" + fields[2:] + "\x00", filters.ErrCorrupt},
	"negative size":       {"\x15\x3f" + fields[2:] + "\x00", filters.ErrCorrupt},
	"partial block":       {"\x15\x20" + fields[2:] + "\x00", filters.ErrCorrupt},
	"size of 1 GiB":       {"\x15\x80\x80\x80\x80\x08" + fields[2:] + "\x00", filters.ErrCorrupt},
	"unterminated varint": {"\x15" + strings.Repeat("\xff", 20), filters.ErrCorrupt},
	"oversized list": {fields + "\x19\xf3\xff\xff\xff\xff\xff\x7f" + strings.Repeat("x", 70000),
		filters.ErrCorrupt},
	"excessive nesting": {fields + strings.Repeat("\x1c", 1000), filters.ErrCorrupt},
	"obsolete format":   {"\x20\x00\x00\x00" + strings.Repeat("\x00", 8), filters.ErrCorrupt},
	"unknown type":      {fields + "\x1f\x00", filters.ErrCorrupt},
}

var bitset = strings.Repeat("\x5a", 32)

func TestReadValidatesHeaders(t *testing.T) {
	for name, c := range headers {
		r := strings.NewReader(c.header + bitset + "next")
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f, err := parquet.Read[int64](r)
		runtime.ReadMemStats(&after)
		if !errors.Is(err, c.want) || after.TotalAlloc-before.TotalAlloc > 1<<20 {
			t.Errorf("%s: Read error = %v after allocating %d bytes, want %v and at most 1 MiB",
				name, err, after.TotalAlloc-before.TotalAlloc, c.want)
		} else if err == nil && (string(mustMarshal(t, f)) != fields+"\x00"+bitset || r.Len() != len("next")) {
			t.Errorf("%s: after Read, MarshalBinary = %q, r.Len() = %d; want %q, %d",
				name, mustMarshal(t, f), r.Len(), fields+"\x00"+bitset, len("next"))
		}
	}
}

// A countingReader counts calls, and returns io.EOF with the last bytes, as io.ReaderAt allows.
type countingReader struct {
	*bytes.Reader
	callCount int
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.callCount++
	n, err := r.Reader.ReadAt(p, offset)
	if err == nil && offset+int64(n) == r.Size() {
		err = io.EOF
	}
	return n, err
}

// checkReadersAgree checks that ReadAt and ViewStored return the same results as Read for data.
func checkReadersAgree(t *testing.T, data []byte) {
	t.Helper()
	stream, file := bytes.NewReader(data), &countingReader{Reader: bytes.NewReader(append([]byte("PAR1"), data...))}
	want, wantErr := parquet.Read[int64](stream)
	f, err := parquet.ReadAt[int64](file, 4)
	view, size, viewErr := parquet.ViewStored[int64](data)
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || fmt.Sprint(viewErr) != fmt.Sprint(wantErr) || file.callCount > 2 {
		t.Fatalf("errors: Read %v, ViewStored %v, ReadAt %v in %d calls; want equal errors and at most 2 calls",
			wantErr, viewErr, err, file.callCount)
	}
	if err == nil && (!bytes.Equal(mustMarshal(t, f), mustMarshal(t, want)) || view.Stats() != want.Stats() ||
		size != len(data)-stream.Len()) {
		t.Fatalf("ReadAt equals Read = %t, ViewStored: Stats = %+v, size = %d; want true, %+v, %d",
			bytes.Equal(mustMarshal(t, f), mustMarshal(t, want)), view.Stats(), size,
			want.Stats(), len(data)-stream.Len())
	}
}

func TestReadersAgree(t *testing.T) {
	for _, c := range headers {
		checkReadersAgree(t, []byte(c.header+bitset+"next"))
	}
	// The input sizes are near 64 KiB, the size of ReadAt's first request.
	for _, blockCount := range []int{1, 2047, 2048, 2049, 10_000} {
		data := mustMarshal(t, newFilledFilter(blockCount, conformance.MakeRandomKeys(1, 5*blockCount)))
		for _, end := range []int{0, 1, 14, 40, len(data) - 1, len(data)} {
			checkReadersAgree(t, data[:end])
		}
		checkReadersAgree(t, append(data, make([]byte, 70_000)...))
	}
}

func TestOverstatedSizeBoundsAllocation(t *testing.T) {
	const maxAllocatedBytes = 5 << 20
	readers := map[string]func(data []byte) error{
		"Read": func(data []byte) error {
			_, err := parquet.Read[int64](io.MultiReader(bytes.NewReader(data)))
			return err
		},
		"ReadAt": func(data []byte) error {
			_, err := parquet.ReadAt[int64](bytes.NewReader(data), 0)
			return err
		},
		"UnmarshalBinary": new(parquet.Filter[int64]).UnmarshalBinary,
	}
	for _, claimedBytes := range []int64{4 << 20, 8 << 20, 1 << 30, 1<<31 - 32} {
		header := append(binary.AppendVarint([]byte{0x15}, claimedBytes), fields[len(oneBlock):]+"\x00"...)
		data := append(header, make([]byte, 64<<10)...)
		for name, read := range readers {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			err := read(data)
			runtime.ReadMemStats(&after)
			allocatedBytes := after.TotalAlloc - before.TotalAlloc
			if !errors.Is(err, filters.ErrCorrupt) || allocatedBytes > maxAllocatedBytes {
				t.Errorf("%s, header size %d: error %v and %d bytes allocated, want ErrCorrupt and at most %d",
					name, claimedBytes, err, allocatedBytes, maxAllocatedBytes)
			}
		}
	}
}

func TestReadAtCallCount(t *testing.T) {
	const blockBytes = 32
	for bitsetBytes, want := range map[int]int{32 << 10: 1, 64 << 10: 2, 4 << 20: 2, 4<<20 + blockBytes: 3} {
		data := mustMarshal(t, newFilledFilter(bitsetBytes/blockBytes, conformance.MakeRandomKeys(1, 1000)))
		file := &countingReader{Reader: bytes.NewReader(append([]byte("PAR1"), data...))}
		f, err := parquet.ReadAt[int64](file, 4)
		if err != nil || file.callCount != want {
			t.Errorf("bitset of %d bytes: ReadAt error = %v, callCount = %d; want nil, %d",
				bitsetBytes, err, file.callCount, want)
		} else if got := mustMarshal(t, f); !bytes.Equal(got, data) {
			t.Errorf("MarshalBinary after ReadAt (%d bytes) differs from data (%d bytes), want equal bytes",
				len(got), len(data))
		}
	}
}

type failingReader struct {
	data          []byte
	failureOffset int64
	err           error
}

var errRead = errors.New("failingReader.ReadAt: injected error at failureOffset")

func (r failingReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(r.data[:r.failureOffset]).ReadAt(p, offset)
	if err != nil {
		err = r.err
	}
	return n, err
}

func TestReadAtReturnsTheReadersError(t *testing.T) {
	for _, blockCount := range []int{10_000, 140_000} {
		data := mustMarshal(t, newFilledFilter(blockCount, nil))
		for _, failureOffset := range []int64{0, 100, 100_000} {
			_, err := parquet.ReadAt[int64](failingReader{data, failureOffset, errRead}, 0)
			if !errors.Is(err, errRead) || errors.Is(err, filters.ErrCorrupt) {
				t.Errorf("%d blocks, failure at offset %d: ReadAt error = %v, want errRead and not ErrCorrupt",
					blockCount, failureOffset, err)
			}
		}
	}
}

// Readers of object storage signal the end of a file with any of these errors, and a filter is often
// near the end.
func TestReadAtIgnoresAnErrorPastTheFilter(t *testing.T) {
	for _, blockCount := range []int{3, 10_000, 140_000} {
		data := mustMarshal(t, newFilledFilter(blockCount, []uint64{7}))
		for _, end := range []error{io.EOF, io.ErrUnexpectedEOF, errRead, nil} {
			if f, err := parquet.ReadAt[uint64](failingReader{data, int64(len(data)), end}, 0); err != nil {
				t.Errorf("%d blocks, end-of-file error %v: ReadAt error = %v, want nil", blockCount, end, err)
			} else if !f.Contains(7) {
				t.Errorf("%d blocks, end-of-file error %v: Contains(7) = false after ReadAt, want true",
					blockCount, end)
			}
			if _, err := parquet.ReadAt[uint64](failingReader{data, int64(len(data) - 1), end}, 0); err == nil {
				t.Errorf("%d blocks, truncated by 1 byte with error %v: ReadAt error = nil, want an error",
					blockCount, end)
			}
		}
	}
}

func TestViewStoredDoesNotCopy(t *testing.T) {
	data := mustMarshal(t, newFilledFilter(3, []uint64{7}))
	var view parquet.Bitset[uint64]
	if n := testing.AllocsPerRun(1, func() { view, _, _ = parquet.ViewStored[uint64](data) }); n != 0 ||
		!view.Contains(7) {
		t.Fatalf("ViewStored: allocations per run = %v and Contains(7) = %v, want 0 and true", n, view.Contains(7))
	}
	clear(data)
	if view.Contains(7) {
		t.Error("Contains(7) = true after clear(data), want false: ViewStored copied data")
	}
}

func TestFailedUnmarshalLeavesFilterUnchanged(t *testing.T) {
	f := mustNewFilter[string](t, 30)
	f.Add("kept")
	data := mustMarshal(t, f)
	corrupted := [][]byte{append(bytes.Clone(data), 0)}
	for n := range data {
		corrupted = append(corrupted, data[:n])
	}
	for _, d := range corrupted {
		if err := f.UnmarshalBinary(d); !errors.Is(err, filters.ErrCorrupt) || !f.Contains("kept") {
			t.Fatalf("UnmarshalBinary of %d of %d bytes = %v, then Contains = %t; want ErrCorrupt, true",
				len(d), len(data), err, f.Contains("kept"))
		}
	}
}

func TestViewAndWrapCheckTheSize(t *testing.T) {
	for _, size := range []int{0, 31, 33} {
		if _, err := parquet.View[int64](make([]byte, size)); !errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("View of %d bytes: got error %v, want ErrCorrupt", size, err)
		}
		if _, err := parquet.Wrap[int64](make([]byte, size)); !errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("Wrap of %d bytes: got error %v, want ErrCorrupt", size, err)
		}
	}
}

func TestJSONRoundTrip(t *testing.T) {
	type document struct{ Seen *parquet.Filter[string] }
	before := document{mustNewFilter[string](t, 30)}
	before.Seen.Add("kept")
	var after document
	if err := json.Unmarshal(conformance.Must(json.Marshal(before)), &after); err != nil {
		t.Fatal(err)
	}
	if got, want := mustMarshal(t, after.Seen), mustMarshal(t, before.Seen); !bytes.Equal(got, want) {
		t.Errorf("MarshalBinary after a JSON round trip = %x, want %x", got, want)
	}
	if err := after.Seen.UnmarshalText([]byte("not base64")); !errors.Is(err, filters.ErrCorrupt) ||
		!after.Seen.Contains("kept") {
		t.Errorf("UnmarshalText of invalid base64 = %v, then Contains = %t; want ErrCorrupt, true",
			err, after.Seen.Contains("kept"))
	}
	if _, err := json.Marshal(document{new(parquet.Filter[string])}); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("json.Marshal of the zero value: got error %v, want ErrParameter", err)
	}
}

func TestBitsetInJSON(t *testing.T) {
	f := mustNewFilter[string](t, 10)
	f.Add("kept")
	before, _, err := parquet.ViewStored[string](mustMarshal(t, f))
	if err != nil {
		t.Fatal(err)
	}
	var after parquet.Bitset[string]
	if err := json.Unmarshal(conformance.Must(json.Marshal(before)), &after); err != nil {
		t.Errorf("json.Unmarshal into a Bitset = %v, want nil", err)
	} else if !after.Contains("kept") || after.Stats() != before.Stats() {
		t.Errorf(`after json.Unmarshal, Contains("kept") = %t, Stats() = %+v; want true, %+v`,
			after.Contains("kept"), after.Stats(), before.Stats())
	}
	if _, err := json.Marshal(parquet.Bitset[string]{}); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("json.Marshal of the zero value: got error %v, want ErrParameter", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range headers {
		if len(c.header) < 200 {
			f.Add([]byte(c.header + bitset))
		}
	}
	f.Add(bytes.Repeat([]byte("\x01\x00\x00\x00\x00\x00\x00"), 96))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkReadersAgree(t, data)
		checkWrap(t, bytes.Clone(data))
		filter, err := parquet.Read[int64](bytes.NewReader(data))
		if err != nil {
			if !errors.Is(err, filters.ErrCorrupt) && !errors.Is(err, filters.ErrIncompatible) {
				t.Fatalf("Read error = %v, want ErrCorrupt or ErrIncompatible", err)
			}
			return
		}
		values := []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, int64(len(data))}
		filter.AddBatch(values)
		if err := filter.UnmarshalBinary(mustMarshal(t, filter)); err != nil ||
			filter.ContainsBatch(values, make([]bool, len(values))) != len(values) {
			t.Fatalf("UnmarshalBinary of MarshalBinary = %v, then ContainsBatch = %d; want nil, %d",
				err, filter.ContainsBatch(values, make([]bool, len(values))), len(values))
		}
	})
}

// checkWrap adds a bitset's own bytes to it as UUIDs, and shrinks it.
func checkWrap(t *testing.T, bitset []byte) {
	f, err := parquet.Wrap[[16]byte](bitset)
	if err != nil {
		return
	}
	hashes := parquet.HashFixed[[16]byte](bitset, 16)
	parquet.AddFixed(f, bytes.Clone(bitset), 16)
	if err := f.Shrink(0.9); err != nil && !errors.Is(err, filters.ErrParameter) {
		t.Fatalf("Shrink(0.9) = %v, want nil or ErrParameter", err)
	}
	if f.ContainsHashes(hashes, make([]bool, hashes.Len())) != hashes.Len() || !f.ContainsAny(hashes) {
		t.Fatalf("wrapped bitset: ContainsHashes = %d, ContainsAny = %t; want %d, true",
			f.ContainsHashes(hashes, make([]bool, hashes.Len())), f.ContainsAny(hashes), hashes.Len())
	}
}
