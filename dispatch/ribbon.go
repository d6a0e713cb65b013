package dispatch

import (
	"github.com/winnow/winnow/fallback/ribbontable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/kernels"
)

// RibbonContainsKey is t.Contains.
func RibbonContainsKey(t *ribbontable.Table, key uint64) bool {
	return compiler.InlineDispatch(func() bool {
		table, first := t.Bytes(), t.FirstLayer()
		if Active() == Go || len(table) == 0 {
			return t.Contains(key)
		}
		return kernels.RibbonContainsOneAVX2(&table[0], len(table), first.Starts, uint64(first.Bits), t.Seed(),
			t.RowSeed(), key)
	})
}

// RibbonContains looks up keys and returns the number found.
func RibbonContains(t *ribbontable.Table, keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if batch.IsShort(len(keys)) {
		return batch.TestEach(keys, found, func(key uint64) bool { return RibbonContainsKey(t, key) })
	}
	table, first := t.Bytes(), t.FirstLayer()
	for c := range splitBatch(len(keys)) {
		keys, found := keys[c.start:c.end], found[c.start:]
		if c.level == Go || first.Starts == 0 || first.Starts > ribbontable.MaxShortStarts {
			hitCount += t.ContainsGroup(keys, found)
			continue
		}
		// The kernel probes only the first layer, and marks the few keys that it bumps.
		var bumped [maxChunkKeys / 64]uint64
		_, thresholds := first.SplitTable(table)
		hitCount += kernels.RibbonContains(c.isAVX512(), table, thresholds, first.Starts, uint64(first.Bits),
			shouldPrefetch(table), t.Seed(), t.RowSeed(), keys, found, bumped[:])
		hitCount += t.FollowBumped(keys, found, bumped[:(len(keys)+63)/64])
	}
	return hitCount
}
