package conformance

import (
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
)

// checkRate fails if falsePositives exceeds rate * probeCount by more than the sampling error.
func checkRate(t *testing.T, description string, falsePositives, probeCount int, rate float64) {
	t.Helper()
	mean := rate * float64(probeCount)
	if float64(falsePositives) > mean+4.5*math.Sqrt(mean)+3 {
		t.Errorf("%s: falsePositives = %d in %d probes at rate %v, want at most %.0f",
			description, falsePositives, probeCount, rate, mean+4.5*math.Sqrt(mean)+3)
	}
}

// Multiples of weakStride cancel the mixer's first step, x ^ x>>33, and their hashes are correlated.
// The rate is correct on average over seeds, but under one seed it deviates by about ten times the
// sampling error. No other stride 2^k+1 from 2^20 to 2^44 does.
const weakStride = 1<<33 + 1

func makeMultiples(stride uint64, n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(i) * stride
	}
	return keys
}

func (s suite[T, F]) testRate(t *testing.T) {
	memberCount, probeCount := ScaleForShort(50000), ScaleForShort(400000)
	patterns := map[string][]uint64{"random": MakeRandomKeys(1, memberCount+probeCount)}
	for name, stride := range map[string]uint64{
		"sequential": 1, "stride 2^12": 1 << 12, "stride 2^32+1": 1<<32 + 1, "stride 2^33+1": weakStride,
		"stride 2^44": 1 << 44,
	} {
		patterns[name] = makeMultiples(stride, memberCount+probeCount)
	}
	for _, rate := range s.Rates {
		for name, keys := range patterns {
			f := s.mustBuild(t, keys[:memberCount], rate)
			if countHits(f, keys[:memberCount]) != memberCount {
				t.Fatalf("%s keys at rate %v: ContainsBatch of members = %d, want %d",
					name, rate, countHits(f, keys[:memberCount]), memberCount)
			}
			// tolerance covers the deviation of one table's actual rate from the expected rate, and the error of Stats.
			tolerance := 1 + 4/math.Sqrt(float64(memberCount))*math.Log(1/rate)/2
			stats, falsePositives := f.Stats(), countHits(f, keys[memberCount:])
			checkRate(t, name+" keys", falsePositives, probeCount, rate*tolerance)
			if keys[1] == weakStride {
				s.checkStatsRateOverSeeds(t, keys[:memberCount/100], keys[memberCount/100:][:probeCount/200], rate,
					tolerance)
			} else {
				checkRate(t, name+" keys against Stats.Rate", falsePositives, probeCount, stats.Rate*tolerance)
			}

			countError := math.Abs(float64(stats.Keys - memberCount))
			maxRate, maxCountError := rate*tolerance, 0.05*float64(memberCount)
			if !s.NeverFull {
				maxRate = rate
				if !s.EvictsKeys {
					maxCountError = 0
				}
			}
			if stats.Kind != s.Name || stats.Capacity < memberCount || stats.TargetRate != rate ||
				stats.Rate > maxRate || countError > maxCountError {
				t.Errorf("%s keys: Stats() = %+v; want Kind = %q, Capacity >= %d, TargetRate = %v, Rate <= %v, "+
					"Keys within %v of %d", name, stats, s.Name, memberCount, rate, maxRate, maxCountError, memberCount)
			}
		}
	}
}

// checkStatsRateOverSeeds checks Stats.Rate where false positives are not independent. Seeds are independent,
// so the variance between them estimates the sampling error.
func (s suite[T, F]) checkStatsRateOverSeeds(t *testing.T, members, probes []uint64, rate, tolerance float64) {
	seeds := MakeRandomKeys(2, ScaleForShort(500))
	var excess, squares float64
	for _, seed := range seeds {
		f := s.mustBuild(t, members, rate, filters.WithSeed(seed))
		difference := float64(countHits(f, probes)) - f.Stats().Rate*tolerance*float64(len(probes))
		excess, squares = excess+difference, squares+difference*difference
	}
	if deviation := math.Sqrt(squares - excess*excess/float64(len(seeds))); excess > 4.5*deviation+3 {
		t.Errorf("rate %v, %d seeds: false positives in excess of Stats.Rate = %.0f, want at most %.0f",
			rate, len(seeds), excess, 4.5*deviation+3)
	}
}

// testRateOfSmallFilters averages over many sets, since one small table's rate
// varies widely.
func (s suite[T, F]) testRateOfSmallFilters(t *testing.T) {
	setCount, probes := ScaleForShort(500), MakeRandomKeys(0, 500)
	for _, n := range []int{1, 3, 10, 100} {
		falsePositives := 0
		for set := range setCount {
			seed := uint64(set + 1)
			falsePositives += countHits(s.mustBuild(t, MakeRandomKeys(seed, n), 0.02, filters.WithSeed(seed)), probes)
		}
		checkRate(t, formatNumber(float64(n))+" keys", falsePositives, setCount*len(probes),
			0.02*(1+3/math.Sqrt(float64(setCount))))
	}
}

// testRateOfEachSmallFilter checks that about 1% of key sets at most raise a small filter's rate above 1.5 times the
// target. It measures high rates with probes. At lower rates it uses Stats.Rate, which it also checks.
func (s suite[T, F]) testRateOfEachSmallFilter(t *testing.T) {
	const probedRate = 0.02
	setCount, probes := ScaleForShort(600), MakeRandomKeys(0, 10_000)
	for _, rate := range []float64{probedRate, 1e-3, 1e-4, 1e-5} {
		if rate < s.MinRate {
			break
		}
		for _, keyCount := range []int{1, 3, 10, 30, 100, 300} {
			outlierCount := 0
			for set := range setCount {
				f := s.mustBuild(t, MakeRandomKeys(uint64(set+1), keyCount), rate)
				if rate == probedRate && set%4 == 0 {
					falsePositives := countHits(f, probes)
					checkRate(t, "one small filter against Stats.Rate", falsePositives, len(probes), 1.1*f.Stats().Rate)
				}
				if f.Stats().Rate > 1.5*rate {
					outlierCount++
				}
			}
			if outlierCount > max(setCount/100, 2) {
				t.Errorf("%d sets of %d keys: outlierCount (Stats().Rate > 1.5 * %v) = %d, want at most %d",
					setCount, keyCount, rate, outlierCount, max(setCount/100, 2))
			}
		}
	}
}

func (s suite[T, F]) testSpace(t *testing.T) {
	keys := MakeRandomKeys(1, ScaleForShort(100000))
	measureBytes := func(keys []uint64, rate float64) float64 {
		return float64(s.mustBuild(t, keys, rate).Stats().Bytes)
	}
	// A table rounded up to a power of two would fail at one of these fractions.
	for _, fraction := range []float64{0.55, 0.75} {
		got := measureBytes(keys[:int(fraction*float64(len(keys)))], s.Rates[0]) / measureBytes(keys, s.Rates[0])
		if math.Abs(got-fraction) > 0.08 {
			t.Errorf("Stats().Bytes ratio of a subset to all keys = %.2f, want within 0.08 of fraction %v",
				got, fraction)
		}
	}
	if s.RateFor == nil {
		return
	}
	for _, bits := range []float64{math.NaN(), math.Inf(-1), 0, 0.5, 1e9, math.Inf(1)} {
		if _, err := s.build(keys[:100], s.RateFor(bits)); err != nil {
			t.Errorf("build at RateFor(%v): error = %v, want nil", bits, err)
		}
	}
	// No table has fewer bits per key than the smallest layout, and slack covers the overhead of small tables.
	smallest, slack := measureBytes(keys, 0.999)*8/float64(len(keys)), 1+30/math.Sqrt(float64(len(keys)))
	for _, bits := range []float64{8, 12.5, 20, 40} {
		if got := measureBytes(keys, s.RateFor(bits)) * 8 / float64(len(keys)); got > max(bits*slack, smallest) {
			t.Errorf("RateFor(%v): bits per key = %.2f, want at most %.2f", bits, got, max(bits*slack, smallest))
		}
	}
}
