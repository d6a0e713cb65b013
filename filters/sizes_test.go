package filters_test

import (
	"errors"
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/window"
	"github.com/winnow/winnow/filters/xor"
)

func TestSizeForEqualsTableSize(t *testing.T) {
	for name, sizeFor := range map[string]func(int, float64) (int64, error){
		"blocked": blocked.SizeFor, "bloom": bloom.SizeFor, "counting": counting.SizeFor, "cuckoo": cuckoo.SizeFor,
		"vqf": vqf.SizeFor, "quotient": quotient.SizeFor, "xor": xor.SizeFor,
		"fuse": fuse.SizeFor, "ribbon": ribbon.SizeFor,
		"window": window.SizeFor, "regbloom": regbloom.SizeFor,
	} {
		for _, n := range []int{0, 1, 100, conformance.ScaleForShort(100_000)} {
			for _, rate := range []float64{0.1, 0.004, 1e-4} {
				if name == "regbloom" {
					rate = max(rate, 0.001)
				}
				size := conformance.Must(sizeFor(n, rate))
				want := int64(builders[name](conformance.MakeRandomKeys(1, n), rate).Stats().Bytes)
				// Only a ribbon filter's size depends on the key values, so it has a tolerance.
				if size != want && (name != "ribbon" || math.Abs(float64(size-want)) > 0.02*float64(want)+64) {
					t.Errorf("%s.SizeFor(%d, %v) = %d, want Stats().Bytes = %d (for ribbon, within 2%% + 64)",
						name, n, rate, size, want)
				}
			}
		}
		if allocations := testing.AllocsPerRun(1, func() { conformance.Must(sizeFor(1e7, 0.01)) }); allocations != 0 {
			t.Errorf("%s.SizeFor makes %v allocations, want 0", name, allocations)
		}
		for _, invalid := range []struct {
			capacity int
			rate     float64
		}{{-1, 0.01}, {100, 0}, {100, 1}, {math.MaxInt, 0.01}} {
			if _, err := sizeFor(invalid.capacity, invalid.rate); !errors.Is(err, filters.ErrParameter) {
				t.Errorf("%s.SizeFor(%d, %v) error = %v, want ErrParameter", name, invalid.capacity, invalid.rate, err)
			}
		}
	}
}
