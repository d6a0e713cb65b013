package dispatch_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/kerneltest"
)

// An xxh3Checker compares XXH3HashGroup with the library, with its arguments next to guard pages.
type xxh3Checker struct{ headerArena, hashArena kerneltest.Arena }

func newXXH3Checker(t *testing.T) xxh3Checker {
	const size = 3 * dispatch.XXH3GroupValues * int(unsafe.Sizeof([]byte{}))
	return xxh3Checker{kerneltest.NewArena(t, size), kerneltest.NewArena(t, size)}
}

// checkGroup checks the first group of values, both as byte slices and as strings.
func (c xxh3Checker) checkGroup(t *testing.T, edge kerneltest.Edge, values [][]byte, seed uint64) {
	t.Helper()
	strings := make([]string, len(values))
	for i, value := range values {
		strings[i] = unsafe.String(unsafe.SliceData(value), len(value))
	}
	c.checkHashes(t, edge, values, seed)
	c.checkHashes(t, edge, strings, seed)
}

func (c xxh3Checker) checkHashes[T string | []byte](t *testing.T, edge kerneltest.Edge, values []T, seed uint64) {
	t.Helper()
	const initialHash = 0x0123456789abcdef
	count := min(len(values), dispatch.XXH3GroupValues)
	hashes := kerneltest.CopyToEdge(c.hashArena, edge, slices.Repeat([]uint64{initialHash}, count))
	skipped := dispatch.XXH3HashGroup(hashes, kerneltest.CopyToEdge(c.headerArena, edge, values), seed)
	usesKernel := dispatch.Active() != dispatch.Go && count >= 32
	var expectedSkipped uint64
	for i, value := range values[:count] {
		expected := xxh3.HashSeed([]byte(value), seed)
		if !usesKernel || i >= count&^3 || len(value) == 0 || len(value) > 128 {
			expected = initialHash
			expectedSkipped |= 1 << i
		}
		if hashes[i] != expected {
			t.Fatalf("XXH3HashGroup: %T of length %d, seed %#x: hashes[%d] = %#x, expected %#x",
				value, len(value), seed, i, hashes[i], expected)
		}
	}
	if skipped != expectedSkipped {
		t.Fatalf("XXH3HashGroup(%T) of %d values: skipped = %#x, expected %#x",
			values, len(values), skipped, expectedSkipped)
	}
}

func newXXH3Input(size int) []byte {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestXXH3HashGroupMatchesLibraryAtEveryLength(t *testing.T) {
	data, seeds := newXXH3Input(300), []uint64{0x243f6a8885a308d3}
	if !testing.Short() {
		seeds = append(seeds, 0, 1, 1<<63, math.MaxUint64)
	}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checker, arena := newXXH3Checker(t), kerneltest.NewArena(t, len(data))
		for length := range len(data) + 1 {
			for _, edge := range kerneltest.Edges {
				values := slices.Repeat([][]byte{kerneltest.CopyToEdge(arena, edge, data[len(data)-length:])}, 32)
				for _, seed := range seeds {
					checker.checkGroup(t, edge, values, seed)
				}
			}
		}
	})
}

func TestXXH3HashGroupMatchesLibraryAtMixedLengths(t *testing.T) {
	data := newXXH3Input(1024)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checker, random := newXXH3Checker(t), rand.New(rand.NewPCG(1, 2))
		for count := range 2*dispatch.XXH3GroupValues + 4 {
			for _, maxLength := range []int{4, 32, 140, 600} {
				values := make([][]byte, count)
				for i := range values {
					values[i] = data[random.IntN(len(data)-maxLength):][:random.IntN(maxLength+1)]
				}
				for _, edge := range kerneltest.Edges {
					checker.checkGroup(t, edge, values, random.Uint64())
				}
			}
		}
	})
}

func TestXXH3HashGroupRejectsTooManyHashes(t *testing.T) {
	for _, counts := range []struct{ hashCount, valueCount int }{{8, 7}, {68, 68}} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%+v: XXH3HashGroup returned, expected a panic", counts)
				}
			}()
			dispatch.XXH3HashGroup(make([]uint64, counts.hashCount), make([]string, counts.valueCount), 0)
		}()
	}
}
