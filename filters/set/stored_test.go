package set_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/set"
	"github.com/winnow/winnow/filters/store"
)

// makeStoredStrings returns the values of the stored sets, with lengths on both sides of each length threshold of the
// hash function.
func makeStoredStrings() []string {
	values := makeStrings("", 100)
	for _, length := range []int{0, 128, 129, 240, 241, 1025, 1 << 16, 1<<16 + 1, 1 << 17, 150_000} {
		values = append(values, strings.Repeat("winnow ", length)[:length])
	}
	return values
}

func TestStoredSetsOpen(t *testing.T) {
	integers := make([]int32, 110)
	for i := range integers {
		integers[i] = int32(i*i - 5000)
	}
	runForEachRate(t, func(t *testing.T, rate float64) {
		for name, capacity := range map[string]int{"within": 200, "grown": 50} {
			suffix := fmt.Sprintf("-%s-%v.winnow", name, rate)
			checkStoredSet(t, "testdata/v1-bytes"+suffix, capacity, rate, makeStoredStrings())
			checkStoredSet(t, "testdata/v1-integers"+suffix, capacity, rate, integers)
		}
	})
}

func checkStoredSet[T set.Element](t *testing.T, path string, capacity int, rate float64, values []T) {
	built := mustMarshal(newFilledSet(capacity, rate, values))
	if *conformance.ShouldUpdateTestdata {
		if err := os.WriteFile(path, built, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := conformance.Must(set.Open[T](path))
	mustContainAll(t, s, values)
	stored := conformance.Must(os.ReadFile(path))
	if got := mustMarshal(s); !bytes.Equal(got, stored) {
		t.Errorf("MarshalBinary of the opened set (%d bytes) differs from %s (%d bytes), want equal",
			len(got), path, len(stored))
	}
	if !bytes.Equal(built, stored) {
		t.Errorf("MarshalBinary of a new set (%d bytes) differs from %s (%d bytes), want equal",
			len(built), path, len(stored))
	}
}

func TestOpenedSetMatchesOriginalAfterAdds(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values, path := makeStrings("", 3000), filepath.Join(t.TempDir(), "seen.winnow")
		for _, savedCount := range []int{0, 500, 1500} {
			saved := newFilledSet(1000, rate, values[:savedCount], filters.WithMaxCapacity(5000))
			if err := store.Save(path, saved); err != nil {
				t.Fatal(err)
			}
			opened := conformance.Must(set.Open[[]byte](path))
			for _, value := range values {
				got := conformance.Must(opened.AddIfAbsent([]byte(value)))
				want := conformance.Must(saved.AddIfAbsent(value))
				if got != want {
					t.Fatalf("savedCount %d: opened.AddIfAbsent(%q) = %t, want %t as from saved.AddIfAbsent",
						savedCount, value, got, want)
				}
			}
			if opened.Stats() != saved.Stats() {
				t.Errorf("savedCount %d: opened.Stats() = %+v, want %+v", savedCount, opened.Stats(), saved.Stats())
			}
		}
	})
}

func TestOtherTypesRejectStoredSet(t *testing.T) {
	const path = "testdata/v1-bytes-within-0.01.winnow"
	data := conformance.Must(os.ReadFile(path))
	_, err := set.Open[uint64](path)
	checkErrorIs(t, "Open as integers", err, filters.ErrIncompatible)
	_, err = set.Open[string]("testdata/v1-integers-within-0.01.winnow")
	checkErrorIs(t, "Open as strings", err, filters.ErrIncompatible)
	checkErrorIs(t, "UnmarshalBinary as integers", new(set.Set[int]).UnmarshalBinary(data), filters.ErrIncompatible)
	checkErrorIs(t, "regbloom UnmarshalBinary", new(regbloom.Filter).UnmarshalBinary(data), filters.ErrIncompatible)
	_, err = set.Read[string](bytes.NewReader(conformance.MustMarshal(t, conformance.Must(regbloom.New(10, 0.01)))))
	checkErrorIs(t, "Read of a filter", err, filters.ErrIncompatible)
	_, err = store.Open(path)
	checkErrorIs(t, "store.Open", err, filters.ErrIncompatible)
	_, err = store.View(data)
	checkErrorIs(t, "store.View", err, filters.ErrIncompatible)
	_, err = store.Read(bytes.NewReader(data))
	checkErrorIs(t, "store.Read", err, filters.ErrIncompatible)
	if !store.MayContain(data, 1) {
		t.Error("store.MayContain(data, 1) = false for a stored set, want true")
	}
}

func TestCorruptInputLeavesTheSetUnchanged(t *testing.T) {
	values := makeStrings("", 100)
	s := newFilledSet(50, 0.01, values)
	data := mustMarshal(s)
	for i := range data {
		checkErrorIs(t, fmt.Sprintf("UnmarshalBinary(data[:%d])", i), s.UnmarshalBinary(data[:i]), filters.ErrCorrupt)
		corrupt := slices.Clone(data)
		corrupt[i] ^= 1
		checkErrorIs(t, fmt.Sprintf("UnmarshalBinary with byte %d changed", i),
			s.UnmarshalBinary(corrupt), filters.ErrCorrupt)
	}
	mustContainAll(t, s, values)
}

func TestContradictoryFieldsAreCorrupt(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		data := mustMarshal(newFilledSet(50, rate, []string{"wheat"}))
		for _, field := range []struct {
			offset  int
			value   uint64
			message string
		}{
			{24, 1 << 30, "capacity 1073741824"},
			{40, 49, "maximum capacity 49"},
			{40, 1 << 39, "capacity 549755813888"},
			{48, 1<<64 - 1, "Size 18446744073709551615"},
			{len(data) - 12, 51, "sample count 51"},
		} {
			corrupt := slices.Clone(data)
			binary.LittleEndian.PutUint64(corrupt[field.offset:], field.value)
			err := new(set.Set[string]).UnmarshalBinary(conformance.UpdateChecksums(corrupt))
			if !errors.Is(err, filters.ErrCorrupt) || !strings.Contains(err.Error(), field.message) {
				t.Errorf("UnmarshalBinary: got error %v, want an ErrCorrupt that contains %q", err, field.message)
			}
		}
	})
}

func TestZeroValueAndEncodingByValue(t *testing.T) {
	s := newFilledSet(10, 0.01, []string{"wheat"})
	conformance.CheckZeroValue(t, func() *set.Set[string] { return new(set.Set[string]) }, s)
	conformance.CheckEncodingByValue(t, s)
	var loaded set.Set[string]
	if err := loaded.UnmarshalText(conformance.Must(s.MarshalText())); err != nil || !loaded.Contains("wheat") {
		t.Errorf("UnmarshalText = %v, Contains(%q) = %t; want nil, true",
			err, "wheat", err == nil && loaded.Contains("wheat"))
	}
}

func FuzzUnmarshalBinary(f *testing.F) {
	for _, path := range conformance.Must(filepath.Glob("testdata/*.winnow")) {
		f.Add(conformance.Must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < 68 { // 68 bytes is the size of a header and a checksum.
			return
		}
		data = conformance.UpdateChecksums(slices.Clone(data))
		exerciseStoredSet(t, data, makeStrings("", 40))
		exerciseStoredSet(t, data, conformance.MakeRandomKeys(1, 40))
	})
}

// exerciseStoredSet checks that data is rejected, or gives a set that finds the values that it accepts.
func exerciseStoredSet[T set.Element](t *testing.T, data []byte, values []T) {
	var s set.Set[T]
	if err := s.UnmarshalBinary(data); err != nil {
		if !errors.Is(err, filters.ErrCorrupt) && !errors.Is(err, filters.ErrIncompatible) {
			t.Fatalf("UnmarshalBinary: got error %v, want ErrCorrupt or ErrIncompatible", err)
		}
		return
	}
	added, _ := s.AddBatch(values)
	mustContainAll(t, s.Clone(), values[:added])
	if err := s.UnmarshalBinary(mustMarshal(&s)); err != nil {
		t.Fatalf("%v: UnmarshalBinary of MarshalBinary = %v, want nil", &s, err)
	}
}
