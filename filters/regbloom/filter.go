// Package regbloom is a register-blocked Bloom filter: the fastest kind for single keys, from one
// goroutine or many, and in pure Go. It is for keys that are never removed, at rates of about 1% or more.
// For batches on x86, package blocked is slightly faster, and at 1% smaller.
//
// A key sets five bits in one 64-bit word. So a lookup is one load and needs no vector instructions, and
// a concurrent add is one atomic operation. The trade-off is memory, which grows faster than that of
// package blocked as the rate decreases:
//
//	rate          10%  5%   1%    0.3%  0.1%
//	bits per key  5.5  7.0  12.0  17.6  24.9
//	in blocked    6.0  7.3  10.6  13.7  17.0
//
// The lowest rate is 0.1%, and a table has at most 32 GiB. No add fails: above its capacity the false-positive rate
// increases, and adds then return filters.ErrOverCapacity.
//
// The design is that of Lang, Neumann, Kemper and Boncz, "Performance-Optimal Filtering: Bloom Overtakes
// Cuckoo at High Throughput" (2019), with the precomputed masks of Putze, Sanders and Singler, "Cache-, Hash-
// and Space-Efficient Bloom Filters" (2007).
package regbloom

import (
	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/blockcore"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// A Filter may be read by many goroutines, or written by one. It must not be
// copied. The zero value can be unmarshalled into, and panics on any other use.
type Filter struct {
	copyGuard
	core
}

type copyGuard = alloc.CopyGuard

// A core is the state of a Filter.
type core struct {
	table    regbloomtable.Table
	seed     uint64
	capacity int
	rate     float64
	monitor  blockcore.Monitor
}

var _ filters.Deduper = (*Filter)(nil)

// subBatchKeys is the number of per-key results that AddBatch buffers on the stack when it needs them.
const subBatchKeys = 256

// New returns an empty filter sized for capacity keys at the given false-positive rate.
func New(capacity int, rate float64, opts ...filters.Option) (*Filter, error) {
	t, err := layout.NewTable(capacity, rate, opts)
	if err != nil {
		return nil, err
	}
	return &Filter{core: newCore(t, t.NewMonitor())}, nil
}

// Build returns a filter that contains keys, and is sized for the distinct key count: its capacity is at most a few
// percent above that count. It does not modify keys. To count the distinct keys, it allocates a table for len(keys)
// keys. The size and the default seed depend on the keys, so use New for filters that must merge.
func Build(keys []uint64, rate float64, opts ...filters.Option) (*Filter, error) {
	return blockcore.Build(&layout, New, keys, rate, opts)
}

func newCore(t blockcore.Table, m blockcore.Monitor) core {
	return core{viewTable(t.Bytes), t.Seed, t.Capacity, t.Rate, m}
}

// describeTable is the inverse of newCore.
func (c *core) describeTable() blockcore.Table {
	return blockcore.Table{Layout: &layout, Bytes: c.table.Bytes(), Seed: c.seed, Capacity: c.capacity, Rate: c.rate}
}

func (f *Filter) checkInitialized() { alloc.CheckInitialized(f.table.Bytes() != nil) }

// Contains reports whether key may have been added.
func (f *Filter) Contains(key uint64) bool {
	f.checkInitialized()
	return compiler.InlineFilter(func() bool { return f.table.Contains(hashing.Mix(key, f.seed)) })
}

// ContainsBatch sets found[i] to Contains(keys[i]) and returns the hit count. It panics if found is shorter than keys.
func (f *Filter) ContainsBatch(keys []uint64, found []bool) (hits int) {
	f.checkInitialized()
	return dispatch.RegbloomContains(f.table, f.seed, keys, found)
}

// Add adds key. The only error is filters.ErrOverCapacity, in which case key is still added.
func (f *Filter) Add(key uint64) error {
	f.addKey(key)
	return f.monitor.Err()
}

// AddBatch adds keys. It always returns len(keys), and the error of Add.
func (f *Filter) AddBatch(keys []uint64) (added int, err error) {
	f.checkInitialized()
	if f.monitor.RecordUnexamined(len(keys)) {
		dispatch.RegbloomAdd(f.table, f.seed, keys)
		return len(keys), f.monitor.Err()
	}
	var absent [subBatchKeys]bool
	for start := 0; start < len(keys); start += len(absent) {
		f.addAbsentKeys(keys[start:min(start+len(absent), len(keys))], absent[:])
	}
	return len(keys), f.monitor.Err()
}

// AddIfAbsent adds a key and reports whether Contains(key) was false before the call. It returns the same error as Add,
// even if key was found, in which case key is likely to be a false positive.
func (f *Filter) AddIfAbsent(key uint64) (added bool, err error) {
	added = f.addKey(key)
	return added, f.monitor.Err()
}

// AddIfAbsentBatch sets added[i] to AddIfAbsent(keys[i]), in order. It always returns
// len(keys) and the error of Add, and panics if added is shorter than keys.
func (f *Filter) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	f.checkInitialized()
	f.addAbsentKeys(keys, added)
	return len(keys), f.monitor.Err()
}

func (f *Filter) addKey(key uint64) (absent bool) {
	return compiler.InlineFilter(func() bool {
		f.checkInitialized()
		absent := f.table.Add(hashing.Mix(key, f.seed))
		if f.monitor.RecordChanges(compiler.BoolToInt(absent)) {
			f.chargeKey(key)
		}
		return absent
	})
}

// chargeKey records the add of one absent key in the monitor.
func (f *Filter) chargeKey(key uint64) {
	f.monitor.ChargeKeys(f.describeTable(), []uint64{key}, []bool{true})
}

// addAbsentKeys adds keys, and sets absent[i] if keys[i] was absent.
func (f *Filter) addAbsentKeys(keys []uint64, absent []bool) {
	if f.monitor.RecordChanges(dispatch.RegbloomAddIfAbsent(f.table, f.seed, keys, absent)) {
		f.monitor.ChargeKeys(f.describeTable(), keys, absent)
	}
}

// Merge adds the keys of other, which must have the same size and seed, as filters made with the same
// arguments do. Otherwise it returns filters.ErrIncompatible and changes nothing. With
// filters.ErrOverCapacity, the keys are added.
func (f *Filter) Merge(other *Filter) error {
	f.checkInitialized()
	if err := checkMerge(f.describeTable(), other); err != nil {
		return err
	}
	alloc.OrBytes(f.table.Bytes(), other.table.Bytes())
	f.monitor = f.describeTable().MeasureMonitor()
	return f.monitor.Err()
}

// checkMerge returns filters.ErrIncompatible unless src has the size and seed of dst.
func checkMerge(dst blockcore.Table, src *Filter) error {
	src.checkInitialized()
	return buildHeader(dst).CheckMerge(buildHeader(src.describeTable()))
}

// Shrink moves the keys into the smallest table in which they meet rate. It is for sets of unknown size
// whose keys cannot be kept for Build. The capacity is then about the number of keys in the filter.
//
// Unless the new size divides the old, some keys are stored in two words. Shrinking to 1/n of the size then takes about
// 1/n more memory than a filter created for that key count, and Stats counts about 1/n more keys.
//
// If no smaller table meets rate, the filter is unchanged. Shrink then returns filters.ErrParameter
// if the current table exceeds rate too, because it is overfilled or was made for a higher rate.
func (f *Filter) Shrink(rate float64) error {
	f.checkInitialized()
	smaller, isSmaller, err := f.describeTable().Shrink(rate)
	if isSmaller {
		f.core = newCore(smaller, blockcore.UnmeasuredMonitor)
	}
	return err
}

// Reset removes every key.
func (f *Filter) Reset() {
	f.checkInitialized()
	alloc.Clear(f.table.Bytes())
	f.monitor = f.describeTable().NewMonitor()
}

// Clone returns an independent copy.
func (f *Filter) Clone() *Filter {
	f.checkInitialized()
	clone := &Filter{core: f.core}
	clone.table = viewTable(alloc.Clone(f.table.Bytes()))
	return clone
}

// Stats reads the whole table to estimate the number of keys and the rate.
func (f *Filter) Stats() filters.Stats {
	f.checkInitialized()
	return f.describeTable().Stats()
}
