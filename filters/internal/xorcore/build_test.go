package xorcore

import (
	"bytes"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/fallback/xortable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/internal/kerneltest"
)

// orderedFillKeyCount is a key count at which a fuse table is filled in order.
const orderedFillKeyCount = minOrderedFillCells * 9 / 10

// A testBuilder has the state of a public Builder.
type testBuilder struct {
	extsort.Collector
	graph Graph
}

func buildFilter(k Kind, keys []uint64, rate float64, opts []filters.Option) (Filter, error) {
	var b testBuilder
	b.Borrow(keys)
	return k.Build(&b.Collector, &b.graph, rate, opts)
}

// mustBuild returns the stored form of a filter after checking that it contains keys.
func mustBuild(t *testing.T, k Kind, keys []uint64, rate float64) []byte {
	t.Helper()
	f, err := buildFilter(k, keys, rate, nil)
	return checkBuildResult(t, f, err, keys)
}

func checkBuildResult(t *testing.T, f Filter, err error, keys []uint64) []byte {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if hits := f.ContainsBatch(keys, make([]bool, len(keys))); hits != len(keys) {
		t.Fatalf("ContainsBatch of members = %d, want %d", hits, len(keys))
	}
	var stored bytes.Buffer
	if _, err := f.WriteTo(&stored); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

func TestDuplicatesAndOrderDoNotAffectBytes(t *testing.T) {
	forEachKind(t, func(t *testing.T, k Kind) {
		keys := makeKeySet(1, 1000)
		want := mustBuild(t, k, keys, 0.004)
		// From 128 copies a cell's count overflows, and at 257 it would be 1 again.
		for _, copies := range []int{1, 2, 3, 127, 128, 129, 256, 257, 500} {
			inputs := [][]uint64{append(slices.Repeat(keys[:1], copies-1), keys...)}
			if copies <= 3 || copies == 500 && !testing.Short() {
				inputs = append(inputs, slices.Repeat(keys, copies))
			}
			for _, input := range inputs {
				slices.Reverse(input)
				before := slices.Clone(input)
				if got := mustBuild(t, k, input, 0.004); !bytes.Equal(got, want) {
					t.Errorf("%d copies, len(input) = %d: WriteTo output = %.80x, want that without duplicates, %.80x",
						copies, len(input), got, want)
				}
				if !slices.Equal(input, before) {
					t.Errorf("%d copies, len(input) = %d: Build modified input, want it unchanged", copies, len(input))
				}
			}
		}
	})
}

func TestDuplicatesInOrderedFill(t *testing.T) {
	keys := makeKeySet(1, orderedFillKeyCount)
	if shape := selectFuseShape(orderedFillKeyCount); shape.Cells() < minOrderedFillCells {
		t.Fatalf("shape %+v: Cells() = %d, want at least %d", shape, shape.Cells(), minOrderedFillCells)
	}
	want := mustBuild(t, Fuse, keys, 0.004)
	// These duplicate counts cause a peeling failure, a cell count overflow and a bucket overflow, respectively.
	for _, extra := range []int{1, 129, 5000} {
		got := mustBuild(t, Fuse, append(slices.Repeat(keys[:1], extra), keys...), 0.004)
		if !bytes.Equal(got, want) {
			t.Errorf("Build with %d duplicates of keys[0]: WriteTo output = %.80x, want %.80x", extra, got, want)
		}
	}
}

// A hash of zero equals an empty cell's sum.
func TestExtremeHashes(t *testing.T) {
	forEachKind(t, func(t *testing.T, k Kind) {
		for n := range 50 {
			keys := append(makeKeySet(n+1, n), kerneltest.MakeKeyWithHash(0, config.ScrambleSeed(0)),
				kerneltest.MakeKeyWithHash(math.MaxUint64, config.ScrambleSeed(0)))
			f, err := buildFilter(k, keys, minRate, []filters.Option{filters.WithSeed(0)})
			checkBuildResult(t, f, err, keys)
		}
	})
}

func TestReusedBuilderEqualsBuild(t *testing.T) {
	sizes := []int{3000, 0, 1, 30_000, 700, orderedFillKeyCount, 5, orderedFillKeyCount + 5000}
	if testing.Short() {
		sizes = sizes[:5]
	}
	forEachKind(t, func(t *testing.T, k Kind) {
		var b testBuilder
		for set, n := range sizes {
			keys := makeKeySet(set, n)
			b.Add(&k.Policy, math.MaxUint64)
			b.Reset()
			b.AddBatch(&k.Policy, keys[:n/2])
			for _, key := range keys[n/2-set%2*n/4:] {
				b.Add(&k.Policy, key)
			}
			f, err := k.Build(&b.Collector, &b.graph, 0.01, nil)
			got, want := checkBuildResult(t, f, err, keys), mustBuild(t, k, keys, 0.01)
			if !bytes.Equal(got, want) || b.Len() != 0 {
				t.Errorf("reused Builder, %d keys: stored bytes equal a new build's = %t, Len() = %d; want true, 0",
					n, bytes.Equal(got, want), b.Len())
			}
		}
	})
}

func TestFailedBuildKeepsKeys(t *testing.T) {
	tooSmall := Xor
	tooSmall.shape = func(keys uint64) xortable.Shape { return xortable.NewShape(1, uint32(keys)/3+1) }
	keys := makeKeySet(1, 300)
	var b testBuilder
	b.AddBatch(&Xor.Policy, keys)
	_, err := Xor.Build(&b.Collector, &b.graph, 1e-12, nil)
	if !errors.Is(err, filters.ErrParameter) || !strings.Contains(err.Error(), "bloom") {
		t.Errorf("Build at rate 1e-12: error = %v, want ErrParameter that contains \"bloom\"", err)
	}
	if _, err := tooSmall.Build(&b.Collector, &b.graph, 0.01, nil); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("Build with an undersized table: error = %v, want ErrParameter", err)
	}
	f, err := Xor.Build(&b.Collector, &b.graph, 0.01, nil)
	checkBuildResult(t, f, err, keys)
}

func TestScratchMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("the last chunk of keys dominates the memory at the key count of a short test")
	}
	measureScratch := func(build func() (Filter, error)) (scratch int) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		f, err := build()
		runtime.ReadMemStats(&after)
		if err != nil {
			t.Fatal(err)
		}
		return int(after.TotalAlloc-before.TotalAlloc) - f.Stats().Bytes
	}
	keys := makeKeySet(1, 2<<20)
	forEachKind(t, func(t *testing.T, k Kind) {
		var b testBuilder
		buildWithBuilder := func() (Filter, error) {
			b.AddBatch(&k.Policy, keys)
			return k.Build(&b.Collector, &b.graph, 0.004, nil)
		}
		got := measureScratch(buildWithBuilder)
		if got > 24*len(keys) {
			t.Errorf("a new Builder allocated %.2f bytes per key, want at most 24", float64(got)/float64(len(keys)))
		}
		const page = 8 << 10 // The allocator rounds up the table's allocation size to a multiple of page.
		got = measureScratch(buildWithBuilder)
		if got > page+1024 {
			t.Errorf("a reused Builder allocated %d bytes in addition to the table, want at most %d", got, page+1024)
		}
	})
}
