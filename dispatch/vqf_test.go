package dispatch_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/vqftable"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/cpulevel"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

const vqfSeed = 0xfedcba9876543210

// vqfBlockCounts are the tested table sizes: the minimum, a size that the keys fill, and a size that enables
// prefetching.
var vqfBlockCounts = []int{2, 14, batch.CoreCacheBytes/vqftable.BlockBytes + 2}

var vqfWidths = []vqftable.Width{vqftable.Narrow, vqftable.Wide}

// forEachVQFVariant runs test at each level, with each width, and with and without PDEP.
func forEachVQFVariant(t *testing.T, test func(t *testing.T, width vqftable.Width)) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, slowPDEP := range []bool{false, true} {
			if slowPDEP && dispatch.Active() != dispatch.AVX2 {
				continue
			}
			for _, width := range vqfWidths {
				t.Run(fmt.Sprintf("width=%v,slowPDEP=%v", width, slowPDEP), func(t *testing.T) {
					defer cpulevel.Override(&cpulevel.SlowPDEP, slowPDEP)()
					test(t, width)
				})
			}
		}
	})
}

// newVQFKeys returns keys that include duplicates within one vector, and keys for the first
// and last of the blocks, buckets and tags.
func newVQFKeys() []uint64 {
	keys := newRandomKeys(rand.New(rand.NewPCG(1, 2)), 900)
	for i, hash := range []uint64{0, math.MaxUint64, math.MaxUint32, math.MaxUint32 << 32, 0xffff, 0xffff0000} {
		keys[i], keys[i+7] = keyWithHash(hash, vqfSeed), keyWithHash(hash, vqfSeed)
	}
	return keys
}

func newVQFView(bytes []byte, width vqftable.Width) *vqftable.Table {
	t := new(vqftable.Table)
	t.Init(bytes, width, vqfSeed)
	return t
}

func newVQFTable(blockCount int, width vqftable.Width) *vqftable.Table {
	return newVQFView(make([]byte, blockCount*vqftable.BlockBytes), width)
}

// A vqfOperation is a batch function, and its single-key reference implementation.
type vqfOperation struct {
	name string
	// runBatch returns the number of keys processed, and the number of true results.
	runBatch func(t *vqftable.Table, keys []uint64, results []bool) (doneCount, hitCount int)
	runOne   func(t *vqftable.Table, k vqftable.Key) (ok, hit bool)
	// writesResults reports whether runBatch writes to results.
	writesResults bool
}

var vqfOperations = []vqfOperation{
	{"Add", func(t *vqftable.Table, keys []uint64, _ []bool) (int, int) {
		return dispatch.VQFAdd(t, keys), 0
	}, func(t *vqftable.Table, k vqftable.Key) (bool, bool) { return t.Add(k), false }, false},

	{"Contains", func(t *vqftable.Table, keys []uint64, found []bool) (int, int) {
		return len(keys), dispatch.VQFContains(t, keys, found)
	}, lookUpVQFKey, true},

	{"ContainsShared", func(t *vqftable.Table, keys []uint64, found []bool) (int, int) {
		shared := *t
		shared.Share([]uint32{3, 3, 0, 0, 9, 9, 1, 1})
		hitCount, doneCount := dispatch.VQFContainsShared(&shared, keys, found)
		return doneCount, hitCount
	}, lookUpVQFKey, true},

	{"Remove", func(t *vqftable.Table, keys []uint64, _ []bool) (int, int) {
		return len(keys), dispatch.VQFRemove(t, keys)
	}, func(t *vqftable.Table, k vqftable.Key) (bool, bool) { return true, t.Remove(k) }, false},

	{"AddIfAbsent", func(t *vqftable.Table, keys []uint64, absent []bool) (int, int) {
		return dispatch.VQFAddIfAbsent(t, keys, absent)
	}, func(t *vqftable.Table, k vqftable.Key) (bool, bool) {
		absent := !t.Contains(k)
		return !absent || t.Add(k), absent
	}, true},
}

func lookUpVQFKey(t *vqftable.Table, k vqftable.Key) (ok, hit bool) { return true, t.Contains(k) }

// checkAgainstFallback runs the batch on got, and the fallback on want, which must have the
// same initial contents.
func (op vqfOperation) checkAgainstFallback(t *testing.T, got, want *vqftable.Table, keys []uint64, results []bool) {
	t.Helper()
	var wantResults []bool
	wantHitCount := 0
	for _, key := range keys {
		ok, hit := op.runOne(want, want.LocateHash(hashing.Mix(key, vqfSeed)))
		if !ok {
			break
		}
		wantResults, wantHitCount = append(wantResults, hit), wantHitCount+compiler.BoolToInt(hit)
	}
	doneCount, hitCount := op.runBatch(got, keys, results)
	if doneCount != len(wantResults) || hitCount != wantHitCount || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Fatalf("%s of %d keys in %d blocks: doneCount, hitCount = %d, %d, want %d, %d; tables equal = %v",
			op.name, len(keys), want.Blocks(), doneCount, hitCount, len(wantResults), wantHitCount,
			bytes.Equal(got.Bytes(), want.Bytes()))
	}
	if op.writesResults {
		checkResults(t, results, hitCount, wantResults)
	}
}

func TestVQFMatchesFallback(t *testing.T) {
	keys := newVQFKeys()
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		for _, blockCount := range vqfBlockCounts {
			start := newVQFTable(blockCount, width)
			for i := 0; i < min(len(keys), blockCount*start.Width().Slots()); i += 2 {
				start.Add(start.LocateHash(hashing.Mix(keys[i], vqfSeed)))
			}
			arena, want := kerneltest.NewArena(t, len(start.Bytes())), newVQFTable(blockCount, width)
			forEachBatch(t, keys, func(edge kerneltest.Edge, keys []uint64, results []bool) {
				// Tails use the single-key kernels, so a few tail lengths are sufficient.
				if len(keys) > 17 && len(keys)%8 != 0 && len(keys) <= pipelineKeyCount ||
					blockCount != vqfBlockCounts[1] && !slices.Contains([]int{8, 48, 900}, len(keys)) {
					return
				}
				got := newVQFView(kerneltest.CopyToEdge(arena, edge, start.Bytes()), width)
				copy(want.Bytes(), start.Bytes())
				// Adding only some of the keys gives the other operations both hits and misses.
				vqfOperations[0].checkAgainstFallback(t, got, want, keys[len(keys)/16*8:], results)
				for _, op := range vqfOperations[1:] {
					op.checkAgainstFallback(t, got, want, keys, results)
				}
			})
		}
	})
}

// Random keys produce neither long runs nor a run at the end of its metadata word.
func TestVQFLongRuns(t *testing.T) {
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		got, want, r := newVQFTable(2, width), newVQFTable(2, width), rand.New(rand.NewPCG(3, 4))
		bucketCount := width.Buckets()
		keys, results := make([]uint64, 2*got.Width().Slots()), make([]bool, 2*got.Width().Slots())
		for bucket := range uint64(bucketCount) {
			for i := range keys {
				bucketOffset := uint64(compiler.BoolToInt(i%16 == 15)) * uint64(bucketCount-1)
				collidingBucket := (bucket + bucketOffset) % uint64(bucketCount)
				bucketBits := (collidingBucket<<16 + 0x8000) / uint64(bucketCount) << 16
				keys[i] = keyWithHash(r.Uint64()<<32|bucketBits|r.Uint64N(40)*0x0707&0xffff, vqfSeed)
			}
			clear(got.Bytes())
			clear(want.Bytes())
			for _, op := range vqfOperations[:4] {
				op.checkAgainstFallback(t, got, want, keys, results)
				keys[0]++
			}
		}
	})
}

// Offsets in this table do not fit 32 bits. Only the keys' pages are accessed.
func TestVQFHugeTable(t *testing.T) {
	if testing.Short() || math.MaxInt == math.MaxInt32 {
		t.Skip("needs 5 GiB of address space")
	}
	keys, memory := newVQFKeys()[:67], kerneltest.NewArena(t, min(5<<30, math.MaxInt)).Bytes()
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		table, found := newVQFView(memory, width), make([]bool, len(keys))
		dispatch.VQFAdd(table, keys)
		for i, key := range keys {
			if !table.Contains(table.LocateHash(hashing.Mix(key, vqfSeed))) {
				t.Fatalf("fallback Contains(keys[%d]) = false after VQFAdd, want true", i)
			}
		}
		before, removedCount := dispatch.VQFContains(table, keys, found), dispatch.VQFRemove(table, keys)
		after := dispatch.VQFContains(table, keys, found)
		if before != len(keys) || removedCount != len(keys) || after != 0 {
			t.Errorf("VQFContains = %d, VQFRemove = %d, then VQFContains = %d; want %d, %d, 0",
				before, removedCount, after, len(keys), len(keys))
		}
	})
}

// Every write must increment the version counters, identically at each level.
func TestVQFSharedWrites(t *testing.T) {
	keys := newVQFKeys()[:203]
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		got, want := newVQFTable(14, width), newVQFTable(14, width)
		got.Share(make([]uint32, 8))
		for _, op := range vqfOperations {
			reference, wantVersions := newVQFView(slices.Clone(want.Bytes()), width), slices.Clone(got.Versions())
			for _, key := range keys {
				before, k := slices.Clone(reference.Bytes()), reference.LocateHash(hashing.Mix(key, vqfSeed))
				op.runOne(reference, k)
				for _, block := range []uint32{k.First, k.Second} {
					start, end := block*vqftable.BlockBytes, (block+1)*vqftable.BlockBytes
					if !bytes.Equal(reference.Bytes()[start:end], before[start:end]) {
						wantVersions[block%4*2]++
						wantVersions[block%4*2+1]++
					}
				}
			}
			op.checkAgainstFallback(t, got, want, keys, make([]bool, len(keys)))
			if !slices.Equal(got.Versions(), wantVersions) {
				t.Fatalf("after %s: Versions() = %v, want %v", op.name, got.Versions(), wantVersions)
			}
		}
	})
}

// A lookup must stop no later than the first key whose block is being written.
func TestVQFReadersStopAtWrites(t *testing.T) {
	keys := newRandomKeys(rand.New(rand.NewPCG(5, 6)), 67)
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		for i, writtenIndex := range []int{0, 61, 66} {
			table := newVQFTable(1<<14, width)
			table.Share(make([]uint32, 2<<14))
			dispatch.VQFAdd(table, keys)
			k := table.LocateHash(hashing.Mix(keys[writtenIndex], vqfSeed))
			table.Versions()[2*[]uint32{k.First, k.Second}[i%2]]++

			found := make([]bool, len(keys))
			hitCount, doneCount := dispatch.VQFContainsShared(table, keys, found)
			if doneCount > writtenIndex || doneCount <= writtenIndex-16 {
				t.Errorf("VQFContainsShared during a write of keys[%d]: doneCount = %d, want in (%d, %d]",
					writtenIndex, doneCount, writtenIndex-16, writtenIndex)
			}
			checkResults(t, found, hitCount, slices.Repeat([]bool{true}, doneCount))
		}
	})
}

// No operation may access a guard page, whatever the table's bytes are.
func TestVQFStaysInBoundsOnCorruptTables(t *testing.T) {
	keys, r := newVQFKeys()[:203], rand.New(rand.NewPCG(7, 8))
	arena, randomBytes := kerneltest.NewArena(t, 2*vqftable.BlockBytes), make([]byte, 2*vqftable.BlockBytes)
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		for round := range 24 {
			for i := range randomBytes {
				randomBytes[i] = []byte{0xff, byte(r.Uint32()), byte(r.Uint32() & r.Uint32()),
					0xff * byte(r.IntN(2))}[round/2%4]
			}
			table := newVQFView(kerneltest.CopyToEdge(arena, kerneltest.Edges[round%2], randomBytes), width)
			for _, op := range vqfOperations {
				op.runBatch(table, keys, make([]bool, len(keys)))
			}
		}
	})
}

func TestVQFPanicsOnOutOfRangeKey(t *testing.T) {
	forEachVQFVariant(t, func(t *testing.T, width vqftable.Width) {
		for _, k := range []vqftable.Key{{First: 2}, {Second: 2}, {Fingerprint: uint32(width.Buckets()) << 16}} {
			for name, op := range map[string]func(*vqftable.Table, vqftable.Key) bool{
				"VQFContainsOne": dispatch.VQFContainsOne,
				"VQFAddOne":      dispatch.VQFAddOne,
				"VQFRemoveOne":   dispatch.VQFRemoveOne,
			} {
				func() {
					defer func() {
						if recover() == nil {
							t.Errorf("%s(%+v) on a table of 2 blocks: recover() = nil, want a panic", name, k)
						}
					}()
					op(newVQFTable(2, width), k)
				}()
			}
		}
	})
}

func FuzzVQF(f *testing.F) {
	f.Add(uint8(1), false, false, bytes.Repeat([]byte("some keys, repeated"), 40))
	f.Fuzz(func(t *testing.T, pairCount uint8, wide, slowPDEP bool, data []byte) {
		defer cpulevel.Override(&cpulevel.SlowPDEP, slowPDEP)()
		width := vqfWidths[compiler.BoolToInt(wide)]
		var keys []uint64
		for ; len(data) >= 4; data = data[2:] {
			hash := binary.LittleEndian.Uint32(data) // The fuzzer selects buckets and tags.
			keys = append(keys, keyWithHash(uint64(hash*0x9e3779b1)<<32|uint64(hash), vqfSeed))
		}
		for range kerneltest.IterateLevels {
			got, want := newVQFTable(2*int(pairCount)+2, width), newVQFTable(2*int(pairCount)+2, width)
			for i, op := range slices.Concat(vqfOperations, vqfOperations) {
				op.checkAgainstFallback(t, got, want, keys[len(keys)*(i%3)/4:], make([]bool, len(keys)))
			}
		}
	})
}
