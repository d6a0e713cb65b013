package cuckoo_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

// makeDuplicateStreams returns streams of n keys: one from a Zipf distribution, and
// some with 2 to 8 copies of each key, adjacent or interleaved.
func makeDuplicateStreams(n int) map[string][]uint64 {
	zipf, streams := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 1, 1<<40), map[string][]uint64{}
	for range n {
		streams["zipf"] = append(streams["zipf"], zipf.Uint64())
	}
	for copies := 2; copies <= 8; copies++ {
		keys, adjacentName := conformance.MakeRandomKeys(uint64(copies), n/copies), fmt.Sprint(copies, " adjacent")
		streams[fmt.Sprint(copies, " interleaved")] = slices.Repeat(keys, copies)
		for _, key := range keys {
			streams[adjacentName] = append(streams[adjacentName], slices.Repeat([]uint64{key}, copies)...)
		}
	}
	return streams
}

// runForEachDuplicateStream runs test with each stream of n keys, on each filter type with a
// maximum capacity of n.
func runForEachDuplicateStream(
	t *testing.T, n int, test func(t *testing.T, stream []uint64, newFilter func() mutableFilter),
) {
	for name, stream := range makeDuplicateStreams(n) {
		for kind, newFilter := range map[string]func() mutableFilter{
			"Filter":     func() mutableFilter { return conformance.Must(cuckoo.New(n, 0.00013)) },
			"Concurrent": func() mutableFilter { return conformance.Must(cuckoo.NewConcurrent(n, 0.00013)) },
			"Growing": func() mutableFilter {
				return conformance.Must(cuckoo.NewGrowing(0, 1e-6, filters.WithMaxCapacity(n)))
			},
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, stream, newFilter) })
		}
	}
}

// addKeysIndividually returns the keys that Add accepts. Only a fifth or later copy may be rejected.
func addKeysIndividually(t *testing.T, f filters.Adder, stream []uint64, copies map[uint64]int) (accepted []uint64) {
	t.Helper()
	for _, key := range stream {
		err := f.Add(key)
		if err == nil {
			copies[key]++
			accepted = append(accepted, key)
		} else if !errors.Is(err, filters.ErrCopies) || copies[key] < 4 && !hasCollidingKey(f, key, copies[key]) {
			t.Fatalf("Add(%#x) with %d stored copies = %v, want nil, "+
				"or ErrCopies with at least 4 copies or a colliding key; Stats() = %+v",
				key, copies[key], err, f.Stats())
		}
	}
	return accepted
}

// hasCollidingKey reports whether f contains another key with the same tag and buckets as key,
// which was added copies times.
func hasCollidingKey(f filters.Filter, key uint64, copies int) bool {
	clone := conformance.Must(store.Read(bytes.NewReader(conformance.Must(f.MarshalBinary())))).(filters.Remover)
	clone.RemoveBatch(slices.Repeat([]uint64{key}, copies))
	return clone.Contains(key)
}

func TestDuplicatesBlockNoInsertAndAreRemovable(t *testing.T) {
	n := conformance.ScaleForShort(30_000)
	runForEachDuplicateStream(t, n, func(t *testing.T, stream []uint64, newFilter func() mutableFilter) {
		f := newFilter()
		accepted := addKeysIndividually(t, f, stream, map[uint64]int{})
		if stats := f.Stats(); stats.Keys != len(accepted) {
			t.Fatalf("Stats().Keys = %d, want %d", stats.Keys, len(accepted))
		}
		rand.New(rand.NewPCG(3, 4)).Shuffle(len(accepted), func(i, j int) {
			accepted[i], accepted[j] = accepted[j], accepted[i]
		})
		for rest := accepted; len(rest) > 0; {
			conformance.MustContainAll(t, f, rest)
			n := (len(rest) + 1) / 2
			if !f.Remove(rest[0]) {
				t.Fatalf("Remove(%#x) = false with %d keys remaining, want true", rest[0], len(rest))
			}
			if removed := f.RemoveBatch(rest[1:n]); removed != n-1 {
				t.Fatalf("RemoveBatch = %d with %d keys remaining, want %d", removed, len(rest)-1, n-1)
			}
			rest = rest[n:]
		}
		if hits := f.ContainsBatch(stream, make([]bool, len(stream))); hits != 0 || f.Stats().Keys != 0 {
			t.Errorf("after removing every key: ContainsBatch = %d, Stats().Keys = %d; want 0, 0", hits, f.Stats().Keys)
		}
	})
}

func TestDuplicatesGiveSameStateInBatchesAndAfterLoading(t *testing.T) {
	n := conformance.ScaleForShort(20_000)
	runForEachDuplicateStream(t, n, func(t *testing.T, stream []uint64, newFilter func() mutableFilter) {
		looped, batched := newFilter(), newFilter()
		addKeysIndividually(t, looped, stream, map[uint64]int{})
		for part := range slices.Chunk(stream, len(stream)/7) {
			for len(part) > 0 {
				added, _ := batched.AddBatch(part)
				part = part[min(added+1, len(part)):]
			}
			batched = conformance.Must(store.Read(bytes.NewReader(conformance.MustMarshal(t, batched)))).(mutableFilter)
		}
		data := conformance.MustMarshal(t, looped)
		if !bytes.Equal(conformance.MustMarshal(t, batched), data) || batched.Stats() != looped.Stats() {
			t.Fatalf("after AddBatch: Stats() = %+v, stored bytes equal = %t; want %+v as after Add, true",
				batched.Stats(), bytes.Equal(conformance.MustMarshal(t, batched), data), looped.Stats())
		}
		view := conformance.Must(store.View(data))
		for _, key := range slices.Concat(stream[:100], conformance.MakeRandomKeys(9, 100)) {
			if want := looped.Contains(key); view.Contains(key) != want || store.MayContain(data, key) != want {
				t.Fatalf("key %#x: view.Contains = %v, MayContain = %v, want %v",
					key, view.Contains(key), store.MayContain(data, key), want)
			}
		}
	})
}

func TestRejectedDuplicateLeavesFilterUnchanged(t *testing.T) {
	runForEachDuplicateStream(t, 600, func(t *testing.T, stream []uint64, newFilter func() mutableFilter) {
		f := newFilter()
		for _, key := range slices.Concat(stream, stream[:conformance.ScaleForShort(500)]) {
			before := conformance.MustMarshal(t, f)
			if err := f.Add(key); err != nil && !bytes.Equal(conformance.MustMarshal(t, f), before) {
				t.Fatalf("Add(%#x) = %v and changed the stored bytes, want no change on error", key, err)
			}
		}
	})
}

func TestDuplicatesDoNotTriggerEarlyDoubling(t *testing.T) {
	for name, stream := range makeDuplicateStreams(conformance.ScaleForShort(100_000)) {
		f := conformance.Must(cuckoo.NewGrowing(1000, 0.001))
		distinct := conformance.Must(cuckoo.NewGrowing(1000, 0.001))
		mustAdd(t, distinct, conformance.MakeRandomKeys(1, len(addKeysIndividually(t, f, stream, map[uint64]int{})))...)
		if got, want := f.Stats(), distinct.Stats(); got.Capacity > want.Capacity || got.Bytes > 2*want.Bytes {
			t.Errorf("%s: Stats() = %+v, want Capacity <= %d and Bytes <= %d", name, got, want.Capacity, 2*want.Bytes)
		}
	}
}

func TestConcurrentRemovesUpdateOverflowCounts(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, conformance.ScaleForShort(10_000))
	f := conformance.Must(cuckoo.NewGrowing(0, 1e-6))
	mustAdd(t, f, keys...)
	var writers []func()
	for batch := range 3 {
		writers = append(writers, func() {
			for subBatch := range slices.Chunk(keys, 1+batch*40) {
				if _, err := f.AddBatch(subBatch); err != nil {
					t.Error(err)
				}
			}
			for subBatch := range slices.Chunk(keys, 1+batch*40) {
				f.RemoveBatch(subBatch)
			}
		})
	}
	runWritersAndReaders(writers, func() { checkContainsAll(t, f, keys) })
	if keyCount, removed := f.Stats().Keys, f.RemoveBatch(keys); keyCount != len(keys) || removed != len(keys) {
		t.Errorf("Stats().Keys = %d, then RemoveBatch = %d; want %d from both", keyCount, removed, len(keys))
	}
}

// makeDuplicatedKeys returns the first n keys of the stored filters below: four copies of each
// key.
func makeDuplicatedKeys(n int) []uint64 {
	return makeDuplicateStreams(4000)["4 adjacent"][:n]
}

// The first release generated this file by adding keys until duplicates made an insert fail.
func TestVersion1FileWithDuplicatesAcceptsNewKeys(t *testing.T) {
	var f cuckoo.Filter
	if err := f.UnmarshalBinary(conformance.Must(os.ReadFile("testdata/v1-crowded.winnow"))); err != nil {
		t.Fatal(err)
	}
	loadedKeyCount := f.Stats().Keys
	keys := makeDuplicatedKeys(f.Stats().Capacity)
	conformance.MustContainAll(t, &f, keys[:loadedKeyCount])
	mustAdd(t, &f, keys[loadedKeyCount:]...)

	data := conformance.MustMarshal(t, &f)
	if *conformance.ShouldUpdateTestdata {
		if err := os.WriteFile("testdata/v2-crowded.winnow", data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	stored := conformance.Must(os.ReadFile("testdata/v2-crowded.winnow"))
	err := f.UnmarshalBinary(stored)
	if err != nil {
		t.Fatalf("UnmarshalBinary of v2-crowded.winnow = %v, want nil", err)
	}
	if !bytes.Equal(data, stored) {
		t.Errorf("MarshalBinary (%d bytes) differs from v2-crowded.winnow (%d bytes)", len(data), len(stored))
	}
	if removed := f.RemoveBatch(keys); removed != len(keys) {
		t.Errorf("RemoveBatch after loading v2-crowded.winnow = %d, want %d", removed, len(keys))
	}
}

func TestInvalidOverflowCountsAreRejected(t *testing.T) {
	const versionOffset, lengthOffset, lastCountOffset = 4, 8, -12
	for name, edit := range map[string]func(data []byte) []byte{
		"in version 1":    func(data []byte) []byte { data[versionOffset] = 1; return data },
		"zero copies":     func(data []byte) []byte { clear(data[len(data)+lastCountOffset:]); return data },
		"oversized count": func(data []byte) []byte { data[len(data)+lastCountOffset+7] = 0x80; return data },
		"truncated": func(data []byte) []byte {
			binary.LittleEndian.PutUint64(data[lengthOffset:], binary.LittleEndian.Uint64(data[lengthOffset:])-8)
			return data[:len(data)-8]
		},
	} {
		data := conformance.UpdateChecksums(edit(conformance.Must(os.ReadFile("testdata/v2-crowded.winnow"))))
		if err := new(cuckoo.Filter).UnmarshalBinary(data); !errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("%s: UnmarshalBinary = %v, want ErrCorrupt", name, err)
		}
	}
}
