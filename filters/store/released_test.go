package store_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/xor"
)

type builder func(keys []uint64, rate float64) (filters.Filter, error)

func newStaticBuilder[F filters.Filter](build func([]uint64, float64, ...filters.Option) (F, error)) builder {
	return func(keys []uint64, rate float64) (filters.Filter, error) { return build(keys, rate) }
}

// newDynamicBuilder adds every key, and then copyCount more copies of the first.
func newDynamicBuilder[F filters.Adder](
	newFilter func(int, float64, ...filters.Option) (F, error), capacity, copyCount int,
) builder {
	return func(keys []uint64, rate float64) (filters.Filter, error) {
		f, err := newFilter(capacity, rate)
		if err == nil {
			_, err = f.AddBatch(slices.Concat(keys, slices.Repeat(keys[:1], copyCount)))
		}
		return f, err
	}
}

// Each file is a stream of filters at rates that halve, so that it has every width that the kind
// reaches. The larger filters cover structures that the kinds' own small files lack: fuse segments,
// ribbon layers, doublings and counts.
var releasedFiles = map[string]struct {
	keyCount, rateCount int
	build               builder
}{
	"bloom":            {20, 49, newDynamicBuilder(bloom.New, 20, 0)},
	"counting-stuck":   {20, 8, newDynamicBuilder(counting.New, 20, 20)},
	"cuckoo":           {20, 26, newDynamicBuilder(cuckoo.New, 20, 0)},
	"cuckoo-grown":     {1100, 1, newDynamicBuilder(cuckoo.NewGrowing, 0, 0)},
	"quotient-tallied": {20, 49, newDynamicBuilder(quotient.New, 50, 30)},
	"xor":              {20, 31, newStaticBuilder(xor.Build)},
	"fuse":             {20, 31, newStaticBuilder(fuse.Build)},
	"fuse-segments":    {30000, 2, newStaticBuilder(fuse.Build)},
	"ribbon":           {20, 31, newStaticBuilder(ribbon.Build)},
	"ribbon-layers":    {20000, 2, newStaticBuilder(ribbon.Build)},
}

func TestVersion1OpensAtEveryWidth(t *testing.T) {
	nonMembers := conformance.MakeRandomKeys(2, 2000)
	for name, file := range releasedFiles {
		t.Run(name, func(t *testing.T) {
			path, members := filepath.Join("testdata", "v1", name+".winnow"),
				conformance.MakeRandomKeys(1, file.keyCount)
			getRate := func(i int) float64 { return math.Ldexp(0.55, -i) }
			if *conformance.ShouldUpdateTestdata {
				var stream []byte
				for i := range file.rateCount {
					stream = append(stream,
						conformance.MustMarshal(t, conformance.Must(file.build(members, getRate(i))))...)
				}
				mustSucceed(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, stream, 0o666)))
			}
			stream := bytes.NewReader(conformance.Must(os.ReadFile(path)))
			for i := range file.rateCount {
				f := conformance.Must(store.Read(stream))
				conformance.MustContainAll(t, f, members)
				// A decoder that returned true for every key would pass the check above.
				hits := f.ContainsBatch(nonMembers, make([]bool, len(nonMembers)))
				if float64(hits) > (1.5*getRate(i)+0.01)*float64(len(nonMembers)) {
					t.Errorf("rate %v: ContainsBatch of %d non-members = %d, want at most %.0f",
						getRate(i), len(nonMembers), hits, (1.5*getRate(i)+0.01)*float64(len(nonMembers)))
				}
			}
			if _, err := store.Read(stream); !errors.Is(err, io.EOF) {
				t.Errorf("Read after the last filter: got error %v, want io.EOF", err)
			}
		})
	}
}
