package window

import (
	"slices"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/kerneltest"
)

// A hookedTable replaces a growing table, to simulate a lookup that is preempted between its probe of the
// fixed tables and its load of the list of growing ones. It calls write, and then probes the current list.
type hookedTable struct {
	filters.Filter
	queue *queue
	write func() // must drop the generation that has this hookedTable
}

func (h hookedTable) Contains(key uint64) bool {
	h.write()
	return h.queue.containsInGrowing(key)
}

func (h hookedTable) ContainsBatch(keys []uint64, found []bool) (hits int) {
	h.write()
	for i, key := range keys {
		found[i] = h.queue.containsInGrowing(key)
	}
	return countHits(found[:len(keys)])
}

// newHookedFilter returns a filter that has key only in a growing table. During its next lookup, key is
// renewed in a fixed table and the growing table is dropped. So key is in the window at all times.
func newHookedFilter(t *testing.T, key uint64) *Filter {
	f, err := NewEventTime(time.Hour, 3, 1e-6)
	if err != nil {
		t.Fatal(err)
	}
	q := f.loadQueue()
	addKey := func(key uint64) {
		if err := f.Add(key); err != nil {
			t.Fatal(err)
		}
	}
	advanceToMinute := func(minute int64) { f.AdvanceTo(time.Unix(60*minute, 0)) }
	advanceToMinute(0)
	for i := range uint64(liveSteps * q.tableCapacity) {
		addKey(key + 1 + i)
	}
	advanceToMinute(30)
	addKey(key)
	advanceToMinute(61)
	if len(q.live) != 1 || q.live[0].fixed != nil {
		t.Fatalf("q.live = %+v, want one generation with fixed = nil", q.live)
	}
	q.setGrowingTables([]filters.Filter{hookedTable{q.live[0].table, q, func() {
		addKey(key)
		advanceToMinute(91)
	}}})
	return f
}

func TestLookupRetriesAfterGenerationIsDropped(t *testing.T) {
	const key = 7
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		if !newHookedFilter(t, key).Contains(key) {
			t.Errorf("Contains(%d) = false for a key that was renewed during the call, want true", key)
		}
		for _, keyCount := range []int{1, minLookupBatchKeys} {
			keys, found := slices.Repeat([]uint64{key}, keyCount), make([]bool, keyCount)
			hits := newHookedFilter(t, key).ContainsBatch(keys, found)
			if hits != keyCount || slices.Contains(found, false) {
				t.Errorf("ContainsBatch = %d, %v for a key renewed during the call, want %d and all true",
					hits, found, keyCount)
			}
		}
	})
}
