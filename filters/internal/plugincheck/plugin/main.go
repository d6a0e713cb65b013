// Command plugin runs the kernels of every kind. Built with -buildmode=plugin, which reserves a
// register that assembly must not modify, host runs it.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/filters/store"
)

func main() {
	if err := CheckStoredFilters(); err != nil {
		log.Fatal(err)
	}
}

// CheckStoredFilters compares batches with single keys on every stored filter in the
// repository, whose root must be the working directory.
func CheckStoredFilters() error {
	paths, err := filepath.Glob("filters/*/testdata/*.winnow")
	if err != nil || len(paths) == 0 {
		return errors.Join(errors.New("no file matches filters/*/testdata/*.winnow"), err)
	}
	keys, numbers := make([]uint64, 10000), make([]int64, 10000)
	for i := range keys {
		keys[i], numbers[i] = uint64(i), int64(i)
	}
	for _, path := range paths {
		if kind := filepath.Base(filepath.Dir(filepath.Dir(path))); kind == "bitsliced" || kind == "set" {
			continue // These are not a filters.Filter, so package store rejects them.
		}
		if err := exerciseStoredFilter(path, keys); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	f, err := parquet.New[int64](len(numbers), 0.01)
	if err != nil {
		return err
	}
	f.AddBatch(numbers[:len(numbers)/2])
	return compareLookups(numbers, f.ContainsBatch, f.Contains)
}

func exerciseStoredFilter(path string, keys []uint64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f, err := store.Read(bytes.NewReader(data))
	if err != nil {
		return err
	}
	if f, ok := f.(filters.Adder); ok {
		f.(interface{ Reset() }).Reset()
		added, err := f.AddBatch(keys[:96])
		if err != nil {
			return fmt.Errorf("AddBatch(keys[:96]): %w", err)
		}
		if i := slices.IndexFunc(keys[:added], func(key uint64) bool { return !f.Contains(key) }); i >= 0 {
			return fmt.Errorf("Contains(%d) = false after AddBatch, want true", keys[i])
		}
	}
	if f, ok := f.(filters.Remover); ok {
		if removedCount := f.RemoveBatch(keys[:32]); removedCount != 32 {
			return fmt.Errorf("RemoveBatch(keys[:32]) = %d, want 32", removedCount)
		}
	}
	return compareLookups(keys, f.ContainsBatch, f.Contains)
}

func compareLookups[K uint64 | int64](keys []K, containsBatch func([]K, []bool) int, contains func(K) bool) error {
	found := make([]bool, len(keys))
	containsBatch(keys, found)
	for i, key := range keys {
		if found[i] != contains(key) {
			return fmt.Errorf("ContainsBatch found[%d] = %t, want Contains(%d) = %t", i, found[i], key, !found[i])
		}
	}
	return nil
}
