package striped

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"testing"
)

// A countingTable counts keys with non-atomic writes, so that a locking bug loses counts and
// triggers the race detector. It returns errRejected for rejectedKey.
type countingTable struct {
	locks             *Locks
	counts            [64]int
	tableLockKeyCount int
}

const rejectedKey = 1 << 32

var errRejected = errors.New("injected insert failure for rejectedKey")

func newCountingTable() *countingTable { return &countingTable{locks: New(1<<20, 0)} }

func (t *countingTable) asTable() Table                         { return t }
func (t *countingTable) Locks() *Locks                          { return t.locks }
func (t *countingTable) ContainsBatch([]uint64, []bool) (_ int) { return 0 }

func (t *countingTable) WriteOne(_ Op, key uint64) (bool, error) {
	if key == rejectedKey {
		return false, errRejected
	}
	t.locks.Lock(uint32(key), uint32(key+1))
	t.counts[key%64]++
	t.locks.Unlock(uint32(key), uint32(key+1), 1)
	return true, nil
}

func (t *countingTable) WriteUnderTableLock(_ Op, keys []uint64, _ []bool, _ int) (done, delta int, _ error) {
	for i, key := range keys {
		if key == rejectedKey {
			return i, i, errRejected
		}
		t.counts[key%64]++
		t.tableLockKeyCount++
	}
	return len(keys), len(keys), nil
}

func makeSequentialKeys(n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(i)
	}
	return keys
}

func TestWritersAreMutuallyExclusive(t *testing.T) {
	// Each counter must be guarded by one stripe, so there must be no more stripes than counters.
	table, keys := &countingTable{locks: New(16*2048-1, 0)}, makeSequentialKeys(64*300)
	var writers sync.WaitGroup
	batchSizes := []int{1, 1, 3, 100, 100, 5000}
	for _, batchSize := range batchSizes {
		writers.Go(func() {
			for subBatch := range slices.Chunk(keys, batchSize) {
				done, keyCountDelta, err := writeBatch(table.asTable, Add, subBatch, nil)
				if done != len(subBatch) || keyCountDelta != done || err != nil {
					t.Errorf("writeBatch(subBatch) = %d, %d, %v; want %d, %d, nil",
						done, keyCountDelta, err, len(subBatch), len(subBatch))
				}
			}
		})
	}
	writers.Wait()
	if keyCount := table.locks.LockAll(); keyCount != len(batchSizes)*len(keys) {
		t.Errorf("LockAll() = %d, want %d", keyCount, len(batchSizes)*len(keys))
	}
	for i, count := range table.counts {
		if count != len(batchSizes)*300 {
			t.Fatalf("counts[%d] = %d, want %d", i, count, len(batchSizes)*300)
		}
	}
}

func TestBlockedWriterTriggersBatchBackoff(t *testing.T) {
	table := newCountingTable()
	table.locks.LockAll()
	written := make(chan error)
	go func() {
		_, err := table.WriteOne(Add, 0)
		written <- err
	}()
	for table.locks.waiterCount.Load() == 0 {
		runtime.Gosched()
	}
	table.locks.UnlockAll(0)
	<-written

	writeBatch(table.asTable, Add, makeSequentialKeys(backoffKeys+maxKeysPerTableLock), nil)
	if table.tableLockKeyCount != maxKeysPerTableLock {
		t.Errorf("tableLockKeyCount = %d, want %d (only the last sub-batch)",
			table.tableLockKeyCount, maxKeysPerTableLock)
	}
}

// One goroutine that mixes single keys with batches never blocks, so it triggers no backoff.
func TestUnblockedWriterTriggersNoBackoff(t *testing.T) {
	table := newCountingTable()
	for range 3 {
		writeBatch(table.asTable, Add, makeSequentialKeys(1), nil)
		writeBatch(table.asTable, Add, makeSequentialKeys(maxKeysPerTableLock), nil)
	}
	if table.tableLockKeyCount != 3*maxKeysPerTableLock {
		t.Errorf("tableLockKeyCount = %d, want %d", table.tableLockKeyCount, 3*maxKeysPerTableLock)
	}
}

func TestWriteBatchStopsAtFirstError(t *testing.T) {
	for _, rejectedIndex := range []int{0, 3, maxKeysPerTableLock, 2*maxKeysPerTableLock - 1} {
		keys := append(makeSequentialKeys(rejectedIndex), rejectedKey, 1)
		done, keyCountDelta, err := writeBatch(newCountingTable().asTable, Add, keys, nil)
		if done != rejectedIndex || keyCountDelta != rejectedIndex || err != errRejected {
			t.Errorf("writeBatch with rejectedKey at index %d = %d, %d, %v; want %d, %d, errRejected",
				rejectedIndex, done, keyCountDelta, err, rejectedIndex, rejectedIndex)
		}
	}
}
