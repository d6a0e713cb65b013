package column_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/internal/kerneltest"
)

func newFloatModel[T float32 | float64](r *rand.Rand, n int) model {
	values, keys := make([]T, n), make([]uint64, n)
	for i := range values {
		switch r.IntN(5) {
		case 0:
			values[i], keys[i] = T(math.Copysign(0, r.NormFloat64())), 0
		case 1:
			values[i], keys[i] = T(math.Float64frombits(r.Uint64()|0x7ff<<52|1)), 0x7ff8000000000000
		default:
			values[i] = T(r.NormFloat64())
			keys[i] = math.Float64bits(float64(values[i]))
		}
	}
	return newModel(fmt.Sprintf("%T", values), column.Floats(values), keys)
}

// appendView appends a view with the given fields and a zero prefix.
func appendView(views []byte, length, bufferIndex, offset int32) []byte {
	for _, field := range []int32{length, 0, bufferIndex, offset} {
		views = binary.NativeEndian.AppendUint32(views, uint32(field))
	}
	return views
}

// newViewModel spreads values over three buffers. The views of its null rows are random bytes.
func newViewModel(r *rand.Rand, values []string, nullFraction float64) model {
	views, buffers := []byte{0}, make([][]byte, 3) // The first byte misaligns the views.
	keys, null := make([]uint64, len(values)), make([]bool, len(values))
	for i, value := range values {
		keys[i], null[i] = filters.Key(value), r.Float64() < nullFraction
		if null[i] {
			views = appendView(views, int32(r.Uint32()), int32(r.Uint32()>>r.IntN(32)), int32(r.Uint32()))
			continue
		}
		b := r.IntN(len(buffers))
		views = appendView(views, int32(len(value)), int32(b), int32(len(buffers[b])))
		if payload := views[len(views)-12:]; len(value) <= len(payload) {
			copy(payload, value)
		} else {
			copy(payload[:4], value)
			buffers[b] = append(buffers[b], value...)
		}
	}
	m := newModel("views", column.StringViews(views[1:], buffers), keys)
	if nullFraction == 0 {
		return m
	}
	return m.addNullRows(r, "garbage", func(row int) bool { return null[row] })
}

// newDictionaryModel returns n random rows of values. The indexes of its null rows are random bits.
func newDictionaryModel[T column.Integer](r *rand.Rand, n int, values model, nullFraction float64) model {
	indexes, hasNullIndex := make([]T, n), make([]bool, n)
	name := fmt.Sprintf("%T into %d %s", indexes, len(values.keys), values.name)
	m := newModel(name, column.Column{}, make([]uint64, n))
	for i := range indexes {
		index := r.IntN(max(len(values.keys), 1))
		indexes[i], hasNullIndex[i] = T(index), r.Float64() < nullFraction
		if hasNullIndex[i] {
			indexes[i] = T(r.Uint64())
		} else {
			m.keys[i], m.null[i] = values.keys[index], values.null[index]
		}
	}
	m.Column = column.Dictionary(indexes, values.Column)
	if nullFraction == 0 {
		return m
	}
	return m.addNullRows(r, "garbage", func(row int) bool { return hasNullIndex[row] })
}

func newRandomStrings(r *rand.Rand, n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64())[:r.IntN(30)]
	}
	return values
}

// newIndirectModels returns dictionaries with few and with many values for n rows, and views with nulls.
func newIndirectModels(r *rand.Rand, n int) []model {
	few, many := min(n/4+1, 100), n+1
	small := newDictionaryModel[int8](r, n, newViewModel(r, newRandomStrings(r, few), 0.2), 0.1)
	large := newDictionaryModel[uint64](r, n, newViewModel(r, newRandomStrings(r, many), 0.2), 0.1)
	pairs := newTupleModel(newFloatModel[float64](r, few), newIntModel[int16](r, few).addRandomNulls(r, 0.2))
	return []model{
		newViewModel(r, newRandomStrings(r, n), 0.1), small, large,
		newTupleModel(small, large, newTupleModel(newDictionaryModel[int32](r, n, pairs, 0))),
		newDictionaryModel[int64](r, n, newStringModels(r, n/2+1, 0, 20)[2], 0),
		newDictionaryModel[int32](r, n, newIntModel[int64](r, max(n/2, 1)), 0),
		newDictionaryModel[uint16](r, n, newDictionaryModel[uint8](r, few, pairs, 0.1), 0.1),
		newDictionaryModel[int](r, n, newDictionaryModel[uint8](r, many, pairs, 0.1), 0),
		newDictionaryModel[int32](r, n, model{}, 1),
	}
}

func TestFloatKeysAreEqualAcrossWidths(t *testing.T) {
	type celsius float32
	got := column.Floats([]celsius{1.5, celsius(math.Inf(-1)), celsius(math.NaN())}).AppendKeys(nil)
	want := []uint64{0x3ff8000000000000, 0xfff0000000000000, 0x7ff8000000000000}
	if wide := column.Floats([]float64{1.5, math.Inf(-1), -math.NaN()}).AppendKeys(nil); !slices.Equal(got, want) ||
		!slices.Equal(wide, want) {
		t.Errorf("Floats.AppendKeys = %x for float32 and %x for float64, want %x", got, wide, want)
	}
}

// countingFilter counts the keys that are looked up in it.
type countingFilter struct {
	oddKeyFilter
	lookupCount int
}

func (f *countingFilter) ContainsBatch(keys []uint64, found []bool) int {
	f.lookupCount += len(keys)
	return f.oddKeyFilter.ContainsBatch(keys, found)
}

func TestDictionaryLooksUpEachValueOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	m, f := newDictionaryModel[int32](r, 5000, newStringModels(r, 100, 0, 20)[0], 0.1), &countingFilter{}
	m.Select(f, nil)
	m.Mark(f, make([]byte, 5000))
	m.Refine(f, m.listRows())
	if f.lookupCount != 3*100 {
		t.Errorf("lookupCount = %d after Select, Mark and Refine on a dictionary of 100 values, want 300",
			f.lookupCount)
	}
}

// A malformedCase is a column whose last row is out of range.
type malformedCase struct {
	cause string
	column.Column
}

func newMalformedCases(n int) []malformedCase {
	newViewColumn := func(length, bufferIndex, offset int32) column.Column {
		views := appendView(make([]byte, 16*(n-1)), length, bufferIndex, offset)
		return column.StringViews(views, [][]byte{make([]byte, 20, 100), nil})
	}
	newIndexColumn := func(index int64, valueCount int) column.Column {
		return column.Dictionary(append(make([]int64, n-1), index), column.Texts(make([]string, valueCount)))
	}
	return []malformedCase{
		{fmt.Sprintf("row %d has a negative length: length = -1", n-1), newViewColumn(-1, 0, 0)},
		{"buffer index = 2, len(buffers) = 2", newViewColumn(13, 2, 0)},
		{"buffer index = -1", newViewColumn(13, -1, 0)},
		{"offset = 8, length = 13, len(buffers[0]) = 20", newViewColumn(13, 0, 8)},
		{"offset = -1, length = 13", newViewColumn(13, 0, -1)},
		{"len(buffers[1]) = 0", newViewColumn(13, 1, 0)},
		{"offset = 2147483647, length = 2147483647", newViewColumn(math.MaxInt32, 0, math.MaxInt32)},
		{"index 3 is out of range for 3 values", newIndexColumn(3, 3)},
		{"index -1 is out of range", newIndexColumn(-1, 3)},
		{"index 4294967296 is out of range", newIndexColumn(1<<32, 3)},
		{"index 2000 is out of range for 2000 values", newIndexColumn(2000, 2000)},
	}
}

func TestOutOfRangeRowPanicsUnlessNull(t *testing.T) {
	for _, n := range []int{2, 24, 1104} {
		allButLast := slices.Repeat([]byte{0xff}, (n+7)/8)
		allButLast[(n-1)/8] &^= 1 << ((n - 1) % 8)
		other, rows := column.Ints(make([]int8, n)), model{keys: make([]uint64, n)}.listRows
		for _, malformed := range newMalformedCases(n) {
			for name, call := range map[string]func(column.Column){
				"AppendKeys": func(c column.Column) { c.AppendKeys(nil) },
				"AddTo":      func(c column.Column) { must(c.AddTo(&oddKeyFilter{capacity: n})) },
				"Select":     func(c column.Column) { c.Select(&oddKeyFilter{}, nil) },
				"Mark":       func(c column.Column) { c.Mark(&oddKeyFilter{}, make([]byte, n)) },
				"Refine":     func(c column.Column) { c.Refine(&oddKeyFilter{}, rows()) },
			} {
				for range kerneltest.IterateLevels {
					for _, c := range []column.Column{malformed.Column, column.Tuple(other, malformed.Column)} {
						got := capturePanicMessage(func() { call(c) })
						if !strings.HasPrefix(got, "column: ") || !strings.Contains(got, malformed.cause) {
							t.Errorf("%s of %d rows: panic message = %q, want the prefix %q and the substring %q",
								name, n, got, "column: ", malformed.cause)
						}
						call(c.Valid(allButLast, 0))
					}
					call(column.Tuple(malformed.Column, other.Valid(allButLast, 0)))
				}
			}
		}
	}
}

func TestStringViewsPanicsOnPartialView(t *testing.T) {
	got := capturePanicMessage(func() { column.StringViews(make([]byte, 17), nil) })
	if want := "column: len(views) = 17 is not a multiple of 16"; !strings.HasPrefix(got, want) {
		t.Errorf("StringViews panic message = %q, want the prefix %q", got, want)
	}
}

func TestStringViewsReadBuffersInBounds(t *testing.T) {
	const n, bufferBytes = 64, 100
	viewArena, bufferArena := kerneltest.NewArena(t, 16*n), kerneltest.NewArena(t, bufferBytes)
	for length := range int32(bufferBytes) {
		var views []byte
		for i := range int32(n) { // The strings alternate between the two ends of the buffer.
			views = appendView(views, length, 0, i%2*(bufferBytes-length)*min(length/13, 1))
		}
		want := slices.Repeat([]uint64{filters.Key(make([]byte, length))}, n)
		for _, edge := range kerneltest.Edges {
			buffers := [][]byte{kerneltest.CopyToEdge(bufferArena, edge, make([]byte, bufferBytes))}
			c := column.StringViews(kerneltest.CopyToEdge(viewArena, edge, views), buffers)
			for range kerneltest.IterateLevels {
				if got := c.AppendKeys(nil); !slices.Equal(got, want) {
					t.Fatalf("views of %d bytes, edge %v: AppendKeys: %s", length, edge, describeDifference(got, want))
				}
			}
		}
	}
}

// FuzzStringViews checks that arbitrary views either have the keys of their strings or panic with a message
// that names the cause.
func FuzzStringViews(f *testing.F) {
	f.Add(slices.Repeat(appendView(appendView(nil, 13, 1, 2), 3, 7, 7), 20), []byte("a buffer of some length"))
	f.Fuzz(func(t *testing.T, views, data []byte) {
		views, buffers := views[:len(views)&^15], [][]byte{data[:len(data)/2], data}
		want, isInRange := []uint64{}, true
		for view := range slices.Chunk(views, 16) {
			getField := func(at int) uint64 { return uint64(binary.NativeEndian.Uint32(view[at:])) }
			if length, b, offset := getField(0), getField(8), getField(12); length <= 12 {
				want = append(want, filters.Key(view[4:4+length]))
			} else if b < 2 && offset+length <= uint64(len(buffers[b])) {
				want = append(want, filters.Key(buffers[b][offset:offset+length]))
			} else {
				isInRange = false
			}
		}
		for range kerneltest.IterateLevels {
			var got []uint64
			message := capturePanicMessage(func() { got = column.StringViews(views, buffers).AppendKeys(nil) })
			if isInRange == strings.HasPrefix(message, "column: the view") {
				t.Fatalf("isInRange = %t, AppendKeys panic = %q; want a view panic exactly when isInRange is false",
					isInRange, message)
			}
			if isInRange && !slices.Equal(got, want) {
				t.Fatalf("AppendKeys = %x with panic %q, want %x", got, message, want)
			}
		}
	})
}
