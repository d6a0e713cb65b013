package parquet_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestPackedValuesMatchAddBatch(t *testing.T) {
	var data []byte
	for _, key := range conformance.MakeRandomKeys(1, 40_000) {
		data = append(data, byte(key))
	}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, n := range []int{0, 1, 17, 2100} {
			checkOffsets[int32](t, data, n)
			checkOffsets[uint32](t, data, n)
			checkOffsets[int64](t, data, n)
			for _, width := range []int{1, 9, 16} {
				data := data[:n*width]
				checkPacked(t, slices.Collect(slices.Chunk(data, width)), parquet.HashFixed[[]byte](data, width),
					func(f *parquet.Filter[[]byte]) { parquet.AddFixed(f, data, width) })
			}
		}
	})
}

func checkOffsets[O parquet.Offset](t *testing.T, data []byte, n int) {
	offsets, values := []O{3}, [][]byte{}
	for i := range n {
		offsets = append(offsets, offsets[i]+O(i*7%33))
		values = append(values, data[offsets[i]:offsets[i+1]])
	}
	checkPacked(t, values, parquet.HashOffsets[[]byte](data, offsets),
		func(f *parquet.Filter[[]byte]) { parquet.AddOffsets(f, data, offsets) })
}

func checkPacked(t *testing.T, values [][]byte, hashes parquet.Hashes[[]byte], add func(*parquet.Filter[[]byte])) {
	t.Helper()
	f, want := mustNewFilter[[]byte](t, 3000), mustNewFilter[[]byte](t, 3000)
	want.AddBatch(values)
	if n := testing.AllocsPerRun(1, func() { add(f) }); n != 0 ||
		!bytes.Equal(mustMarshal(t, f), mustMarshal(t, want)) {
		t.Errorf("add of %d values: AllocsPerRun = %v, bitset equals AddBatch's = %t; want 0, true",
			len(values), n, bytes.Equal(mustMarshal(t, f), mustMarshal(t, want)))
	}
	if hashes.Len() != len(values) || want.ContainsHashes(hashes, make([]bool, len(values))) != len(values) {
		t.Errorf("hashes.Len() = %d, ContainsHashes = %d; want %d for both",
			hashes.Len(), want.ContainsHashes(hashes, make([]bool, hashes.Len())), len(values))
	}
}

func TestMalformedPackedValuesPanic(t *testing.T) {
	f, data := mustNewFilter[string](t, 10), make([]byte, 10)
	for name, call := range map[string]func(){
		"decreasing":    func() { parquet.AddOffsets(f, data, []int32{0, 5, 4}) },
		"out of range":  func() { parquet.HashOffsets[string](data, []int64{0, 11}) },
		"offset 2^31":   func() { parquet.AddOffsets(f, data, []uint32{0, 1 << 31}) },
		"partial value": func() { parquet.AddFixed(f, data, 3) },
		"zero width":    func() { parquet.HashFixed[string](data, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recovered := recover(); recovered == nil || f.Stats().Keys != 0 {
					t.Errorf("recover() = %v, Stats().Keys = %d; want a panic, 0", recovered, f.Stats().Keys)
				}
			}()
			call()
		})
	}
}
