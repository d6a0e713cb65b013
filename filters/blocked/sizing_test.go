package blocked

import (
	"math"
	"testing"

	"github.com/winnow/winnow/filters/internal/sizing"
)

// Block counts must be platform-independent, because Merge requires equal table sizes.
func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct {
		keyCount   int
		rate       float64
		blockCount uint64
	}{
		{0, 0.01, 1},
		{1, 1e-08, 1},
		{100, 0.5, 2},
		{100, 1e-05, 22},
		{1000, 0.0001, 109},
		{15500, 0.01, 638},
		{990000, 0.0001, 101869},
		{63000000, 1e-06, 15966422},
		{1000000000, 0.01, 41297763},
	} {
		if got := computeBlockCount(c.keyCount, c.rate/sizing.BlockedMargin); got != c.blockCount {
			t.Errorf("computeBlockCount(%d, %v/BlockedMargin) = %d, want %d", c.keyCount, c.rate, got, c.blockCount)
		}
	}
}

func TestRateEqualsSumOverLoads(t *testing.T) {
	const blockCount = 1 << 10
	for _, keyCount := range []float64{1500, 4000, 25000, 100000} {
		var want float64
		probability := math.Pow(1-1.0/blockCount, keyCount)
		for blockLoad := 0.0; blockLoad < 400; blockLoad++ {
			want += probability * (math.Pow(1-math.Pow(31.0/32, blockLoad), 8) + blockLoad/(1<<32))
			probability *= (keyCount - blockLoad) / (blockLoad + 1) / (blockCount - 1)
		}
		if got := sizing.ComputeBlockedRate(uint64(keyCount), blockCount); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("ComputeBlockedRate(%v, %v) = %v, want %v ± 0.01%%", keyCount, blockCount, got, want)
		}
	}
}
