package column_test

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/xor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryKindAndStoredForm(t *testing.T) {
	const n, rate = 1500, 0.01
	r := rand.New(rand.NewPCG(1, 2))
	all := newStringModels(r, n, 4, 20)[2]
	members := all.addRandomNulls(r, 0.5)
	keys := members.AppendKeys(nil)
	kinds := []filters.Filter{must(fuse.Build(keys, rate)), must(xor.Build(keys, rate)), must(ribbon.Build(keys, rate))}
	for _, f := range []filters.Adder{
		must(regbloom.New(n, rate)), must(regbloom.NewConcurrent(n, rate)),
		must(blocked.New(n, rate)), must(blocked.NewConcurrent(n, rate)), must(bloom.New(n, rate)),
		must(counting.New(n, rate)),
		must(cuckoo.New(n, rate)), must(cuckoo.NewConcurrent(n, rate)), must(cuckoo.NewGrowing(10, rate)),
		must(vqf.New(n, rate)), must(vqf.NewConcurrent(n, rate)), must(quotient.New(n, rate)),
	} {
		must(members.AddTo(f))
		kinds = append(kinds, f)
	}
	path := filepath.Join(t.TempDir(), "filter")
	if err := store.Save(path, kinds[0]); err != nil {
		t.Fatal(err)
	}
	file, mapped := must(store.Open(path)), must(store.Map(path))
	defer file.Close()
	defer mapped.Close()
	for _, f := range append(kinds, file, mapped, must(store.View(must(kinds[3].MarshalBinary())))) {
		want := slices.DeleteFunc(all.listRows(), func(row uint32) bool { return !f.Contains(all.keys[row]) })
		if got := all.Select(f, nil); !slices.Equal(got, want) {
			t.Errorf("%T: Select: %s", f, describeDifference(got, want))
		}
		if got := all.Refine(f, all.listRows()); !slices.Equal(got, want) {
			t.Errorf("%T: Refine: %s", f, describeDifference(got, want))
		}
		if hits := members.Mark(f, make([]byte, n)); hits != len(keys) {
			t.Errorf("%T: members.Mark = %d, want %d", f, hits, len(keys))
		}
		for n := range 40 {
			short := newIntModel[int64](r, n)
			copy(short.keys, keys[:n/2])
			short.Column = column.Ints(short.keys)
			want := slices.DeleteFunc(short.listRows(), func(row uint32) bool { return !f.Contains(short.keys[row]) })
			if !slices.Equal(short.Select(f, nil), want) || short.Mark(f, make([]byte, n)) != len(want) {
				t.Errorf("%T, %d rows: Select = %v, Mark = %d; want %v, %d",
					f, n, short.Select(f, nil), short.Mark(f, make([]byte, n)), want, len(want))
			}
		}
		checkNoAllocations(t, f, 4)
		checkNoAllocations(t, f, 20)
		checkNoAllocations(t, f, 1100)
	}
}

func checkNoAllocations(t *testing.T, f filters.Filter, n int) {
	info, _ := debug.ReadBuildInfo()
	if info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return // Under the race detector a sync.Pool discards items at random.
	}
	adder, int64s, int32s := must(blocked.New(n, 0.01)), make([]int64, n), make([]int32, n+1)
	stringValues, data := make([]string, n), slices.Repeat([]byte{0xf7}, 16*n)
	keys, rows, bitmap := make([]uint64, 0, n), make([]uint32, 0, n), make([]byte, n)
	floats, views := make([]float32, n), make([]byte, 16*n)
	if allocations := testing.AllocsPerRun(2, func() {
		var onStack [1100]byte
		c := column.Tuple(column.Ints(int64s), column.Ints(int32s[:n]),
			column.Fixed(onStack[:n], 1).Valid(data, 1).Valid(data, 2),
			column.Tuple(column.Texts(stringValues), column.Fixed(data, 16), column.Offsets(data, int32s)),
		).Valid(data, 3)
		dictionary := column.Dictionary(int32s[:n], column.StringViews(views[:32], [][]byte{data}).Valid(data, 0))
		for _, c := range [...]column.Column{
			c, dictionary, column.Tuple(dictionary, column.Floats(floats), column.StringViews(views, nil)),
		} {
			c.AppendKeys(keys)
			must(c.AddTo(adder))
			must(c.AddAbsentTo(adder))
			c.Mark(f, bitmap)
			c.Refine(adder, c.Select(adder, rows))
			c.Refine(f, c.Select(f, rows))
		}
	}); allocations != 0 {
		t.Errorf("%T, %d rows: Column methods make %v allocations, want 0", f, n, allocations)
	}
}

func TestAddAbsentToNeedsCapacityOnlyForDistinctKeys(t *testing.T) {
	const distinctCount, rate = 50, 0.001
	values := make([]int32, 5000)
	for i := range values {
		values[i] = int32(i % distinctCount)
	}
	c := column.Ints(values)
	for _, f := range []filters.Deduper{
		must(cuckoo.NewGrowing(distinctCount, rate)), must(cuckoo.New(distinctCount, rate)),
		must(vqf.New(distinctCount, rate)), must(blocked.New(distinctCount, rate)),
	} {
		if rows, err := c.AddAbsentTo(f); rows != len(values) || err != nil || len(c.Select(f, nil)) != len(values) {
			t.Errorf("%T: AddAbsentTo = %d, %v, then len(Select) = %d; want %d, nil, %d",
				f, rows, err, len(c.Select(f, nil)), len(values), len(values))
		}
	}
}

func TestAddAbsentToReturnsRejectedRow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	m, f := newIntModel[int64](r, 9000).addRandomNulls(r, 0.3), must(cuckoo.New(2000, 0.001))
	rows, err := m.AddAbsentTo(f)
	if !errors.Is(err, filters.ErrFull) {
		t.Fatalf("AddAbsentTo = %d, %v; want ErrFull", rows, err)
	}
	if found := f.Contains(m.keys[rows]); m.null[rows] || found {
		t.Fatalf("rejected row %d: null = %t, Contains = %t; want false, false", rows, m.null[rows], found)
	}
	for row := range rows {
		if !m.null[row] && !f.Contains(m.keys[row]) {
			t.Fatalf("Contains(m.keys[%d]) = false, want true for a non-null row before the rejected row %d", row, rows)
		}
	}
}

func TestAddToContinuesOverCapacity(t *testing.T) {
	values := make([]int32, 5000)
	for i := range values {
		values[i] = int32(i)
	}
	c, f := column.Ints(values), must(blocked.New(1000, 0.01))
	if rows, err := c.AddTo(f); rows != len(values) || !errors.Is(err, filters.ErrOverCapacity) {
		t.Errorf("AddTo = %d, %v, want %d and ErrOverCapacity", rows, err, len(values))
	}
	reference := must(blocked.New(1000, 0.01))
	_, _ = reference.AddBatch(c.AppendKeys(nil))
	if got, want := must(f.MarshalBinary()), must(reference.MarshalBinary()); !slices.Equal(got, want) {
		t.Errorf("MarshalBinary after AddTo differs from that after AddBatch: %s", describeDifference(got, want))
	}
}
