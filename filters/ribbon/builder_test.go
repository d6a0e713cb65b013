package ribbon_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/ribbon"
)

func mustBuild(tb testing.TB, keys []uint64, rate float64, opts ...filters.Option) *ribbon.Filter {
	tb.Helper()
	f, err := ribbon.Build(keys, rate, opts...)
	if err != nil {
		tb.Fatal(err)
	}
	return f
}

func haveEqualStoredBytes(tb testing.TB, a, b *ribbon.Filter) bool {
	return bytes.Equal(conformance.MustMarshal(tb, a), conformance.MustMarshal(tb, b))
}

func TestDuplicatesAndOrderDoNotAffectBytes(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 1000)
	want := mustBuild(t, keys, 0.004)
	inputs := map[string][]uint64{
		"sorted":             slices.Sorted(slices.Values(keys)),
		"2 copies":           slices.Repeat(keys, 2),
		"3 copies":           slices.Repeat(keys, 3),
		"3 copies, adjacent": slices.Sorted(slices.Values(slices.Repeat(keys, 3))),
		"one frequent key":   append(slices.Repeat(keys[:1], 30_000), keys...),
	}
	if !testing.Short() {
		inputs["500 copies"] = slices.Repeat(keys, 500)
	}
	for name, input := range inputs {
		before := slices.Clone(input)
		if !haveEqualStoredBytes(t, mustBuild(t, input, 0.004), want) {
			t.Errorf("%s: MarshalBinary of Build(input) differs from MarshalBinary of Build(keys), want equal", name)
		}
		if !slices.Equal(input, before) {
			t.Errorf("%s: input (%d keys) differs from its copy after Build(input), want unchanged", name, len(input))
		}
	}
}

func TestBuilderIsReusable(t *testing.T) {
	var b ribbon.Builder
	var built []*ribbon.Filter
	sizes := []int{3000, 0, 1, 30_000, 70, 3001}
	for i, n := range sizes {
		b.Add(12345)
		b.Reset()
		keys := conformance.MakeRandomKeys(uint64(i), n)
		for _, key := range keys[:n/3] {
			b.Add(key)
		}
		b.AddBatch(keys[n/3:])
		if _, err := b.Build(1e-12); !errors.Is(err, filters.ErrParameter) || b.Len() != n {
			t.Fatalf("Build(1e-12) error = %v, Len() = %d; want ErrParameter, %d", err, b.Len(), n)
		}
		f, err := b.Build(kind.Rates[i%len(kind.Rates)], filters.WithSeed(7))
		if err != nil || b.Len() != 0 {
			t.Fatalf("%d keys: Build error = %v, Len() = %d; want nil, 0", n, err, b.Len())
		}
		built = append(built, f)
	}
	for i, f := range built {
		want := mustBuild(t, conformance.MakeRandomKeys(uint64(i), sizes[i]), kind.Rates[i%len(kind.Rates)],
			filters.WithSeed(7))
		if !haveEqualStoredBytes(t, f, want) {
			t.Errorf("build %d (%d keys): MarshalBinary differs between a reused and a new Builder, want equal",
				i, sizes[i])
		}
	}
}

func TestBuilderMemory(t *testing.T) {
	n := 400_000
	if testing.Short() {
		n = 20_000
	}
	keys := conformance.MakeRandomKeys(1, n)
	var b ribbon.Builder
	var seed uint64
	build := func() (tableBytes int) {
		b.AddBatch(keys)
		seed++
		f, err := b.Build(0.004, filters.WithSeed(seed))
		if err != nil {
			t.Fatal(err)
		}
		return f.Stats().Bytes
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	tableBytes := build()
	runtime.ReadMemStats(&after)
	if scratch := int(after.TotalAlloc-before.TotalAlloc) - tableBytes; scratch > 24*n+1<<20 {
		t.Errorf("Build of %d keys allocated %d bytes of scratch memory, want at most %d", n, scratch, 24*n+1<<20)
	}
	allocations := testing.AllocsPerRun(3, func() { build() })
	if allocations != 2 {
		t.Errorf("Build on a reused Builder makes %v allocations, want 2 (the Filter and its table)", allocations)
	}
}

func FuzzBuild(f *testing.F) {
	f.Add(uint64(0), uint64(1), uint16(1000), uint16(700), uint8(8))
	f.Fuzz(func(t *testing.T, first, stride uint64, n, period uint16, bits uint8) {
		keys := make([]uint64, n)
		for i := range keys {
			keys[i] = first + stride*uint64(i%(int(period)+1))
		}
		filter := mustBuild(t, keys, ribbon.RateFor(float64(bits%32+1)))
		conformance.MustContainAll(t, filter, keys)
		slices.Sort(keys)
		if got, want := filter.Stats().Keys, len(slices.Compact(keys)); got != want {
			t.Errorf("Stats().Keys = %d, want %d", got, want)
		}
	})
}
