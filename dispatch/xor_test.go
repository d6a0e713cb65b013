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
	"github.com/winnow/winnow/fallback/xortable"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

const xorSeed = 0x0123456789abcdef

// buildXorTable returns a table that contains about half of keys. For some of the others,
// the xor of the cells differs from the fingerprint in one bit.
func buildXorTable(d xortable.Dimensions, keys []uint64) []byte {
	r, table := rand.New(rand.NewPCG(3, 4)), make([]byte, d.Bytes())
	for shard := range max(d.Shards, 1) {
		values, salt := newRandomKeys(r, int(d.Shape().Cells())), r.Uint32()
		for i, key := range slices.Backward(keys) { // Earlier keys overwrite later ones.
			hash := hashing.Mix(key, xorSeed)
			if xortable.SelectShard(hash, d.Shards) != shard {
				continue
			}
			if d.Shards > 0 {
				hash = xortable.ApplySalt(hash, salt)
			}
			a, b, c := d.Shape().Locate(hash)
			values[c] = values[a] ^ values[b] ^ hash ^ uint64(i%2)<<(i/2%int(d.Bits))
		}
		if d.Shards > 0 {
			d.PackShard(table, shard, values, salt)
		} else {
			xortable.PackCells(table, values, d.Bits)
		}
	}
	return table
}

func newXorView(t *testing.T, table []byte, d xortable.Dimensions) *xortable.Table {
	x := new(xortable.Table)
	if !x.Init(table, d, xorSeed) {
		t.Fatalf("Init(%d bytes, dimensions %+v) = false, want true", len(table), d)
	}
	return x
}

func computeXorResults(x *xortable.Table, keys []uint64) []bool {
	want := make([]bool, len(keys))
	for i, key := range keys {
		want[i] = x.Contains(key)
	}
	return want
}

// newXorKeys returns n keys, including keys for the first and the last cell.
func newXorKeys(n int) []uint64 {
	keys := newRandomKeys(rand.New(rand.NewPCG(1, 2)), n)
	keys[0], keys[2] = kerneltest.MakeKeyWithHash(0, xorSeed), kerneltest.MakeKeyWithHash(math.MaxUint64, xorSeed)
	return keys
}

func TestXorMatchesFallback(t *testing.T) {
	keys := newXorKeys(4200)
	for _, d := range []xortable.Dimensions{
		{Starts: 1, Segment: 1, Bits: 8}, {Starts: 1, Segment: 1001, Bits: 8},
		{Starts: 1, Segment: 1001, Bits: 13}, {Starts: 7, Segment: 512, Bits: 32},
		{Starts: 63, Segment: 4096, Bits: 8}, {Starts: 20, Segment: 4096, Bits: 26}, // large enough to be prefetched
		{Starts: 2, Segment: 32, Shards: 3, Bits: 5}, {Starts: 9, Segment: 1024, Shards: 25, Bits: 8},
		{Starts: 2, Segment: 32, Shards: 1, Bits: 8},
	} {
		table := buildXorTable(d, keys)
		want := computeXorResults(newXorView(t, table, d), keys)
		t.Run(fmt.Sprint(d), func(t *testing.T) {
			var guarded [2]*xortable.Table
			for _, edge := range kerneltest.Edges {
				guarded[edge] = newXorView(t, kerneltest.CopyToEdge(kerneltest.NewArena(t, len(table)), edge, table), d)
			}
			kerneltest.RunAtEachLevel(t, func(t *testing.T) {
				forEachBatch(t, keys, func(edge kerneltest.Edge, keys []uint64, found []bool) {
					checkResults(t, found, dispatch.XorContains(guarded[edge], keys, found), want[:len(keys)])
				})
			})
		})
	}
}

func TestXorEveryWidth(t *testing.T) {
	keys, found := newXorKeys(256), make([]bool, 256)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for bits := range uint8(xortable.MaxBits + 1) {
			if !xortable.IsValidWidth(bits) {
				continue
			}
			d := xortable.Dimensions{Starts: 3, Segment: 256, Bits: bits}
			arena := kerneltest.NewArena(t, int(d.Bytes()))
			x := newXorView(t, kerneltest.CopyToEdge(arena, kerneltest.Tail, buildXorTable(d, keys)), d)
			want := computeXorResults(x, keys)
			if !want[0] || want[1] {
				t.Fatalf("%d bits: computeXorResults for a member and a one-bit mismatch = %v, want [true false]",
					bits, want[:2])
			}
			checkResults(t, found, dispatch.XorContains(x, keys, found), want)
		}
	})
}

// These tables overflow 32-bit bit offsets, signed byte offsets and unsigned byte offsets, respectively.
// Only the pages that the keys use are accessed.
func TestXorHugeTables(t *testing.T) {
	if testing.Short() || math.MaxInt == math.MaxInt32 {
		t.Skip("needs 5 GiB of address space")
	}
	keys, found := newXorKeys(64), make([]bool, 64)
	memory := kerneltest.NewArena(t, min(5<<30, math.MaxInt)).Bytes()
	for _, d := range []xortable.Dimensions{
		{Starts: 1, Segment: 200e6 + 1, Bits: 9}, {Starts: 1, Segment: 1400e6 + 1, Bits: 8},
		{Starts: 1, Segment: 1000e6 + 1, Bits: 11}, {Starts: 1, Segment: 400e6 + 1, Bits: 32},
		// Shards can also have more than 2^32 cells in a smaller table.
		{Starts: 254, Segment: 8192, Shards: 2000, Bits: 8}, {Starts: 254, Segment: 8192, Shards: 2400, Bits: 8},
		{Starts: 254, Segment: 8192, Shards: 2000, Bits: 7}, {Starts: 254, Segment: 8192, Shards: 9000, Bits: 1},
	} {
		x := newXorView(t, memory[:d.Bytes()], d)
		want := make([]bool, len(keys))
		for i, key := range keys {
			hash := hashing.Mix(key, xorSeed)
			first := uint64(xortable.SelectShard(hash, d.Shards)) * d.Shape().Cells()
			if d.Shards > 0 {
				hash = xortable.ApplySalt(hash, 0)
			}
			_, _, cell := d.Shape().Locate(hash)
			bit, value := (first+cell)*uint64(d.Bits), (hash^uint64(i%2))&(1<<d.Bits-1)
			binary.LittleEndian.PutUint32(memory[bit/8:], uint32(value<<(bit%8)))
			want[i] = i%2 == 0
		}
		for range kerneltest.IterateLevels {
			checkResults(t, found, dispatch.XorContains(x, keys, found), want)
			checkResults(t, found, dispatch.XorContains(x, keys[:16], found), want[:16]) // as a short batch
		}
	}
}

func TestXorEdges(t *testing.T) {
	hashes := newRandomKeys(rand.New(rand.NewPCG(5, 6)), xortable.EdgeKeys)
	hashes[0], hashes[1] = 0, math.MaxUint64
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for _, shape := range []xortable.Shape{xortable.NewShape(1, 1400e6+1), xortable.NewShape(9000, 1<<18)} {
			forEachBatch(t, hashes, func(_ kerneltest.Edge, hashes []uint64, _ []bool) {
				checkXorLocate(t, shape, hashes)
			})
		}

		shape := xortable.NewShape(5, 64)
		sums, cells := buildXorSums(shape, hashes)
		var guarded [2][]uint64
		for _, edge := range kerneltest.Edges {
			guarded[edge] = kerneltest.CopyToEdge(kerneltest.NewArena(t, 8*len(sums)), edge, sums)
		}
		forEachBatch(t, cells, func(edge kerneltest.Edge, cells []uint32, _ []bool) {
			checkXorLocateOthers(t, shape, guarded[edge], cells)
		})
	})
}

func TestXorLocateOthersReadsSumsInBounds(t *testing.T) {
	sums := kerneltest.CopyToEdge(kerneltest.NewArena(t, 80), kerneltest.Tail, make([]uint64, 10))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		defer func() {
			if panicked := recover() != nil; panicked != (dispatch.Active() == dispatch.Go) {
				t.Errorf("level %v: XorLocateOthers with cells >= len(sums): panicked = %v, want %v",
					dispatch.Active(), panicked, !panicked)
			}
		}()
		dispatch.XorLocateOthers(new(xortable.Edges), xortable.NewShape(1, 3), sums,
			slices.Repeat([]uint32{10, math.MaxUint32}, 16))
	})
}

// buildXorSums puts each hash in its first, second or third cell.
func buildXorSums(shape xortable.Shape, hashes []uint64) (sums []uint64, cells []uint32) {
	sums = make([]uint64, shape.Cells())
	for i, hash := range hashes {
		a, b, c := shape.Locate(hash)
		cell := [...]uint64{a, c, b}[i%3]
		sums[cell], cells = hash, append(cells, uint32(cell))
	}
	return sums, cells
}

func checkXorLocate(t *testing.T, shape xortable.Shape, hashes []uint64) {
	var got, want xortable.Edges
	want.Locate(shape, hashes, 0)
	dispatch.XorLocate(&got, shape, hashes)
	if got != want {
		t.Fatalf("level %v: XorLocate of %d hashes: edges = %v, want %v", dispatch.Active(), len(hashes), got, want)
	}
	want.LocateKeys(shape, xorSeed, hashes, 0)
	dispatch.XorLocateKeys(&got, shape, xorSeed, hashes)
	if got != want {
		t.Fatalf("level %v: XorLocateKeys of %d keys: edges = %v, want %v", dispatch.Active(), len(hashes), got, want)
	}
}

func checkXorLocateOthers(t *testing.T, shape xortable.Shape, sums []uint64, cells []uint32) {
	var got, want xortable.Edges
	want.LocateOthers(shape, sums, cells, 0)
	dispatch.XorLocateOthers(&got, shape, sums, cells)
	if got != want {
		t.Fatalf("level %v: XorLocateOthers of %d cells: edges = %v, want %v", dispatch.Active(), len(cells), got, want)
	}
}

func FuzzXor(f *testing.F) {
	f.Add(uint8(0), uint16(40), uint8(8), bytes.Repeat([]byte("some keys, repeated"), 40))
	f.Add(uint8(5), uint16(7), uint8(19), bytes.Repeat([]byte("other keys"), 40))
	f.Fuzz(func(t *testing.T, starts uint8, length uint16, bits uint8, data []byte) {
		if !xortable.IsValidWidth(bits) {
			return
		}
		shape := xortable.NewShape(1, uint32(length)+1)
		if starts > 1 {
			shape = xortable.NewShape(uint32(starts), 1<<(length%11))
		}
		var keys []uint64
		for ; len(data) >= 8; data = data[8:] {
			keys = append(keys, binary.LittleEndian.Uint64(data))
		}
		d := xortable.Dimensions{Starts: shape.Starts(), Segment: uint32(shape.Segment), Bits: bits}
		if starts > 1 && shape.Segment >= 32 {
			d.Shards = uint32(length >> 14)
		}
		x, found := newXorView(t, buildXorTable(d, keys), d), make([]bool, len(keys))
		group := keys[:min(len(keys), xortable.EdgeKeys)]
		sums, cells := buildXorSums(shape, group)
		for range kerneltest.IterateLevels {
			checkResults(t, found, dispatch.XorContains(x, keys, found), computeXorResults(x, keys))
			checkXorLocate(t, shape, group)
			checkXorLocateOthers(t, shape, sums, cells)
		}
	})
}
