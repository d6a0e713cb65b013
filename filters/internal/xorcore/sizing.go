package xorcore

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"

	"github.com/winnow/winnow/fallback/xortable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/internal/sizing"
)

const (
	// maxUnshardedKeys keeps a cell index within 32 bits, and a count within an int.
	maxUnshardedKeys = math.MaxInt32
	// minRate is the false-positive rate of the widest cells with maxUnshardedKeys keys, rounded up.
	minRate = 3.5e-10
)

// A Kind is the table shape and build policy of xor or fuse.
type Kind struct {
	Policy      extsort.Policy
	storedKind  envelope.Kind
	shape       func(keyCount uint64) xortable.Shape
	cellsPerKey float64 // the asymptotic ratio of cells to keys
}

// Xor and Fuse are the two kinds. Only Fuse builds large sets in shards.
var (
	Xor  = Kind{newPolicy(envelope.Xor, false), envelope.Xor, selectXorShape, 1.225}
	Fuse = Kind{newPolicy(envelope.Fuse, true), envelope.Fuse, selectFuseShape, 1.125}
)

func newPolicy(kind envelope.Kind, sharded bool) extsort.Policy {
	return extsort.Policy{
		Limits: sizing.Limits{Kind: kind.String(), MinRate: minRate, LowerRateKind: "bloom", IsPartitioned: sharded},
	}
}

// checkUnshardedKeyCount rejects a keyCount that is too large for one graph. Cell indexes have 32 bits, and the largest
// array, of 10 bytes per key, must be within the platform's limit.
func checkUnshardedKeyCount(keyCount int) error {
	if limit := min(maxUnshardedKeys, alloc.MaxBytes/10); keyCount > limit {
		return fmt.Errorf("%w: key count %d exceeds the limit of %d; fuse supports higher key counts",
			filters.ErrParameter, keyCount, limit)
	}
	return nil
}

// computeDimensions sizes the table of keyCount distinct keys.
func (k Kind) computeDimensions(keyCount int, rate float64) (d xortable.Dimensions, err error) {
	switch {
	case keyCount == 0:
		return d, nil
	case k.Policy.IsPartitioned && keyCount > extsort.MaxSmallBuildKeys:
		d = computeShardDimensions(keyCount)
	default:
		shape := k.shape(uint64(keyCount))
		d.Starts, d.Segment, err = shape.Starts(), uint32(shape.Segment), checkUnshardedKeyCount(keyCount)
	}
	d.Bits = selectCellBits(rate - sizing.ComputeKeyCollisionRate(keyCount))
	_, sizeErr := alloc.CheckBytes(d.Bytes())
	return d, cmp.Or(err, sizeErr, extsort.CheckRate(keyCount, rate, computeCellRate(d.Bits)))
}

// SizeFor returns the table size in bytes of keyCount distinct keys.
func (k Kind) SizeFor(keyCount int, rate float64) (bytes int64, err error) {
	request, err := k.Policy.NewRequest(keyCount, rate, nil)
	if err != nil {
		return 0, err
	}
	d, err := k.computeDimensions(keyCount, request.ComputeTableRate(keyCount))
	if err != nil {
		return 0, k.Policy.WrapError(err)
	}
	return int64(d.Bytes()), nil
}

// RateFor returns the lowest rate at which a large table is within bitsPerKey,
// or that of the narrowest cells.
func (k Kind) RateFor(bitsPerKey float64) float64 {
	width := uint8(xortable.MaxBits)
	for width > 1 && !(xortable.IsValidWidth(width) && float64(width)*k.cellsPerKey <= bitsPerKey) {
		width--
	}
	// The cell rate alone would leave no rate budget for key collisions, so their rate is added.
	return max(computeCellRate(width)+sizing.ComputeKeyCollisionRate(maxUnshardedKeys), minRate)
}

// selectCellBits returns the narrowest cell width whose false-positive rate is at most budget.
func selectCellBits(budget float64) uint8 {
	width := uint8(1)
	for width < xortable.MaxBits && !(xortable.IsValidWidth(width) && computeCellRate(width) <= budget) {
		width++
	}
	return width
}

// selectXorShape sizes three segments. A large random graph peels from 1.2218 cells per key, and a finite one needs
// a margin proportional to the square root of its size.
func selectXorShape(keyCount uint64) xortable.Shape {
	cellCount := keyCount*1222/1000 + sizing.CeilSqrt(keyCount)*3/2 + 16
	// An odd length prevents a cell index from being a bit field of the hash, as the fingerprint is.
	return xortable.NewShape(1, uint32(cellCount/3)|1)
}

// fuseLoads is the maximum load, in keys per thousand cells of a starting segment, that peels with high probability.
// Element i is for segments of 2^(9+i) cells. The last also applies to longer segments, whose maximum is no lower.
var fuseLoads = [...]uint64{850, 870, 878, 888, 893, 897}

// selectFuseSegment returns the shortest segment length at which two keys rarely have the same three cells, and the
// number of keys that can start in each segment. Short segments peel in the fastest cache, and waste the least space at
// the ends.
func selectFuseSegment(keyCount uint64) (segment, capacity uint64) {
	segment, doublings := uint64(1<<9), 0
	for segment*segment < 8*keyCount {
		segment, doublings = 2*segment, doublings+1
	}
	return segment, segment * fuseLoads[min(doublings, len(fuseLoads)-1)] / 1000
}

// selectFuseShape sizes by the load of the starting segments, and not of the whole table, so that the probability of
// peeling is about equal for every keyCount.
func selectFuseShape(keyCount uint64) xortable.Shape {
	segment, capacity := selectFuseSegment(keyCount)
	starts := uint32((keyCount + capacity - 1) / capacity)
	shape := xortable.NewShape(starts, uint32(segment))
	if threeSegments := selectXorShape(keyCount); threeSegments.Cells() <= shape.Cells() {
		return threeSegments
	}
	return shape
}

// countShiftedHashBits returns the number of top hash bits that Locate shifts out up to the end of the third cell's
// index. Only the power-of-two factors of the shape shift bits out.
func countShiftedHashBits(s xortable.Shape) int {
	return bits.TrailingZeros64(s.Span) + 2*bits.TrailingZeros64(s.Segment)
}
