package set

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// tables is the content of a Set. New keys go to the primary table until it reaches its capacity. Then the
// overflow table is published, and receives all later keys.
//
// No lock synchronizes that transition, so one goroutine may add a key to the primary table while another,
// which has not found it there, adds it to the overflow table. So that only one of them reports the key as
// added, a writer of the primary table loads overflow again afterwards. If that is still nil, every writer of
// the overflow table will find the key in the primary one. Otherwise it adds the key to the overflow table too,
// which resolves the race.
type tables struct {
	plan
	sampleMask  uint64
	sampleLimit int64
	primary     primaryTable
	overflow    atomic.Pointer[cuckoo.Growing]

	_       cpu.CacheLinePad // Readers never access the fields below.
	samples sampleCounter
	// growthMutex prevents concurrent writers from allocating duplicate overflow tables, or one that reset
	// makes unnecessary.
	growthMutex sync.Mutex
	// resetMutex excludes reset from a snapshot, which could otherwise have a full table and a zero sample count.
	resetMutex sync.RWMutex
}

func newTables(p plan, primary primaryTable, sampleCount int64, overflow *cuckoo.Growing) *tables {
	t := &tables{plan: p, sampleMask: p.computeSampleMask(), sampleLimit: p.computeMaxSampleCount(), primary: primary}
	t.samples.word.Store(uint64(sampleCount))
	t.overflow.Store(overflow)
	return t
}

func (t *tables) hasCuckooTable() bool { return t.primary.cuckoo != nil || t.overflow.Load() != nil }

func (t *tables) containsKey(key, hash uint64) bool {
	found := t.primary.containsKey(key, hash)
	if overflow := t.overflow.Load(); overflow != nil {
		// Probing both tables is faster than a mispredicted branch between them.
		return compiler.BoolToInt(found)|compiler.BoolToInt(overflow.Contains(key)) != 0
	}
	return found
}

func (t *tables) containsKeys(keys []uint64, found []bool) (hitCount int) {
	hitCount = t.primary.containsKeys(&t.plan, keys, found)
	overflow := t.overflow.Load()
	if overflow == nil {
		return hitCount
	}
	hitCount = 0
	var inOverflow [maxSubBatchKeys]bool
	for start := 0; start < len(keys); start += len(inOverflow) {
		end := min(start+len(inOverflow), len(keys))
		overflow.ContainsBatch(keys[start:end], inOverflow[:])
		union, other := compiler.BoolsAsBytes(found[start:end]), compiler.BoolsAsBytes(inOverflow[:end-start])
		wordBytes := len(union) &^ 7
		alloc.OrBytes(union[:wordBytes], other)
		for i := wordBytes; i < len(union); i++ {
			union[i] |= other[i]
		}
		hitCount += bytes.Count(union, []byte{1})
	}
	return hitCount
}

func (t *tables) addKey(key, hash uint64) (added bool, err error) {
	overflow := t.overflow.Load()
	for overflow == nil && err == nil {
		var isFull bool
		if hash&t.sampleMask == 0 {
			// A duplicate must not need a reservation, or it would make a set grow at exactly its capacity.
			if t.primary.containsKey(key, hash) {
				return false, nil
			}
			if !t.samples.reserve(1, t.sampleLimit) {
				runtime.Gosched() // Other writers' reservations may be for duplicates, and soon released.
				overflow, err = t.growIfFull(false, key, hash)
				continue
			}
			added, isFull = t.primary.addKey(key, hash)
			t.samples.commitReservation(1, compiler.BoolToInt(added))
		} else {
			added, isFull = t.primary.addKey(key, hash)
		}
		if !isFull {
			return added && t.confirmAdd(key), nil
		}
		overflow, err = t.growIfFull(true, key, hash)
	}
	switch {
	case t.primary.containsKey(key, hash):
		return false, nil
	case err != nil:
		return false, err
	}
	added, err = overflow.AddIfAbsent(key)
	return added, t.wrapOverflowError(err)
}

// addKeys calls addKey for each key, and stops at the first error. len(keys) must not exceed maxSubBatchKeys.
func (t *tables) addKeys(keys []uint64, added []bool) (done int, err error) {
	if overflow := t.overflow.Load(); overflow != nil {
		return t.addToOverflow(overflow, keys, added)
	}
	hashes := keys
	if t.class == integerClass {
		hashes = mixKeys(makeKeyBuffer(len(keys)), keys, t.seed)
	}
	// Near the capacity, keys are added one at a time, so that growth occurs at the same key as with Add.
	for done = t.addToPrimary(keys, hashes, added); done < len(keys); done++ {
		added[done], err = t.addKey(keys[done], hashes[done])
		if err != nil {
			break
		}
	}
	return done, err
}

func mixKeys(buffer, keys []uint64, seed uint64) (hashes []uint64) {
	hashes, mixer := buffer[:len(keys)], hashing.NewMixer(seed)
	for i, key := range keys {
		hashes[i] = mixer.Mix(key)
	}
	return hashes
}

// addToPrimary adds keys[:done] to the primary table. It adds none if the batch could exceed the capacity.
func (t *tables) addToPrimary(keys, hashes []uint64, added []bool) (done int) {
	reservedCount, mask := 0, t.sampleMask
	for _, hash := range hashes {
		reservedCount += compiler.BoolToInt(hash&mask == 0)
	}
	if !t.samples.reserve(reservedCount, t.sampleLimit) {
		return 0
	}
	done = t.primary.addKeys(keys, hashes, added)
	addedCount := 0
	for i, isAdded := range added[:done] {
		addedCount += compiler.BoolToInt(hashes[i]&mask == 0) & compiler.BoolToInt(isAdded)
	}
	t.samples.commitReservation(reservedCount, addedCount)
	if t.overflow.Load() != nil {
		for i, key := range keys[:done] {
			added[i] = added[i] && t.confirmAdd(key)
		}
	}
	return done
}

// addToOverflow adds to overflow the keys that are absent from the primary table.
func (t *tables) addToOverflow(overflow *cuckoo.Growing, keys []uint64, added []bool) (done int, err error) {
	var inPrimary, isNew [maxSubBatchKeys]bool
	var indexes [maxSubBatchKeys]uint8
	absentKeys := makeKeyBuffer(len(keys))
	t.primary.containsKeys(&t.plan, keys, inPrimary[:])
	absentCount := 0
	for i, key := range keys {
		absentKeys[absentCount], indexes[uint8(absentCount)] = key, uint8(i)
		absentCount += compiler.BoolToInt(!inPrimary[i])
	}
	processedCount, err := overflow.AddIfAbsentBatch(absentKeys[:absentCount], isNew[:])
	done = len(keys)
	if err != nil {
		done = int(indexes[processedCount])
	}
	clear(added[:done])
	for i, index := range indexes[:processedCount] {
		added[index] = isNew[i]
	}
	return done, t.wrapOverflowError(err)
}

// confirmAdd reports whether a goroutine that has just added key to the primary table is the only one to report
// it as added.
func (t *tables) confirmAdd(key uint64) bool {
	overflow := t.overflow.Load()
	if overflow == nil {
		return true
	}
	added, _ := overflow.AddIfAbsent(key) // Even if this fails, the primary table has the key.
	return added
}

// growIfFull returns the overflow table, and allocates it if there is none. It returns nil, and the caller must
// retry, if the committed sample count is below the limit or another writer has added key. hasInsertFailed
// reports that a cuckoo table had no free slot, and so is full at any sample count.
func (t *tables) growIfFull(hasInsertFailed bool, key, hash uint64) (*cuckoo.Growing, error) {
	t.growthMutex.Lock()
	defer t.growthMutex.Unlock()
	overflow := t.overflow.Load()
	isFull := hasInsertFailed || t.samples.loadCommitted() >= t.sampleLimit
	if overflow != nil || !isFull || t.primary.containsKey(key, hash) {
		return overflow, nil
	}
	overflow, err := t.allocateOverflow()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: cannot allocate the overflow table for values above capacity %d (%v)",
			limits.Kind, filters.ErrFull, t.capacity, err)
	}
	t.overflow.Store(overflow)
	return overflow, nil
}

func (t *tables) wrapOverflowError(err error) error {
	switch {
	case err == nil:
		return nil
	case t.maxCapacity != 0:
		return fmt.Errorf("%s: adding to the overflow table between capacity %d and WithMaxCapacity(%d): %w",
			limits.Kind, t.capacity, t.maxCapacity, err)
	}
	return fmt.Errorf("%s: adding to the overflow table above capacity %d: %w", limits.Kind, t.capacity, err)
}

func (t *tables) reset() {
	t.resetMutex.Lock()
	defer t.resetMutex.Unlock()
	t.growthMutex.Lock()
	defer t.growthMutex.Unlock()
	// The count is reset before the table, so that any concurrently added key that remains in the table is counted.
	t.samples.reset()
	t.primary.reset()
	t.overflow.Store(nil)
}

func (t *tables) clone() *tables {
	t.resetMutex.RLock()
	defer t.resetMutex.RUnlock()
	primary, overflow := t.primary.clone(), t.overflow.Load()
	if overflow != nil {
		overflow = overflow.Clone()
	}
	return newTables(t.plan, primary, t.samples.loadTotal(), overflow)
}

func (t *tables) computeStats() (stats filters.Stats) {
	if t.primary.cuckoo != nil {
		stats = t.primary.cuckoo.Stats()
	} else {
		keyCount := min(t.samples.loadCommitted()<<t.computeSampleBits(), math.MaxInt)
		stats.Keys, stats.Bytes = int(keyCount), len(t.primary.bloom.Bytes())
		stats.Rate = estimateBloomRate(int(keyCount), t.primary.bloom.Words())
	}
	if overflow := t.overflow.Load(); overflow != nil {
		grown := overflow.Stats()
		stats.Keys, stats.Bytes = addSaturating(stats.Keys, grown.Keys), addSaturating(stats.Bytes, grown.Bytes)
		stats.Rate += grown.Rate
	}
	stats.Kind, stats.Capacity, stats.TargetRate = limits.Kind, t.capacity, t.rate
	return stats
}
