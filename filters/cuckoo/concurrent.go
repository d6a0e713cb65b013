package cuckoo

import (
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/striped"
	"github.com/winnow/winnow/internal/compiler"
)

// A Concurrent is a Filter whose every method may be called from any goroutine.
// Lookups never block and write no shared memory. A single-key writer locks only the rows that
// it changes, and a batch locks the whole table for a few hundred keys at a time. A batch is
// not atomic: other goroutines see its keys individually.
//
// The zero value can be unmarshalled into, and panics on any other use.
type Concurrent struct{ concurrentBase }

var (
	_ filters.Remover = (*Concurrent)(nil)
	_ filters.Deduper = (*Concurrent)(nil)
)

// NewConcurrent returns an empty filter sized for capacity keys at the given false-positive rate.
func NewConcurrent(capacity int, rate float64, opts ...filters.Option) (*Concurrent, error) {
	c, err := allocateCore(newFixedPlan(capacity, rate, opts))
	if err != nil {
		return nil, err
	}
	return newConcurrent(c, 0), nil
}

func newConcurrent(c core, keyCount int) *Concurrent {
	concurrent := new(Concurrent)
	concurrent.initTable(c, keyCount)
	return concurrent
}

// Clone returns an independent copy.
func (c *Concurrent) Clone() *Concurrent { return newConcurrent(c.clone()) }

// A concurrentBase has the methods of Concurrent and Growing, which differ only in their plans. Doubling, Reset and
// UnmarshalBinary can replace its table.
type concurrentBase struct {
	copyGuard
	handle striped.Handle[sharedTable, *sharedTable]
}

func (c *concurrentBase) initTable(base core, keyCount int) {
	c.handle.Store(c.newSharedTable(base, keyCount))
}

// Contains reports whether key may be in the filter.
func (c *concurrentBase) Contains(key uint64) bool {
	return compiler.InlineFilter(func() bool { return c.handle.Load().table.ContainsShared(key) })
}

// ContainsBatch sets found[i] to Contains(keys[i]) and returns the hit count. It panics if found is shorter than keys.
func (c *concurrentBase) ContainsBatch(keys []uint64, found []bool) (hits int) {
	return c.handle.Load().ContainsBatch(keys, found)
}

// Add adds a key, or one more copy of it. If it finds no free slot it changes nothing and
// returns filters.ErrFull, or filters.ErrCopies if the key has four or more copies.
func (c *concurrentBase) Add(key uint64) error {
	_, err := c.handle.Load().WriteOne(striped.Add, key)
	return err
}

// AddBatch adds keys in order, up to the first for which Add fails.
func (c *concurrentBase) AddBatch(keys []uint64) (added int, err error) {
	return c.handle.AddBatch(keys)
}

// AddIfAbsent adds key unless Contains(key) is true. Of goroutines that race to add one key, at most one gets added ==
// true. A key that it skips is not stored, and must not be removed.
func (c *concurrentBase) AddIfAbsent(key uint64) (added bool, err error) {
	s := c.handle.Load()
	if s.table.ContainsShared(key) {
		return false, nil
	}
	return s.WriteOne(striped.AddIfAbsent, key)
}

// AddIfAbsentBatch sets added[i] to AddIfAbsent(keys[i]), in order, up to the
// first error. It panics if added is shorter than keys.
func (c *concurrentBase) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	return c.handle.AddIfAbsentBatch(keys, added)
}

// Remove removes one copy of key, and reports whether it found one. Removing a key that was
// not added may remove a colliding key.
func (c *concurrentBase) Remove(key uint64) bool {
	removed, _ := c.handle.Load().WriteOne(striped.Remove, key)
	return removed
}

// RemoveBatch removes keys in order and returns the number of keys removed.
func (c *concurrentBase) RemoveBatch(keys []uint64) (removed int) {
	return c.handle.RemoveBatch(keys)
}

// Reset removes every key. A Growing returns to its initial size.
func (c *concurrentBase) Reset() {
	s, keyCount := c.handle.LockAll()
	defer s.locks.UnlockAll(-keyCount)
	if initial := s.plan.getInitialPlan(); initial != s.plan {
		empty := newCore(initial, alloc.Make[byte](int(initial.shape.Bytes())), new(overflowCounts))
		c.handle.Replace(s, c.newSharedTable(empty, 0))
		return
	}
	alloc.ClearAtomically(s.table.Bytes())
	s.overflow.reset()
	s.knownFull.Store(false)
}

func (c *concurrentBase) clone() (_ core, keyCount int) {
	s, keyCount := c.handle.LockAll()
	defer s.locks.UnlockAll(0)
	return s.clone(), keyCount
}

// Stats describes the filter, and briefly blocks writers to count its keys. The capacity of a
// Growing is that of its current table.
func (c *concurrentBase) Stats() filters.Stats {
	s, keyCount := c.handle.LockAll()
	defer s.locks.UnlockAll(0)
	stats := s.stats(keyCount)
	stats.Bytes += s.locks.Bytes()
	return stats
}
