package regbloomtable

import (
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/memory"
)

// IsShortBatch is batch.IsShort with a higher threshold: a probe is so cheap that one step of a kernel does not
// amortize its setup.
func IsShortBatch(keyCount int) bool { return keyCount < 2*batch.MinLongKeys }

// These methods take at most batch.GroupKeys keys, since they may prefetch every key's word first.

// missesCaches reports whether the table is large enough that lookups need a prefetch. In a smaller table, out-of-order
// execution hides the cache-miss latency.
func (t Table) missesCaches() bool { return len(t.bytes) > batch.SharedCacheBytes }

// prefetchKeys loads each key's word in a tight loop. Hashing twice is cheap relative to the cache misses.
func (t Table) prefetchKeys(seed uint64, keys []uint64) {
	var sum byte
	for _, hash := range new(hashing.Group).Mix(keys, seed) {
		sum += t.selectWord(hash)[0]
	}
	compiler.KeepLoads(sum)
}

// ContainsKeys is Contains for the hash of each native key. It returns the number found.
func (t Table) ContainsKeys(seed uint64, keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if t.missesCaches() {
		t.prefetchKeys(seed, keys)
	}
	mixer := hashing.NewMixer(seed)
	for i, key := range keys {
		found[i] = t.Contains(mixer.Mix(key))
		hitCount += compiler.BoolToInt(found[i])
	}
	return hitCount
}

// AddKeys is Add for the hash of each native key.
func (t Table) AddKeys(seed uint64, keys []uint64) {
	if t.missesCaches() {
		t.prefetchKeys(seed, keys)
	}
	mixer := hashing.NewMixer(seed)
	for _, key := range keys {
		t.Add(mixer.Mix(key))
	}
}

// AddIfAbsentKeys is AddKeys that reports which keys were absent, and counts them.
func (t Table) AddIfAbsentKeys(seed uint64, keys []uint64, absent []bool) (absentCount int) {
	absent = batch.SliceResults(absent, len(keys))
	if t.missesCaches() {
		t.prefetchKeys(seed, keys)
	}
	mixer := hashing.NewMixer(seed)
	for i, key := range keys {
		absent[i] = t.Add(mixer.Mix(key))
		absentCount += compiler.BoolToInt(absent[i])
	}
	return absentCount
}

// ContainsGroup is Contains for each hash. It returns the number found.
func (s Shared) ContainsGroup(hashes []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(hashes))
	if s.table.missesCaches() {
		s.prefetchWords(hashes)
	}
	for i, hash := range hashes {
		found[i] = s.Contains(hash)
		hitCount += compiler.BoolToInt(found[i])
	}
	return hitCount
}

// AddIfAbsentGroup is Add for each hash. It reports which were absent, and counts them.
func (s Shared) AddIfAbsentGroup(hashes []uint64, absent []bool) (absentCount int) {
	absent = batch.SliceResults(absent, len(hashes))
	if len(s.table.bytes) > batch.CoreCacheBytes { // An atomic write delays the loads after it.
		s.prefetchWords(hashes)
	}
	for i, hash := range hashes {
		absent[i] = s.Add(hash)
		absentCount += compiler.BoolToInt(absent[i])
	}
	return absentCount
}

func (s Shared) prefetchWords(hashes []uint64) {
	var sum byte
	for _, hash := range hashes {
		sum += byte(memory.AtomicLoad(s.table.bytes, s.table.computeOffset(hash)))
	}
	compiler.KeepLoads(sum)
}
