package regbloom

import (
	"slices"
	"sync/atomic"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/blockcore"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// A Concurrent is a Filter whose methods are all safe for concurrent use. None takes a lock or waits for another: an
// add is one atomic operation on the key's word. The zero value can be unmarshalled into, and panics on any other use.
type Concurrent struct {
	copyGuard
	current atomic.Pointer[sharedTable] // Unmarshalling replaces the table.
}

// A sharedTable is the state of a Concurrent.
type sharedTable struct {
	table       regbloomtable.Shared
	description blockcore.Table
	monitor     blockcore.SharedMonitor
}

var _ filters.Deduper = (*Concurrent)(nil)

// NewConcurrent is New for a filter that is safe for concurrent use.
func NewConcurrent(capacity int, rate float64, opts ...filters.Option) (*Concurrent, error) {
	t, err := layout.NewTable(capacity, rate, opts)
	if err != nil {
		return nil, err
	}
	return newConcurrent(t, true), nil
}

func newConcurrent(t blockcore.Table, isEmpty bool) *Concurrent {
	c := new(Concurrent)
	c.current.Store(newSharedTable(t, isEmpty))
	return c
}

// newSharedTable takes ownership of t's bytes, which must be aligned.
func newSharedTable(t blockcore.Table, isEmpty bool) *sharedTable {
	t.Layout = &sharedLayout
	s := &sharedTable{table: viewTable(t.Bytes).Shared(), description: t}
	s.monitor.Init(t, isEmpty)
	return s
}

func (c *Concurrent) loadTable() *sharedTable {
	s := c.current.Load()
	alloc.CheckInitialized(s != nil)
	return s
}

// Contains reports whether key may have been added.
func (c *Concurrent) Contains(key uint64) bool {
	return compiler.InlineFilter(func() bool {
		s := c.loadTable()
		return s.table.Contains(hashing.Mix(key, s.description.Seed))
	})
}

// ContainsBatch is Filter.ContainsBatch.
func (c *Concurrent) ContainsBatch(keys []uint64, found []bool) (hits int) {
	s := c.loadTable()
	return dispatch.RegbloomSharedContains(s.table, s.description.Seed, keys, found)
}

// Add is Filter.Add.
func (c *Concurrent) Add(key uint64) error {
	_, err := c.AddIfAbsent(key)
	return err
}

// AddBatch is Filter.AddBatch. Other goroutines may see part of the batch.
func (c *Concurrent) AddBatch(keys []uint64) (added int, err error) {
	s := c.loadTable()
	if regbloomtable.IsShortBatch(len(keys)) {
		batch.CountEach(keys, func(key uint64) bool { return s.addKey(key) })
		return len(keys), s.monitor.Err()
	}
	var absent [subBatchKeys]bool
	for start := 0; start < len(keys); start += len(absent) {
		s.addAbsentKeys(keys[start:min(start+len(absent), len(keys))], absent[:])
	}
	return len(keys), s.monitor.Err()
}

// AddIfAbsent is Filter.AddIfAbsent. Of goroutines that race to add one key, at most one gets added == true.
func (c *Concurrent) AddIfAbsent(key uint64) (added bool, err error) {
	compiler.InlineFilter(func() struct{} {
		s := c.loadTable()
		added = s.addKey(key)
		err = s.monitor.Err()
		return struct{}{}
	})
	return added, err
}

// AddIfAbsentBatch is Filter.AddIfAbsentBatch, with each key added as by AddIfAbsent.
func (c *Concurrent) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	s := c.loadTable()
	added = batch.SliceResults(added, len(keys))
	if regbloomtable.IsShortBatch(len(keys)) {
		batch.TestEach(keys, added, func(key uint64) bool { return s.addKey(key) })
	} else {
		s.addAbsentKeys(keys, added)
	}
	return len(keys), s.monitor.Err()
}

func (s *sharedTable) addKey(key uint64) (absent bool) {
	return compiler.InlineDispatch(func() bool {
		hash := hashing.Mix(key, s.description.Seed)
		absent := s.table.Add(hash)
		if weight := s.monitor.SampleChanges(compiler.BoolToInt(absent), hash); weight != 0 {
			s.monitor.RecordWeight(weight)
		}
		return absent
	})
}

// addAbsentKeys adds keys, and sets absent[i] if keys[i] was absent.
func (s *sharedTable) addAbsentKeys(keys []uint64, absent []bool) {
	seed := s.description.Seed
	absentCount := dispatch.RegbloomSharedAddIfAbsent(s.table, seed, keys, absent)
	if absentCount == 0 {
		return
	}
	firstHash := hashing.Mix(keys[slices.Index(absent, true)], seed)
	if weight := s.monitor.SampleChanges(absentCount, firstHash); weight != 0 {
		s.monitor.RecordWeight(weight)
	}
}

// Merge is Filter.Merge. No goroutine may write to other during the call.
func (c *Concurrent) Merge(other *Filter) error {
	s := c.loadTable()
	if err := checkMerge(s.description, other); err != nil {
		return err
	}
	alloc.OrAtomically(s.table.Bytes(), other.table.Bytes())
	s.monitor.RecordMerge()
	return s.monitor.Err()
}

// Reset removes every key. A key added while it runs may be removed or kept.
func (c *Concurrent) Reset() {
	s := c.loadTable()
	alloc.ClearAtomically(s.table.Bytes())
	s.monitor.RecordReset()
}

// Clone returns an independent copy, with every key added before the call.
func (c *Concurrent) Clone() *Concurrent {
	t := c.loadTable().description
	t.Bytes = alloc.CloneAtomically(t.Bytes)
	return newConcurrent(t, false)
}

// Stats is Filter.Stats.
func (c *Concurrent) Stats() filters.Stats { return c.loadTable().description.Stats() }
