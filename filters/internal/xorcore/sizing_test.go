package xorcore

import (
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/fallback/xortable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/internal/sizing"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

func forEachKind(t *testing.T, test func(*testing.T, Kind)) {
	for _, k := range []Kind{Xor, Fuse} {
		t.Run(k.storedKind.String(), func(t *testing.T) { test(t, k) })
	}
}

func newSeededRequest(seed uint64) *extsort.Request {
	return &extsort.Request{Seed: seed, HasSeed: true}
}

// makeKeySet returns n keys that are disjoint from every other key set.
func makeKeySet(set, n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(set)<<32 | uint64(i)
	}
	return keys
}

func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct{ keys, xorCells, fuseCells, fuseSegment uint64 }{
		{1, 21, 21, 7},
		{100, 153, 153, 51},
		{1000, 1287, 1287, 429},
		{15500, 19143, 19143, 6381},
		{30000, 36939, 36352, 512},
		{100000, 122691, 117760, 1024},
		{990000, 1211289, 1126400, 4096},
		{10000000, 12224763, 11190272, 16384},
		{63000000, 76997925, 70320128, 32768},
		{maxUnshardedKeys, 2624294541, 2394423296, 131072},
	} {
		xor, fuse := selectXorShape(c.keys), selectFuseShape(c.keys)
		if xor.Cells() != c.xorCells || fuse.Cells() != c.fuseCells || fuse.Segment != c.fuseSegment {
			t.Errorf("%d keys: xor.Cells(), fuse.Cells(), fuse.Segment = %d, %d, %d; want %d, %d, %d",
				c.keys, xor.Cells(), fuse.Cells(), fuse.Segment, c.xorCells, c.fuseCells, c.fuseSegment)
		}
	}
}

func TestSelectCellBits(t *testing.T) {
	for budget, want := range map[float64]uint8{
		0.999: 1, 0.5: 1, 0.49: 2, 0.01: 7, 0.004: 8, 0.0039: 9, 2e-5: 16, 1.5e-8: 26, 1e-8: 28, 3e-9: 32,
	} {
		if got := selectCellBits(budget); got != want {
			t.Errorf("selectCellBits(%v) = %d, want %d", budget, got, want)
		}
	}
	if computeCellRate(xortable.MaxBits)+sizing.ComputeKeyCollisionRate(maxUnshardedKeys) > minRate {
		t.Errorf("rate of maxUnshardedKeys keys at MaxBits = %v, want at most minRate = %v",
			computeCellRate(xortable.MaxBits)+sizing.ComputeKeyCollisionRate(maxUnshardedKeys), minRate)
	}
}

func TestRateForSelectsEachWidth(t *testing.T) {
	forEachKind(t, func(t *testing.T, k Kind) {
		for bits := range uint8(xortable.MaxBits + 1) {
			rate := k.RateFor(float64(bits)*k.cellsPerKey + 0.1)
			for _, keys := range []int{1, maxUnshardedKeys} {
				got := selectCellBits(rate - sizing.ComputeKeyCollisionRate(keys))
				if xortable.IsValidWidth(bits) && got != bits {
					t.Errorf("%d keys: selectCellBits at RateFor result %v = %d, want %d", keys, rate, got, bits)
				}
			}
		}
	})
}

// checkRetries builds setCount sets of each size. It fails if one needs more than 4 retries, or if there is more than
// one retry per seven builds.
func checkRetries(t *testing.T, k Kind, sizes []int, setCount int) {
	t.Helper()
	var b testBuilder
	buildCount, retryCount := 0, 0
	for _, n := range sizes {
		for range setCount {
			buildCount++
			b.Borrow(makeKeySet(buildCount, n))
			first := config.ScrambleSeed(0)
			finalSeed, err := k.peelKeys(&b.Collector, &b.graph, newSeededRequest(first))
			if err != nil {
				t.Fatal(err)
			}
			failureCount := 0
			for seed := first; seed != finalSeed; seed = config.ScrambleSeed(seed) {
				failureCount++
			}
			retryCount += failureCount
			if failureCount > 4 {
				t.Errorf("peelKeys of %d keys: failureCount = %d, want at most 4", n, failureCount)
			}
		}
	}
	if retryCount > buildCount/7+1 {
		t.Errorf("%d builds: retryCount = %d, want at most %d", buildCount, retryCount, buildCount/7+1)
	}
	t.Logf("%d builds took %d retries", buildCount, retryCount)
}

func makeIntRange(low, high int) (sizes []int) {
	for n := low; n <= high; n++ {
		sizes = append(sizes, n)
	}
	return sizes
}

func TestEverySmallSizePeels(t *testing.T) {
	maxKeyCount := 2000
	if testing.Short() {
		maxKeyCount = 400
	}
	forEachKind(t, func(t *testing.T, k Kind) { checkRetries(t, k, makeIntRange(1, maxKeyCount), 1) })
}

// The published sizing of fuse filters fails under most seeds at these key counts.
func TestSizesNear11500Peel(t *testing.T) {
	setCount := 20
	if testing.Short() {
		setCount = 1
	}
	forEachKind(t, func(t *testing.T, k Kind) { checkRetries(t, k, makeIntRange(11500, 11525), setCount) })
}

// A table has its highest load just before it gains a segment. The worst case is the last such size before the segment
// length doubles.
func TestSizesAtShapeBoundariesPeel(t *testing.T) {
	exhaustiveLimit, maxKeyCount, setCount := 140_000, 2_200_000, 2
	if testing.Short() {
		exhaustiveLimit, maxKeyCount, setCount = 22_000, 40_000, 1
	}
	var sizes []int
	var previous [2]int
	for n, before := 2, selectFuseShape(1); n <= maxKeyCount; {
		// The shape is a step function of the key count, so a binary search finds the next shape boundary.
		n = int(sizing.FindSmallest(uint64(n), uint64(n)+before.Segment,
			func(n uint64) bool { return selectFuseShape(n) != before }))
		after := selectFuseShape(uint64(n))
		switch fused := before.StartMask|after.StartMask != 0; {
		case fused && n <= exhaustiveLimit:
			sizes = append(sizes, n-1, n)
		case fused && before.Segment != after.Segment:
			sizes = append(sizes, previous[0], previous[1], n-1, n)
		}
		before, previous = after, [2]int{n - 1, n}
	}
	checkRetries(t, Fuse, sizes, setCount)
}

func TestLargestTablesFit32Bits(t *testing.T) {
	xor, fuse := selectXorShape(maxUnshardedKeys), selectFuseShape(maxUnshardedKeys)
	starts := fuse.Span / fuse.Segment
	xorLength, fuseLength := xor.Cells()+sweepCells, 3*fuse.Segment+starts*(fuse.Segment+bucketPadding)
	if xorLength > math.MaxUint32 || fuseLength > math.MaxUint32 {
		t.Errorf("maxUnshardedKeys keys: xorLength = %d, fuseLength = %d; want both <= MaxUint32",
			xorLength, fuseLength)
	}
}

func TestSizeForEnforcesKeyCountLimits(t *testing.T) {
	if math.MaxInt == math.MaxInt32 {
		t.Skip("the limits are those of 64-bit platforms")
	}
	for _, c := range []struct {
		kind  Kind
		keys  int64
		rate  float64
		valid bool
	}{
		{Xor, maxUnshardedKeys, minRate, true}, {Xor, maxUnshardedKeys + 1, 0.004, false},
		{Fuse, 30e9, 0.004, true}, {Fuse, 31e9, 0.004, false}, {Fuse, 240e9, 0.6, true},
		{Fuse, maxUnshardedKeys, minRate, true}, {Fuse, 2 * maxUnshardedKeys, minRate, false},
	} {
		if size, err := c.kind.SizeFor(int(c.keys), c.rate); errors.Is(err, filters.ErrParameter) == c.valid {
			t.Errorf("%v: SizeFor(%d, %v) = %d, %v; want errors.Is(err, ErrParameter) = %t",
				c.kind.storedKind, c.keys, c.rate, size, err, !c.valid)
		}
	}
}

// With 2^8 starts of 2^12 cells, the third cell's index is the top 12 bits of a 32-bit fingerprint. Those bits must
// still match only by chance.
func TestWideCellsMatchOnlyByChance(t *testing.T) {
	if testing.Short() {
		t.Skip("the sample count is too high for -short")
	}
	var b testBuilder
	b.Borrow(makeKeySet(1, 931_000))
	_, err := Fuse.peelKeys(&b.Collector, &b.graph, newSeededRequest(1))
	if err != nil || countShiftedHashBits(b.graph.shape) != 44 {
		t.Fatalf("peelKeys error = %v, countShiftedHashBits(%+v) = %d; want nil, 44",
			err, b.graph.shape, countShiftedHashBits(b.graph.shape))
	}
	const samples, shared = 1 << 27, 12
	values, matches := b.graph.computeValues(32), 0
	for i := range uint64(samples) {
		hash := i<<37 | hashing.Mix(i, 2)>>27 // In table order, for speed.
		x, y, z := b.graph.shape.Locate(hash)
		matches += compiler.BoolToInt(uint32(values[x]^values[y]^values[z]^hash)>>(32-shared) == 0)
	}
	if excess := float64(matches)/(samples>>shared) - 1; excess > 0.025 {
		t.Errorf("top %d fingerprint bits: matches = %d, want at most 2.5%% above the expected %d",
			shared, matches, samples>>shared)
	}
}

func TestSizeForIsExact(t *testing.T) {
	forEachKind(t, func(t *testing.T, k Kind) {
		for _, n := range []int{0, 1, 1000, 30_000} {
			f, err := buildFilter(k, makeKeySet(1, n), 0.001, nil)
			size, sizeErr := k.SizeFor(n, 0.001)
			if err != nil {
				t.Errorf("buildFilter of %d keys: error = %v, want nil", n, err)
			} else if sizeErr != nil || size != int64(f.Stats().Bytes) {
				t.Errorf("SizeFor(%d, 0.001) = %d, %v; want %d, nil", n, size, sizeErr, f.Stats().Bytes)
			}
		}
		if _, err := k.SizeFor(-1, 0.01); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("SizeFor(-1) error = %v, want ErrParameter", err)
		}
	})
}
