package guava

import (
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/classic"
	"github.com/winnow/winnow/filters/internal/classic/classictest"
	"github.com/winnow/winnow/filters/internal/conformance"
)

type request struct {
	capacity int
	rate     float64
}

// The shapes are those of Guava 33.4.8. Release 31.1 selects one probe fewer for the first two cases.
func TestJavaShapes(t *testing.T) {
	for r, want := range map[request]classic.Shape{
		{0, 0.01}:             {Scheme: classic.Masked64, ProbeCount: 7, BitCount: 64 * 1},
		{1, 0.085}:            {Scheme: classic.Masked64, ProbeCount: 4, BitCount: 64 * 1},
		{50, 0.5}:             {Scheme: classic.Masked64, ProbeCount: 1, BitCount: 64 * 2},
		{200_000, 0.01}:       {Scheme: classic.Masked64, ProbeCount: 7, BitCount: 64 * 29_954},
		{2_000_000_000, 1e-9}: {Scheme: classic.Masked64, ProbeCount: 30, BitCount: 64 * 1_347_898_835},
	} {
		if got, err := computeJavaShape(r.capacity, r.rate); got != want {
			t.Errorf("computeJavaShape of %+v = %v, %v; want %v", r, got, err, want)
		}
	}
}

func TestInvalidParametersAreRejected(t *testing.T) {
	for _, r := range []request{
		{-1, 0.1}, {9, 0}, {9, 1}, {9, -1}, {9, math.NaN()}, {9, math.Inf(1)}, {9, 1e-80}, {math.MaxInt, 1e-30},
	} {
		if _, err := New[string](r.capacity, r.rate); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("New(%d, %v) error = %v, want ErrParameter", r.capacity, r.rate, err)
		}
		if _, err := Create[string](r.capacity, r.rate); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("Create(%d, %v) error = %v, want ErrParameter", r.capacity, r.rate, err)
		}
	}
	if _, err := Create[string](1, 0.9); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("Create(1, 0.9), which selects 0 bits: got error %v, want ErrParameter", err)
	}
	if _, err := selectShape(math.MaxInt32, 2e-10); err != nil {
		t.Errorf("selectShape(MaxInt32, 2e-10): got error %v, want nil", err)
	}
}

func TestNewKeepsJavasShapeWhereItMeetsTheRate(t *testing.T) {
	for _, r := range []request{
		{1, 0.01}, {1000, 0.03}, {1000, 0.01}, {10_000, 0.001}, {1e6, 0.1}, {1e6, 0.01}, {1e6, 1e-6}, {1e9, 1e-8},
	} {
		want := conformance.Must(computeJavaShape(r.capacity, r.rate))
		if got, err := selectShape(r.capacity, r.rate); got != want {
			t.Errorf("selectShape of %+v = %v, %v; want %v", r, got, err, want)
		}
	}
}

func TestSizeFor(t *testing.T) { classictest.CheckSizeFor(t, SizeFor, New[int64]) }
