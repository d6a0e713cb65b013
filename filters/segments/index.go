// Package segments finds, for a storage engine, which of thousands of segments may contain a key.
// Each segment has a filter, and an [Index] looks the key up in all of them, several times as fast
// as a loop does, because it overlaps their cache misses.
//
// Filters of the same kind, capacity and rate have the same default seed, so their false positives
// are correlated across segments that contain many of the same keys. If they will not be merged,
// give each a distinct seed with filters.WithSeed.
package segments

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/internal/batch"
)

// chunkFilters keeps a query's results small enough for the stack, and is still large enough for
// effective prefetching.
const chunkFilters = 1024

// An Index looks keys up in a list of filters, and returns exactly the results that a loop over
// their Contains methods would. It is safe for concurrent use, but a non-concurrent filter may be changed only
// between queries.
//
// The zero value has no filters.
type Index struct {
	chunks []chunk
	// tableBytes is the size of the partitions' tables in bytes when New was called.
	tableBytes uint64
}

// A chunk is up to chunkFilters consecutive filters, in up to four partitions.
type chunk struct {
	filters    []filters.Filter
	partitions []partition
	files      []file
}

// A partition is the filters of a chunk that are looked up in the same way: together
// through blocked, regbloom or tables, or one by one if all are nil.
type partition struct {
	filterIndexes []uint16 // indexes into the chunk's filters
	blocked       []blockedtable.Ref
	regbloom      []regbloomtable.Ref
	tables        []batch.Table
}

// A file is a store.File in a chunk.
type file struct {
	filterIndex int
	isReplaced  func() bool // reports whether the File's filter was replaced; see envelope.FastPath
}

// New returns an index of filters of any types, sizes and seeds. It copies the slice but no table,
// so later changes to a filter affect the results. The index keeps a store.File from being
// released, and a query panics if one has been closed. New panics if a filter is nil or a nil
// pointer.
func New(fs []filters.Filter) *Index {
	if i := slices.IndexFunc(fs, isNil); i >= 0 {
		panic(fmt.Sprintf("segments: New: fs[%d] is nil, expected a non-nil filter", i))
	}
	x := new(Index)
	for chunkMembers := range slices.Chunk(slices.Clone(fs), chunkFilters) {
		x.chunks = append(x.chunks, x.newChunk(chunkMembers))
	}
	return x
}

func isNil(f filters.Filter) bool {
	v := reflect.ValueOf(f)
	return f == nil || v.Kind() == reflect.Pointer && v.IsNil()
}

func (x *Index) newChunk(fs []filters.Filter) chunk {
	c := chunk{filters: fs}
	var blocked, regbloom, prefetchable, unbatched partition
	for filterIndex, f := range fs {
		p, fastPath := &unbatched, envelope.FindFastPath(f)
		if fastPath.Blocked != (blockedtable.Ref{}) {
			p, blocked.blocked = &blocked, append(blocked.blocked, fastPath.Blocked)
		} else if fastPath.Regbloom != (regbloomtable.Ref{}) {
			p, regbloom.regbloom = &regbloom, append(regbloom.regbloom, fastPath.Regbloom)
		} else if fastPath.Table != nil {
			p, prefetchable.tables = &prefetchable, append(prefetchable.tables, fastPath.Table)
			table, _, _, _, _ := fastPath.Table.GetPrefetchOffsets(0)
			x.tableBytes += uint64(len(table))
		}
		p.filterIndexes = append(p.filterIndexes, uint16(filterIndex))
		if fastPath.IsStale != nil && p != &unbatched {
			c.files = append(c.files, file{filterIndex, fastPath.IsStale})
		}
	}
	c.partitions = slices.DeleteFunc([]partition{blocked, regbloom, prefetchable, unbatched}, func(p partition) bool {
		return p.filterIndexes == nil
	})
	return c
}

// AppendAny appends to dst, in ascending order, the indexes of the filters that may contain at least one of
// keys. If keys is empty, no filter matches.
func (x *Index) AppendAny(dst []uint32, keys ...uint64) []uint32 {
	return x.appendMatches(dst, query{keys: keys, anyKey: true})
}

// AppendAll appends to dst, in ascending order, the indexes of the filters that may contain every one
// of keys. If keys is empty, every filter matches. It is fastest with the rarest key first.
func (x *Index) AppendAll(dst []uint32, keys ...uint64) []uint32 {
	return x.appendMatches(dst, query{keys: keys})
}

func (x *Index) appendMatches(dst []uint32, q query) []uint32 {
	// Prefetching hashes each key twice, which is faster only if the tables miss the cache.
	q.prefetch = x.tableBytes > batch.SharedCacheBytes
	for i := range x.chunks {
		c := &x.chunks[i]
		var matches bitmap
		c.findMatches(q, &matches)
		for filterIndex := range matches.iterateSetBits(len(c.filters)) {
			dst = append(dst, uint32(i*chunkFilters+filterIndex))
		}
	}
	return dst
}
