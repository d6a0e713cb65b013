package cuckoo

import (
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/filters"
)

// The stored bytes depend on the sizes, so the sizes must be the same on every platform.
func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct {
		keyCount         uint64
		rate             float64
		bucketIndexCount uint32
		tagBits          uint8
	}{
		{0, 0.01, 15, 8},
		{100, 1e-8, 28, 29},
		{15500, 0.00013, 2062, 16},
		{990000, 0.0001, 151067, 16},
		{990000, 0.000097, 131649, 17},
		{maxCapacity, 0.0001, 1063829788, 17},
		{990000, 0.002, 131649, 12},
		{990000, 0.0018, 134343, 12},
		{63000000, 0.5, 8377660, 8},
		{1000000000, 1e-6, 132978724, 23},
		{maxCapacity, 9.5e-9, 1063829788, 30},
	} {
		got, err := selectFixedShape(c.keyCount, c.rate)
		if err != nil || got != (cuckootable.Shape{BucketIndexCount: c.bucketIndexCount, TagBits: c.tagBits}) {
			t.Errorf("selectFixedShape(%d, %v) = %+v, %v; want BucketIndexCount %d, TagBits %d",
				c.keyCount, c.rate, got, err, c.bucketIndexCount, c.tagBits)
		}
	}
	if _, err := selectShape("cuckoo", maxCapacity+1, 0.01); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("selectShape(maxCapacity+1) returned error %v, want ErrParameter", err)
	}
}

func TestGrowingPlanMeetsRateAtMaxCapacity(t *testing.T) {
	for _, capacity := range []int{0, 1, 256, 1000, 7629, 7630, 1e6, 1e9} {
		for _, rate := range []float64{0.5, 0.01, 1e-6, 1e-8} {
			p, err := newGrowingPlan(capacity, rate, nil)
			limit := uint64(p.initialCapacity) << p.initialFold
			if want := max(capacity, minInitialCapacity); err != nil || !p.shape.IsValid() || p.capacity() != want {
				t.Fatalf("newGrowingPlan(%d, %v) = %+v, %v; want a valid shape with capacity() = %d, and nil",
					capacity, rate, p, err, want)
			}
			if p.initialFold < defaultDoublings && 2*limit <= maxCapacity {
				t.Fatalf("newGrowingPlan(%d, %v): initialFold = %d, limit = %d; want initialFold >= %d or limit > %d",
					capacity, rate, p.initialFold, limit, defaultDoublings, uint64(maxCapacity)/2)
			}
			bucketIndexCount := uint64(p.shape.BucketIndexCount)
			got := computeExpectedRate(limit, bucketIndexCount, p.shape.TagBits) + float64(limit)*0x1p-64
			if got > rate || bucketIndexCount < computeMinBucketIndexCount(limit) {
				t.Errorf("capacity %d, %d keys: expected rate = %v, BucketIndexCount = %d; want <= %v and >= %d",
					capacity, limit, got, bucketIndexCount, rate, computeMinBucketIndexCount(limit))
			}
		}
	}
	p, err := newGrowingPlan(0, 1e-8, []filters.Option{filters.WithMaxCapacity(math.MaxInt32)})
	if err != nil || !p.shape.IsValid() || uint64(p.initialCapacity)<<p.initialFold < math.MaxInt32 ||
		p.capacity() > 2*minInitialCapacity {
		t.Errorf("newGrowingPlan with WithMaxCapacity(MaxInt32) = %+v, %v; "+
			"want a valid shape, initialCapacity<<initialFold >= MaxInt32, capacity() <= %d, and nil",
			p, err, 2*minInitialCapacity)
	}
}

func TestRateForIsInverseOfSizing(t *testing.T) {
	const keyCount = 1_000_000
	for bits := 8.6; bits < 31; bits += 0.3 {
		shape, err := selectFixedShape(keyCount, RateFor(bits))
		if got := float64(shape.Bytes()) * 8 / keyCount; err != nil || math.Abs(got-bits) > 0.01 {
			t.Errorf("selectFixedShape at RateFor(%v): %v bits per key, error %v; want %v ± 0.01, nil",
				bits, got, err, bits)
		}
	}
}
