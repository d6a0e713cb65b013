package column_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/internal/kerneltest"
)

// A model is a column, and the expected key and null flag of each row.
type model struct {
	name string
	column.Column
	keys []uint64
	null []bool
}

func newModel(name string, c column.Column, keys []uint64) model {
	return model{name, c, keys, make([]bool, len(keys))}
}

func newIntModel[T column.Integer](r *rand.Rand, n int) model {
	values, keys := make([]T, n), make([]uint64, n)
	for i := range values {
		values[i] = T(r.Uint64())
		keys[i] = uint64(values[i])
	}
	return newModel(fmt.Sprintf("%T", values), column.Ints(values), keys)
}

// newStringModels returns the same strings in each layout that can represent them.
func newStringModels(r *rand.Rand, n, minLength, maxLength int) []model {
	type blob []byte
	type offset int64
	data, values, blobs, keys := []byte("junk"), make([]string, n), make([]blob, n), make([]uint64, n)
	offsets32, offsets64 := []int32{4}, []offset{4}
	for i := range n {
		for range minLength + r.IntN(maxLength-minLength+1) {
			blobs[i] = append(blobs[i], byte(r.Uint32()))
		}
		data, values[i], keys[i] = append(data, blobs[i]...), string(blobs[i]), filters.Key(blobs[i])
		offsets32, offsets64 = append(offsets32, int32(len(data))), append(offsets64, offset(len(data)))
	}
	if minLength == maxLength {
		return []model{newModel("fixed", column.Fixed(data[4:], maxLength), keys)}
	}
	return []model{
		newModel("strings", column.Texts(values), keys), newModel("bytes", column.Texts(blobs), keys),
		newModel("offsets32", column.Offsets(data, offsets32), keys),
		newModel("offsets64", column.Offsets(data, offsets64), keys), newViewModel(r, values, 0),
	}
}

func newTupleModel(parts ...model) model {
	m := model{name: "tuple", keys: slices.Clone(parts[0].keys), null: make([]bool, len(parts[0].keys))}
	var columns []column.Column
	for p, part := range parts {
		columns, m.name = append(columns, part.Column), m.name+" "+part.name
		for i, key := range part.keys {
			m.null[i] = m.null[i] || part.null[i]
			if p > 0 {
				m.keys[i] = filters.Combine(m.keys[i], key)
			}
		}
	}
	m.Column = column.Tuple(columns...)
	return m
}

// addRandomNulls adds a random validity bitmap of minimal length to the model, with random bits outside the
// rows' range.
func (m model) addRandomNulls(r *rand.Rand, nullFraction float64) model {
	return m.addNullRows(r, fmt.Sprint(nullFraction), func(int) bool { return r.Float64() < nullFraction })
}

// addNullRows is addRandomNulls for the rows for which isNull is true.
func (m model) addNullRows(r *rand.Rand, name string, isNull func(row int) bool) model {
	offset := r.IntN(20)
	bitmap := make([]byte, (offset+len(m.keys)+7)/8)
	m.name, m.null = fmt.Sprintf("%s with %s null", m.name, name), slices.Clone(m.null)
	for bit := range 8 * len(bitmap) {
		if row := bit - offset; row < 0 || row >= len(m.keys) {
			bitmap[bit/8] |= byte(r.IntN(2)) << (bit % 8)
		} else if isNull(row) {
			m.null[row] = true
		} else {
			bitmap[bit/8] |= 1 << (bit % 8)
		}
	}
	m.Column = m.Valid(bitmap, offset)
	return m
}

func newAllModels(r *rand.Rand, n int) []model {
	type id int32
	baseModels := slices.Concat([]model{
		newIntModel[int64](r, n), newIntModel[id](r, n), newIntModel[int8](r, n),
		newIntModel[uint8](r, n), newIntModel[int16](r, n),
		newIntModel[uint16](r, n), newIntModel[uint32](r, n), newIntModel[int](r, n), newIntModel[uintptr](r, n),
		newFloatModel[float32](r, n), newFloatModel[float64](r, n),
	}, newStringModels(r, n, 16, 16), newStringModels(r, n, 37, 37),
		newStringModels(r, n, 0, 20), newStringModels(r, n, 0, 300)[2:3], newIndirectModels(r, n))
	pickModel := func() model { return baseModels[r.IntN(len(baseModels))] }
	baseModels = append(baseModels, newTupleModel(baseModels[0]), newTupleModel(baseModels[0], baseModels[0]),
		newTupleModel(pickModel(), pickModel(), pickModel()),
		newTupleModel(newTupleModel(pickModel(), pickModel().addRandomNulls(r, 0.2)),
			newTupleModel(pickModel().addRandomNulls(r, 0.2), newTupleModel(pickModel(), pickModel()))),
		baseModels[r.IntN(10)].addRandomNulls(r, 0.2),
		newTupleModel(newTupleModel(pickModel()).addRandomNulls(r, 0.2).addRandomNulls(r, 0.2)))
	all := slices.Clone(baseModels)
	for _, m := range baseModels {
		all = append(all, m.addRandomNulls(r, 0.1), m.addRandomNulls(r, []float64{0.55, 0.85}[len(all)/2%2]))
	}
	return append(all, pickModel().addRandomNulls(r, 0), pickModel().addRandomNulls(r, 1),
		newModel("zero", column.Column{}, nil))
}

// oddKeyFilter is a user-defined filter. It contains the odd keys, and accepts up to capacity adds.
// It looks keys up in another goroutine, so a batch must not be on the stack.
type oddKeyFilter struct {
	filters.Deduper
	capacity int
	added    []uint64 // the keys of AddBatch
	offered  []uint64 // the keys of AddIfAbsentBatch
}

func (*oddKeyFilter) ContainsBatch(keys []uint64, found []bool) int {
	hits := make(chan int)
	go func() {
		n := 0
		for i, key := range keys {
			found[i] = key%2 == 1
			n += int(key % 2)
		}
		hits <- n
	}()
	return <-hits
}

func (f *oddKeyFilter) AddBatch(keys []uint64) (added int, err error) {
	added = min(len(keys), f.capacity-len(f.added))
	if added < len(keys) {
		err = filters.ErrFull
	}
	f.added = append(f.added, keys[:added]...)
	return added, err
}

func (f *oddKeyFilter) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	clear(added[:len(keys)])
	f.offered = append(f.offered, keys...)
	return len(keys), nil
}

func (m model) expectsHit(row uint32) bool { return !m.null[row] && m.keys[row]%2 == 1 }

func (m model) listRows() []uint32 {
	rows := make([]uint32, len(m.keys))
	for i := range rows {
		rows[i] = uint32(i)
	}
	return rows
}

// describeDifference returns the first index at which got and want differ, with both values, or else their lengths.
func describeDifference[T comparable](got, want []T) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("element %d = %v, want %v", i, got[i], want[i])
		}
	}
	return fmt.Sprintf("length = %d, want %d", len(got), len(want))
}

func (m model) checkKeys(t *testing.T, r *rand.Rand) {
	var want []uint64
	valid := slices.DeleteFunc(m.listRows(), func(row uint32) bool { return m.null[row] })
	for _, row := range valid {
		want = append(want, m.keys[row])
	}
	if got, want := m.AppendKeys([]uint64{7}), append([]uint64{7}, want...); !slices.Equal(got, want) {
		t.Errorf("%s, %d rows: AppendKeys([7]): %s", m.name, len(m.keys), describeDifference(got, want))
	}
	if m.Len() != len(m.keys) {
		t.Errorf("%s: Len() = %d, want %d", m.name, m.Len(), len(m.keys))
	}
	largeFilter := &oddKeyFilter{capacity: len(want)}
	if rows, err := m.AddTo(largeFilter); rows != len(m.keys) || err != nil {
		t.Errorf("%s: AddTo = %d, %v; want %d, nil", m.name, rows, err, len(m.keys))
	}
	if got := largeFilter.added; !slices.Equal(got, want) {
		t.Errorf("%s, %d rows: keys added by AddTo: %s", m.name, len(m.keys), describeDifference(got, want))
	}
	deduper := &oddKeyFilter{capacity: len(want)}
	if rows, err := m.AddAbsentTo(deduper); rows != len(m.keys) || err != nil {
		t.Errorf("%s: AddAbsentTo = %d, %v; want %d, nil", m.name, rows, err, len(m.keys))
	}
	if got := deduper.offered; !slices.Equal(got, want) {
		t.Errorf("%s, %d rows: keys passed by AddAbsentTo: %s", m.name, len(m.keys), describeDifference(got, want))
	}
	if len(want) > 0 {
		smallFilter := &oddKeyFilter{capacity: r.IntN(len(want))}
		rows, err := m.AddTo(smallFilter)
		if wantRows := int(valid[smallFilter.capacity]); rows != wantRows || !errors.Is(err, filters.ErrFull) {
			t.Errorf("%s, capacity %d: AddTo = %d, %v; want %d, ErrFull",
				m.name, smallFilter.capacity, rows, err, wantRows)
		}
		if got, want := smallFilter.added, want[:smallFilter.capacity]; !slices.Equal(got, want) {
			t.Errorf("%s, capacity %d: keys added by AddTo: %s",
				m.name, smallFilter.capacity, describeDifference(got, want))
		}
	}
}

func (m model) checkLookups(t *testing.T, r *rand.Rand) {
	f, isAbsent := &oddKeyFilter{}, func(row uint32) bool { return !m.expectsHit(row) }
	want := slices.DeleteFunc(m.listRows(), isAbsent)
	dst := slices.Repeat([]uint32{7}, len(want)+2)
	got := m.Select(f, dst[:1])
	if !slices.Equal(got[1:], want) {
		t.Errorf("%s, %d rows: rows appended by Select: %s", m.name, len(m.keys), describeDifference(got[1:], want))
	} else if &got[0] != &dst[0] || dst[0] != 7 || dst[len(got)] != 7 {
		t.Errorf("%s, %d rows: Select returned array %p, dst[0] = %d, dst[%d] = %d; want %p, 7, 7",
			m.name, len(m.keys), got, dst[0], len(got), dst[len(got)], dst)
	}

	const sentinel = 0xa5
	bitmap := slices.Repeat([]byte{sentinel}, len(m.keys)/8+1)
	if hits := m.Mark(f, bitmap); hits != len(want) {
		t.Errorf("%s, %d rows: Mark = %d, want %d", m.name, len(m.keys), hits, len(want))
	}
	for row := range 8 * len(bitmap) {
		set := bitmap[row/8]>>(row%8)&1 == 1
		if row < len(m.keys) && set != m.expectsHit(uint32(row)) ||
			row >= len(m.keys) && set != (sentinel>>(row%8)&1 == 1) {
			t.Errorf("%s, %d rows: after Mark, bit %d = %v, want %v", m.name, len(m.keys), row, set, !set)
			break
		}
	}

	ascending := slices.DeleteFunc(m.listRows(), func(uint32) bool { return r.IntN(4) == 0 })
	var anyOrder []uint32
	for range m.keys {
		anyOrder = append(anyOrder, uint32(r.IntN(len(m.keys))))
	}
	for _, rows := range [][]uint32{ascending, anyOrder, nil} {
		want := slices.DeleteFunc(slices.Clone(rows), isAbsent)
		if got := m.Refine(f, rows); !slices.Equal(got, want) {
			t.Errorf("%s, %d rows: Refine: %s", m.name, len(m.keys), describeDifference(got, want))
		} else if prefix := rows[:len(got)]; !slices.Equal(prefix, want) {
			t.Errorf("%s, %d rows: rows after Refine: %s", m.name, len(m.keys), describeDifference(prefix, want))
		}
	}
}

func TestColumnOperationsMatchModel(t *testing.T) {
	lengths := []int{0, 1, 4, 8, 13, 32, 33, 64, 200, 1024, 2075}
	if testing.Short() {
		lengths = []int{0, 1, 13, 32, 1099}
	}
	for _, n := range lengths {
		r := rand.New(rand.NewPCG(1, uint64(n)))
		for _, m := range newAllModels(r, n) {
			for range kerneltest.IterateLevels {
				m.checkKeys(t, r)
				m.checkLookups(t, r)
			}
		}
	}
}

// FuzzColumns takes the random seed for the models' values, and space-separated strings for an extra string model.
func FuzzColumns(f *testing.F) {
	f.Add(uint64(1), uint16(70), []byte("words of some lengths, and-one-that-takes-a-whole-stripe"))
	f.Fuzz(func(t *testing.T, seed uint64, rowCount uint16, text []byte) {
		r, n := rand.New(rand.NewPCG(seed, 0)), int(rowCount%1200)
		words, data, offsets, keys := bytes.Split(text, []byte(" ")), []byte{}, []int32{0}, make([]uint64, n)
		for i := range keys {
			word := words[i%len(words)]
			data, keys[i] = append(data, word...), filters.Key(word)
			offsets = append(offsets, int32(len(data)))
		}
		all, wordModel := newAllModels(r, n), newModel("words", column.Offsets(data, offsets), keys)
		other := all[r.IntN(len(all)-1)]
		for _, m := range []model{
			wordModel.addRandomNulls(r, r.Float64()), other,
			newTupleModel(other, wordModel).addRandomNulls(r, r.Float64()),
		} {
			for range kerneltest.IterateLevels {
				m.checkKeys(t, r)
				m.checkLookups(t, r)
			}
		}
	})
}

func TestMarkCanOverwriteTheValidityBitmap(t *testing.T) {
	values, bitmap := make([]int, 2400), slices.Repeat([]byte{0x0f}, 300)
	for i := range values {
		values[i] = i
	}
	hits := column.Ints(values).Valid(bitmap, 0).Mark(&oddKeyFilter{}, bitmap)
	if hits != 600 || bytes.Count(bitmap, []byte{0x0a}) != 300 {
		t.Errorf("Mark = %d and %d bytes of bitmap equal 0x0a, want 600 and 300",
			hits, bytes.Count(bitmap, []byte{0x0a}))
	}
}

func TestLongValuesAllowPreemption(t *testing.T) {
	var key [1]uint64
	kerneltest.CheckPreemptible(t, func(value []byte) uint64 {
		return column.Fixed(value, len(value)).AppendKeys(key[:0])[0]
	})

	// A long column of short values must be preemptible too, although the runtime cannot preempt its kernels.
	var keys []uint64
	kerneltest.CheckPreemptible(t, func(value []byte) uint64 {
		keys = column.Fixed(value, 256).AppendKeys(keys[:0])
		return filters.Combine(keys[0], keys[len(keys)-1])
	})
}

func TestConcurrentUseOfColumn(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	m := newTupleModel(newIntModel[int32](r, 3000).addRandomNulls(r, 0.1), newStringModels(r, 3000, 0, 40)[2])
	var group sync.WaitGroup
	for seed := range uint64(8) {
		group.Go(func() {
			r := rand.New(rand.NewPCG(5, seed))
			m.checkKeys(t, r)
			m.checkLookups(t, r)
		})
	}
	group.Wait()
}

func TestInvalidInputPanicsWithCause(t *testing.T) {
	data, nineRows := make([]byte, 10), column.Ints(make([]int8, 9))
	var nilFilter filters.Filter // A call on nilFilter would panic with a different message.
	rows := []uint32{8, 9, 0}
	for _, c := range []struct {
		cause string
		call  func()
	}{
		{"offsets[1] = 5, offsets[2] = 4", func() { column.Offsets(data, []int32{0, 5, 4, 10}) }},
		{"offsets[0] = -1", func() { column.Offsets(data, []int64{-1, 5}) }},
		{"offsets[1] = 11 exceeds len(data) = 10", func() { column.Offsets(data, []int32{0, 11}) }},
		{"exceeds len(data) = 5", func() { column.Offsets(data[:5], []int32{0, 6}) }},
		{"offsets[1] = 4294967296", func() { column.Offsets(data, []int64{0, 1 << 32}) }},
		{"len(data) = 10 is not a multiple of width = 4", func() { column.Fixed(data, 4) }},
		{"width = 0", func() { column.Fixed(nil, 0) }},
		{"width = -5", func() { column.Fixed(data, -5) }},
		{"at least one column", func() { column.Tuple() }},
		{"columns[0] has 9 rows, columns[2] has 10", func() { column.Tuple(nineRows, nineRows, column.Ints(data)) }},
		{"1 bytes is too short for 9 rows", func() { nineRows.Valid(data[:1], 0) }},
		{"too short for 9 rows at offset 8", func() { nineRows.Valid(data[:2], 8) }},
		{"too short", func() { nineRows.Valid(data, math.MaxInt) }},
		{"at most 2 validity bitmaps", func() { nineRows.Valid(data, 0).Valid(data, 1).Valid(data, 2) }},
		{"offset = -1", func() { nineRows.Valid(data, -1) }},
		{"1 bytes is too short for 9 rows", func() { nineRows.Mark(nilFilter, data[:1]) }},
		{"row 9 is out of range in a column of 9 rows", func() { nineRows.Refine(nilFilter, rows) }},
		{"row 0 is out of range", func() { column.Column{}.Refine(nilFilter, []uint32{0}) }},
	} {
		if got := capturePanicMessage(c.call); !strings.HasPrefix(got, "column: ") || !strings.Contains(got, c.cause) {
			t.Errorf("panic message = %q, want the prefix %q and the substring %q", got, "column: ", c.cause)
		}
	}
	if !slices.Equal(rows, []uint32{8, 9, 0}) {
		t.Errorf("rows = %v after Refine panicked, want [8 9 0] unchanged", rows)
	}
}

func capturePanicMessage(call func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	call()
	return ""
}

func TestEmptyArrowBuffers(t *testing.T) {
	if n := column.Offsets[int32](nil, nil).Len(); n != 0 {
		t.Errorf("Offsets(nil, nil).Len() = %d, want 0", n)
	}
	for _, bitmap := range [][]byte{nil, {}} {
		if keys := column.Ints([]int{4, 5}).Valid(bitmap, 3).AppendKeys(nil); !slices.Equal(keys, []uint64{4, 5}) {
			t.Errorf("Valid(%#v, 3).AppendKeys(nil) = %v, want [4 5]", bitmap, keys)
		}
	}
}
