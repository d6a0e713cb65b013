package parquet

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// defaultTargetRate is the target rate assumed for a filter that was read or wrapped. It is the
// default of parquet-java.
const defaultTargetRate = 0.01

// Merge adds the values of other, whose size must be that of f times or divided by
// a power of two. Otherwise it returns filters.ErrIncompatible and changes nothing.
//
// The filter keeps its size, so each block of a smaller other is copied into several blocks of f, and
// Stats counts those values more than once. If that would raise the filter above its target rate, or
// above 1% if it was read or wrapped, the error is filters.ErrIncompatible too.
//
// With filters.ErrOverCapacity the values are added, but the filter exceeds the capacity and twice the
// rate that New or Shrink gave it.
func (f *Filter[T]) Merge(other *Filter[T]) error {
	dst, src := mustBeInitialized(f.table).Bytes(), mustBeInitialized(other.table).Bytes()
	smaller, larger := min(len(dst), len(src)), max(len(dst), len(src))
	shift := bits.TrailingZeros(uint(larger / smaller))
	if smaller<<shift != larger {
		return fmt.Errorf("%s: %w: cannot merge a filter of %d bytes into one of %d: "+
			"the size ratio is not a power of two",
			kind, filters.ErrIncompatible, len(src), len(dst))
	}
	switch {
	case len(src) == len(dst):
		alloc.OrBytes(dst, src)
	case len(src) > len(dst):
		for i := range len(src) / blockBytes {
			alloc.OrBytes(getBlock(dst, i>>shift), getBlock(src, i))
		}
	default:
		if err := f.checkReplication(src, shift); err != nil {
			return err
		}
		for i := range len(dst) / blockBytes {
			alloc.OrBytes(getBlock(dst, i), getBlock(src, i>>shift))
		}
	}
	if f.rate == 0 { // Without a target rate, the table need not be scanned.
		return nil
	}
	return sizing.CheckCapacity(f.Stats())
}

// checkReplication returns an error if merging each block of src into 2^shift blocks of f
// would raise f's rate above its target.
func (f *Filter[T]) checkReplication(src []byte, shift int) error {
	var merged blockedtable.Occupancy
	for i := range int(f.table.Blocks()) {
		block := [blockBytes]byte(getBlock(f.table.Bytes(), i))
		alloc.OrBytes(block[:], getBlock(src, i>>shift))
		merged.AddBlocks(block[:])
	}
	targetRate := cmp.Or(f.rate, defaultTargetRate)
	if merged.Rate() <= targetRate || merged.SetBits == alloc.CountSetBits(f.table.Bytes()) {
		return nil
	}
	return fmt.Errorf("%s: %w: merging a filter of %d bytes into one of %d bytes would raise the rate to %.3g, "+
		"above the target rate %v; use AddBatch, or call Merge before Shrink",
		kind, filters.ErrIncompatible, len(src), len(f.table.Bytes()), merged.Rate(), targetRate)
}

func getBlock(bitset []byte, index int) []byte { return bitset[index*blockBytes:][:blockBytes] }
