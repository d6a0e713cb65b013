package dispatch_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

func newRandomBytes(n int) []byte {
	data := make([]byte, n)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func checkHashes(t *testing.T, view hashing.Strings, values [][]byte, keys []uint64) {
	t.Helper()
	clear(keys)
	dispatch.HashStrings(keys, view)
	for i, value := range values {
		if want := xxhash.Sum64(value); keys[i] != want {
			t.Fatalf("%v, layout %d: HashStrings: keys[%d] of %d (length %d) = %#x, want %#x",
				dispatch.Active(), view.Layout(), i, len(values), len(value), keys[i], want)
		}
	}

	rows, reversedKeys := make([]uint32, len(values)), make([]uint64, len(values))
	for i := range rows {
		rows[i] = uint32(len(rows) - 1 - i)
	}
	dispatch.HashStringsAt(reversedKeys, view, rows)
	slices.Reverse(reversedKeys)
	if !slices.Equal(reversedKeys, keys[:len(values)]) {
		t.Fatalf("%v, layout %d: HashStringsAt keys = %x, want the HashStrings keys %x",
			dispatch.Active(), view.Layout(), reversedKeys, keys[:len(values)])
	}
}

func checkHeaderLayouts(t *testing.T, values [][]byte, keys []uint64) {
	t.Helper()
	stringKeys := make([]string, len(values))
	for i, value := range values {
		stringKeys[i] = string(value)
	}
	checkHashes(t, hashing.StringsOf(values), values, keys)
	checkHashes(t, hashing.StringsOf(stringKeys), values, keys)
	checkHashEach(t, values, keys)
	checkHashEach(t, stringKeys, keys)
}

func checkHashEach[T string | []byte](t *testing.T, values []T, keys []uint64) {
	t.Helper()
	clear(keys)
	dispatch.HashEach(keys, values)
	for i, value := range values {
		if want := xxhash.Sum64([]byte(value)); keys[i] != want {
			t.Fatalf("%v: HashEach of %T: keys[%d] of %d (length %d) = %#x, want %#x",
				dispatch.Active(), value, i, len(values), len(value), keys[i], want)
		}
	}
}

func computeOffsets[O int32 | int64](values [][]byte) []O {
	offsets := []O{0}
	for i, value := range values {
		offsets = append(offsets, offsets[i]+O(len(value)))
	}
	return offsets
}

// stringCounts has values below and above the lane count, the kernel's internal block size and maxChunkKeys.
var stringCounts = []int{1, 7, 8, 9, 15, 16, 24, 31, 127, 128, 129, 144, 1023, 1024, 1049}

func TestHashStringsAtEveryLength(t *testing.T) {
	input := newRandomBytes(4096)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		arena := kerneltest.NewArena(t, len(input))
		for _, edge := range kerneltest.Edges {
			guarded := kerneltest.CopyToEdge(arena, edge, input)
			var all [][]byte
			for length := range hashing.MaxKernelBytes + 3 {
				ends := [][]byte{guarded[:length], guarded[len(guarded)-length:]}
				// A batch of one length skips the kernel passes that only other lengths need.
				checkHeaderLayouts(t, slices.Repeat(ends, 8), make([]uint64, 16))
				all = append(all, ends[0], nil, ends[1])
			}
			all = append(all, guarded)
			rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			// With a long string at either end, the batch would bypass the kernels.
			all = slices.Concat([][]byte{nil}, all, make([][]byte, 16))
			checkHeaderLayouts(t, all, make([]uint64, len(all)))
		}
	})
}

// Pure Go and AVX2 sort a batch by length if it begins with short strings of different lengths.
func TestHashStringsSortedByLength(t *testing.T) {
	input := newRandomBytes(2048)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		arena, keyArena := kerneltest.NewArena(t, len(input)), kerneltest.NewArena(t, 1<<15)
		for _, edge := range kerneltest.Edges {
			guarded := kerneltest.CopyToEdge(arena, edge, input)
			var values [][]byte
			for i := range 1100 {
				values = append(values, guarded[:i%40], guarded[len(guarded)-i%40:])
			}
			values[500] = guarded
			keys := make([]uint64, len(values))
			for _, count := range []int{96, 256, 512, 520, 1016, len(values)} {
				checkHeaderLayouts(t, values[:count], kerneltest.CopyToEdge(keyArena, edge, keys[:count]))
			}
			checkHashes(t, hashing.ViewOffsetStrings(bytes.Join(values, nil), computeOffsets[int32](values)), values,
				keys)
		}
	})
}

// The AVX2 kernel approximates a carry in XXH64's 1-byte step. The hash must be exact for all 256 byte values.
func TestHashStringsOfEveryByte(t *testing.T) {
	data := make([]byte, 256+16)
	for i := range data {
		data[i] = byte(i)
	}
	values, keys := slices.Collect(slices.Chunk(data, 1)), make([]uint64, len(data))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checkHashes(t, hashing.ViewFixedStrings(data, 1), values, keys)
		checkHeaderLayouts(t, values, keys)
	})
}

func TestHashStringsAtEveryCount(t *testing.T) {
	input, r := newRandomBytes(300*1049), rand.New(rand.NewPCG(3, 4))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		dataArena := kerneltest.NewArena(t, len(input))
		offsetArena := kerneltest.NewArena(t, 1<<14)
		keyArena := kerneltest.NewArena(t, 1<<14)
		for _, maxLength := range []int{0, 3, 20, 100, 300} {
			for _, n := range stringCounts {
				values, size := make([][]byte, n), 0
				for i := range values {
					values[i] = input[size:][:r.IntN(maxLength+1)]
					size += len(values[i])
				}
				for _, edge := range kerneltest.Edges {
					data := kerneltest.CopyToEdge(dataArena, edge, input[:size])
					keys := kerneltest.CopyToEdge(keyArena, edge, make([]uint64, n))
					offsets32 := kerneltest.CopyToEdge(offsetArena, edge, computeOffsets[int32](values))
					checkHashes(t, hashing.ViewOffsetStrings(data, offsets32), values, keys)
					offsets64 := kerneltest.CopyToEdge(offsetArena, edge, computeOffsets[int64](values))
					checkHashes(t, hashing.ViewOffsetStrings(data, offsets64), values, keys)
					checkHeaderLayouts(t, values, keys)
				}
			}
		}
	})
}

func TestHashFixedStrings(t *testing.T) {
	input := newRandomBytes(36 * 1049)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		dataArena, keyArena := kerneltest.NewArena(t, len(input)), kerneltest.NewArena(t, 1<<14)
		for width := 1; width <= hashing.MaxKernelBytes+1; width++ {
			counts := []int{32}
			if slices.Contains([]int{1, 5, 16, 23, 36}, width) {
				counts = stringCounts
			}
			for _, n := range counts {
				for _, edge := range kerneltest.Edges {
					data := kerneltest.CopyToEdge(dataArena, edge, input[:n*width])
					keys := kerneltest.CopyToEdge(keyArena, edge, make([]uint64, n))
					checkHashes(t, hashing.ViewFixedStrings(data, width), slices.Collect(slices.Chunk(data, width)),
						keys)
				}
			}
		}
	})
}

func TestHashStringsPanicsOnOutOfBoundsArguments(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		data := kerneltest.CopyToEdge(kerneltest.NewArena(t, 64), kerneltest.Tail, make([]byte, 64))
		hashPanics := func(keys int, view hashing.Strings) bool {
			return didPanic(func() { dispatch.HashStrings(make([]uint64, keys, 32), view) })
		}
		for _, index := range []int{0, 1, 16, 32} {
			for _, badOffset := range []int32{-1, math.MinInt32, 65, math.MaxInt32} {
				offsets32, offsets64 := make([]int32, 33), make([]int64, 33)
				offsets32[index], offsets64[index] = badOffset, int64(badOffset)<<32
				if !hashPanics(32, hashing.ViewOffsetStrings(data, offsets32)) {
					t.Errorf("HashStrings returned for offsets32[%d] = %d, want a panic", index, offsets32[index])
				}
				if !hashPanics(32, hashing.ViewOffsetStrings(data, offsets64)) {
					t.Errorf("HashStrings returned for offsets64[%d] = %d, want a panic", index, offsets64[index])
				}
			}
		}
		if !hashPanics(31, hashing.ViewFixedStrings(data, 2)) {
			t.Error("HashStrings returned for 32 strings with len(keys) = 31, want a panic")
		}
	})
}

func FuzzHashStrings(f *testing.F) {
	f.Add(bytes.Repeat([]byte("some words, some of equal length, and-one-that-takes-a-whole-stripe-of-32 "), 8),
		uint8(19))
	f.Fuzz(func(t *testing.T, input []byte, width uint8) {
		values := slices.Repeat(bytes.Split(input, []byte(" ")), 5)
		fixed := hashing.ViewFixedStrings(input, int(width)+1)
		for range kerneltest.IterateLevels {
			keys := make([]uint64, len(values)+len(input))
			checkHeaderLayouts(t, values, keys)
			checkHashes(t, hashing.ViewOffsetStrings(bytes.Join(values, nil), computeOffsets[int32](values)), values,
				keys)
			checkHashes(t, fixed, slices.Collect(slices.Chunk(input, int(width)+1))[:fixed.Len()], keys)
		}
	})
}
