package conformance

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/internal/kerneltest"
)

const maxCorruptInputBytes = 1 << 20

// FuzzLoaders fuzzes the loaders of T, starting from the stored filters in testdata. Inputs get valid
// checksums, so that they reach the validation of the table's structure.
func FuzzLoaders[T any, F Loadable[T]](f *testing.F) {
	paths, err := filepath.Glob("testdata/*.winnow")
	if err != nil || len(paths) == 0 {
		f.Fatalf("Glob(testdata/*.winnow) = %q, %v; want at least 1 path, nil", paths, err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	arena := kerneltest.NewArena(f, maxCorruptInputBytes)
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= headerBytes+trailerBytes && len(data) <= maxCorruptInputBytes {
			exerciseCorruptInput[T, F](t, arena, slices.Clone(data))
		}
	})
}

func (s suite[T, F]) testCorruptInput(t *testing.T, rate float64) {
	r := rand.New(rand.NewPCG(1, 2))
	original := MustMarshal(t, s.mustBuild(t, MakeRandomKeys(1, max(s.StoredKeyCount, 300)), rate))
	arena := kerneltest.NewArena(t, len(original))
	for range ScaleForShort(400) {
		data := slices.Clone(original)
		table := data[headerBytes : len(data)-trailerBytes]
		offset := r.IntN(len(table))
		switch value := []byte{0, 1, 0xff, byte(r.Uint32())}[r.IntN(4)]; r.IntN(6) {
		case 0, 1:
			data[kindOffset+1+r.IntN(checksumOffset-kindOffset-1)] = value
		case 2:
			table[offset] = value
		case 3:
			offset *= r.IntN(2)
			copy(table[offset:], bytes.Repeat([]byte{value}, len(table)))
		case 4:
			for i := offset * r.IntN(2); i < len(table); i++ {
				table[i] = byte(r.Uint32())
			}
		case 5:
			data = data[:headerBytes+offset>>r.IntN(12)+trailerBytes]
		}
		exerciseCorruptInput[T, F](t, arena, data)
	}
}

// exerciseCorruptInput updates the length and checksums in data, passes it to every loader, and calls
// the methods of each filter that loads. A panic, a hang or an access to a guard page fails the test.
func exerciseCorruptInput[T any, F Loadable[T]](t *testing.T, arena kerneltest.Arena, data []byte) {
	binary.LittleEndian.PutUint64(data[lengthOffset:], uint64(len(data)-headerBytes-trailerBytes))
	UpdateChecksums(data)
	probes := MakeRandomKeys(1, 90)
	isLoaded := func(loaderName string, err error) bool {
		if err != nil && !errors.Is(err, filters.ErrCorrupt) && !errors.Is(err, filters.ErrIncompatible) {
			t.Fatalf("%s error = %v, want nil, ErrCorrupt or ErrIncompatible", loaderName, err)
		}
		return err == nil
	}

	for _, edge := range kerneltest.Edges {
		guarded := kerneltest.CopyToEdge(arena, edge, data)
		for _, key := range probes {
			store.MayContain(guarded, key)
		}
		if unchecked, err := store.ViewUnchecked(guarded); isLoaded("ViewUnchecked", err) {
			callReadMethods(unchecked, probes)
		}
		view, err := store.View(guarded)
		if !isLoaded("View", err) {
			continue
		}
		for level := range kerneltest.IterateLevels {
			for i, found := range lookUpBatch(view, probes) {
				if found != view.Contains(probes[i]) {
					t.Fatalf("level %v: ContainsBatch found[%d] = %t, want Contains(%#x) = %t",
						level, i, found, probes[i], !found)
				}
			}
		}
		view.Stats()
	}

	if f := F(new(T)); isLoaded("UnmarshalBinary", f.UnmarshalBinary(data)) {
		callWriteMethods(t, f, probes)
		if merger, ok := filters.Filter(f).(interface{ Merge(F) error }); ok {
			other := F(new(T))
			isLoaded("UnmarshalBinary", other.UnmarshalBinary(data))
			if err := IgnoreOverCapacity(merger.Merge(other)); err != nil && !errors.Is(err, filters.ErrFull) {
				t.Fatalf("Merge with a filter loaded from the same bytes: error = %v, want nil or ErrFull", err)
			}
		}
	}
	if f, err := store.Read(bytes.NewReader(data)); isLoaded("Read", err) {
		callWriteMethods(t, f, probes)
	}
}

// callReadMethods calls each method of f that reads, at every level. It ignores the results.
func callReadMethods(f filters.Filter, keys []uint64) {
	counter, counts := f.(interface{ Count(uint64) int })
	for range kerneltest.IterateLevels {
		countHits(f, keys)
		for _, key := range keys {
			f.Contains(key)
			if counts {
				counter.Count(key)
			}
		}
	}
	f.Stats()
}

// callWriteMethods calls each method of f that writes. Inserts may fail, and keys may be absent.
func callWriteMethods(t *testing.T, f filters.Filter, keys []uint64) {
	checkInsertError := func(_ int, err error) {
		if IgnoreOverCapacity(err) != nil && !errors.Is(err, filters.ErrFull) {
			t.Fatalf("Add, AddBatch or AddIfAbsentBatch error = %v, want nil, ErrOverCapacity or ErrFull", err)
		}
	}
	if f, ok := f.(filters.Remover); ok {
		f.RemoveBatch(keys[:len(keys)/3])
	}
	if f, ok := f.(filters.Deduper); ok {
		checkInsertError(f.AddIfAbsentBatch(keys, make([]bool, len(keys))))
	}
	if f, ok := f.(filters.Adder); ok {
		checkInsertError(f.AddBatch(keys))
		checkInsertError(0, f.Add(keys[0]+1))
	}
	if f, ok := f.(filters.Remover); ok {
		f.Remove(keys[0])
		f.RemoveBatch(keys)
	}
	countHits(f, keys)
	f.Stats()
	MustMarshal(t, f)
}
