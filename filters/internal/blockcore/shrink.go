package blockcore

import (
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// Shrink returns the smallest new table in which t's keys meet rate. If no table smaller than t does,
// isSmaller is false, and the error is filters.ErrParameter if t itself exceeds rate.
func (t Table) Shrink(rate float64) (_ Table, isSmaller bool, _ error) {
	l, stats, currentBlockCount := t.Layout, t.Stats(), t.countBlocks()
	request, err := l.Check(stats.Keys, rate, nil)
	if err != nil {
		return Table{}, false, err
	}
	keyCount, budget := uint64(stats.Keys), float64(request.RateBudget*l.RateMargin)

	// Each new block also gets the keys of one old block that it shares with an adjacent block.
	estimateLoad := func(blockCount uint64) uint64 {
		return keyCount + uint64(float64(float64(keyCount)*float64(blockCount))/float64(currentBlockCount))
	}
	blockCount := sizing.FindSmallest(1, currentBlockCount, func(blockCount uint64) bool {
		return l.ComputeRate(estimateLoad(blockCount), blockCount) <= budget
	})
	// No old block maps to two new blocks if the new block count divides currentBlockCount.
	factor := currentBlockCount / l.ComputeBlockCount(stats.Keys, request.RateBudget)
	if factor > 1 && currentBlockCount%factor == 0 {
		blockCount = min(blockCount, currentBlockCount/factor)
	}
	// The count of keys is an estimate, so the new table's rate is checked from its bits.
	for ; blockCount < currentBlockCount; blockCount += blockCount/128 + 1 {
		bytes, err := alloc.New(l.Kind, blockCount*l.BlockBytes)
		if err != nil {
			return Table{}, false, err
		}
		l.Fold(bytes, t.Bytes)
		if l.MeasureBlocks(bytes).Rate <= budget {
			return Table{l, bytes, t.Seed, stats.Keys, rate}, true, nil
		}
	}
	if (rate < t.Rate || sizing.IsOverfilled(stats)) && stats.Rate > rate {
		return Table{}, false, fmt.Errorf("%s: %w: rate %v is below the table's current false-positive rate of %.3g, "+
			"with about %d keys", l.Kind, filters.ErrParameter, rate, stats.Rate, keyCount)
	}
	return Table{}, false, nil
}
