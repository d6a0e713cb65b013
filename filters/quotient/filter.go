// Package quotient is a quotient filter: a compact hash table of fingerprints,
// which counts duplicates, removes keys, and merges and grows without needing the
// keys again.
//
// Choose it for multisets, or to combine shards of different sizes. For a set
// that only needs removal, cuckoo and vqf are faster, especially at writes.
//
//	rate          5.7%  1%    0.4%  0.1%  1e-4  1e-6
//	bits per key  6.9   10.3  11.4  13.6  18.1  24.7
//
// Each doubling that filters.WithMaxCapacity allows for adds 1.1 bits per key until Resize
// performs it. Every Add counts towards the capacity, duplicates too, and inserts fail
// slightly above it. A key may have any number of copies without slowing operations on other keys. The
// lowest rate is 1e-15. A table is at most 32 GiB, or 1 GiB on 32-bit platforms.
//
// The design is the rank-and-select table of Pandey, Bender, Johnson and Patro,
// "A General-Purpose Counting Filter: Making Every Bit Count" (2017).
package quotient

import (
	"fmt"
	"math"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/quotienttable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// A Filter may be read by many goroutines, or written by one. It must not be
// copied. The zero value can be unmarshalled into, and panics on any other use.
type Filter struct {
	copyGuard
	table       quotienttable.Table
	keyCount    int
	maxKeyCount int // caches computeKeyLimit(&table), to save a division per add
	capacity    int
	rate        float64
}

type copyGuard = alloc.CopyGuard

var _ filters.Remover = (*Filter)(nil)

// New returns an empty filter sized for capacity keys at the given false-positive rate. To Resize it later, pass
// filters.WithMaxCapacity.
func New(capacity int, rate float64, opts ...filters.Option) (*Filter, error) {
	request, err := limits.Check(capacity, rate, opts)
	if err != nil {
		return nil, err
	}
	maxCapacity := max(capacity, request.MaxCapacity)
	fingerprintRange, width, err := selectShape(capacity, maxCapacity, rate)
	if err != nil {
		return nil, err
	}
	// Filters with the same final capacity must share a seed, so that they can merge.
	finalCapacity, _ := computeFinalCapacity(capacity, maxCapacity)
	t, err := allocateTable(fingerprintRange, width, request.DeriveSeed(finalCapacity), uint64(maxCapacity))
	if err != nil {
		return nil, err
	}
	return &Filter{table: t, maxKeyCount: computeKeyLimit(&t), capacity: capacity, rate: rate}, nil
}

// allocateTable returns an empty table.
func allocateTable(fingerprintRange, width, seed, maxCapacity uint64) (t quotienttable.Table, _ error) {
	memory, err := alloc.New(limits.Kind, quotienttable.ComputeTableBytes(fingerprintRange, width))
	if err == nil {
		t.Init(memory, fingerprintRange, width, seed)
		t.SetMaxCapacity(maxCapacity)
	}
	return t, err
}

func (f *Filter) checkInitialized() { alloc.CheckInitialized(f.table.Bytes() != nil) }

func (f *Filter) computeFingerprint(key uint64) uint64 {
	f.checkInitialized()
	return f.table.Fingerprint(key)
}

// Contains reports whether key may be in the filter.
func (f *Filter) Contains(key uint64) bool {
	f.checkInitialized()
	return dispatch.QuotientContainsKey(&f.table, key)
}

// ContainsBatch sets found[i] to Contains(keys[i]) and returns the hit count. It panics if found is shorter than keys.
func (f *Filter) ContainsBatch(keys []uint64, found []bool) (hits int) {
	f.checkInitialized()
	return dispatch.QuotientContains(&f.table, keys, found)
}

// Count returns at least the number of copies of key. It overestimates with the false-positive
// rate of Contains.
func (f *Filter) Count(key uint64) int {
	return int(min(f.table.Count(f.computeFingerprint(key)), math.MaxInt))
}

// Add adds one copy of a key, or returns filters.ErrFull and changes nothing.
func (f *Filter) Add(key uint64) error { return f.addFingerprint(f.computeFingerprint(key)) }

func (f *Filter) addFingerprint(fingerprint uint64) error {
	if f.keyCount < f.maxKeyCount {
		if _, ok := f.table.Add(fingerprint, 1); ok {
			f.keyCount++
			return nil
		}
	}
	return f.newInsertError(1)
}

// newInsertError returns the ErrFull error for extraKeyCount more keys that do not fit.
func (f *Filter) newInsertError(extraKeyCount int) error {
	return fmt.Errorf("%s: %w: cannot add %d keys to %d stored keys (duplicates included) at capacity %d",
		limits.Kind, filters.ErrFull, extraKeyCount, f.keyCount, f.capacity)
}

// AddBatch adds keys in order until an insert fails: keys[:added] were added, and the rest
// were not.
func (f *Filter) AddBatch(keys []uint64) (added int, err error) {
	f.checkInitialized()
	if batch.IsShort(len(keys)) {
		return batch.AddEach(keys, func(key uint64) error { return f.Add(key) })
	}
	var buf hashing.Group
	for added < len(keys) {
		for _, fingerprint := range f.table.LocateGroup(keys[added:], &buf) {
			if err := f.addFingerprint(fingerprint); err != nil {
				return added, err
			}
			added++
		}
	}
	return added, nil
}

// Remove removes one copy of key, and reports whether it found one. Removing a false positive
// removes the colliding key instead.
func (f *Filter) Remove(key uint64) bool { return f.removeFingerprint(f.computeFingerprint(key)) }

func (f *Filter) removeFingerprint(fingerprint uint64) bool {
	if f.keyCount == 0 || !f.table.Remove(fingerprint, 1) {
		return false
	}
	f.keyCount--
	return true
}

// RemoveBatch is Remove for each key in order, and returns the number of keys removed.
func (f *Filter) RemoveBatch(keys []uint64) (removed int) {
	f.checkInitialized()
	if batch.IsShort(len(keys)) {
		return batch.CountEach(keys, func(key uint64) bool { return f.Remove(key) })
	}
	var buf hashing.Group
	for start := 0; start < len(keys); start += len(buf) {
		for _, fingerprint := range f.table.LocateGroup(keys[start:], &buf) {
			removed += compiler.BoolToInt(f.removeFingerprint(fingerprint))
		}
	}
	return removed
}

// Reset removes every key, and keeps the current size.
func (f *Filter) Reset() {
	f.checkInitialized()
	maxCapacity := f.table.MaxCapacity()
	alloc.Clear(f.table.Bytes())
	f.table.SetMaxCapacity(maxCapacity)
	f.keyCount = 0
}

// Clone returns an independent copy.
func (f *Filter) Clone() *Filter {
	f.checkInitialized()
	clone := &Filter{keyCount: f.keyCount, maxKeyCount: f.maxKeyCount, capacity: f.capacity, rate: f.rate}
	clone.table.Init(alloc.Clone(f.table.Bytes()), f.table.FingerprintRange(), f.table.Width(), f.table.Seed())
	return clone
}

// Stats does not read the table. Keys includes duplicates, which do not raise Rate.
func (f *Filter) Stats() filters.Stats {
	f.checkInitialized()
	distinct := min(f.table.DistinctCount(), uint64(f.keyCount))
	return filters.Stats{
		Kind: limits.Kind, Keys: f.keyCount, Capacity: f.capacity, Bytes: len(f.table.Bytes()),
		TargetRate: f.rate,
		Rate: min(float64(distinct)/float64(f.table.FingerprintRange())+
			sizing.ComputeKeyCollisionRate(int(distinct)), 1),
	}
}
