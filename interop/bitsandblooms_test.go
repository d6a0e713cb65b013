package interop

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"encoding/json"
	"errors"
	"testing"

	"github.com/bits-and-blooms/bitset"
	"github.com/bits-and-blooms/bloom/v3"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsandblooms"
)

// A codec is a serialization format that both winnow and bits-and-blooms support.
type codec struct {
	encode func(filter encoding.BinaryMarshaler) ([]byte, error)
	decode func(data []byte, filter encoding.BinaryUnmarshaler) error
}

var codecs = map[string]codec{
	"binary": {
		encoding.BinaryMarshaler.MarshalBinary,
		func(data []byte, filter encoding.BinaryUnmarshaler) error { return filter.UnmarshalBinary(data) },
	},
	"JSON": {
		func(filter encoding.BinaryMarshaler) ([]byte, error) { return json.Marshal(filter) },
		func(data []byte, filter encoding.BinaryUnmarshaler) error { return json.Unmarshal(data, filter) },
	},
	"gob": {
		func(filter encoding.BinaryMarshaler) ([]byte, error) {
			var buf bytes.Buffer
			err := gob.NewEncoder(&buf).Encode(filter)
			return buf.Bytes(), err
		},
		func(data []byte, filter encoding.BinaryUnmarshaler) error {
			return gob.NewDecoder(bytes.NewReader(data)).Decode(filter)
		},
	},
}

// transferFilter encodes src and decodes the result into dst.
func (c codec) transferFilter(t *testing.T, dst encoding.BinaryUnmarshaler, src encoding.BinaryMarshaler) {
	t.Helper()
	if err := c.decode(must(c.encode(src)), dst); err != nil {
		t.Fatal(err)
	}
}

func TestBitsAndBloomsRoundTrips(t *testing.T) {
	for shapeName, newLibraryFilter := range map[string]func() *bloom.BloomFilter{
		"estimates":     func() *bloom.BloomFilter { return bloom.NewWithEstimates(memberCount, 0.05) },
		"one bit":       func() *bloom.BloomFilter { return bloom.New(1, 1) },
		"many probes":   func() *bloom.BloomFilter { return bloom.New(100_003, 301) },
		"large":         func() *bloom.BloomFilter { return bloom.New(1<<22, 4) },
		"longer bitset": func() *bloom.BloomFilter { return bloom.FromWithM(make([]uint64, 70), 4001, 6) },
	} {
		for codecName, c := range codecs {
			t.Run(shapeName+"/"+codecName, func(t *testing.T) { checkRoundTrip(t, c, newLibraryFilter()) })
		}
	}
}

// checkRoundTrip transfers a half-filled filter from the library to winnow, fills both, and transfers it back.
func checkRoundTrip(t *testing.T, c codec, library *bloom.BloomFilter) {
	values := sampleByteSlices()
	for _, value := range values[:memberCount/2] {
		library.Add(value)
	}
	var f bitsandblooms.Filter[[]byte]
	c.transferFilter(t, &f, library)
	f.AddBatch(values[memberCount/2 : memberCount])
	for _, value := range values[memberCount/2 : memberCount] {
		library.Add(value)
	}

	found := make([]bool, len(values))
	f.ContainsBatch(values, found)
	for i, value := range values {
		if want := library.Test(value); found[i] != want || f.Contains(value) != want {
			t.Fatalf("value %x: ContainsBatch = %v, Contains = %v, want %v as from BloomFilter.Test",
				value, found[i], f.Contains(value), want)
		}
	}
	var returned bloom.BloomFilter
	c.transferFilter(t, &returned, f.Clone())
	if !returned.Equal(library) {
		t.Error("BloomFilter.Equal = false after a round trip through winnow, want true")
	}
	if !bytes.Equal(must(f.MarshalBinary()), must(library.MarshalBinary())) ||
		!bytes.Equal(must(json.Marshal(&f)), must(json.Marshal(library))) {
		t.Errorf("output equals the library's: MarshalBinary = %t, MarshalJSON = %t; want true, true",
			bytes.Equal(must(f.MarshalBinary()), must(library.MarshalBinary())),
			bytes.Equal(must(json.Marshal(&f)), must(json.Marshal(library))))
	}
}

func TestBitsAndBloomsReadsFilterOfZeroCapacity(t *testing.T) {
	for _, library := range []*bloom.BloomFilter{bloom.NewWithEstimates(0, 0.01), bloom.New(0, 3)} {
		for codecName, c := range codecs {
			var f bitsandblooms.Filter[string]
			c.transferFilter(t, &f, library)
			if f.Contains("value") {
				t.Errorf("%s, k = %d: Contains = true in an empty filter, want false", codecName, library.K())
			}
			f.Add("value")
			var returned bloom.BloomFilter
			c.transferFilter(t, &returned, &f)
			if !f.Contains("value") || !returned.TestString("value") {
				t.Errorf("%s, k = %d: after Add, Contains = %v and TestString = %v, want true for both",
					codecName, library.K(), f.Contains("value"), returned.TestString("value"))
			}
		}
	}
}

func TestBitsAndBloomsAddIfAbsentAndMerge(t *testing.T) {
	values := sampleStrings()
	f, library := must(bitsandblooms.Create[string](len(values), 0.2)), bloom.NewWithEstimates(uint(len(values)), 0.2)
	libraryShard := library.Copy()
	for i, value := range values[:memberCount] {
		if absent, present := f.AddIfAbsent(value), library.TestOrAddString(value); absent == present {
			t.Fatalf("AddIfAbsent(%q) = %t, want %t because TestOrAddString = %t", value, absent, !present, present)
		}
		libraryShard.AddString(values[memberCount+i])
	}
	var shard bitsandblooms.Filter[string]
	codecs["binary"].transferFilter(t, &shard, libraryShard)
	if err := errors.Join(f.Merge(&shard), library.Merge(libraryShard)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must(f.MarshalBinary()), must(library.MarshalBinary())) {
		t.Errorf("MarshalBinary after Merge = %x, want %x", must(f.MarshalBinary()), must(library.MarshalBinary()))
	}
}

func TestBitsAndBloomsSizes(t *testing.T) {
	for _, capacity := range []int{1, 2, 10, 100, 1000, 12_345, 100_000} {
		for _, rate := range []float64{1e-80, 1e-12, 1e-6, 0.001, 0.01, 0.03, 0.1, 0.25, 0.5, 0.9} {
			got := must(must(bitsandblooms.Create[string](capacity, rate)).MarshalBinary())
			want := must(bloom.NewWithEstimates(uint(capacity), rate).MarshalBinary())
			if !bytes.Equal(got, want) {
				t.Errorf("Create(%d, %v): MarshalBinary = %d bytes with header %x, want %d bytes with header %x",
					capacity, rate, len(got), got[:24], len(want), want[:24])
			}
		}
	}
}

func TestBitsAndBloomsReadsResizedFilter(t *testing.T) {
	f := must(bitsandblooms.New[string](10, 1e-6))
	f.Add("member")
	var library bloom.BloomFilter
	codecs["binary"].transferFilter(t, &library, f)
	if m, _ := bloom.EstimateParameters(10, 1e-6); library.Cap() <= m {
		t.Errorf("Cap() of the filter from New(10, 1e-6) = %d, want more than EstimateParameters' m = %d",
			library.Cap(), m)
	}
	if !library.TestString("member") || library.TestString("non-member") {
		t.Errorf(`TestString("member") = %v, TestString("non-member") = %v, want true, false`,
			library.TestString("member"), library.TestString("non-member"))
	}
}

func TestLittleEndianBitsetIsRejected(t *testing.T) {
	bitset.LittleEndian()
	defer bitset.BigEndian()
	stored := must(bloom.NewWithEstimates(1000, 0.01).MarshalBinary())
	if _, err := bitsandblooms.Read[string](bytes.NewReader(stored)); !errors.Is(err, filters.ErrIncompatible) {
		t.Errorf("Read of a little-endian bitset: got error %v, want ErrIncompatible", err)
	}
}
