// Package classictest has the tests that every format built on package classic must pass.
package classictest

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/sizing"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
)

// Filter is a pointer to a format's filter type F, whose values have type T.
type Filter[T, F any] interface {
	*F
	Add(T)
	AddBatch([]T)
	Contains(T) bool
	ContainsBatch([]T, []bool) int
	Merge(*F) error
	Clone() *F
	Reset()
	Stats() filters.Stats
	io.WriterTo
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// MakeIntegers returns the count integers from start.
func MakeIntegers(start, count int) []int64 {
	values := make([]int64, count)
	for i := range values {
		values[i] = int64(start + i)
	}
	return values
}

// MakeByteSlices returns the encodings of MakeIntegers(start, count).
func MakeByteSlices(start, count int) [][]byte {
	values, data := make([][]byte, count), make([]byte, 0, 4*count)
	for i := range values {
		data = binary.BigEndian.AppendUint32(data, uint32(start+i))
		values[i] = data[4*i:]
	}
	return values
}

type suite[T, F any, P Filter[T, F]] struct {
	kind       string
	newFilter  func(capacity int, rate float64) (P, error)
	makeValues func(start, count int) []T
}

type request struct {
	capacity int
	rate     float64
}

// TestFilter tests the filters that newFilter returns. makeValues is MakeIntegers or MakeByteSlices.
func TestFilter[T, F any, P Filter[T, F]](
	t *testing.T, kind string, newFilter func(int, float64) (P, error), makeValues func(start, count int) []T,
) {
	s := suite[T, F, P]{kind, newFilter, makeValues}
	t.Run("InvalidParameters", s.testInvalidParameters)
	t.Run("BatchesEqualSingleCalls", s.testBatches)
	t.Run("ShortResultsPanic", s.testShortResults)
	t.Run("Merge", s.testMerge)
	t.Run("MergeOverCapacity", s.testMergeOverCapacity)
	t.Run("Stats", s.testStats)
	t.Run("MeanRate", s.testMeanRate)
	t.Run("RateOfEachSet", s.testRateOfEachSet)
	t.Run("Encodings", s.testEncodings)
	t.Run("ZeroValue", s.testZeroValue)
}

func (s suite[T, F, P]) build(r request, values []T) P {
	f := conformance.Must(s.newFilter(r.capacity, r.rate))
	f.AddBatch(values)
	return f
}

func haveEqualBytes(a, b encoding.BinaryMarshaler) bool {
	return bytes.Equal(conformance.Must(a.MarshalBinary()), conformance.Must(b.MarshalBinary()))
}

func (s suite[T, F, P]) testInvalidParameters(t *testing.T) {
	for _, r := range []request{
		{-1, 0.1}, {9, 0}, {9, 1}, {9, -1}, {9, math.NaN()}, {9, math.Inf(1)}, {9, 1e-80}, {math.MaxInt, 1e-9},
	} {
		if _, err := s.newFilter(r.capacity, r.rate); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("newFilter(%d, %v) error = %v, want ErrParameter", r.capacity, r.rate, err)
		}
	}
}

func (s suite[T, F, P]) testBatches(t *testing.T) {
	values := s.makeValues(0, 3*batch.GroupKeys+1)
	members := values[batch.GroupKeys/2 : 2*batch.GroupKeys]
	for _, r := range []request{{0, 0.5}, {50, 0.25}, {50, 0.01}, {batch.CoreCacheBytes, 0.01}} {
		single, batched := s.build(r, nil), s.build(r, members[3:])
		batched.AddBatch(members[:3])
		for _, value := range members {
			single.Add(value)
		}
		if !haveEqualBytes(single, batched) {
			t.Errorf("request %+v: MarshalBinary after AddBatch = %.80x, want that of a loop over Add, %.80x",
				r, conformance.Must(batched.MarshalBinary()), conformance.Must(single.MarshalBinary()))
		}
		for _, n := range []int{0, 1, 15, 16, batch.GroupKeys, batch.GroupKeys + 1, len(values)} {
			want, wantHits := slices.Repeat([]bool{true}, n+1), 0
			found, probes := slices.Clone(want), values[(len(values)-n)/7:][:n]
			for i, value := range probes {
				want[i] = single.Contains(value)
				wantHits += compiler.BoolToInt(want[i])
			}
			if hits := single.ContainsBatch(probes, found); hits != wantHits || !slices.Equal(found, want) {
				t.Errorf("request %+v: ContainsBatch of %d values = %d, found = %v; want %d, %v",
					r, n, hits, found, wantHits, want)
			}
		}
	}
}

func (s suite[T, F, P]) testShortResults(t *testing.T) {
	f := s.build(request{10, 0.01}, nil)
	defer func() {
		if recover() == nil {
			t.Error("ContainsBatch with len(values) = 2 and len(found) = 1: recover() = nil, want a panic")
		}
	}()
	f.ContainsBatch(s.makeValues(0, 2), make([]bool, 1, 2))
}

func (s suite[T, F, P]) testMerge(t *testing.T) {
	r, values := request{100, 0.01}, s.makeValues(0, 90)
	dst, union := s.build(r, values[:30]), s.build(r, values[:60])
	clone := P(dst.Clone())
	if err := dst.Merge(s.build(r, values[30:60])); err != nil || !haveEqualBytes(dst, union) {
		t.Fatalf("Merge: error = %v, stored bytes equal the union's = %t; want nil, true",
			err, haveEqualBytes(dst, union))
	}
	if !haveEqualBytes(clone, s.build(r, values[:30])) {
		t.Errorf("clone.MarshalBinary after dst.Merge = %x, want unchanged %x",
			conformance.Must(clone.MarshalBinary()), conformance.Must(s.build(r, values[:30]).MarshalBinary()))
	}
	err := dst.Merge(s.build(request{200, 0.01}, values))
	if !errors.Is(err, filters.ErrIncompatible) || !haveEqualBytes(dst, union) {
		t.Errorf("Merge of another size: error = %v, dst unchanged = %t; want ErrIncompatible, true",
			err, haveEqualBytes(dst, union))
	}
}

func (s suite[T, F, P]) testMergeOverCapacity(t *testing.T) {
	r := request{1000, 0.01}
	f := s.build(r, nil)
	for shardIndex, want := range []error{nil, filters.ErrOverCapacity} {
		values := s.makeValues(shardIndex*r.capacity, r.capacity)
		err := f.Merge(s.build(r, values))
		hitCount := f.ContainsBatch(values, make([]bool, len(values)))
		if !errors.Is(err, want) || hitCount != len(values) {
			t.Errorf("shard %d: Merge error = %v, ContainsBatch(values) = %d; want %v, %d",
				shardIndex, err, hitCount, want, len(values))
		}
	}
}

func (s suite[T, F, P]) testStats(t *testing.T) {
	const capacity, rate, probeCount = 5000, 0.01, 100_000
	f := s.build(request{capacity, rate}, nil)
	got := P(f.Clone()).Stats()
	if want := (filters.Stats{Kind: s.kind, Capacity: capacity, Bytes: got.Bytes, TargetRate: rate}); got != want {
		t.Errorf("empty filter: Stats() = %+v, want %+v", got, want)
	}
	values, found := s.makeValues(0, 2*probeCount), make([]bool, probeCount)
	for _, valueCount := range []int{capacity, 3 * capacity} {
		f.AddBatch(values[:valueCount])
		stats, measured := f.Stats(), float64(f.ContainsBatch(values[probeCount:], found))/probeCount
		if math.Abs(float64(stats.Keys)/float64(valueCount)-1) > 0.03 || math.Abs(stats.Rate/measured-1) > 0.12 {
			t.Errorf("Stats() = %+v, want Keys within 3%% of %d and Rate within 12%% of the measured %v",
				stats, valueCount, measured)
		}
	}
	f.AddBatch(values)
	if stats := f.Stats(); stats.Rate != 1 || stats.Keys < 10*capacity {
		t.Errorf("saturated filter: Stats() = %+v, want Rate = 1 and Keys >= %d", stats, 10*capacity)
	}
}

func (s suite[T, F, P]) testMeanRate(t *testing.T) {
	// The Java libraries size a filter of 106 values at rate 1% as 16 words. Power-of-two word counts have the highest
	// false-positive rates.
	requests := []request{
		{1, 0.9}, {1000, 0.9}, {6, 0.01}, {106, 0.01}, {1, 1e-4}, {10, 1e-3}, {100, 1e-4}, {1000, 1e-4}, {30, 1e-5},
	}
	if !testing.Short() {
		requests = append(requests, request{100, 1e-6})
	}
	for _, r := range requests {
		// One small filter's rate varies widely, so this averages over many.
		const setCount = 200
		probesPerSet := int(min(2000/r.rate, float64(conformance.ScaleForShort(4_000_000))))/setCount + 1
		valuesPerSet := r.capacity + probesPerSet
		f, found, falsePositiveCount := s.build(r, nil), make([]bool, probesPerSet), 0
		for setIndex := range setCount {
			values := s.makeValues(setIndex*valuesPerSet, valuesPerSet)
			f.Reset()
			f.AddBatch(values[:r.capacity])
			falsePositiveCount += f.ContainsBatch(values[r.capacity:], found)
		}
		mean := r.rate * float64(setCount*probesPerSet)
		if limit := mean*classic.OriginalTolerance + 4*math.Sqrt(mean) + 2; float64(falsePositiveCount) > limit {
			t.Errorf("request %+v: falsePositiveCount = %d, want at most %.0f", r, falsePositiveCount, limit)
		}
	}
}

func (s suite[T, F, P]) testRateOfEachSet(t *testing.T) {
	const setCount = 500
	for _, r := range []request{{6, 0.01}, {13, 0.1}, {20, 0.01}, {40, 0.001}, {100, 1e-4}} {
		f, outlierCount := s.build(r, nil), 0
		for setIndex := range setCount {
			f.Reset()
			f.AddBatch(s.makeValues(setIndex*r.capacity, r.capacity))
			outlierCount += compiler.BoolToInt(f.Stats().Rate > sizing.MaxRateDeviation*r.rate)
		}
		if outlierCount > setCount/100 {
			t.Errorf("request %+v: outlierCount (Stats().Rate > %v) = %d of %d sets, want at most %d",
				r, sizing.MaxRateDeviation*r.rate, outlierCount, setCount, setCount/100)
		}
	}
}

func (s suite[T, F, P]) testEncodings(t *testing.T) {
	f := s.build(request{10, 0.01}, s.makeValues(0, 10))
	conformance.CheckEncodingByValue[F](t, f)
	var fromJSON struct{ Filter P }
	err := json.Unmarshal(conformance.Must(json.Marshal(struct{ Filter P }{f})), &fromJSON)
	if err != nil {
		t.Errorf("json.Unmarshal error = %v, want nil", err)
	} else if !haveEqualBytes(f, fromJSON.Filter) {
		t.Errorf("MarshalBinary after json.Unmarshal = %x, want %x",
			conformance.Must(fromJSON.Filter.MarshalBinary()), conformance.Must(f.MarshalBinary()))
	}
	fromText := P(new(F))
	if err := fromText.UnmarshalText(conformance.Must(f.MarshalText())); err != nil {
		t.Errorf("UnmarshalText error = %v, want nil", err)
	} else if !haveEqualBytes(f, fromText) {
		t.Errorf("MarshalBinary after UnmarshalText = %x, want %x",
			conformance.Must(fromText.MarshalBinary()), conformance.Must(f.MarshalBinary()))
	}
	err = fromText.UnmarshalText([]byte("not base64"))
	if !errors.Is(err, filters.ErrCorrupt) || !haveEqualBytes(f, fromText) {
		t.Errorf("UnmarshalText of invalid base64: error = %v, filter unchanged = %t; want ErrCorrupt, true",
			err, haveEqualBytes(f, fromText))
	}
}

func (s suite[T, F, P]) testZeroValue(t *testing.T) {
	zero, initialized, value := P(new(F)), s.build(request{10, 0.01}, nil), s.makeValues(0, 1)[0]
	for name, call := range map[string]func(){
		"Contains":      func() { zero.Contains(value) },
		"ContainsBatch": func() { zero.ContainsBatch(nil, nil) },
		"Add":           func() { zero.Add(value) },
		"AddBatch":      func() { zero.AddBatch(nil) },
		"Merge into":    func() { zero.Merge(initialized) },
		"Merge from":    func() { initialized.Merge(zero) },
		"Stats":         func() { zero.Stats() },
		"Reset":         zero.Reset,
		"Clone":         func() { zero.Clone() },
	} {
		t.Run(name, func(t *testing.T) { conformance.MustPanicAsZeroValue(t, call) })
	}
	if _, err := json.Marshal(zero); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("json.Marshal(zero) error = %v, want ErrParameter", err)
	}
}

// CheckNoAllocation checks that adds and lookups of value do not allocate.
func CheckNoAllocation[T, F any, P Filter[T, F]](t *testing.T, newFilter func(int, float64) (P, error), value T) {
	t.Helper()
	f := conformance.Must(newFilter(batch.CoreCacheBytes, 0.01))
	values, found := slices.Repeat([]T{value}, batch.GroupKeys), make([]bool, batch.GroupKeys)
	allocationCount := testing.AllocsPerRun(5, func() {
		f.Add(value)
		f.AddBatch(values)
		f.Contains(value)
		f.ContainsBatch(values, found)
	})
	if allocationCount != 0 {
		t.Errorf("adds and lookups of %T: allocationCount = %v, want 0", value, allocationCount)
	}
}

// CheckSizeFor checks that sizeFor returns the size of newFilter's table, and does not allocate.
func CheckSizeFor[P interface{ Stats() filters.Stats }](
	t *testing.T, sizeFor func(int, float64) (int64, error), newFilter func(int, float64) (P, error),
) {
	t.Helper()
	for _, r := range []request{{0, 0.5}, {100, 1e-6}, {5000, 0.01}} {
		want := conformance.Must(newFilter(r.capacity, r.rate)).Stats().Bytes
		if got, err := sizeFor(r.capacity, r.rate); got != int64(want) {
			t.Errorf("SizeFor(%d, %v) = %d, %v; want %d, nil", r.capacity, r.rate, got, err, want)
		}
	}
	if count := testing.AllocsPerRun(1, func() { conformance.Must(sizeFor(100, 1e-6)) }); count != 0 {
		t.Errorf("SizeFor(100, 1e-6): AllocsPerRun = %v, want 0", count)
	}
}
