package column_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/vqf"
)

func newCuckooFilters(capacity int, rate float64) []filters.Remover {
	return []filters.Remover{
		must(cuckoo.New(capacity, rate)), must(cuckoo.NewConcurrent(capacity, rate)), must(cuckoo.NewGrowing(1, rate)),
		must(cuckoo.NewGrowing(1, rate, filters.WithMaxCapacity(capacity))),
	}
}

// checkEachRowIsRemovable removes keys in order. A key must be found until its last row is removed.
func checkEachRowIsRemovable(t *testing.T, name string, f filters.Remover, keys []uint64) {
	t.Helper()
	if got := must(store.View(must(f.MarshalBinary()))).Stats().Keys; got != len(keys) {
		t.Errorf("%s: Stats().Keys of the stored filter = %d, want %d", name, got, len(keys))
	}
	for row, key := range keys {
		if found, removed := f.Contains(key), f.Remove(key); !found || !removed {
			t.Fatalf("%s: Contains(keys[%d]) = %t, then Remove = %t; want true, true", name, row, found, removed)
		}
	}
	if hitCount := column.Ints(keys).Mark(f, make([]byte, len(keys))); hitCount != 0 || f.Stats().Keys != 0 {
		t.Errorf("%s: after removing every row, Mark = %d and Stats = %+v, want 0 hits and 0 keys",
			name, hitCount, f.Stats())
	}
}

func TestAddToCuckooNeedsCapacityOnlyForDistinctKeys(t *testing.T) {
	const rowCount = 3000
	r := rand.New(rand.NewPCG(1, 2))
	for _, distinctCount := range []int{1, 50, 700, 2500} {
		cyclic := make([]int32, rowCount)
		for i := range cyclic {
			cyclic[i] = int32(i % distinctCount)
		}
		shuffled := slices.Clone(cyclic)
		r.Shuffle(rowCount, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		for order, c := range map[string]column.Column{
			"cyclic": column.Ints(cyclic), "shuffled": column.Ints(shuffled),
			"sorted": column.Ints(slices.Sorted(slices.Values(column.Ints(cyclic).AppendKeys(nil)))),
		} {
			for _, f := range newCuckooFilters(distinctCount, 0.001) {
				name := fmt.Sprintf("%T, %d distinct keys, %s", f, distinctCount, order)
				if rows, err := c.AddTo(f); rows != rowCount || err != nil {
					t.Fatalf("%s: AddTo = %d, %v, want %d and no error", name, rows, err, rowCount)
				}
				checkEachRowIsRemovable(t, name, f, c.AppendKeys(nil))
			}
		}
	}
}

func TestAddToCuckooRejectsExcessDistinctKeys(t *testing.T) {
	const capacity = 500
	keys := make([]uint64, 6*capacity)
	for i := range keys {
		keys[i] = uint64(i / 3)
	}
	for _, f := range newCuckooFilters(capacity, 0.001)[:2] {
		rows, err := column.Ints(keys).AddTo(f)
		if !errors.Is(err, filters.ErrFull) || rows < 3*capacity {
			t.Fatalf("%T: AddTo = %d, %v; want at least %d, ErrFull", f, rows, err, 3*capacity)
		}
		if f.Contains(keys[rows]) {
			t.Fatalf("%T: Contains(keys[%d]) = true for the rejected row, want false", f, rows)
		}
		checkEachRowIsRemovable(t, fmt.Sprintf("%T", f), f, keys[:rows])
	}
}

func TestConcurrentAddToCountsEveryDuplicate(t *testing.T) {
	const distinctCount, writerCount = 300, 3
	keys := make([]uint64, 10*distinctCount)
	for i := range keys {
		keys[i] = uint64(i / 10)
	}
	for _, f := range newCuckooFilters(distinctCount, 0.001)[1:] {
		var writers sync.WaitGroup
		for range writerCount {
			writers.Go(func() {
				c := column.Ints(keys)
				if rows, err := c.AddTo(f); err != nil || len(c.Select(f, nil)) != len(keys) {
					t.Errorf("%T: AddTo = %d, %v, then Select returned %d rows; want a nil error and %d rows",
						f, rows, err, len(c.Select(f, nil)), len(keys))
				}
			})
		}
		writers.Wait()
		checkEachRowIsRemovable(t, fmt.Sprintf("%T", f), f, slices.Repeat(keys, writerCount))
	}
}

func TestAddToErrorForDuplicatesNamesAddAbsentTo(t *testing.T) {
	_, err := column.Ints(make([]int64, 1000)).AddTo(must(vqf.New(1000, 0.01)))
	if !errors.Is(err, filters.ErrCopies) || !strings.Contains(err.Error(), "AddAbsentTo") {
		t.Errorf("AddTo error = %v, want ErrCopies with a message that contains AddAbsentTo", err)
	}
}
