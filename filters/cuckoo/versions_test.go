package cuckoo

import (
	"slices"
	"testing"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/internal/kerneltest"
)

// Stress tests seldom detect a writer that fails to increment a version for a change that can
// cause a false negative.
func TestMovesAndRemovesIncrementVersions(t *testing.T) {
	const largeBatchSize = 512
	keys := makeSequentialKeys(5000)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, batchSize := range []int{1, largeBatchSize} {
			c, err := NewConcurrent(len(keys), 1e-4)
			if err != nil {
				t.Fatal(err)
			}
			countVersionChanges := func(keys []uint64, write func([]uint64)) (n uint32) {
				var before, after cuckootable.VersionSnapshot
				c.handle.Load().table.ReadVersions(&before)
				for subBatch := range slices.Chunk(keys, batchSize) {
					write(subBatch)
				}
				c.handle.Load().table.ReadVersions(&after)
				for i := range after {
					n += after[i] - before[i]
				}
				return n
			}
			add := func(keys []uint64) {
				if _, err := c.AddBatch(keys); err != nil {
					t.Fatal(err)
				}
			}
			if countVersionChanges(keys, add) == 0 {
				t.Errorf("batch size %d: countVersionChanges = 0 for adds that move keys, want more than 0", batchSize)
			}
			c.Reset()
			duplicates := keys[:largeBatchSize]
			countVersionChanges(duplicates, add)
			countVersionChanges(duplicates, add)
			n := countVersionChanges(duplicates, func(keys []uint64) { c.RemoveBatch(keys) })
			if n < largeBatchSize/2 {
				t.Errorf("batch size %d: countVersionChanges = %d for RemoveBatch of %d keys, want at least %d",
					batchSize, n, largeBatchSize, largeBatchSize/2)
			}
		}
	})
}

// The races that versions guard against last a few instructions, so this simulates
// their outcome: a batch that missed every key while some versions changed.
func TestRetryMissedLookupsFindsAffectedKeys(t *testing.T) {
	const changed cuckootable.VersionChanges = 0x0ff0
	keys := makeSequentialKeys(203)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		c, err := NewConcurrent(len(keys), 1e-6)
		if err == nil {
			_, err = c.AddBatch(keys[:150])
		}
		if err != nil {
			t.Fatal(err)
		}
		s, found := c.handle.Load(), make([]bool, len(keys))
		hits, wantHits := s.retryMissedLookups(keys, found, changed), 0
		for i, key := range keys {
			if want := i < 150 && changed.MayAffect(s.table.Locate(key)); found[i] != want {
				t.Errorf("found[%d] = %v after retryMissedLookups, want %v", i, found[i], want)
			} else if want {
				wantHits++
			}
		}
		if hits != wantHits {
			t.Errorf("retryMissedLookups = %d, want %d", hits, wantHits)
		}
	})
}
