package extsort_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters/internal/extsort"
)

// inMemory is a Policy that never flushes the buffer.
var inMemory extsort.Policy

func makeSequentialKeys(n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = uint64(i)
	}
	return keys
}

func TestCollectorPreservesKeys(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var k extsort.Collector
	for _, n := range []int{0, 1, 256, 257, 200_000, 3, 70_000} {
		want := makeSequentialKeys(n)
		for rest := want; len(rest) > 0; {
			k.Add(&inMemory, rest[0])
			batch := r.IntN(min(len(rest), 1000))
			k.AddBatch(&inMemory, rest[1:][:batch])
			rest = rest[1+batch:]
		}
		if k.Len() != n || !slices.Equal(slices.Concat(k.Chunks()...), want) {
			t.Fatalf("Len() = %d, Chunks() equals the input = %t; want %d, true",
				k.Len(), slices.Equal(slices.Concat(k.Chunks()...), want), n)
		}
		k.Reset()
	}
}

func TestWarmCollectorDoesNotAllocate(t *testing.T) {
	keys, scratch := slices.Repeat(makeSequentialKeys(5000), 2), make([]uint64, 10000)
	var k extsort.Collector
	allocations := testing.AllocsPerRun(3, func() {
		k.AddBatch(&inMemory, keys)
		k.DistinctKeys(&inMemory, scratch)
		k.Reset()
	})
	if allocations != 0 {
		t.Errorf("reused Collector: allocation count = %v, want 0", allocations)
	}
}

func TestDistinctKeys(t *testing.T) {
	for _, c := range []struct{ distinct, copies int }{
		{0, 1}, {1, 1}, {1, 20000}, {7, 9000}, {1000, 3}, {30000, 1}, {30000, 2},
	} {
		want := makeSequentialKeys(c.distinct)
		keys := slices.Repeat(want, c.copies)
		var owning, borrowed extsort.Collector
		borrowed.Borrow(keys)
		owning.AddBatch(&inMemory, keys)
		for _, k := range []*extsort.Collector{&owning, &borrowed} {
			got := k.DistinctKeys(&inMemory, make([]uint64, len(keys)))
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%+v, borrowed = %t: sorted DistinctKeys (length %d) differs from makeSequentialKeys(%d)",
					c, k == &borrowed, len(got), len(want))
			}
		}
		if !slices.Equal(keys, slices.Repeat(want, c.copies)) {
			t.Errorf("%+v: DistinctKeys modified the keys passed to Borrow, want them unchanged", c)
		}
	}
}
