package bitsliced

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// newSizeError returns the error for an index that needs byteCount bytes, which exceeds alloc.MaxBytes.
func newSizeError(byteCount uint64) error {
	return fmt.Errorf("%w: index size %d bytes would exceed the limit of %d GiB",
		filters.ErrParameter, byteCount, alloc.MaxBytes>>30)
}

// A Builder collects segments for an [Index]. It keeps each segment's filter and none of its keys, so it
// takes about as much memory as the index, and twice that during Build.
//
// It is not safe for concurrent use. The zero value is not usable; call [NewBuilder].
type Builder struct {
	_              alloc.NoCopy
	segmentBuilder segmentBuilder
	segments       []segment
	ids            map[uint64]struct{}
	filterBytes    uint64 // the total size of the segments' filters
}

// NewBuilder returns a builder of indexes in which an absent key matches each segment with a probability
// of at most rate. It takes filters.WithSeed. By default, all indexes of one rate have the same seed.
func NewBuilder(rate float64, opts ...filters.Option) (*Builder, error) {
	request, err := limits.Check(0, rate, opts)
	if err != nil {
		return nil, err
	}
	bandCount := selectBandCount(rate)
	return &Builder{
		segmentBuilder: segmentBuilder{
			seed: request.Seed, rate: rate, bandCount: bandCount, keysPerBlock: computeKeysPerBlock(rate, bandCount),
		},
		ids: map[uint64]struct{}{},
	}, nil
}

// AddSegment adds a segment under an id of the caller's choice, in any order. It neither retains nor modifies
// keys, which may be empty. Duplicate keys do not change the index; to find them, the call may take 16 bytes of
// temporary memory per distinct key.
//
// An id that was already added, or a segment that exceeds a size limit, is filters.ErrParameter and changes nothing.
func (b *Builder) AddSegment(id uint64, keys []uint64) error {
	alloc.CheckInitialized(b.ids != nil)
	if _, isDuplicate := b.ids[id]; isDuplicate {
		return fmt.Errorf("bitsliced: %w: segment id %d was already added", filters.ErrParameter, id)
	}
	s, err := b.segmentBuilder.buildSegment(id, keys)
	filterBytes := b.filterBytes + uint64(len(s.blocks))
	if size := estimateMaxTableBytes(len(b.segments)+1, filterBytes); err == nil && size > alloc.MaxBytes {
		err = newSizeError(size)
	}
	if err != nil {
		return fmt.Errorf("bitsliced: segment id %d: %w", id, err)
	}
	b.segments, b.filterBytes, b.ids[id] = append(b.segments, s), filterBytes, struct{}{}
	return nil
}

// estimateMaxTableBytes returns an upper bound on the size of an index's table.
func estimateMaxTableBytes(segmentCount int, filterBytes uint64) uint64 {
	const rowOverhead = checksumBytes + 1 // the checksum, plus padding to a byte boundary
	rowCount := filterBytes/(minRowBits/8) + maxBandCount*bandBits
	return filterBytes + rowCount*rowOverhead + uint64(segmentCount)*entryBytes + footerBytes
}

// Build returns an index of the segments added, which may be none, and empties the builder. If it fails,
// the builder keeps its segments.
func (b *Builder) Build() (*Index, error) {
	alloc.CheckInitialized(b.ids != nil)
	return b.buildMatrices(selectLevels(b.segments))
}

// buildMatrices is Build with a matrix for each level in levelMask.
func (b *Builder) buildMatrices(levelMask uint32) (*Index, error) {
	slices.SortFunc(b.segments, func(a, b segment) int { return cmp.Compare(a.id, b.id) })
	header := envelope.Header{
		Kind:   envelope.Bitsliced,
		Params: packParams(b.segmentBuilder.bandCount, levelMask),
		Size:   uint64(len(b.segments)),
		Seed:   b.segmentBuilder.seed,
		Rate:   b.segmentBuilder.rate,
	}
	table, err := encodeTable(header, b.segments)
	if err != nil {
		return nil, fmt.Errorf("bitsliced: %w", err)
	}
	x := new(Index)
	if err := x.loadTable(header, table); err != nil {
		return nil, err
	}
	b.segments, b.filterBytes, b.ids = nil, 0, map[uint64]struct{}{}
	b.segmentBuilder.slabs = slabAllocator{}
	return x, nil
}

// encodeTable returns the rows and the segment table of segments, which are sorted by id.
func encodeTable(header envelope.Header, segments []segment) ([]byte, error) {
	entries := encodeSegmentTable(segments)
	l, err := newLayout(header, entries)
	if err != nil {
		return nil, err
	}
	l.groupSegments()
	table, err := alloc.Allocate[byte](l.rowsBytes + len(entries))
	if err != nil {
		return nil, err
	}
	for i := range l.matrices {
		l.transposeMatrix(table, i, segments)
	}
	alloc.Copy(table[l.rowsBytes:], entries)
	l.writeChecksums(table)
	return table, nil
}
