package extsort_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/keyset"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/xor"
	"github.com/winnow/winnow/internal/cpulevel"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

const (
	// maxSmallKeys replaces extsort.MaxSmallBuildKeys, and largeKeyCount is above it.
	maxSmallKeys  = 1 << 13
	largeKeyCount = 20_000

	versionOffset = 4
)

// A kind is the API that fuse and ribbon share.
type kind struct {
	name       string
	build      func(keys []uint64, rate float64, opts ...filters.Option) (filters.Filter, error)
	newBuilder func(opts ...filters.Option) (builder, error)
	sizeFor    func(keys int, rate float64) (int64, error)
}

type collector interface {
	Add(key uint64)
	AddBatch(keys []uint64)
	Len() int
	Err() error
	Reset()
}

type builder struct {
	collector
	build func(rate float64, opts ...filters.Option) (filters.Filter, error)
}

type buildFunc[F filters.Filter] = func(keys []uint64, rate float64, opts ...filters.Option) (F, error)

func adaptBuild[F filters.Filter](build buildFunc[F]) buildFunc[filters.Filter] {
	return func(keys []uint64, rate float64, opts ...filters.Option) (filters.Filter, error) {
		return build(keys, rate, opts...)
	}
}

func adaptNewBuilder[F filters.Filter, B interface {
	collector
	Build(float64, ...filters.Option) (F, error)
}](newBuilder func(...filters.Option) (B, error)) func(...filters.Option) (builder, error) {
	return func(opts ...filters.Option) (builder, error) {
		b, err := newBuilder(opts...)
		build := func(rate float64, opts ...filters.Option) (filters.Filter, error) { return b.Build(rate, opts...) }
		return builder{b, build}, err
	}
}

var kinds = []kind{
	{"fuse", adaptBuild(fuse.Build), adaptNewBuilder(fuse.NewBuilder), fuse.SizeFor},
	{"ribbon", adaptBuild(ribbon.Build), adaptNewBuilder(ribbon.NewBuilder), ribbon.SizeFor},
}

// forEachKind runs a test with the threshold of large builds lowered.
func forEachKind(t *testing.T, test func(*testing.T, kind)) {
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, maxSmallKeys)()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { test(t, k) })
	}
}

func (k kind) buildStored(t *testing.T, keys []uint64, rate float64, opts ...filters.Option) []byte {
	t.Helper()
	f, err := k.build(keys, rate, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return conformance.MustMarshal(t, f)
}

// buildStoredWithBuilder adds half of the keys with Add, and the rest with AddBatch.
func (k kind) buildStoredWithBuilder(t *testing.T, keys []uint64, rate float64, opts ...filters.Option) []byte {
	t.Helper()
	b := conformance.Must(k.newBuilder(opts...))
	for _, key := range keys[:len(keys)/2] {
		b.Add(key)
	}
	b.AddBatch(keys[len(keys)/2:])
	if b.Len() != len(keys) {
		t.Fatalf("Builder.Len() = %d, want %d; Err() = %v", b.Len(), len(keys), b.Err())
	}
	f, err := b.build(rate)
	if err != nil || b.Len() != 0 {
		t.Fatalf("Build error = %v, Len() = %d; want nil, 0", err, b.Len())
	}
	return conformance.MustMarshal(t, f)
}

func TestBytesDependOnlyOnKeySet(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		for n, version := range map[int]byte{3: 1, maxSmallKeys: 1, maxSmallKeys + 1: 2} {
			keys := conformance.MakeRandomKeys(1, n)
			want := k.buildStored(t, keys, 0.004)
			conformance.MustContainAll(t, conformance.Must(store.View(want)), keys)
			if want[versionOffset] != version {
				t.Errorf("%d keys: format version = %d, want %d", n, want[versionOffset], version)
			}
			for name, input := range map[string][]uint64{
				"sorted":         slices.Sorted(slices.Values(keys)),
				"twice":          slices.Repeat(keys, 2),
				"a frequent key": append(slices.Repeat(keys[:1], 3*maxSmallKeys), keys...),
			} {
				if got := k.buildStored(t, input, 0.004, filters.WithWorkers(5)); !bytes.Equal(got, want) {
					t.Errorf("%d keys, input %q: MarshalBinary after Build = %.80x, want %.80x", n, name, got, want)
				}
				// These scratch limits allow one and two workers respectively, and keep few keys in memory.
				for _, scratch := range []int64{300 << 10, 470 << 10} {
					opts := []filters.Option{filters.WithWorkers(2), filters.WithScratch(scratch, t.TempDir())}
					if got := k.buildStoredWithBuilder(t, input, 0.004, opts...); !bytes.Equal(got, want) {
						t.Errorf("%d keys, input %q, scratch %d: MarshalBinary after Builder.Build = %.80x, want %.80x",
							n, name, scratch, got, want)
					}
				}
			}
		}
	})
}

func TestLargeFiltersOfEachWidth(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, largeKeyCount)
	nonMembers := conformance.MakeRandomKeys(2, conformance.ScaleForShort(200_000))
	found := make([]bool, len(nonMembers))
	forEachKind(t, func(t *testing.T, k kind) {
		for _, bits := range []int{1, 3, 8, 13, 32} {
			rate := math.Ldexp(1.6, -bits)
			data := k.buildStored(t, keys, rate)
			f := conformance.Must(store.Read(bytes.NewReader(data)))
			if stats := f.Stats(); !bytes.Equal(conformance.MustMarshal(t, f), data) || stats.Keys != len(keys) {
				t.Errorf("%d bits, round trip: stored bytes equal = %t, Stats().Keys = %d; want true, %d",
					bits, bytes.Equal(conformance.MustMarshal(t, f), data), stats.Keys, len(keys))
			}
			for level := range kerneltest.IterateLevels {
				conformance.MustContainAll(t, f, keys)
				mean := math.Ldexp(float64(len(nonMembers)), -bits)
				hits := f.ContainsBatch(nonMembers, found)
				if math.Abs(float64(hits)-mean) > 4.5*math.Sqrt(mean)+1 {
					t.Errorf("%d bits, level %v: ContainsBatch(nonMembers) = %d, want within %.1f of %.1f",
						bits, level, hits, 4.5*math.Sqrt(mean)+1, mean)
				}
				for i, key := range nonMembers[:500] {
					if found[i] != f.Contains(key) || found[i] != store.MayContain(data, key) ||
						!store.MayContain(data, keys[i]) {
						t.Fatalf("%d bits, %v, index %d: non-member ContainsBatch, Contains, MayContain = %t, %t, %t, "+
							"want equal; member MayContain = %t, want true",
							bits, level, i, found[i], f.Contains(key), store.MayContain(data, key),
							store.MayContain(data, keys[i]))
					}
				}
			}
		}
	})
}

// The files are small because MaxSmallBuildKeys is lowered.
func TestStoredFilesOfVersion2(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 2*maxSmallKeys)
	forEachKind(t, func(t *testing.T, k kind) {
		for _, rate := range []float64{0.004, 0.13} {
			built := k.buildStored(t, keys, rate, filters.WithSeed(0))
			path := filepath.Join("..", "..", k.name, "testdata", fmt.Sprintf("v2-filter-%v.winnow", rate))
			if *conformance.ShouldUpdateTestdata {
				if err := os.WriteFile(path, built, 0o666); err != nil {
					t.Fatal(err)
				}
			}
			data := conformance.Must(os.ReadFile(path))
			conformance.MustContainAll(t, conformance.Must(store.View(data)), keys)
			if !bytes.Equal(built, data) {
				t.Errorf("MarshalBinary after Build = %.80x, want the contents of %s, %.80x", built, path, data)
			}
		}
	})
}

func TestSimilarSetsHaveIndependentFalsePositives(t *testing.T) {
	nonMembers := conformance.MakeRandomKeys(2, 20_000)
	test := func(t *testing.T, k kind) {
		base := makeSequentialKeys(largeKeyCount)[10:]
		for _, n := range []int{1000, len(base)} {
			var falsePositives []uint64
			// The first two key sets have the same sum, and the third differs from the second only by key 0.
			for i, extra := range [][]uint64{{0, 1, 4}, {0, 2, 3}, {2, 3}} {
				f := conformance.Must(k.build(append(extra, base[:n]...), 0.07))
				before := falsePositives
				falsePositives = slices.DeleteFunc(slices.Clone(nonMembers),
					func(key uint64) bool { return !f.Contains(key) })
				sharedCount := f.ContainsBatch(before, make([]bool, len(before)))
				if i > 0 && sharedCount > len(before)/10 {
					t.Errorf("%d keys, set %d: false positives shared with the previous set = %d, want at most %d",
						n, i, sharedCount, len(before)/10)
				}
			}
		}
	}
	forEachKind(t, test)
	t.Run("xor", func(t *testing.T) { test(t, kind{build: adaptBuild(xor.Build)}) })
}

// Each filter of a cascade contains the false positives of the previous one.
func TestCascadesTerminate(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		// Many small cascades exercise the last few levels, where sets can recur.
		for set, n := range append(slices.Repeat([]int{20}, 100), largeKeyCount) {
			keys := conformance.MakeRandomKeys(uint64(set), 2*n)
			for depth, in, out := 0, keys[:n], keys[n:]; len(in) > 0; depth++ {
				if depth == 50 {
					t.Fatalf("set %d, depth %d: len(in) = %d, len(out) = %d; want len(in) = 0",
						set, depth, len(in), len(out))
				}
				f := conformance.Must(k.build(in, 0.51))
				in, out = slices.DeleteFunc(out, func(key uint64) bool { return !f.Contains(key) }), in
			}
		}
	})
}

func TestKeysClusteredInOnePartition(t *testing.T) {
	keys := make([]uint64, largeKeyCount)
	for i := range keys {
		keys[i] = hashing.Unmix(uint64(i), extsort.BaseSortSeed)
	}
	forEachKind(t, func(t *testing.T, k kind) {
		// Ribbon bumps all keys to a seeded layer. They exceed the capacity of a fuse shard.
		f, err := k.build(keys, 0.004)
		if k.name == "ribbon" && err == nil {
			conformance.MustContainAll(t, conformance.Must(store.View(conformance.MustMarshal(t, f))), keys)
		} else if k.name == "ribbon" || !errors.Is(err, filters.ErrParameter) {
			t.Errorf("Build error = %v, want nil for ribbon and ErrParameter for fuse", err)
		}
	})
}

func TestLargeBuilderKeepsKeysAfterRejectedRate(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, largeKeyCount)
	forEachKind(t, func(t *testing.T, k kind) {
		b := conformance.Must(k.newBuilder(filters.WithScratch(0, t.TempDir()), filters.WithSeed(3)))
		b.AddBatch(keys[100:])
		if _, err := b.build(0x1p-32); !errors.Is(err, filters.ErrParameter) || b.Err() != nil {
			t.Fatalf("Build error = %v, Err() = %v; want ErrParameter, nil", err, b.Err())
		}
		b.AddBatch(keys[:200])
		got := conformance.MustMarshal(t, conformance.Must(b.build(0.01)))
		if want := k.buildStored(t, keys, 0.01, filters.WithSeed(3)); !bytes.Equal(got, want) {
			t.Errorf("MarshalBinary of Builder.Build after a rejected rate = %.80x, want %.80x", got, want)
		}
	})
}

func TestMissingDirectoryIsAnErrorUntilReset(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, largeKeyCount)
	forEachKind(t, func(t *testing.T, k kind) {
		scratch := filters.WithScratch(300<<10, filepath.Join(t.TempDir(), "missing"))
		if _, err := k.build(keys, 0.01, scratch); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("Build error = %v, want ErrNotExist", err)
		}
		b := conformance.Must(k.newBuilder(scratch))
		b.AddBatch(keys)
		b.Add(1)
		for range 2 {
			if _, err := b.build(0.01); !errors.Is(err, os.ErrNotExist) || !errors.Is(b.Err(), os.ErrNotExist) {
				t.Errorf("Builder.Build error = %v, Err() = %v; want ErrNotExist for both", err, b.Err())
			}
		}
		// Duplicates are removed in memory, so these keys need no temporary file.
		b.Reset()
		b.AddBatch(slices.Repeat(keys[:100], 300))
		f, err := b.build(0.01)
		if err != nil {
			t.Errorf("Build after Reset: error = %v, want nil", err)
		} else if keyCount := f.Stats().Keys; keyCount != 100 {
			t.Errorf("Build after Reset: Stats().Keys = %d, want 100", keyCount)
		}
	})
}

func TestProgressReportsEachPhase(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		var phases []string
		var last, lastTotal int
		k.buildStoredWithBuilder(t, conformance.MakeRandomKeys(1, largeKeyCount), 0.01, filters.WithWorkers(3),
			filters.WithProgress(func(phase string, done, total int) {
				if done == 0 && last == lastTotal {
					phases = append(phases, phase)
				} else if done != last+1 || total != lastTotal {
					t.Errorf("phase %s: progress = %d/%d, want %d/%d", phase, done, total, last+1, lastTotal)
				}
				last, lastTotal = done, total
			}))
		if !slices.Equal(phases, []string{"sorting", "solving"}) || last != lastTotal {
			t.Errorf("phases = %q, final progress = %d/%d; want [sorting solving], %d/%d",
				phases, last, lastTotal, lastTotal, lastTotal)
		}
	})
}

// countStartedGoroutines counts the goroutines that the process starts during work.
func countStartedGoroutines(t *testing.T, work func()) uint64 {
	runtime.GC() // The first collection starts goroutines of its own.
	sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	work()
	metrics.Read(sample)
	return sample[0].Value.Uint64() - before
}

func TestBuildCanLowerTheBuildersWorkers(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		b, keys := conformance.Must(k.newBuilder(filters.WithWorkers(4))), makeSequentialKeys(largeKeyCount)
		b.AddBatch(keys)
		started := countStartedGoroutines(t, func() {
			conformance.MustContainAll(t, conformance.Must(b.build(0.01, filters.WithWorkers(1))), keys)
		})
		if started != 0 {
			t.Errorf("Build started %d goroutines, want 0", started)
		}
	})
}

func TestSmallBuildsStartNoGoroutine(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		for _, n := range []int{100, maxSmallKeys, maxSmallKeys + 1} {
			// The first scratch limit is about the minimum that allows two workers.
			for _, scratch := range []int64{470 << 10, 1 << 30} {
				keys := makeSequentialKeys(n)
				opts := []filters.Option{filters.WithWorkers(4), filters.WithScratch(scratch, t.TempDir())}
				started := countStartedGoroutines(t, func() {
					k.buildStored(t, keys, 0.01, opts...)
					k.buildStoredWithBuilder(t, keys, 0.01, opts...)
				})
				if (started > 0) != (n > maxSmallKeys) {
					t.Errorf("%d keys, scratch %d: countStartedGoroutines = %d, "+
						"want nonzero exactly if the key count > %d", n, scratch, started, maxSmallKeys)
				}
			}
		}
	})
}

// A Set's order must not be that of a large build, where the first keys would all map to the first partitions of the
// table.
func TestBuildFromTheFirstKeysOfAKeyset(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		var set keyset.Set
		defer set.Reset()
		var keys []uint64
		if err := errors.Join(set.AddBatch(makeSequentialKeys(2*largeKeyCount)), set.Each(func(batch []uint64) error {
			keys = append(keys, batch...)
			return nil
		})); err != nil {
			t.Fatal(err)
		}
		got := len(k.buildStored(t, keys[:largeKeyCount], 0.01))
		want := len(k.buildStored(t, makeSequentialKeys(largeKeyCount), 0.01))
		if got > want+want/20 {
			t.Errorf("len(MarshalBinary()) = %d for the first keys of Set.Each, want at most %d", got, want+want/20)
		}
	})
}

func TestInvalidOptions(t *testing.T) {
	forEachKind(t, func(t *testing.T, k kind) {
		for i, opt := range []filters.Option{
			filters.WithWorkers(0), filters.WithScratch(-1, ""), filters.WithMaxCapacity(9),
		} {
			_, builderErr := k.newBuilder(opt)
			_, buildErr := k.build(nil, 0.01, opt)
			if !errors.Is(builderErr, filters.ErrParameter) || !errors.Is(buildErr, filters.ErrParameter) {
				t.Errorf("option %d: NewBuilder error = %v, Build error = %v; want ErrParameter",
					i, builderErr, buildErr)
			}
		}
	})
	for i, opt := range []filters.Option{
		filters.WithWorkers(1), filters.WithScratch(1, ""), filters.WithProgress(func(string, int, int) {}),
	} {
		if _, err := xor.Build(nil, 0.01, opt); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("option %d: xor.Build error = %v, want ErrParameter", i, err)
		}
	}
}

func TestSizeForOfLargeSets(t *testing.T) {
	if testing.Short() {
		t.Skip("builds millions of keys")
	}
	keys := makeSequentialKeys(extsort.MaxSmallBuildKeys + 1)
	for _, k := range kinds {
		f := conformance.Must(k.build(keys, 0.004))
		size, maxSize := int64(f.Stats().Bytes), conformance.Must(k.sizeFor(len(keys), 0.004))
		smallBuildSize := conformance.Must(k.sizeFor(len(keys)-1, 0.004))
		if size > maxSize || maxSize > size+size/200 || size > smallBuildSize+smallBuildSize/100 {
			t.Errorf("%s: Stats().Bytes = %d, SizeFor(%d) = %d; want Bytes <= %d and SizeFor 0 to 0.5%% above Bytes",
				k.name, size, len(keys), maxSize, smallBuildSize+smallBuildSize/100)
		}
		if hitCount := f.ContainsBatch(keys, make([]bool, len(keys))); hitCount != len(keys) {
			t.Errorf("%s: ContainsBatch(keys) = %d, want %d", k.name, hitCount, len(keys))
		}
	}
}
