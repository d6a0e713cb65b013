package parquet_test

import (
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
)

type request struct {
	capacity int
	rate     float64
}

func TestSizeForSelectsExpectedSizes(t *testing.T) {
	for r, want := range map[request]int64{
		// Arrow C++ 25 selects these sizes too.
		{0, 0.01}: 32, {1, 1e-6}: 32, {27, 0.01}: 64, {847, 0.01}: 2048, {1e6, 0.35}: 512 << 10,
		{1e6, 0.01}: 2 << 20, {1e6, 1e-6}: 8 << 20, {1e8, 0.01}: 128 << 20,
		// For these cases Arrow C++ selects smaller sizes, which exceed the rate.
		{26, 0.01}: 64, {846, 0.01}: 2048, {99_000, 1e-4}: 512 << 10, {1, 1e-12}: 8 << 10,
	} {
		if got, err := parquet.SizeFor(r.capacity, r.rate); got != want {
			t.Errorf("SizeFor of %+v = %d, %v; want %d", r, got, err, want)
		}
	}
	if n := testing.AllocsPerRun(1, func() { conformance.Must(parquet.SizeFor(1e6, 0.01)) }); n != 0 {
		t.Errorf("SizeFor: allocations per run = %v, want 0", n)
	}
	for _, r := range []request{{-1, 0.01}, {1, 0}, {2, 1}, {3, math.NaN()}, {2e8, 0.01}, {math.MaxInt, 0.5}} {
		if _, err := parquet.New[int64](r.capacity, r.rate); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("New of %+v: got error %v, want ErrParameter", r, err)
		}
	}
}

// Each size is tested at the largest capacity for which SizeFor returns it.
func TestNewMeetsTheRate(t *testing.T) {
	values := make([]int64, conformance.ScaleForShort(4_000_000))
	for i := range values {
		values[i] = int64(i)
	}
	found := make([]bool, len(values))
	for _, r := range []request{{99_000, 0.5}, {99_000, 0.01}, {99_000, 1e-4}, {20_000, 1e-5}} {
		size := conformance.Must(parquet.SizeFor(r.capacity, r.rate))
		for step := 1 << 16; step > 0; step /= 2 {
			for conformance.Must(parquet.SizeFor(r.capacity+step, r.rate)) == size {
				r.capacity += step
			}
		}
		f := conformance.Must(parquet.New[int64](r.capacity, r.rate))
		f.AddBatch(values[:r.capacity])
		nonMembers := values[r.capacity:]
		mean := r.rate * float64(len(nonMembers))
		if got := f.ContainsBatch(nonMembers, found); float64(got) > mean+4*math.Sqrt(mean)+2 {
			t.Errorf("%+v: ContainsBatch of nonMembers = %d, want at most %.1f", r, got, mean+4*math.Sqrt(mean)+2)
		}
	}
}

// Each size is tested at the largest capacity for which SizeFor returns it.
func TestEachSmallFilterMeetsTheRate(t *testing.T) {
	const setCount = 500
	for _, r := range []request{{10, 0.01}, {40, 0.01}, {30, 1e-4}, {100, 1e-5}, {300, 1e-6}} {
		size := conformance.Must(parquet.SizeFor(r.capacity, r.rate))
		for conformance.Must(parquet.SizeFor(r.capacity+1, r.rate)) == size {
			r.capacity++
		}
		f, outlierCount := conformance.Must(parquet.New[uint64](r.capacity, r.rate)), 0
		for set := range uint64(setCount) {
			f.Reset()
			f.AddBatch(conformance.MakeRandomKeys(set, r.capacity))
			if f.Stats().Rate > 1.5*r.rate {
				outlierCount++
			}
		}
		if outlierCount > setCount/100 {
			t.Errorf("%+v: Stats().Rate > %v for %d of %d key sets, want at most %d",
				r, 1.5*r.rate, outlierCount, setCount, setCount/100)
		}
	}
}
