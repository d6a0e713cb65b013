package blockcore

import (
	"bytes"
	"math"
	"slices"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/compiler"
)

// The rate of the filter that counts the distinct keys is within these limits. A lower rate would use more
// memory than the count needs, and a higher rate would make the count imprecise.
const (
	minCountingRate = 0.001
	maxCountingRate = 0.05
)

// Build returns a filter from newFilter, which is the New of l's kind, that contains keys. Its capacity is
// an upper bound on the number of distinct keys, and within a few percent of it.
//
// It adds the keys to a filter of capacity len(keys), which counts the distinct keys at batch throughput. That filter
// is the result, unless a smaller table is sufficient for the distinct key count.
func Build[F filters.Deduper](
	l *Layout, newFilter func(int, float64, ...filters.Option) (F, error),
	keys []uint64, rate float64, opts []filters.Option,
) (none F, _ error) {
	if _, err := l.Check(0, rate, opts); err != nil {
		return none, err
	}
	countingRate := min(max(rate, minCountingRate), maxCountingRate)
	f, err := newFilter(len(keys), countingRate, opts...)
	if err != nil {
		return none, err
	}
	absentCount, err := addAndCountAbsent(f, keys)
	if err != nil {
		return none, err
	}
	capacity := len(keys)
	if !isNearlyAll(absentCount, len(keys)) {
		capacity = min(absentCount+l.boundFalsePositives(absentCount, len(keys), countingRate), len(keys))
	}
	if isNearlyAll(capacity, len(keys)) && rate == countingRate {
		return f, nil
	}
	f, err = newFilter(capacity, rate, opts...)
	if err != nil {
		return none, err
	}
	_, err = f.AddBatch(keys)
	return f, err
}

// isNearlyAll reports whether distinctCount is within 2% of keyCount.
func isNearlyAll(distinctCount, keyCount int) bool { return distinctCount >= keyCount-keyCount/50 }

// addAndCountAbsent adds keys to f, and returns how many were absent.
func addAndCountAbsent(f filters.Deduper, keys []uint64) (absentCount int, _ error) {
	var buffer [1024]bool
	for subBatch := range slices.Chunk(keys, len(buffer)) {
		absent := buffer[:len(subBatch)]
		if _, err := f.AddIfAbsentBatch(compiler.NoEscape(subBatch), compiler.NoEscape(absent)); err != nil {
			return 0, err
		}
		absentCount += bytes.Count(compiler.BoolsAsBytes(absent), []byte{1})
	}
	return absentCount, nil
}

// boundFalsePositives bounds how many distinct keys a filter of the given capacity and target rate reported
// as present, while it reported absentCount others as absent.
func (l *Layout) boundFalsePositives(absentCount, capacity int, rate float64) int {
	// The rate grows superlinearly with the key count, so finalRate/2 is an upper bound on its mean over the adds.
	finalRate := l.ComputeRate(uint64(absentCount), l.ComputeBlockCount(capacity, rate))
	mean := float64(float64(absentCount)*finalRate) / 2
	// The false-positive count is binomial. The offset makes the bound zero if even one false positive is
	// improbable.
	return int(math.Ceil(mean + float64(4*math.Sqrt(mean)) - 0.05))
}
