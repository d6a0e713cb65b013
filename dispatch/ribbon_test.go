package dispatch_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/ribbontable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

const ribbonSeed, ribbonRowSeed = 0xfedcba9876543210, 0x0f1e2d3c4b5a6978

// newRandomRibbonTable chains layers of random blocks and thresholds.
func newRandomRibbonTable(t *testing.T, r *rand.Rand, bits uint32, starts ...uint64) *ribbontable.Table {
	var table []byte
	for i := range starts {
		layer := ribbontable.Layer{Starts: starts[i], Bits: bits}
		bytes := make([]byte, layer.Bytes()+8)
		for offset := 0; offset+8 <= len(bytes); offset += 8 {
			binary.LittleEndian.PutUint64(bytes[offset:], r.Uint64())
		}
		layer.WriteNextStarts(bytes, append(starts, 0)[i+1])
		table = append(table, bytes[:layer.Bytes()]...)
	}
	return newRibbonView(t, append(table, make([]byte, ribbontable.Padding)...),
		ribbontable.Layer{Starts: starts[0], Bits: bits})
}

func newRibbonView(t *testing.T, bytes []byte, first ribbontable.Layer) *ribbontable.Table {
	table := new(ribbontable.Table)
	if !table.Init(bytes, first, ribbonSeed, ribbonRowSeed) {
		t.Fatalf("Init(%d bytes, first layer %+v) = false, want true", len(bytes), first)
	}
	return table
}

// forceRibbonRowSum changes one slot of the first layer so that the hash's row xors to its fingerprint except
// in the bits of errorMask. Without this change, random tables with wide fingerprints have no hits.
func forceRibbonRowSum(t *ribbontable.Table, hash uint64, errorMask uint32) {
	rowSpan := t.Bytes()[uintptr(t.FirstLayer().StartBlock(hash))*t.FirstLayer().BlockBytes():]
	row := hashing.Mix(hash, ribbonRowSeed)
	for column := range t.FirstLayer().Bits {
		var last *byte
		var lastBit byte
		sum := byte((uint32(hash) ^ errorMask) >> column)
		for slot := range uint32(64) {
			if row>>slot&1 != 0 {
				last, lastBit = &rowSpan[(slot/16*t.FirstLayer().Bits+column)*2+slot%16/8], byte(slot%8)
				sum ^= *last >> lastBit
			}
		}
		*last ^= sum & 1 << lastBit
	}
}

// newRibbonKeys returns n keys, of which the first two map to the first and the last row span.
func newRibbonKeys(r *rand.Rand, n int) []uint64 {
	keys := newRandomKeys(r, n)
	keys[0], keys[1] = keyWithHash(0, ribbonSeed), keyWithHash(math.MaxUint64, ribbonSeed)
	return keys
}

func computeRibbonResults(t *ribbontable.Table, keys []uint64) []bool {
	want := make([]bool, len(keys))
	for i, key := range keys {
		want[i] = t.Contains(key)
	}
	return want
}

// newGuardedRibbonTables returns a copy of table adjacent to a guard page at each edge.
func newGuardedRibbonTables(t *testing.T, table *ribbontable.Table) (guarded [2]*ribbontable.Table) {
	for _, edge := range kerneltest.Edges {
		bytes := kerneltest.CopyToEdge(kerneltest.NewArena(t, len(table.Bytes())), edge, table.Bytes())
		guarded[edge] = newRibbonView(t, bytes, table.FirstLayer())
	}
	return guarded
}

// checkRibbonLookups compares both a batch lookup and single-key lookups with want.
func checkRibbonLookups(t *testing.T, table *ribbontable.Table, keys []uint64, want []bool) {
	t.Helper()
	found := make([]bool, len(keys))
	checkResults(t, found, dispatch.RibbonContains(table, keys, found), want)
	for i, key := range keys {
		if got := dispatch.RibbonContainsKey(table, key); got != want[i] {
			t.Fatalf("%v, first layer %+v: RibbonContainsKey(keys[%d]) = %v, want %v",
				dispatch.Active(), table.FirstLayer(), i, got, want[i])
		}
	}
}

// checkGuardedRibbonLookups is checkRibbonLookups at each level, and against each guard page.
func checkGuardedRibbonLookups(t *testing.T, table *ribbontable.Table, keys []uint64) {
	t.Helper()
	want := computeRibbonResults(table, keys)
	for _, guarded := range newGuardedRibbonTables(t, table) {
		for range kerneltest.IterateLevels {
			checkRibbonLookups(t, guarded, keys, want)
		}
	}
}

// Random thresholds bump about a third of the keys in each layer, the last one included.
func TestRibbonLaterLayers(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	keys := newRibbonKeys(r, 256)
	for _, bits := range []uint32{1, 2, 9, 17} {
		table := newRandomRibbonTable(t, r, bits, 333, 65, 32)
		checkGuardedRibbonLookups(t, table, keys)
		// Truncating the table by one byte makes its last layer invalid.
		checkGuardedRibbonLookups(t, newRibbonView(t, table.Bytes()[:len(table.Bytes())-1], table.FirstLayer()), keys)
		table.FirstLayer().WriteNextStarts(table.Bytes(), math.MaxUint32)
		checkGuardedRibbonLookups(t, table, keys)
	}
}

// Only the last layer stores any key, so a lookup that stops at an earlier layer returns true.
func TestRibbonLayerLimit(t *testing.T) {
	r, layer := rand.New(rand.NewPCG(9, 10)), ribbontable.Layer{Starts: 1, Bits: 8}
	for _, layerCount := range []int{ribbontable.MaxLayers, ribbontable.MaxLayers + 1} {
		table := newRandomRibbonTable(t, r, layer.Bits, slices.Repeat([]uint64{layer.Starts}, layerCount)...)
		for i := range layerCount {
			_, thresholds := layer.SplitTable(table.Bytes()[uint64(i)*layer.Bytes():])
			thresholds[0] = ribbontable.BumpAll
			if i == layerCount-1 {
				thresholds[0] = 0
			}
		}
		checkGuardedRibbonLookups(t, table, newRibbonKeys(r, 16))
	}
}

func TestRibbonEmptyTable(t *testing.T) {
	table := newRibbonView(t, nil, ribbontable.Layer{Bits: 8})
	for range kerneltest.IterateLevels {
		checkRibbonLookups(t, table, newRibbonKeys(rand.New(rand.NewPCG(11, 12)), 16), make([]bool, 16))
	}
}

func TestRibbonBatchLengths(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	keys := newRibbonKeys(r, 4200)
	// The larger tables enable prefetching, with both single and multiple prefetch rounds.
	for _, table := range []*ribbontable.Table{
		newRandomRibbonTable(t, r, 1, 333, 20, 1),
		newRandomRibbonTable(t, r, 2, batch.CoreCacheBytes/4, 9),
		newRandomRibbonTable(t, r, 27, batch.CoreCacheBytes/50, 100),
	} {
		want, guarded := computeRibbonResults(table, keys), newGuardedRibbonTables(t, table)
		t.Run(fmt.Sprint(table.FirstLayer().Bits, " bits"), func(t *testing.T) {
			kerneltest.RunAtEachLevel(t, func(t *testing.T) {
				forEachBatch(t, keys, func(edge kerneltest.Edge, keys []uint64, found []bool) {
					checkResults(t, found, dispatch.RibbonContains(guarded[edge], keys, found), want[:len(keys)])
				})
			})
		})
	}
}

// Half of the keys match, and each of the others differs in one column.
func TestRibbonWidths(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	keys := newRibbonKeys(r, 64)
	for bits := uint32(1); bits <= ribbontable.MaxBits; bits++ {
		for _, starts := range []uint64{1, 1000} {
			table := newRandomRibbonTable(t, r, bits, starts)
			_, thresholds := table.FirstLayer().SplitTable(table.Bytes())
			clear(thresholds)
			for i, key := range keys {
				hash := hashing.Mix(key, ribbonSeed)
				forceRibbonRowSum(table, hash, uint32(i%2)<<(uint32(i/2)%bits))
				if table.Contains(key) != (i%2 == 0) {
					t.Fatalf("%d bits: Contains(keys[%d]) = %v after forceRibbonRowSum, want %v",
						bits, i, i%2 != 0, i%2 == 0)
				}
			}
			checkGuardedRibbonLookups(t, table, keys)
		}
	}
}

// Offsets overflow 32 bits in the largest layer. Only the pages that the keys use are accessed.
func TestRibbonLargestLayer(t *testing.T) {
	if testing.Short() || math.MaxInt == math.MaxInt32 {
		t.Skip("needs 8 GiB of address space")
	}
	// The second test layer's Starts exceeds the limit of the kernels and of a hash's 32-bit half.
	testLargeLayer(t, ribbontable.Layer{Starts: ribbontable.MaxShortStarts, Bits: ribbontable.MaxBits})
	testLargeLayer(t, ribbontable.Layer{Starts: 1<<32 + 5, Bits: 1})
}

func testLargeLayer(t *testing.T, first ribbontable.Layer) {
	size := int(first.Bytes() + ribbontable.Padding)
	table := newRibbonView(t, kerneltest.NewArena(t, size).Bytes()[:size], first)
	keys, want := newRibbonKeys(rand.New(rand.NewPCG(5, 6)), 64), make([]bool, 64)
	for i, key := range keys {
		want[i] = i%3 != 2
		forceRibbonRowSum(table, hashing.Mix(key, ribbonSeed), uint32(i%3/2))
	}
	for range kerneltest.IterateLevels {
		checkRibbonLookups(t, table, keys, want)
	}
}

func FuzzRibbon(f *testing.F) {
	f.Add(uint64(1), uint8(7), uint16(300), uint16(5), uint16(100))
	f.Fuzz(func(t *testing.T, seed uint64, bits uint8, first, second, batch uint16) {
		r := rand.New(rand.NewPCG(seed, 0))
		table := newRandomRibbonTable(t, r, uint32(bits%ribbontable.MaxBits)+1, uint64(first%8000)+1,
			uint64(second%500))
		keys := newRibbonKeys(r, int(batch%5000)+2)
		for _, key := range keys[:min(len(keys)/2, 100)] {
			forceRibbonRowSum(table, hashing.Mix(key, ribbonSeed), 0)
		}
		want := computeRibbonResults(table, keys)
		for range kerneltest.IterateLevels {
			checkRibbonLookups(t, table, keys, want)
		}
	})
}
