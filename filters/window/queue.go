package window

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/filters"
)

// A generation is a table and the ticks at which it accepted its first and last key.
type generation struct {
	table               filters.Deduper // a *cuckoo.Filter, or in a burst a *cuckoo.Growing
	fixed               *fixedTable     // nil for a growing table
	firstTick, lastTick int64
	freeSlots           int // the number of further keys that the table can store at its rate
}

// A queue is the state of a filter.
//
// It has liveSteps fixed tables, which it reuses. When a burst has filled them all, a new generation gets a growing
// table. A growing table accepts keys for a whole step, so at most liveSteps growing tables are ever live, and the
// false-positive rate budget includes liveSteps growing tables.
type queue struct {
	// Lookups read these fields without the mutex. They change only with the generations.
	plan
	isView    bool              // whether the tables are stored bytes, which must not be written to
	union     cuckootable.Union // the union of the fixed tables; those of live generations are active
	growing   atomic.Pointer[[]filters.Filter]
	dropCount atomic.Uint32
	wallClock atomic.Pointer[wallClock]
	// While the wall clock is from minTick to deadline, no generation is due to expire.
	minTick, deadline atomic.Int64

	_ cpu.CacheLinePad

	mutex      sync.Mutex
	live       []generation // the oldest first
	eventClock eventClock
	// fixed is empty until the first add if the queue was loaded without a fixed table. So a
	// stored capacity alone causes no allocation.
	fixed []fixedTable
	// constantBytes is the size of the tables that are never freed: the fixed ones, and all of a view's.
	constantBytes int
}

// lastTick returns the tick of the newest key, or zero.
func (q *queue) lastTick() int64 {
	if len(q.live) == 0 {
		return 0
	}
	return q.newestGeneration().lastTick
}

func (q *queue) newestGeneration() *generation { return &q.live[len(q.live)-1] }

// dropExpired drops the generations whose keys have all left the window.
func (q *queue) dropExpired(now int64) {
	for len(q.live) > 0 && countTicksBetween(q.live[0].lastTick, now) > q.maxAge() {
		q.dropOldest()
	}
}

func (q *queue) dropAll() {
	for len(q.live) > 0 {
		q.dropOldest()
	}
}

// advanceToNow advances the queue to the current tick, and returns that tick.
func (q *queue) advanceToNow() (now int64) {
	switch q.clockKind {
	case byKeyCount:
		return q.lastTick()
	case byEventTime:
		return q.eventClock.tick
	}
	return q.advanceToWallClock()
}

func (q *queue) advanceToWallClock() (now int64) {
	// The clock value decreases for a filter that is moved into a synctest bubble.
	now = q.wallClock.Load().now()
	if now < q.lastTick() {
		now = q.lastTick()
		q.wallClock.Store(newWallClock(now))
	}
	q.dropExpired(now)
	return now
}

// advanceEventClock sets the event clock to next, unless that is earlier.
func (q *queue) advanceEventClock(next eventClock) {
	switch previous := &q.eventClock; {
	case !previous.isSet:
		for i := range q.live {
			q.live[i].firstTick, q.live[i].lastTick = next.tick, next.tick
		}
	case !next.time.After(previous.time):
		return
	case next.time.After(previous.time.Add(q.span)):
		q.dropAll() // The ticks may have wrapped around.
	default:
		q.dropExpired(next.tick)
	}
	q.eventClock = next
}

// expireIfDue drops the expired generations of a queue that has a wall clock. The caller must not
// hold the mutex, which it takes a few times per span.
func (q *queue) expireIfDue() {
	if now := q.wallClock.Load().now(); now < q.minTick.Load() || now > q.deadline.Load() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.advanceToWallClock()
		q.publishDeadline()
	}
}

// publishDeadline sets minTick and deadline. Later adds and drops do not update them, so that adds write no field that
// lookups read. A stale deadline is too early, and only costs one lookup an unnecessary mutex acquisition.
func (q *queue) publishDeadline() {
	minTick, deadline := int64(math.MinInt64), int64(math.MaxInt64)
	if len(q.live) > 0 && q.clockKind == byWallClock {
		oldest := q.live[0].lastTick
		minTick, deadline = q.lastTick(), oldest+min(int64(q.span), math.MaxInt64-oldest)
	}
	q.minTick.Store(minTick)
	q.deadline.Store(deadline)
}

// computeNextTick returns the tick of the next key to be accepted.
func (q *queue) computeNextTick(now int64) int64 {
	if q.span > 0 {
		return now
	}
	return now + 1
}

// remainingCapacity returns the number of keys that the newest generation can accept before it is closed or the oldest
// expires. It is zero if the next key needs a new generation.
func (q *queue) remainingCapacity(now int64) int {
	if len(q.live) == 0 {
		return 0
	}
	g := q.newestGeneration()
	age, step := countTicksBetween(g.firstTick, q.computeNextTick(now)), q.computeStepTicks()
	switch {
	case age >= step:
		return 0
	case q.span > 0:
		return g.freeSlots
	}
	return int(min(uint64(g.freeSlots), step-age, q.maxAge()+1-countTicksBetween(q.live[0].lastTick, now)))
}

// openGeneration starts a generation, to which the caller must add a key immediately.
func (q *queue) openGeneration(now int64) error {
	g, err := q.newGeneration()
	if err != nil {
		return err
	}
	g.firstTick, g.lastTick = q.computeNextTick(now), now
	q.pushGeneration(g)
	return nil
}

// recordInserts records that the newest generation accepted acceptedCount keys, of which storedCount used a slot.
func (q *queue) recordInserts(now int64, acceptedCount, storedCount int) {
	g := q.newestGeneration()
	g.freeSlots -= storedCount
	if q.span == 0 {
		g.lastTick = now + int64(acceptedCount)
		q.dropExpired(g.lastTick)
	} else if acceptedCount > 0 {
		g.lastTick = now
	}
}

// recordInsertFailure returns the error to report for the newest generation's insertErr, which may
// be nil. A fixed table is closed instead, since a new generation can accept the key.
func (q *queue) recordInsertFailure(insertErr error) error {
	if insertErr == nil {
		return nil
	}
	g := q.newestGeneration()
	if g.fixed == nil {
		return fmt.Errorf("%s: adding to a growing table above capacity %d: %w", limits.Kind, q.capacity, insertErr)
	}
	g.freeSlots = 0
	return nil
}
