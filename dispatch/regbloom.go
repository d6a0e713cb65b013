package dispatch

import (
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/kernels"
)

// RegbloomContains looks up keys and returns the number found.
func RegbloomContains(t regbloomtable.Table, seed uint64, keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if regbloomtable.IsShortBatch(len(keys)) {
		return batch.TestEach(keys, found, func(key uint64) bool { return t.Contains(hashing.Mix(key, seed)) })
	}
	for c := range splitBatch(len(keys)) {
		if keys, found := keys[c.start:c.end], found[c.start:]; c.level == Go {
			hitCount += t.ContainsKeys(seed, keys, found)
		} else {
			hitCount += kernels.RegbloomContains(c.isAVX512(), t.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(t.Bytes()), seed, keys, found)
		}
	}
	return hitCount
}

// RegbloomAdd adds the hash of each key to the table.
func RegbloomAdd(t regbloomtable.Table, seed uint64, keys []uint64) {
	if regbloomtable.IsShortBatch(len(keys)) {
		batch.CountEach(keys, func(key uint64) bool { return t.Add(hashing.Mix(key, seed)) })
		return
	}
	for c := range splitBatch(len(keys)) {
		if keys := keys[c.start:c.end]; c.level == Go {
			t.AddKeys(seed, keys)
		} else {
			kernels.RegbloomAdd(c.isAVX512(), t.Bytes(), regbloomtable.BaseMasks(), shouldPrefetch(t.Bytes()), seed,
				keys)
		}
	}
}

// RegbloomAddIfAbsent adds keys in order, reports which were absent, and counts them.
func RegbloomAddIfAbsent(t regbloomtable.Table, seed uint64, keys []uint64, absent []bool) (absentCount int) {
	absent = batch.SliceResults(absent, len(keys))
	if regbloomtable.IsShortBatch(len(keys)) {
		return batch.TestEach(keys, absent, func(key uint64) bool { return t.Add(hashing.Mix(key, seed)) })
	}
	for c := range splitBatch(len(keys)) {
		if keys, absent := keys[c.start:c.end], absent[c.start:]; c.level == Go {
			absentCount += t.AddIfAbsentKeys(seed, keys, absent)
		} else {
			absentCount += kernels.RegbloomAddIfAbsent(c.isAVX512(), t.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(t.Bytes()), seed, keys, absent)
		}
	}
	return absentCount
}

// RegbloomSharedContains is RegbloomContains for a shared table. A kernel reads each word with one
// aligned load, which is atomic on amd64.
func RegbloomSharedContains(s regbloomtable.Shared, seed uint64, keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	if regbloomtable.IsShortBatch(len(keys)) {
		return batch.TestEach(keys, found, func(key uint64) bool { return s.Contains(hashing.Mix(key, seed)) })
	}
	for c := range splitBatch(len(keys)) {
		if keys, found := keys[c.start:c.end], found[c.start:]; c.level == Go {
			hitCount += s.ContainsGroup(new(hashing.Group).Mix(keys, seed), found)
		} else {
			hitCount += kernels.RegbloomContains(c.isAVX512(), s.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(s.Bytes()), seed, keys, found)
		}
	}
	return hitCount
}

// RegbloomSharedContainsHashes is RegbloomSharedContains for keys that are hashes already.
func RegbloomSharedContainsHashes(s regbloomtable.Shared, hashes []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(hashes))
	for c := range splitBatch(len(hashes)) {
		if hashes, found := hashes[c.start:c.end], found[c.start:]; c.level == Go {
			hitCount += s.ContainsGroup(hashes, found)
		} else {
			hitCount += kernels.RegbloomContainsHashes(c.isAVX512(), s.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(s.Bytes()), hashes, found)
		}
	}
	return hitCount
}

// RegbloomSharedAddIfAbsent is RegbloomAddIfAbsent for a shared table. Each key is added atomically.
func RegbloomSharedAddIfAbsent(s regbloomtable.Shared, seed uint64, keys []uint64, absent []bool) (absentCount int) {
	absent = batch.SliceResults(absent, len(keys))
	for c := range splitBatch(len(keys)) {
		if keys, absent := keys[c.start:c.end], absent[c.start:]; c.level == Go {
			absentCount += s.AddIfAbsentGroup(new(hashing.Group).Mix(keys, seed), absent)
		} else {
			absentCount += kernels.RegbloomAddShared(c.isAVX512(), s.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(s.Bytes()), seed, keys, absent)
		}
	}
	return absentCount
}

// RegbloomSharedAddIfAbsentHashes is RegbloomSharedAddIfAbsent for keys that are hashes already.
func RegbloomSharedAddIfAbsentHashes(s regbloomtable.Shared, hashes []uint64, absent []bool) (absentCount int) {
	absent = batch.SliceResults(absent, len(hashes))
	for c := range splitBatch(len(hashes)) {
		if hashes, absent := hashes[c.start:c.end], absent[c.start:]; c.level == Go {
			absentCount += s.AddIfAbsentGroup(hashes, absent)
		} else {
			absentCount += kernels.RegbloomAddSharedHashes(c.isAVX512(), s.Bytes(), regbloomtable.BaseMasks(),
				shouldPrefetch(s.Bytes()), hashes, absent)
		}
	}
	return absentCount
}
