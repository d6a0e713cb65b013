package bitsliced

import (
	"fmt"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/bitslicedtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// A segment is a filter that has not been transposed yet.
type segment struct {
	id     uint64
	class  sizeClass
	blocks []byte
}

// A segmentBuilder builds the filter of one segment at a time.
type segmentBuilder struct {
	seed         uint64
	rate         float64
	bandCount    int
	keysPerBlock int

	blocks   []byte // the filter of the last call to insertKeys
	distinct deduplicator
	slabs    slabAllocator
}

// buildSegment returns the smallest filter that meets b.rate, starting at the size class for the distinct key count.
func (b *segmentBuilder) buildSegment(id uint64, keys []uint64) (segment, error) {
	if len(keys) == 0 {
		return segment{id: id}, nil
	}
	defer b.releaseScratch()
	saltIndex := selectSalt(id, b.seed)
	keys, class, err := b.insertDistinctKeys(keys, saltIndex)
	if err != nil {
		return segment{}, err
	}
	// Collisions are counted at the class's capacity, since len(keys) may include duplicates.
	budget := b.rate - float64(sizing.ComputeKeyCollisionRate(b.keysPerBlock)*float64(class.blockCount()))
	for b.measureRate() > budget {
		if class == maxSizeClass || budget <= 0 {
			return segment{}, fmt.Errorf("%w: len(keys) = %d exceeds the capacity of a segment of %d blocks at rate %v",
				filters.ErrParameter, len(keys), class.blockCount(), b.rate)
		}
		class++
		if _, err := b.insertKeys(keys, class, saltIndex); err != nil {
			return segment{}, err
		}
	}
	blocks, err := b.slabs.copyBytes(b.blocks)
	return segment{id, class, blocks}, err
}

// insertDistinctKeys sets b.blocks to a filter of keys, of the class for their distinct count. It returns that
// class, and keys without duplicates if it had to count them.
func (b *segmentBuilder) insertDistinctKeys(keys []uint64, saltIndex int) ([]uint64, sizeClass, error) {
	class := selectSizeClass(len(keys), b.keysPerBlock)
	minDistinctCount, err := b.insertKeys(keys, class, saltIndex)
	if err != nil || selectSizeClass(minDistinctCount, b.keysPerBlock) == class {
		return keys, class, err
	}
	if keys, err = b.distinct.removeDuplicates(keys, minDistinctCount, b.seed); err != nil {
		return nil, 0, err
	}
	if distinctClass := selectSizeClass(len(keys), b.keysPerBlock); distinctClass < class {
		class = distinctClass
		_, err = b.insertKeys(keys, class, saltIndex)
	}
	return keys, class, err
}

// releaseScratch frees each scratch buffer whose size is large relative to the total size of the built filters.
func (b *segmentBuilder) releaseScratch() {
	maxBytes := max(b.slabs.usedBytes/4, 1<<20)
	if 8*cap(b.distinct.slots) > maxBytes {
		b.distinct.slots = nil
	}
	if cap(b.blocks) > maxBytes {
		b.blocks = nil
	}
}

// insertKeys sets b.blocks to a filter of keys, and returns a lower bound on the number of distinct keys.
func (b *segmentBuilder) insertKeys(keys []uint64, class sizeClass, saltIndex int) (minDistinctCount int, err error) {
	size := uint64(class.blockCount()) * uint64(b.bandCount*bandBytes)
	if size > alloc.MaxBytes {
		return 0, newSizeError(size)
	}
	if b.blocks, err = alloc.ReuseZeroedBuffer(b.blocks, int(size)); err != nil {
		return 0, err
	}
	table := bitslicedtable.New(b.blocks, newGrid(class, saltIndex, 0), b.bandCount)
	return dispatch.BitslicedAdd(&table, b.seed, keys), nil
}

// measureRate returns the probability that an absent key matches the filter in b.blocks.
func (b *segmentBuilder) measureRate() float64 {
	return bitslicedtable.SumBlockRates(b.blocks, b.bandCount) / float64(len(b.blocks)/(b.bandCount*bandBytes))
}
