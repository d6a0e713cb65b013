package spark

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic/classictest"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestConformance(t *testing.T) {
	t.Run("V1", func(t *testing.T) { classictest.TestFilter(t, kind, NewV1[int64], classictest.MakeIntegers) })
	t.Run("V2", func(t *testing.T) { classictest.TestFilter(t, kind, New[int64], classictest.MakeIntegers) })
}

func TestSizeFor(t *testing.T) { classictest.CheckSizeFor(t, SizeFor, New[int64]) }

func TestNoAllocation(t *testing.T) {
	classictest.CheckNoAllocation(t, New[int32], 1000)
	classictest.CheckNoAllocation(t, New[int64], 1000)
	classictest.CheckNoAllocation(t, New[string], "a string that is too long for a buffer on the stack")
	classictest.CheckNoAllocation(t, New[[]byte], []byte("bytes"))
}

func TestLongValuesAllowPreemption(t *testing.T) {
	kerneltest.CheckPreemptible(t, func(value []byte) uint64 {
		h1, _ := hashBytes(value, 0)
		return uint64(h1)
	})
}

func TestIntegersAreSignExtended(t *testing.T) {
	s := conformance.Must(selectShape(v2, 10, 0.01))
	want := hashValue(int64(-7), s)
	if hashValue(int8(-7), s) != want || hashValue(int16(-7), s) != want ||
		hashValue(int32(-7), s) != want || hashValue(-7, s) != want {
		t.Errorf("hashValue(-7) as int8, int16, int32, int = %+v, %+v, %+v, %+v; want %+v",
			hashValue(int8(-7), s), hashValue(int16(-7), s), hashValue(int32(-7), s), hashValue(-7, s), want)
	}
}

func TestNewKeepsSparksShapeWhereItMeetsTheRate(t *testing.T) {
	for capacity, rate := range map[int]float64{5000: 0.03, 100_000: 0.001, 1e6: 0.01, 1e7: 1e-6, 2e9: 0.01} {
		want := conformance.Must(computeSparkShape(v2, capacity, rate))
		if got, err := selectShape(v2, capacity, rate); got != want {
			t.Errorf("selectShape(v2, %d, %v) = %+v, %v; want %+v", capacity, rate, got, err, want)
		}
	}
}

func TestV1CompensatesForModuloBias(t *testing.T) {
	const capacity, rate = 160_000_000, 0.01
	sparkShape := conformance.Must(computeSparkShape(v1, capacity, rate))
	if got, err := selectShape(v1, capacity, rate); got.BitCount <= sparkShape.BitCount {
		t.Errorf("selectShape(v1, %d, %v) = %+v, %v; want BitCount > %d", capacity, rate, got, err, sparkShape.BitCount)
	}
}

func TestUnreachableRatesAreRejected(t *testing.T) {
	if _, err := selectShape(v1, 250_000_000, 0.01); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("selectShape(v1, 250_000_000, 0.01), over 2^31 bits: error = %v, want ErrParameter", err)
	}
	_, err := selectShape(v2, math.MaxInt32, 1e-6)
	if !errors.Is(err, filters.ErrParameter) || !strings.Contains(err.Error(), "hash collisions") {
		t.Errorf("selectShape(v2, MaxInt32, 1e-6) error = %v, want ErrParameter containing %q", err, "hash collisions")
	}
}
