package window

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
)

// A Filter contains the keys of a sliding window. Every method may be called from any goroutine. Lookups take no lock
// and write no shared memory, except for one that expires keys by the wall clock. All other methods share one mutex. A
// Filter starts no goroutine and needs no Close. The zero value can be unmarshalled into, and panics on any other use.
type Filter struct {
	copyGuard
	// A call that overlaps the replacement of queue by UnmarshalBinary is ordered before it.
	queue atomic.Pointer[queue]
}

type copyGuard = alloc.CopyGuard

var _ filters.Deduper = (*Filter)(nil)

// New returns an empty filter that contains the last capacity accepted keys at the given rate. Each Add is an accepted
// key, even if it is a duplicate, and so is each AddIfAbsent that returns true. The filter's memory never changes.
func New(capacity int, rate float64, opts ...filters.Option) (*Filter, error) {
	return newFilter(byKeyCount, 0, capacity, rate, opts)
}

// NewTimed returns an empty filter that contains the keys accepted in the last span at the given rate. capacity is the
// expected key count per span. Additional keys make the filter grow, and the first call after they have expired frees
// that memory.
//
// A third of a span can have a million times its share of the capacity, or 256 million keys if
// that is more, but at most 8 billion. Above that limit, or if an allocation fails, adds return
// filters.ErrFull.
//
// Keys age by the time package's monotonic clock, and by the wall clock while the
// filter is stored. For a stream that can be delayed or replayed, use NewEventTime.
func NewTimed(span time.Duration, capacity int, rate float64, opts ...filters.Option) (*Filter, error) {
	return newFilter(byWallClock, span, capacity, rate, opts)
}

// NewEventTime is NewTimed for a filter whose clock moves only through AdvanceTo, and is stored with it. So its results
// depend only on the stream, and not on the time or speed at which it is read.
//
// A key's age is measured from the clock's time when the key was accepted, even if its event was late.
// Keys added before the first call of AdvanceTo get that call's time as their timestamp.
func NewEventTime(span time.Duration, capacity int, rate float64, opts ...filters.Option) (*Filter, error) {
	return newFilter(byEventTime, span, capacity, rate, opts)
}

func newFilter(kind clockKind, span time.Duration, capacity int, rate float64, opts []filters.Option) (*Filter, error) {
	p, err := newPlan(kind, span, capacity, rate, opts)
	if err != nil {
		return nil, err
	}
	q := &queue{plan: p}
	if err := q.allocateFixedTables(); err != nil {
		return nil, err
	}
	return wrapQueue(q), nil
}

// wrapQueue returns a filter that owns q.
func wrapQueue(q *queue) *Filter {
	f := new(Filter)
	f.setQueue(q)
	return f
}

// setQueue starts the wall clock of q if it needs one, and publishes q.
func (f *Filter) setQueue(q *queue) {
	if q.clockKind == byWallClock && q.wallClock.Load() == nil {
		// If the wall clock has gone backwards, the newest key's age is taken to be zero.
		q.wallClock.Store(newWallClock(q.lastTick()))
	}
	q.advanceToNow()
	q.publishDeadline()
	f.queue.Store(q)
}

func (f *Filter) loadQueue() *queue {
	q := f.queue.Load()
	alloc.CheckInitialized(q != nil)
	return q
}

// lock returns the queue, with its mutex held.
func (f *Filter) lock() *queue {
	q := f.loadQueue()
	q.mutex.Lock()
	return q
}

// Span returns the span passed to NewTimed or NewEventTime, and zero for any other filter.
func (f *Filter) Span() time.Duration { return f.loadQueue().span }

// AdvanceTo moves an event-time filter's clock forward to t, and expires the keys that leave the window. An earlier t
// changes nothing. Any t is valid, and its monotonic reading is ignored. It panics if the filter is not from
// NewEventTime; EventTime reports whether a loaded filter is.
func (f *Filter) AdvanceTo(t time.Time) {
	q := f.loadQueue()
	if q.clockKind != byEventTime {
		panic(fmt.Sprintf("window: AdvanceTo requires a filter from NewEventTime, got a filter from %s",
			[...]string{byKeyCount: "New", byWallClock: "NewTimed"}[q.clockKind]))
	}
	q.mutex.Lock()
	q.advanceEventClock(newEventClock(t))
	q.mutex.Unlock()
}

// EventTime returns the latest time passed to AdvanceTo, in UTC, or the zero time before the first
// call. ok reports whether the filter is from NewEventTime.
func (f *Filter) EventTime() (t time.Time, ok bool) {
	q := f.lock()
	defer q.mutex.Unlock()
	return q.eventClock.time, q.clockKind == byEventTime
}

// Contains reports whether key may be in the window.
func (f *Filter) Contains(key uint64) bool {
	return compiler.InlineFilter(func() bool {
		q := f.loadQueue()
		return q.contains(key, q.clockKind == byWallClock)
	})
}

// ContainsBatch sets found[i] to Contains(keys[i]) and returns the hit count. It panics if found is shorter than keys.
func (f *Filter) ContainsBatch(keys []uint64, found []bool) (hits int) {
	q := f.loadQueue()
	found = batch.SliceResults(found, len(keys))
	for start := 0; start < len(keys); start += maxChunkKeys {
		hits += q.containsChunk(keys[start:min(start+maxChunkKeys, len(keys))], found[start:])
	}
	return hits
}

// Add adds a key, or renews it for a whole window.
func (f *Filter) Add(key uint64) error {
	q := f.lock()
	_, err := q.addSingleKey(q.advanceToNow(), key, false)
	q.mutex.Unlock()
	return err
}

// AddBatch adds keys in order, up to the first for which Add fails. Other goroutines
// may see part of the batch.
func (f *Filter) AddBatch(keys []uint64) (added int, err error) { return f.addBatch(keys, nil) }

// AddIfAbsent adds key unless Contains(key) is true. A key that it skips is not renewed. Of goroutines that race to add
// one key, at most one gets added == true.
func (f *Filter) AddIfAbsent(key uint64) (added bool, err error) {
	q := f.lock()
	added, err = q.addSingleKey(q.advanceToNow(), key, true)
	q.mutex.Unlock()
	return added, err
}

// AddIfAbsentBatch sets added[i] to AddIfAbsent(keys[i]), in order, up to the
// first error. It panics if added is shorter than keys.
func (f *Filter) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	return f.addBatch(keys, batch.SliceResults(added, len(keys)))
}

func (f *Filter) addBatch(keys []uint64, added []bool) (done int, err error) {
	for {
		q := f.lock()
		n, err := q.addSubBatch(keys[done:], added[min(done, len(added)):])
		q.mutex.Unlock()
		done += n
		if done == len(keys) || err != nil {
			return done, err
		}
	}
}

// Reset removes every key. An event-time filter's clock returns to its initial state, so that
// the filter can replay a stream from any time.
func (f *Filter) Reset() {
	q := f.lock()
	defer q.mutex.Unlock()
	q.dropAll()
	q.eventClock = eventClock{}
}

// Clone returns an independent copy.
func (f *Filter) Clone() *Filter {
	q := f.lock()
	defer q.mutex.Unlock()
	q.advanceToNow()
	return wrapQueue(q.clone())
}

// Stats describes the filter. Its keys are those that have not yet been evicted,
// which may be a third more than the window has, and a renewed key may count again.
func (f *Filter) Stats() filters.Stats {
	q := f.lock()
	defer q.mutex.Unlock()
	q.advanceToNow()
	stats := filters.Stats{Kind: limits.Kind, Capacity: q.capacity, Bytes: q.constantBytes, TargetRate: q.rate}
	for _, g := range q.live {
		table := g.table.Stats()
		stats.Keys, stats.Rate = stats.Keys+table.Keys, stats.Rate+table.Rate
		if g.fixed == nil && !q.isView {
			stats.Bytes += table.Bytes
		}
	}
	return stats
}
