package conformance

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/store"
)

func (s suite[T, F]) testParameters(t *testing.T) {
	keys := MakeRandomKeys(1, 10)
	for _, rate := range []float64{0, 1, -0.5, 2, math.NaN(), math.Inf(1), 1e-30} {
		_, err := s.build(keys, rate)
		checkErrorIs(t, "build at rate "+formatNumber(rate), err, filters.ErrParameter)
		if message := err.Error(); !strings.HasPrefix(message, s.Name+": ") ||
			!strings.Contains(message, formatNumber(rate)) {
			t.Errorf("build error = %q, want prefix %q and rate %v in the message", message, s.Name+": ", rate)
		}
	}
	for _, rate := range []float64{0.3, 0.9, 0.999999} {
		MustContainAll(t, s.mustBuild(t, keys, rate), keys)
	}
	_, err := s.build(keys, s.Rates[0], filters.WithMaxCapacity(9))
	checkErrorIs(t, "build of 10 keys with WithMaxCapacity(9)", err, filters.ErrParameter)
	if _, err := s.build(keys, s.Rates[0], filters.WithMaxCapacity(100)); (err == nil) != s.TakesMaxCapacity {
		t.Errorf("WithMaxCapacity(100): error = %v, want nil exactly if TakesMaxCapacity (%v)", err, s.TakesMaxCapacity)
	}
}

func (s suite[T, F]) testEmpty(t *testing.T) {
	probes := append(MakeRandomKeys(1, ScaleForShort(20000)), 0, math.MaxUint64)
	for _, rate := range append([]float64{0.5}, s.Rates...) {
		f := s.mustBuild(t, nil, rate)
		data := MustMarshal(t, f)
		loaded, err := store.View(data)
		if err != nil {
			t.Fatal(err)
		}
		mayContain := func(key uint64) bool { return store.MayContain(data, key) }
		if hitCount, viewHitCount := countHits(f, probes), countHits(loaded, probes); hitCount+viewHitCount > 0 {
			t.Errorf("empty filter, rate %v: ContainsBatch(probes) = %d, and %d after store.View; want 0, 0",
				rate, hitCount, viewHitCount)
		}
		if i := slices.IndexFunc(probes, f.Contains); i >= 0 {
			t.Errorf("empty filter, rate %v: Contains(%#x) = true, want false", rate, probes[i])
		}
		if i := slices.IndexFunc(probes, mayContain); i >= 0 {
			t.Errorf("empty filter, rate %v: store.MayContain(data, %#x) = true, want false", rate, probes[i])
		}
		if stats := f.Stats(); stats.Keys != 0 || stats.Rate != 0 {
			t.Errorf("empty filter, rate %v: Stats() = %+v, want Keys = 0 and Rate = 0", rate, stats)
		}
	}
}

func (s suite[T, F]) testEverySmallSize(t *testing.T) {
	for n := range ScaleForShort(600) {
		keys := MakeRandomKeys(uint64(n), n)
		MustContainAll(t, s.mustBuild(t, keys, s.Rates[n%len(s.Rates)]), keys)
	}
}

func (s suite[T, F]) testSeeds(t *testing.T) {
	keys, probes := MakeRandomKeys(1, 1000), MakeRandomKeys(2, 10000)
	build := func(opts ...filters.Option) F { return s.mustBuild(t, keys, 0.1, opts...) }
	if got, want := MustMarshal(t, build()), MustMarshal(t, build()); !bytes.Equal(got, want) {
		t.Errorf("two builds of %d keys with the default seed: MarshalBinary = %.80x and %.80x, want equal",
			len(keys), got, want)
	}
	first, second := build(filters.WithSeed(1)), build(filters.WithSeed(2))
	MustContainAll(t, second, keys)
	sharedHitCount := 0
	for _, key := range probes {
		if first.Contains(key) && second.Contains(key) {
			sharedHitCount++
		}
	}
	checkRate(t, "false positives shared by two seeds", sharedHitCount, len(probes), 0.1*0.1*1.2)
}

func (s suite[T, F]) testBatches(t *testing.T, rate float64) {
	members := append(MakeRandomKeys(1, ScaleForShort(5000)), 0, 1, math.MaxUint64)
	original := slices.Clone(members)
	f, probes := s.mustBuild(t, members, rate), makeMixedProbes(members)
	originalProbes := slices.Clone(probes)
	found := make([]bool, len(probes)+1)
	for _, n := range []int{0, 1, 7, 8, 9, 15, 16, 17, 31, 63, 64, 65, 255, 257, len(probes)} {
		for _, stale := range []bool{false, true} {
			copy(found, slices.Repeat([]bool{stale}, n+1))
			hits := f.ContainsBatch(probes[:n], found)
			for i, key := range probes[:n] {
				if found[i] != f.Contains(key) {
					t.Fatalf("ContainsBatch of %d keys: found[%d] = %t, want Contains(%#x) = %t",
						n, i, found[i], key, !found[i])
				}
				if found[i] {
					hits--
				}
			}
			if hits != 0 || found[n] != stale {
				t.Fatalf("ContainsBatch of %d keys: hit count minus true results = %d, found[n] = %t; want 0, %t",
					n, hits, found[n], stale)
			}
		}
	}
	if !slices.Equal(probes, originalProbes) || !slices.Equal(members, original) {
		t.Errorf("after the build and ContainsBatch: members unmodified = %t, probes unmodified = %t; want true, true",
			slices.Equal(members, original), slices.Equal(probes, originalProbes))
	}
	clear(members)
	MustContainAll(t, f, original)

	checkPanics(t, "ContainsBatch with len(found) < len(keys)", func() { f.ContainsBatch(probes[:40], found[:39]) })
	checkNoAllocation(t, "ContainsBatch", func() { f.ContainsBatch(probes, found) })
	checkNoAllocation(t, "Contains", func() { f.Contains(probes[0]) })
}

// testConcurrentReaders relies on the race detector to report a lookup that writes.
func (s suite[T, F]) testConcurrentReaders(t *testing.T) {
	keys := MakeRandomKeys(1, 1000)
	f := s.mustBuild(t, keys, s.Rates[0])
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			_, err := f.MarshalBinary()
			hitCount, isFound, keyCount := countHits(f, keys), f.Contains(keys[0]), f.Stats().Keys
			if err != nil || hitCount != len(keys) || !isFound || keyCount == 0 {
				t.Errorf("MarshalBinary error = %v, ContainsBatch(keys) = %d, Contains(keys[0]) = %t, "+
					"Stats().Keys = %d; want nil, %d, true, nonzero", err, hitCount, isFound, keyCount, len(keys))
			}
		})
	}
	readers.Wait()
}

func (s suite[T, F]) testDuplicateKeys(t *testing.T) {
	keys := MakeRandomKeys(1, 1000)
	want := s.mustBuild(t, keys, s.Rates[0]).Stats()
	for _, copyCount := range []int{2, 3, ScaleForShort(500)} {
		duplicated := slices.Repeat(keys, copyCount)
		f := s.mustBuild(t, duplicated, s.Rates[0])
		MustContainAll(t, f, keys)
		if got := f.Stats(); got.Keys != len(keys) || got.Bytes > want.Bytes+want.Bytes/50 {
			t.Errorf("copyCount %d: Stats() = %+v, want Keys = %d and Bytes <= %d",
				copyCount, got, len(keys), want.Bytes+want.Bytes/50)
		}
		if !slices.Equal(duplicated, slices.Repeat(keys, copyCount)) {
			t.Errorf("copyCount %d: build modified its keys argument, want it unchanged", copyCount)
		}
	}
}
