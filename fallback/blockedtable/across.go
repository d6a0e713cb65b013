package blockedtable

import (
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// A Ref points to a table and its seed, and so reflects later changes to either. A kernel reads its fields, in
// this order.
type Ref struct {
	bytes *[]byte
	seed  *uint64
}

// Ref returns a Ref to t and seed. t must not be shared.
func (t *Table) Ref(seed *uint64) Ref { return Ref{&t.bytes, seed} }

// ContainsAcross looks up a native key in each of at most batch.GroupKeys tables. It computes every block
// address before the first load, so that their cache misses overlap.
func ContainsAcross(refs []Ref, key uint64, found []bool) {
	var group [batch.GroupKeys]struct {
		block *[BlockBytes]byte
		hash  uint64
	}
	probes, found := group[:len(refs)], batch.SliceResults(found, len(refs))
	for i, ref := range refs {
		hash := hashing.Mix(key, *ref.seed)
		probes[i].block, probes[i].hash = Table{bytes: *ref.bytes}.Block(hash), hash
	}
	var sum byte
	for i := range probes {
		sum += probes[i].block[0]
	}
	compiler.KeepLoads(sum)
	probe := loadLoopSalts().newProbeFunc()
	for i := range probes {
		found[i] = probe(probes[i].block, probes[i].hash) != 0
	}
}
