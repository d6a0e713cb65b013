package blocked_test

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/internal/kerneltest"
)

func mustNew(t *testing.T, capacity int, rate float64, opts ...filters.Option) *blocked.Filter {
	t.Helper()
	f, err := blocked.New(capacity, rate, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestTableAbove2To32Bits(t *testing.T) {
	if testing.Short() || bits.UintSize < 64 {
		t.Skip("needs a table of 5 GiB of address space")
	}
	// The key count is low, so that few of the table's pages use physical memory.
	f, keys := mustNew(t, min(4e9, math.MaxInt), 0.01), conformance.MakeRandomKeys(1, 64)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		if _, err := f.AddBatch(keys); err != nil {
			t.Fatal(err)
		}
		conformance.MustContainAll(t, f, keys)
	})
	if stats := f.Stats(); uint64(stats.Bytes) <= 1<<32 || stats.Keys != len(keys) {
		t.Errorf("Stats() = %+v, want Bytes > 2^32 and Keys = %d", stats, len(keys))
	}
}

func TestConcurrentMerge(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 1000)
	c, err := blocked.NewConcurrent(len(keys), 0.01)
	if err != nil {
		t.Fatal(err)
	}
	shard := mustNew(t, len(keys), 0.01)
	_, firstErr := c.AddBatch(keys[:300])
	_, secondErr := shard.AddBatch(keys[300:])
	if err := errors.Join(firstErr, secondErr, c.Merge(shard)); err != nil {
		t.Fatal(err)
	}
	conformance.MustContainAll(t, c, keys)
	if err := c.Merge(mustNew(t, 2000, 0.01)); !errors.Is(err, filters.ErrIncompatible) {
		t.Errorf("Merge of capacity 2000 into capacity %d = %v, want ErrIncompatible", len(keys), err)
	}
}

// Writers contend for the blocks of a small table, where a block write without the lock would
// overwrite another writer's add.
func TestConcurrentWritersLoseNoUpdates(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 3*1024)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for range conformance.ScaleForShort(500) {
			c := conformance.Must(blocked.NewConcurrent(len(keys), 0.001))
			var writers sync.WaitGroup
			for i, batchSize := range []int{1, 1, 64} {
				writers.Go(func() {
					for batchKeys := range slices.Chunk(keys[i*1024:][:1024], batchSize) {
						conformance.Must(c.AddBatch(batchKeys))
					}
				})
			}
			writers.Wait()
			conformance.MustContainAll(t, c, keys)
		}
	})
}
