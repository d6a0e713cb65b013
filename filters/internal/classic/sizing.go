package classic

import (
	"fmt"
	"math"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// OriginalTolerance is the factor by which SelectShape lets the original library's shape exceed the rate.
// The libraries round the probe count, so even their largest filters give 1.004% for 1%, and a different
// shape there would only prevent merging with them.
const OriginalTolerance = 1.02

// An OriginalSize is what the original library computes from a capacity and a rate. It is not validated.
type OriginalSize struct{ BitCount, ProbeCount float64 }

// ComputeOptimalBits returns -valueCount * ln(rate) / ln(2)^2, with the operations in the order that all three
// libraries use.
func ComputeOptimalBits(valueCount int, rate float64) float64 {
	ln2 := float64(math.Ln2)
	return float64(-float64(valueCount)*Log(rate)) / float64(ln2*ln2)
}

// RoundUpToWords rounds bitCount up to a multiple of 64.
func RoundUpToWords(bitCount float64) float64 { return 64 * math.Ceil(bitCount/64) }

// ValidateOriginal returns the shape of the original library's filter, or filters.ErrParameter if the
// arguments or their result are out of range.
func (f *Format) ValidateOriginal(scheme Scheme, original OriginalSize, capacity int, rate float64) (Shape, error) {
	var problem string
	switch {
	case capacity < 0:
		problem = fmt.Sprintf("capacity %d is negative", capacity)
	case !(rate > 0 && rate < 1):
		problem = fmt.Sprintf("rate %v is not between 0 and 1", rate)
	case original.ProbeCount > float64(f.MaxProbeCount):
		problem = fmt.Sprintf("rate %v needs %v probes, above the format's limit of %d",
			rate, original.ProbeCount, f.MaxProbeCount)
	case original.BitCount < 1:
		problem = fmt.Sprintf("capacity %d at rate %v gives a bit count of 0, below the minimum of 1", capacity, rate)
	case !f.isInRange(original):
		return Shape{}, f.newTooLargeError(capacity, rate, f.MaxWordCount)
	default:
		return original.toShape(scheme), nil
	}
	return Shape{}, fmt.Errorf("%s: %w: %s", f.Kind, filters.ErrParameter, problem)
}

func (f *Format) isInRange(s OriginalSize) bool {
	return s.BitCount >= 1 && s.BitCount <= float64(64*f.MaxWordCount) && s.ProbeCount <= float64(f.MaxProbeCount)
}

func (s OriginalSize) toShape(scheme Scheme) Shape {
	return Shape{Scheme: scheme, ProbeCount: uint64(s.ProbeCount), BitCount: uint64(s.BitCount)}
}

// SelectShape returns the original library's shape if that meets the rate, and otherwise the smallest that does.
func (f *Format) SelectShape(scheme Scheme, original OriginalSize, capacity int, rate float64) (Shape, error) {
	if _, err := (sizing.Limits{Kind: f.Kind}).Check(capacity, rate, nil); err != nil {
		return Shape{}, err
	}
	valueCount := uint64(max(capacity, 1))
	if minRate := float64(valueCount) * f.CollisionRate; rate <= minRate {
		return Shape{}, fmt.Errorf("%s: %w: rate %v is not above %.2g, the rate of hash collisions at capacity %d",
			f.Kind, filters.ErrParameter, rate, minRate, capacity)
	}
	if f.isInRange(original) && f.meetsRate(original.toShape(scheme), valueCount, rate, OriginalTolerance) {
		return original.toShape(scheme), nil
	}
	maxWordCount := f.MaxWordCount
	if scheme == Folded32 {
		maxWordCount = maxFolded32Bits / 64
	}
	// Odd numbers of words give the lowest rates, and rates that decrease monotonically with the size.
	pairLimit := (maxWordCount + 1) / 2
	best, minPairCount := Shape{}, pairLimit
	for probeIndex := range min(uint64(math.Round(-Log(rate)/math.Ln2))+1, f.MaxProbeCount) {
		makeShape := func(pairCount uint64) Shape {
			return Shape{Scheme: scheme, ProbeCount: probeIndex + 1, BitCount: 64 * (2*pairCount + 1)}
		}
		pairCount := sizing.FindSmallest(0, minPairCount, func(pairCount uint64) bool {
			return f.meetsRate(makeShape(pairCount), valueCount, rate, 1)
		})
		if pairCount < minPairCount {
			best, minPairCount = makeShape(pairCount), pairCount
		}
	}
	if minPairCount == pairLimit {
		return Shape{}, f.newTooLargeError(capacity, rate, maxWordCount)
	}
	return best, nil
}

// CheckSize returns the bytes in a table of shape s, or filters.ErrParameter if that is above the platform's limit.
func (f *Format) CheckSize(s Shape) (int64, error) { return alloc.CheckSize(f.Kind, 8*s.WordCount()) }

// meetsRate reports whether a filter of valueCount values is within tolerance times rate on average, and within
// sizing.MaxRateDeviation times rate for nearly every set of values.
func (f *Format) meetsRate(s Shape, valueCount uint64, rate, tolerance float64) bool {
	bitCount, probeCount := s.computeEffectiveBits(), valueCount*s.ProbeCount
	meanFill := sizing.ComputeUnionProbability(1/float64(bitCount), probeCount)
	highFill := sizing.EstimateHighFill(probeCount, bitCount)
	return f.estimateTotalRate(s, meanFill, float64(valueCount)) <= float64(rate*tolerance) &&
		f.estimateTotalRate(s, highFill, float64(valueCount)) <= float64(rate*sizing.MaxRateDeviation)
}

// computeEffectiveBits returns the size of a uniformly probed table in which two probes coincide as often as
// they do in s. It is below s.BitCount for Folded32, whose 2^31 terms do not divide evenly among the bits.
func (s Shape) computeEffectiveBits() uint64 {
	if s.Scheme != Folded32 {
		return s.BitCount
	}
	termsPerBit, extraTermCount := maxFolded32Bits/s.BitCount, maxFolded32Bits%s.BitCount
	sumOfSquares := s.BitCount*termsPerBit*termsPerBit + extraTermCount*(2*termsPerBit+1)
	return maxFolded32Bits * maxFolded32Bits / sumOfSquares
}

func (f *Format) estimateTotalRate(s Shape, fill, valueCount float64) float64 {
	return min(f.EstimateRate(s, fill)+float64(valueCount*f.CollisionRate), 1)
}

func (f *Format) newTooLargeError(capacity int, rate float64, maxWordCount uint64) error {
	return fmt.Errorf("%s: %w: capacity %d at rate %v needs a table above the format's limit of %d words",
		f.Kind, filters.ErrParameter, capacity, rate, maxWordCount)
}

// Log returns the natural logarithm of x. Unlike that of math.Log, its result is bit-identical on every platform. It
// sums the series of 2*atanh((m-1)/(m+1)).
func Log(x float64) float64 {
	m, exponent := math.Frexp(x)
	if m < math.Sqrt2/2 {
		m, exponent = m+m, exponent-1
	}
	s := (m - 1) / (m + 1)
	var sum float64
	for n := 23.0; n > 0; n -= 2 {
		sum = float64(sum*float64(s*s)) + 2/n
	}
	return float64(float64(exponent)*math.Ln2) + float64(s*sum)
}
