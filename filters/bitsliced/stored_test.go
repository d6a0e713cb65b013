package bitsliced_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestVersion1Files(t *testing.T) {
	for name, file := range map[string]struct {
		rate      float64
		segments  []testSegment
		levelMask uint32
	}{
		"empty":    {0.01, nil, 0},
		"0.01":     {0.01, newSegments(0, 1, 50, 60, 70, 80, 90, 700, 4000), 1},
		"1e-05":    {1e-5, newSegments(100, 0, 3000), 1},
		"matrices": {0.05, newSegments(0, 10, 500, 2500, 5000, 5100, 20_000), 0b101},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "v1-index-"+name+".winnow")
			builder := fillBuilder(t, file.rate, file.segments, filters.WithSeed(0))
			built := conformance.Must(conformance.Must(builder.BuildMatrices(file.levelMask)).MarshalBinary())
			if *conformance.ShouldUpdateTestdata {
				checkError(t, "WriteFile", os.WriteFile(path, built, 0o666), nil)
			}
			x, data := conformance.Must(bitsliced.Open(path)), conformance.Must(os.ReadFile(path))
			checkIDs(t, "AppendAll()", x.AppendAll(nil), listSortedIDs(file.segments))
			checkMembers(t, x, file.segments, conformance.ScaleForShort(5000))
			reference := parseReference(t, data)
			reference.checkRowChecksums(t)
			for keys := range slices.Chunk(generateAbsentKeys(60), 2) {
				checkQueries(t, x, conformance.Must(newBytesReader(data)), reference, keys)
			}
			if !bytes.Equal(built, data) {
				t.Errorf("the rebuilt index (%d bytes) differs from the contents of %s (%d bytes)",
					len(built), path, len(data))
			}
		})
	}
}

func TestRoundTrips(t *testing.T) {
	segments := newSegments(30, 0, 2000)
	x := buildIndex(t, 0.01, segments)
	data := conformance.Must(x.MarshalBinary())
	checkLoaded := func(operation string, loaded *bitsliced.Index) {
		t.Helper()
		checkMembers(t, loaded, segments, math.MaxInt)
		if got := conformance.Must(loaded.AppendBinary([]byte("prefix"))); string(got) != "prefix"+string(data) {
			t.Errorf("after %s, AppendBinary returned %d bytes that differ from the expected %d (prefix and data)",
				operation, len(got), len("prefix")+len(data))
		}
	}
	arena := kerneltest.NewArena(t, len(data))
	for _, edge := range kerneltest.Edges {
		checkLoaded("View", conformance.Must(bitsliced.View(kerneltest.CopyToEdge(arena, edge, data))))
	}

	unmarshalled, scratch := new(bitsliced.Index), slices.Clone(data)
	checkError(t, "UnmarshalBinary", unmarshalled.UnmarshalBinary(scratch), nil)
	clear(scratch)
	checkError(t, "UnmarshalBinary of zeros", unmarshalled.UnmarshalBinary(scratch), filters.ErrCorrupt)
	checkLoaded("UnmarshalBinary", unmarshalled)

	var decoded *bitsliced.Index
	checkError(t, "json.Unmarshal", json.Unmarshal(conformance.Must(json.Marshal(x)), &decoded), nil)
	checkLoaded("JSON", decoded)
	conformance.CheckEncodingByValue(t, x)

	want := fmt.Sprintf("bitsliced index (3 segments, %d bytes, target rate 0.01)", len(data)-headerBytes-4)
	if got := x.String(); got != want {
		t.Errorf("String = %q, want %q", got, want)
	}
}

func TestStoreNamesTheCallThatOpensAnIndex(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index")
	checkError(t, "Save", store.Save(path, buildIndex(t, 0.01, newSegments(10))), nil)
	data := conformance.Must(os.ReadFile(path))
	for name, err := range map[string]error{
		"Open":          extractError(store.Open(path)),
		"ReadFile":      extractError(store.ReadFile(path)),
		"Read":          extractError(store.Read(bytes.NewReader(data))),
		"View":          extractError(store.View(data)),
		"ViewUnchecked": extractError(store.ViewUnchecked(data)),
	} {
		checkError(t, name, err, filters.ErrIncompatible)
		if errors.Is(err, filters.ErrCorrupt) || !strings.Contains(err.Error(), "bitsliced.Open") {
			t.Errorf("store.%s: error = %v, want a message that contains bitsliced.Open, and not ErrCorrupt", name, err)
		}
	}
	if !store.MayContain(data, 1) {
		t.Error("store.MayContain(data, 1) = false for a stored index, want true")
	}
}

func extractError[T any](_ T, err error) error { return err }

// checkRejected fails unless View and NewReader both return the expected error.
func checkRejected(t *testing.T, description string, data []byte, want error) {
	t.Helper()
	checkError(t, "View: "+description, extractError(bitsliced.View(data)), want)
	checkError(t, "NewReader: "+description, extractError(newBytesReader(data)), want)
}

func TestOtherFilesAreRejected(t *testing.T) {
	filter := conformance.MustMarshal(t, conformance.Must(blocked.New(10, 0.01)))
	checkRejected(t, "a blocked filter", filter, filters.ErrIncompatible)
	data := buildStored(t, 0.01, newSegments(10))
	checkRejected(t, "a trailing byte", append(slices.Clone(data), 0), filters.ErrCorrupt)
	for _, length := range []int{0, 1, headerBytes - 1, headerBytes, len(data) / 2, len(data) - 1} {
		checkRejected(t, fmt.Sprint("length ", length), data[:length], filters.ErrCorrupt)
	}
	data[4] = 2
	checkRejected(t, "version 2", conformance.UpdateChecksums(data), filters.ErrIncompatible)
	checkError(t, "Open", extractError(bitsliced.Open(filepath.Join(t.TempDir(), "missing"))), fs.ErrNotExist)
	checkError(t, "NewReader", extractError(bitsliced.NewReader(bytes.NewReader(data), -1)), filters.ErrParameter)
}

// updateChecksums recomputes the envelope's checksum and, if the segment count is in range, the segment table's.
func updateChecksums(data []byte) []byte {
	segmentCount, end := binary.LittleEndian.Uint64(data[48:]), len(data)-8
	if segmentCount <= uint64(end-4-headerBytes)/9 {
		covered := slices.Concat(data[16:24], data[56:60], data[end-4-9*int(segmentCount):end])
		binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(covered, castagnoli))
	}
	return conformance.UpdateChecksums(data)
}

func TestFalseSizesAllocateLessThanTheFile(t *testing.T) {
	const segmentCount = 2000
	valid := buildStored(t, 0.01, newSegments(slices.Repeat([]int{1}, segmentCount)...))
	classes := len(valid) - 12 - segmentCount
	for description, edit := range map[string]func(data []byte){
		"table size 2^30":     func(data []byte) { binary.LittleEndian.PutUint64(data[8:], 1<<30) },
		"segment count 2^61":  func(data []byte) { binary.LittleEndian.PutUint64(data[48:], 1<<61) },
		"segment count 20000": func(data []byte) { binary.LittleEndian.PutUint64(data[48:], 20_000) },
		"band count 0":        func(data []byte) { data[56] = 0 },
		"band count 33":       func(data []byte) { data[56] = 33 },
		"no matrix":           func(data []byte) { data[57] = 0 },
		"an empty matrix":     func(data []byte) { data[57] = 3 },
		"level 23":            func(data []byte) { data[59] = 0x80 },
		"size class 176":      func(data []byte) { data[classes] = 176 },
		"one larger class":    func(data []byte) { data[classes] = 100 },
		"the largest classes": func(data []byte) { copy(data[classes:], bytes.Repeat([]byte{175}, segmentCount)) },
		"a duplicate id":      func(data []byte) { clear(data[classes-16 : classes]) },
	} {
		data := slices.Clone(valid)
		edit(data)
		updateChecksums(data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		checkRejected(t, description, data, filters.ErrCorrupt)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(data)) {
			t.Errorf("%s: View and NewReader allocated %d bytes, want at most len(data) = %d",
				description, allocated, len(data))
		}
	}
}
