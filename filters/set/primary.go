package set

import (
	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/internal/compiler"
)

// A primaryTable stores a set's values up to its capacity. It is not an interface, since calls through one
// would not be inlined, and would move batches to the heap.
type primaryTable struct {
	cuckoo *cuckoo.Concurrent // If cuckoo is nil, bloom is the table.
	bloom  regbloomtable.Shared
}

func (p *primaryTable) containsKey(key, hash uint64) bool {
	return compiler.InlineDispatch(func() bool {
		if p.cuckoo != nil {
			return p.cuckoo.Contains(key)
		}
		return p.bloom.Contains(hash)
	})
}

// containsKeys looks up the keys of a set with the given plan.
func (p *primaryTable) containsKeys(plan *plan, keys []uint64, found []bool) (hitCount int) {
	switch {
	case p.cuckoo != nil:
		return p.cuckoo.ContainsBatch(keys, found)
	case plan.class == integerClass:
		return dispatch.RegbloomSharedContains(p.bloom, plan.seed, keys, found)
	}
	return dispatch.RegbloomSharedContainsHashes(p.bloom, keys, found)
}

// addKey adds a key if it is absent. A cuckoo table can, rarely, be full below its capacity.
func (p *primaryTable) addKey(key, hash uint64) (added, isFull bool) {
	if p.cuckoo != nil {
		added, err := p.cuckoo.AddIfAbsent(key)
		return added, err != nil
	}
	return p.bloom.Add(hash), false
}

// addKeys is addKey for each key, up to the first for which the table is full.
func (p *primaryTable) addKeys(keys, hashes []uint64, added []bool) (done int) {
	if p.cuckoo != nil {
		done, _ = p.cuckoo.AddIfAbsentBatch(keys, added)
		return done
	}
	dispatch.RegbloomSharedAddIfAbsentHashes(p.bloom, hashes, added)
	return len(keys)
}

func (p *primaryTable) reset() {
	if p.cuckoo != nil {
		p.cuckoo.Reset()
	} else {
		alloc.ClearAtomically(p.bloom.Bytes())
	}
}

func (p *primaryTable) clone() primaryTable {
	if p.cuckoo != nil {
		return primaryTable{cuckoo: p.cuckoo.Clone()}
	}
	table, _ := regbloomtable.New(alloc.CloneAtomically(p.bloom.Bytes()))
	return primaryTable{bloom: table.Shared()}
}
