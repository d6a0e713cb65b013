package parquet

import (
	"fmt"
	"math/bits"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// Shrink moves the values into the smallest table in which they meet rate, and
// whose size is a power of two. It is for columns of unknown cardinality: make the
// filter for the worst case, add the values, and shrink it before writing it.
//
// If no smaller table meets rate, the filter is unchanged. The error is then filters.ErrParameter if
// its own rate exceeds rate, because it is overfilled or was made for a higher one.
func (f *Filter[T]) Shrink(rate float64) error {
	stats := f.Stats()
	request, err := sizing.Limits{Kind: kind}.Check(stats.Keys, rate, nil)
	if err != nil {
		return err
	}
	for f.table.Blocks() > 1 {
		// The candidate size is the largest power of two below the current size.
		bitset, err := alloc.New(kind, blockBytes<<(bits.Len64(f.table.Blocks()-1)-1))
		if err != nil {
			return err
		}
		smaller := newTable(bitset)
		f.table.Fold(smaller)
		if smaller.Occupancy().Rate() > request.RateBudget*sizing.BlockedMargin {
			break
		}
		f.table, f.capacity, f.rate = smaller, stats.Keys, rate
	}
	if madeForRate := f.rate > 0 && f.rate <= rate; stats.Rate > rate && (!madeForRate || sizing.IsOverfilled(stats)) {
		return fmt.Errorf("%s: %w: rate = %v, but Stats().Rate is already %.3g with about %d values in %d bytes",
			kind, filters.ErrParameter, rate, stats.Rate, stats.Keys, stats.Bytes)
	}
	return nil
}
