package ribbon_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/ribbon"
)

// computeSpaceOverhead returns the fraction by which f's table exceeds the given bits per key.
func computeSpaceOverhead(f *ribbon.Filter, bits int) float64 {
	stats := f.Stats()
	return 8*float64(stats.Bytes)/float64(stats.Keys)/float64(bits) - 1
}

func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct {
		keys  int
		rate  float64
		bytes int
	}{
		{0, 0.004, 0}, {1, 0.004, 81}, {56, 0.004, 81}, {57, 0.004, 97}, {300, 0.008, 297},
		{10_000, 0.6, 1305}, {10_000, 0.13, 3808}, {10_000, 3e-10, 40553}, {30_000, 0.004, 30496},
	} {
		got := mustBuild(t, conformance.MakeRandomKeys(1, c.keys), c.rate, filters.WithSeed(0)).Stats().Bytes
		if got != c.bytes {
			t.Errorf("%d keys at rate %v: Stats().Bytes = %d, want %d", c.keys, c.rate, got, c.bytes)
		}
	}
}

func TestEveryWidthMeetsRate(t *testing.T) {
	keys, probes := conformance.MakeRandomKeys(1, 2000), conformance.MakeRandomKeys(2, 200_000)
	if testing.Short() {
		probes = probes[:5000]
	}
	found := make([]bool, len(probes))
	for bits := 1; bits <= 32; bits++ {
		f, rate := mustBuild(t, keys, ribbon.RateFor(float64(bits))), math.Ldexp(1, -bits)
		conformance.MustContainAll(t, f, keys)
		got := f.Stats().Rate
		if math.Abs(got/rate-1) > 1e-6 || computeSpaceOverhead(f, bits) < 0 || computeSpaceOverhead(f, bits) > 0.2 {
			t.Errorf("%d bits: Stats().Rate = %v with overhead %v, want %v with overhead in [0, 0.2]",
				bits, got, computeSpaceOverhead(f, bits), rate)
		}
		mean := rate * float64(len(probes))
		hits := f.ContainsBatch(probes, found)
		if math.Abs(float64(hits)-mean) > 4.5*math.Sqrt(mean)+2 {
			t.Errorf("%d bits: ContainsBatch of non-members = %d, want %.1f ± %.1f",
				bits, hits, mean, 4.5*math.Sqrt(mean)+2)
		}
	}
}

func TestOverheadOfLargeSets(t *testing.T) {
	if testing.Short() {
		t.Skip("builds millions of keys")
	}
	keys := conformance.MakeRandomKeys(1, 1_000_000)
	// Each load factor has its highest overhead at the narrowest width that uses it.
	for _, bits := range []int{1, 2, 4, 8, 32} {
		f := mustBuild(t, keys, ribbon.RateFor(float64(bits)))
		conformance.MustContainAll(t, f, keys)
		if got := computeSpaceOverhead(f, bits); got > 0.02 {
			t.Errorf("computeSpaceOverhead(f, %d) = %v, want at most 0.02", bits, got)
		}
	}
}

// A weak seed would add layers, and so increase the size.
func TestSizeIsBoundedAtEveryKeyCount(t *testing.T) {
	sizeStep, setCount := 1, 20
	if testing.Short() {
		sizeStep, setCount = 61, 1
	}
	checkSize := func(n, set int) {
		keys := conformance.MakeRandomKeys(uint64(n*100+set), n)
		f, maxSize := mustBuild(t, keys, ribbon.RateFor(8)), conformance.Must(ribbon.SizeFor(n, ribbon.RateFor(8)))
		hits := f.ContainsBatch(keys, make([]bool, n))
		if hits != n || f.Stats().Bytes > min(n+n/50+200, int(maxSize)) {
			t.Fatalf("set %d: ContainsBatch = %d and Stats().Bytes = %d, want %d and at most %d",
				set, hits, f.Stats().Bytes, n, min(n+n/50+200, int(maxSize)))
		}
	}
	for n := 1; n <= 2000; n += sizeStep {
		checkSize(n, 0)
	}
	for set := range setCount {
		for n := 11_500; n <= 11_525; n += sizeStep {
			checkSize(n, set)
		}
		// A layer grows by one block after 56 keys, and then after every 16.
		for n := 56; n <= 1200; n += 16 * sizeStep {
			checkSize(n, set)
			checkSize(n+1, set)
		}
		// Larger sets are sorted in partitions.
		checkSize(24<<10, set)
		checkSize(24<<10+1, set)
	}
}

func TestBoundaryRatesSelectWidth(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 16)
	for rate, bits := range map[float64]int{0.99: 1, 0.5001: 1, 0.4999: 2, 0.003907: 8, 0.0039: 9, 2.33e-10: 32} {
		if got := mustBuild(t, keys, rate).Stats().Rate; math.Round(-math.Log2(got)) != float64(bits) {
			t.Errorf("Build at rate %v: Stats().Rate = %v, want a rate whose log2 rounds to -%d", rate, got, bits)
		}
	}
	for _, rate := range []float64{2.3e-10, 0x1p-32} {
		_, err := ribbon.Build(keys, rate)
		if !errors.Is(err, filters.ErrParameter) || !strings.Contains(err.Error(), "bloom") {
			t.Errorf("Build(keys, %v) error = %v, want ErrParameter containing %q", rate, err, "bloom")
		}
	}
}

// Small layers have the fewest free slots at small fingerprint widths, so these are the worst case for SizeFor.
func TestSizeForHoldsForEverySmallSet(t *testing.T) {
	for _, rate := range []float64{ribbon.RateFor(1), ribbon.RateFor(2)} {
		for n := range 400 {
			got := mustBuild(t, conformance.MakeRandomKeys(uint64(n), n), rate).Stats().Bytes
			if maxSize := conformance.Must(ribbon.SizeFor(n, rate)); int64(got) > maxSize {
				t.Errorf("%d keys at rate %v: Stats().Bytes = %d, want at most SizeFor = %d", n, rate, got, maxSize)
			}
		}
	}
}

func TestSizeForIsATightBound(t *testing.T) {
	for n, slack := range map[int]float64{
		0: 0, 1: 0, 56: 0, 150: 0, 312: 0.4, 3000: 0.07, 10_000: 0.02, 100_000: 0.008,
	} {
		keys := conformance.MakeRandomKeys(1, n)
		for _, bits := range []float64{1, 2, 3, 4, 32} {
			maxSize, err := ribbon.SizeFor(n, ribbon.RateFor(bits))
			got := int64(mustBuild(t, keys, ribbon.RateFor(bits)).Stats().Bytes)
			if err != nil || got > maxSize || float64(maxSize) > float64(got)*(1+slack) {
				t.Errorf("SizeFor(%d, RateFor(%v)) = %d, %v; want a size in [%d, %.1f], nil",
					n, bits, maxSize, err, got, float64(got)*(1+slack))
			}
		}
	}
	if _, err := ribbon.SizeFor(10, 0x1p-32); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("SizeFor(10, 0x1p-32) error = %v, want ErrParameter", err)
	}
}
