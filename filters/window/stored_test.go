package window_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/window"
)

// Offsets in the stored form, from docs/format.md and docs/format/window.md.
const (
	versionOffset, lengthOffset, capacityOffset, spanOffset, parametersOffset = 4, 8, 24, 48, 56
	tableOffset, checksumBytes, clockBytes, entryHeaderBytes                  = 64, 4, 16, 24
)

// checkStoredFile checks that the file at path contains data.
func checkStoredFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if *conformance.ShouldUpdateTestdata {
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if want := conformance.Must(os.ReadFile(path)); !bytes.Equal(data, want) {
		t.Errorf("MarshalBinary (%d bytes) differs from %s (%d bytes), want equal", len(data), path, len(want))
	}
}

func TestStoredEventTimeFile(t *testing.T) {
	keys, start := conformance.MakeRandomKeys(1, 400), time.Unix(-60, 5)
	older, newer := keys[:200], keys[200:]
	f := conformance.Must(window.NewEventTime(time.Hour, 100, modelRate, filters.WithSeed(0)))
	f.AdvanceTo(start)
	conformance.Must(f.AddBatch(older))
	f.AdvanceTo(start.Add(45 * time.Minute))
	conformance.Must(f.AddBatch(newer))
	const path = "testdata/v2-event-time.winnow"
	checkStoredFile(t, path, conformance.MustMarshal(t, f))

	loaded := conformance.Must(store.ReadFile(path)).(*window.Filter)
	loaded.AdvanceTo(start.Add(time.Hour))
	checkAllRepresentations(t, loaded, keys, nil)
	loaded.AdvanceTo(start.Add(90 * time.Minute))
	checkAllRepresentations(t, loaded, newer, older)
}

func TestVersion1FilterExpiresKeysAfterLoad(t *testing.T) {
	f := conformance.Must(store.ReadFile("testdata/v1-filter-1e-07.winnow")).(*window.Filter)
	previous := conformance.MakeRandomKeys(1, 100)
	for keys := range slices.Chunk(conformance.MakeRandomKeys(2, 1000), 200) {
		checkAllRepresentations(t, f, previous, nil)
		conformance.Must(f.AddBatch(keys))
		checkAllRepresentations(t, f, keys[100:], previous)
		f, previous = reloadFilter(t, f), keys[100:]
	}
}

func TestEmptyGenerationsAreNotStored(t *testing.T) {
	const capacity, maxOverheadBytes = 30_000, 200
	f, keys := conformance.Must(window.New(capacity, 0.001)), conformance.MakeRandomKeys(1, capacity)
	tableBytes := f.Stats().Bytes / 4
	for generationCount := range 3 {
		size, loaded := len(conformance.MustMarshal(t, f)), reloadFilter(t, f)
		if size > generationCount*tableBytes+(generationCount+1)*maxOverheadBytes {
			t.Errorf("%d generations of %d bytes: len(MarshalBinary()) = %d, want at most %d",
				generationCount, tableBytes, size, generationCount*tableBytes+(generationCount+1)*maxOverheadBytes)
		}
		if loaded.Stats() != f.Stats() || loaded.Clone().Stats() != f.Stats() {
			t.Errorf("Stats() after loading = %+v, and of its Clone = %+v; want %+v",
				loaded.Stats(), loaded.Clone().Stats(), f.Stats())
		}
		generation := keys[generationCount*capacity/3:][:capacity/3]
		conformance.Must(f.AddBatch(generation))
		conformance.Must(loaded.AddBatch(generation))
		if !bytes.Equal(conformance.MustMarshal(t, loaded), conformance.MustMarshal(t, f)) {
			t.Errorf("%d generations: MarshalBinary after AddBatch differs between loaded and f, want equal",
				generationCount)
		}
	}
}

func TestLoadingEmptyFilterAllocatesNoTable(t *testing.T) {
	data := conformance.MustMarshal(t, conformance.Must(window.New(10, 0.01)))
	binary.LittleEndian.PutUint64(data[capacityOffset:], 100_000_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f := conformance.Must(store.Read(bytes.NewReader(conformance.UpdateChecksums(data))))
	runtime.ReadMemStats(&after)
	if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > 1<<20 || f.Contains(1) {
		t.Errorf("store.Read allocated %d bytes and Contains(1) = %t, want at most %d and false",
			allocatedBytes, f.Contains(1), 1<<20)
	}
}

func TestInconsistentStoredFilterIsRejected(t *testing.T) {
	marshalWithSeed := func(seed uint64) []byte {
		f := conformance.Must(window.NewEventTime(time.Hour, 100, 0.01, filters.WithSeed(seed)))
		f.AdvanceTo(time.Unix(0, 0))
		conformance.Must(f.AddIfAbsent(1))
		return conformance.MustMarshal(t, f)
	}
	valid := marshalWithSeed(1)
	overwrite := func(offset int, values ...byte) []byte {
		return slices.Concat(valid[:offset], values, valid[offset+len(values):])
	}
	appendEntries := func(from []byte, copyCount int) []byte {
		entry := from[tableOffset+clockBytes : len(from)-checksumBytes]
		return slices.Insert(slices.Clone(valid), len(valid)-checksumBytes, slices.Repeat(entry, copyCount)...)
	}
	// The stored capacity of a table determines the size of the growing tables that a burst allocates.
	const entryTableOffset = tableOffset + clockBytes + entryHeaderBytes
	falseCapacity := overwrite(entryTableOffset+capacityOffset+3, 1)
	conformance.UpdateChecksums(falseCapacity[entryTableOffset : len(falseCapacity)-checksumBytes])
	for name, data := range map[string][]byte{
		"false table capacity":    falseCapacity,
		"event time in version 1": overwrite(versionOffset, 1),
		"event time without span": overwrite(spanOffset, make([]byte, 8)...),
		"unknown clock":           overwrite(parametersOffset, 3),
		"nanoseconds above 1e9":   overwrite(tableOffset+8+3, 0x40),
		"expired entry":           overwrite(tableOffset+2, 1),
		"entry after the clock":   overwrite(tableOffset+clockBytes+8, 1),
		"truncated clock":         slices.Clone(valid[:tableOffset+clockBytes-1+checksumBytes]),
		"truncated entry":         slices.Clone(valid[:tableOffset+clockBytes+entryHeaderBytes+checksumBytes]),
		"five fixed tables":       appendEntries(valid, 4),
		"two seeds":               appendEntries(marshalWithSeed(2), 1),
	} {
		binary.LittleEndian.PutUint64(data[lengthOffset:], uint64(len(data)-tableOffset-checksumBytes))
		_, viewErr := store.View(conformance.UpdateChecksums(data))
		err := new(window.Filter).UnmarshalBinary(data)
		if !errors.Is(err, filters.ErrCorrupt) || !errors.Is(viewErr, filters.ErrCorrupt) {
			t.Errorf("%s: UnmarshalBinary = %v, View error = %v; want ErrCorrupt for both", name, err, viewErr)
		}
	}
}
