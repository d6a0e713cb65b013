package keyset_test

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/keyset"
	"github.com/winnow/winnow/internal/cpulevel"
	"github.com/winnow/winnow/internal/hashing"
)

const maxSmallKeys = 1 << 11

func readAllKeys(t *testing.T, s *keyset.Set) (all []uint64) {
	t.Helper()
	count, err := s.Count()
	if err == nil {
		err = s.Each(func(keys []uint64) error {
			all = append(all, keys...)
			return nil
		})
	}
	if err != nil || count != len(all) {
		t.Fatalf("Count() = %d, Each yielded %d keys, error = %v; want equal counts and nil", count, len(all), err)
	}
	return all
}

func TestEachYieldsDistinctKeysInDeterministicOrder(t *testing.T) {
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, maxSmallKeys)()
	// These hashes differ only in their low bits, so one bucket is split recursively.
	clustered := make([]uint64, maxSmallKeys+100)
	for i := range clustered {
		clustered[i] = hashing.Unmix(uint64(i), extsort.BaseSortSeed^keyset.Salt)
	}
	for name, keys := range map[string][]uint64{
		"none": nil, "few": conformance.MakeRandomKeys(1, 100), "many": conformance.MakeRandomKeys(1, 3*maxSmallKeys),
		"duplicates of one key": make([]uint64, 5*maxSmallKeys), "clustered": clustered,
	} {
		// The expected order is ascending by hash.
		want := slices.Compact(slices.SortedFunc(slices.Values(keys), func(a, b uint64) int {
			return cmp.Compare(hashing.Mix(a, extsort.BaseSortSeed^keyset.Salt),
				hashing.Mix(b, extsort.BaseSortSeed^keyset.Salt))
		}))
		for _, scratch := range []int64{0, 100 << 10, 1 << 30} {
			s := conformance.Must(keyset.New(filters.WithScratch(scratch, t.TempDir()), filters.WithWorkers(3)))
			for _, batch := range [][]uint64{keys[len(keys)/2:], keys} {
				readAllKeys(t, s) // AddBatch must still work after Count.
				if err := s.AddBatch(batch); err != nil {
					t.Fatal(err)
				}
			}
			if !slices.Equal(readAllKeys(t, s), want) {
				t.Errorf("%s, scratch %d: Each yielded %d keys that differ from the expected %d in hash order",
					name, scratch, len(readAllKeys(t, s)), len(want))
			}
			if err := s.Each(func([]uint64) error { return io.EOF }); len(keys) > 0 && err != io.EOF {
				t.Errorf("%s, scratch %d: Each error = %v, want the callback's io.EOF", name, scratch, err)
			}
			s.Reset()
			if len(readAllKeys(t, s)) != 0 {
				t.Errorf("%s, scratch %d: Each yielded %d keys after Reset, want 0",
					name, scratch, len(readAllKeys(t, s)))
			}
		}
	}
}

func TestInvalidOptionsAndScratchFailuresReturnErrors(t *testing.T) {
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, maxSmallKeys)()
	for i, opt := range []filters.Option{filters.WithSeed(1), filters.WithWorkers(-1), filters.WithMaxCapacity(1)} {
		if _, err := keyset.New(opt); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("option %d: New error = %v, want ErrParameter", i, err)
		}
	}
	s := conformance.Must(keyset.New(filters.WithScratch(0, filepath.Join(t.TempDir(), "missing"))))
	addErr := s.AddBatch(conformance.MakeRandomKeys(1, maxSmallKeys))
	_, countErr := s.Count()
	for method, err := range map[string]error{"AddBatch": addErr, "Count": countErr, "Each": s.Each(nil)} {
		if !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s with a missing scratch directory: error = %v, want ErrNotExist", method, err)
		}
	}
}
