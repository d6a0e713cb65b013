package bloomcore_test

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/bloomcore"
	"github.com/winnow/winnow/filters/internal/conformance"
)

type filter[F filters.Adder] interface {
	filters.Adder
	Merge(F) error
}

// A constructor creates a filter that is built on a bloomcore.Table.
type constructor[F filter[F]] func(int, float64, ...filters.Option) (F, error)

func TestBloom(t *testing.T)    { constructor[*bloom.Filter](bloom.New).runSubtests(t) }
func TestCounting(t *testing.T) { constructor[*counting.Filter](counting.New).runSubtests(t) }

func (k constructor[F]) runSubtests(t *testing.T) {
	t.Run("SmallFiltersMeetLowRate", k.testSmallFiltersMeetLowRate)
	t.Run("TableAbove2To32Bits", k.testTableAbove2To32Bits)
	t.Run("OverfilledRateIsNearOne", k.testOverfilledRateIsNearOne)
	t.Run("IncompatibleMergeLeavesFilterUnchanged", k.testIncompatibleMergeLeavesFilterUnchanged)
	t.Run("EveryProbeCount", k.testEveryProbeCount)
}

func (k constructor[F]) newFilterWithKeys(
	t *testing.T, keys []uint64, capacity int, rate float64, opts ...filters.Option,
) F {
	t.Helper()
	f, err := k(capacity, rate, opts...)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.AddBatch(keys); conformance.IgnoreOverCapacity(err) != nil {
		t.Fatalf("AddBatch of %d keys: error = %v, want nil or ErrOverCapacity", len(keys), err)
	}
	return f
}

func (k constructor[F]) testSmallFiltersMeetLowRate(t *testing.T) {
	const rate = 1e-6
	setCount := 1000
	if testing.Short() {
		setCount = 50
	}
	probes := conformance.MakeRandomKeys(0, 10000)
	found := make([]bool, len(probes))
	for _, n := range []int{1, 10, 100} {
		falsePositives := 0
		for set := range uint64(setCount) {
			f := k.newFilterWithKeys(t, conformance.MakeRandomKeys(set+1, n), n, rate, filters.WithSeed(set))
			falsePositives += f.ContainsBatch(probes, found)
		}
		if mean := rate * float64(setCount*len(probes)); float64(falsePositives) > mean+3*math.Sqrt(mean)+2 {
			t.Errorf("sets of %d keys: falsePositives = %d, want at most %.1f",
				n, falsePositives, mean+3*math.Sqrt(mean)+2)
		}
	}
}

// A setBitCounter counts the set bits in each 64 MiB written to it.
type setBitCounter struct {
	writtenBytes int
	setBitCounts [16]uint64
}

func (c *setBitCounter) Write(p []byte) (int, error) {
	c.setBitCounts[c.writtenBytes>>26] += alloc.CountSetBits(p)
	c.writtenBytes += len(p)
	return len(p), nil
}

func (k constructor[F]) testTableAbove2To32Bits(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 650 MiB of memory")
	}
	const regionCount, sampleCapacity = 10, 100_000
	bytesPerKey := float64(k.newFilterWithKeys(t, nil, sampleCapacity, 0.01).Stats().Bytes) / sampleCapacity
	keys := conformance.MakeRandomKeys(1, 200_000)
	f := k.newFilterWithKeys(t, keys, int(1.005*(regionCount<<26)/bytesPerKey), 0.01)
	conformance.MustContainAll(t, f, keys)

	var c setBitCounter
	if _, err := f.WriteTo(&c); err != nil {
		t.Fatal(err)
	}
	setBitCounts := c.setBitCounts[:regionCount]
	if slices.Min(setBitCounts) == 0 || float64(slices.Max(setBitCounts)) > 1.03*float64(slices.Min(setBitCounts)) {
		t.Errorf("setBitCounts per 64 MiB = %v, want all nonzero and within 3%% of each other", setBitCounts)
	}
	if stats := f.Stats(); math.Abs(float64(stats.Keys-len(keys))) > 100 || !(stats.Rate > 0 && stats.Rate < 1e-15) {
		t.Errorf("Stats() = %+v, want Keys within 100 of %d and 0 < Rate < 1e-15", stats, len(keys))
	}
}

func (k constructor[F]) testOverfilledRateIsNearOne(t *testing.T) {
	stats := k.newFilterWithKeys(t, conformance.MakeRandomKeys(1, 100_000), 5000, 0.01).Stats()
	if stats.Rate < 0.99 || stats.Rate > 1 || stats.Keys < 50_000 || stats.Keys > 200_000 {
		t.Errorf("100,000 keys at capacity 5,000: Stats() = %+v, want Rate 0.99 to 1 and Keys 50,000 to 200,000", stats)
	}
}

func (k constructor[F]) testIncompatibleMergeLeavesFilterUnchanged(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 200)
	f := k.newFilterWithKeys(t, keys[:100], 1000, 0.01)
	before := conformance.MustMarshal(t, f)
	others := map[string]F{
		"size": k.newFilterWithKeys(t, keys[100:], 2000, 0.01),
		"seed": k.newFilterWithKeys(t, keys[100:], 1000, 0.01, filters.WithSeed(1)),
	}
	for capacity := 490; capacity < 510; capacity++ {
		for _, rate := range []float64{0.99e-4, 1e-4, 1.01e-4} {
			if other := k.newFilterWithKeys(t, keys[100:], capacity, rate); other.Stats().Bytes == f.Stats().Bytes {
				others["number of probes"] = other
			}
		}
	}
	if len(others) != 3 {
		t.Fatalf("len(others) = %d, want 3: no filter has the same size and a different probe count", len(others))
	}
	for difference, other := range others {
		err := f.Merge(other)
		if !errors.Is(err, filters.ErrIncompatible) || !bytes.Equal(conformance.MustMarshal(t, f), before) {
			t.Errorf("Merge with a different %s: error = %v, f unchanged = %t; want ErrIncompatible, true",
				difference, err, bytes.Equal(conformance.MustMarshal(t, f), before))
		}
	}
}

// testEveryProbeCount exceeds each filter's capacity, so that non-member lookups also end at the last probes.
func (k constructor[F]) testEveryProbeCount(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 900)
	members, found := keys[:300], make([]bool, len(keys))
	for rate := 0.6; rate > 1e-15; rate /= 2 {
		f := k.newFilterWithKeys(t, members, len(members)/5, rate)
		conformance.MustContainAll(t, f, members)
		reference := k.newFilterWithKeys(t, nil, len(members)/5, rate)
		for _, key := range members {
			if err := reference.Add(key); conformance.IgnoreOverCapacity(err) != nil {
				t.Fatalf("rate %v: Add(%#x) = %v, want nil or ErrOverCapacity", rate, key, err)
			}
		}
		got, want := conformance.MustMarshal(t, f), conformance.MustMarshal(t, reference)
		if !bytes.Equal(got, want) {
			t.Fatalf("rate %v: MarshalBinary after AddBatch = %.80x, want that of a loop over Add, %.80x",
				rate, got, want)
		}
		for _, batchSize := range []int{30, len(keys)} {
			for first := 0; first < len(keys); first += batchSize {
				f.ContainsBatch(keys[first:first+batchSize], found[first:])
			}
			for i, key := range keys {
				if found[i] != f.Contains(key) {
					t.Fatalf("rate %v, batchSize %d: ContainsBatch found[%d] = %t, want Contains(%#x) = %t",
						rate, batchSize, i, found[i], key, !found[i])
				}
			}
		}
	}
}

// Shards merge only if every platform and release gives them the same size and probe count.
func TestGoldenSizes(t *testing.T) {
	for _, want := range []struct {
		capacity                       int
		rate                           float64
		probes, bitBytes, counterBytes int
	}{
		{0, 0.01, 4, 8, 8},
		{1, 1e-6, 16, 8, 24},
		{100, 1e-6, 18, 368, 1464},
		{1000, 0.5, 1, 184, 728},
		{1000, 1e-15, 45, 9040, 36144},
		{15_500, 0.1, 3, 9320, 37272},
		{990_000, 0.01, 6, 1190064, 4760248},
		{1_000_000, 0.001, 9, 1803128, 7212496},
		{1_000_000, 1e-9, 27, 5409392, 21637552},
	} {
		bits, bitsErr := bloomcore.Bits.New(want.capacity, want.rate, nil)
		counters, countersErr := bloomcore.Counters.New(want.capacity, want.rate, nil)
		if err := errors.Join(bitsErr, countersErr); err != nil {
			t.Fatal(err)
		}
		got := want
		got.probes, got.bitBytes, got.counterBytes = bits.ProbeCount, len(bits.Cells), len(counters.Cells)
		if got != want {
			t.Errorf("Bits.New and Counters.New: sizes = %+v, want %+v", got, want)
		}
	}
}
