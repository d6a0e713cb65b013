package parquet

import (
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// maxNewBytes is the largest filter that Arrow C++ and parquet-java write.
const maxNewBytes = 128 << 20

// SizeFor returns the bitset size in bytes of New(capacity, rate), or the error for
// arguments that are out of range. It allocates no bitset.
func SizeFor(capacity int, rate float64) (bytes int64, err error) {
	request, err := sizing.Limits{Kind: kind}.Check(capacity, rate, nil)
	if err != nil {
		return 0, err
	}
	for size := blockBytes; size <= maxNewBytes; size *= 2 {
		meetsRate := sizing.BlockedMeetsRate(uint64(capacity), uint64(size/blockBytes), request.RateBudget)
		if meetsRate && estimateArrowRate(capacity, size) < rate {
			return int64(size), nil
		}
	}
	return 0, fmt.Errorf("%s: %w: capacity %d at rate %v needs more than the %d MiB that Parquet readers accept; "+
		"package blocked supports larger filters",
		kind, filters.ErrParameter, capacity, rate, maxNewBytes>>20)
}

// estimateArrowRate is the rate that Arrow C++ expects for capacity values in size bytes. It assumes
// that all blocks have the same load, so it underestimates low false-positive rates.
//
// Arrow selects trunc(-8n / ln(1 - rate^(1/8))) bits, rounded up to a power of two. This is that
// formula solved for the rate, because math.Log and math.Pow differ between platforms.
func estimateArrowRate(capacity, size int) float64 {
	const steps = 1 << 50 // 1 - (1 - x/steps)^steps is 1 - e^-x.
	probability := sizing.ComputeUnionProbability(8*float64(capacity)/float64(8*size+1)/steps, steps)
	for range 3 {
		probability *= probability
	}
	return probability
}
