package filters_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestKeyIsXXH64(t *testing.T) {
	type name string
	type blob []byte
	for value, want := range map[string]uint64{
		"": 0xef46db3751d8e999, "a": 0xd24ec4f1a98c6e5b, "abc": 0x44bc2cf5ad770999,
	} {
		got := []uint64{
			filters.Key(value), filters.Key([]byte(value)), filters.Key(name(value)), filters.Key(blob(value)),
		}
		if !slices.Equal(got, slices.Repeat([]uint64{want}, 4)) {
			t.Errorf("Key(%q) = %#x, want %#x", value, got, want)
		}
	}
}

func TestKeyOfLongValues(t *testing.T) {
	const chunkBytes = hashing.ChunkBytes
	data := make([]byte, 3*chunkBytes+33)
	rand.NewChaCha8([32]byte{}).Read(data)
	for _, n := range []int{256, 257, chunkBytes, chunkBytes + 1, 2 * chunkBytes, len(data)} {
		if got, want := filters.Key(data[:n]), xxhash.Sum64(data[:n]); got != want {
			t.Errorf("Key of %d bytes = %#x, want %#x", n, got, want)
		}
	}
	if allocations := testing.AllocsPerRun(2, func() { filters.Key(data) }); allocations != 0 {
		t.Errorf("Key of %d bytes makes %v allocations, want 0", len(data), allocations)
	}
}

func TestLongValuesAllowPreemption(t *testing.T) {
	kerneltest.CheckPreemptible(t, filters.Key[[]byte])
	values, keys := make([][]byte, 200), make([]uint64, 0, 200)
	kerneltest.CheckPreemptible(t, func(value []byte) uint64 {
		values[100] = value
		return filters.AppendKeys(keys, values)[100]
	})
}

func TestAppendKeysEqualsKey(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	for _, maxLength := range []uint64{0, 12, 300} {
		values, stringValues, want := [][]byte{}, []string{}, []uint64{42}
		for range 1300 {
			value := make([]byte, source.Uint64()%(maxLength+1))
			source.Read(value)
			values, stringValues = append(values, value), append(stringValues, string(value))
			want = append(want, filters.Key(value))
		}
		for _, n := range []int{0, 1, 7, 127, 128, 511, 512, 513, 700, 1300} {
			if got := filters.AppendKeys([]uint64{42}, values[:n]); !slices.Equal(got, want[:n+1]) {
				t.Fatalf("maxLength %d: AppendKeys([42], values[:%d]) (%d keys) differs from 42 and each value's Key",
					maxLength, n, len(got))
			}
			if got := filters.AppendKeys(nil, stringValues[:n]); !slices.Equal(got, want[1:n+1]) {
				t.Fatalf("maxLength %d: AppendKeys(nil, stringValues[:%d]) (%d keys) differs from each value's Key",
					maxLength, n, len(got))
			}
		}
		if allocations := testing.AllocsPerRun(2, func() {
			filters.AppendKeys(want[:0], values)
			filters.Key(bytes.TrimSpace(values[0]))
		}); allocations != 0 {
			t.Errorf("maxLength %d: AppendKeys and Key make %v allocations, want 0", maxLength, allocations)
		}
	}
}

func TestAppendIndexes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, hitFraction := range []float64{0, 0.5, 1} {
		for _, n := range []int{0, 1, 255, 256, 257, 1000} {
			found, want := make([]bool, n), []uint32{7}
			for i := range found {
				found[i] = r.Float64() < hitFraction
				if found[i] {
					want = append(want, uint32(i))
				}
			}
			dst := slices.Repeat([]uint32{7}, len(want)+1)
			got := filters.AppendIndexes(dst[:1], found)
			if !slices.Equal(got, want) {
				t.Errorf("%d results, hit fraction %v: AppendIndexes (%d indexes) differs from want (%d indexes)",
					n, hitFraction, len(got), len(want))
			} else if &got[0] != &dst[0] || dst[len(want)] != 7 {
				t.Errorf("%d results, hit fraction %v: AppendIndexes returned array %p, dst[%d] = %d; want %p, 7",
					n, hitFraction, got, len(want), dst[len(want)], dst)
			}
		}
	}
}
