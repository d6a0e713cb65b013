package ribbon_test

import (
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/winnow/winnow/fallback/ribbontable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/internal/cpulevel"
	"github.com/winnow/winnow/internal/hashing"
)

// Byte offsets of fields in the stored envelope.
const (
	versionOffset = 4
	lengthOffset  = 8
	seedOffset    = 16
	sizeOffset    = 48
	bitsOffset    = 56
	tableOffset   = 64
)

// referenceContains is a bit-by-bit reference implementation of the lookup in docs/format/ribbon.md.
func referenceContains(data []byte, key uint64) (found bool, layers int) {
	keySeed, rowSeed := binary.LittleEndian.Uint64(data[seedOffset:]), uint64(0x9e3779b97f4a7c15)
	if data[versionOffset] == 2 {
		keySeed, rowSeed = rowSeed, keySeed
	}
	hash := hashing.Mix(key, keySeed)
	starts, bits, layer := binary.LittleEndian.Uint64(data[sizeOffset:]), uint64(data[bitsOffset]), data[tableOffset:]
	for layers = 1; ; layers++ {
		start, row := hash>>32*starts>>32, hashing.Mix(hash, rowSeed)
		thresholds := layer[(starts+3)*bits*2:]
		if t := uint64(thresholds[start/32] >> (start / 8 % 4 * 2) & 3); t == 3 || start%8 < t {
			link := thresholds[(starts+31)/32:]
			hash, starts, layer = row, uint64(binary.LittleEndian.Uint32(link)), link[4:]
			continue
		}
		for column := range bits {
			for i := range uint64(64) {
				slots := binary.LittleEndian.Uint16(layer[((start+i/16)*bits+column)*2:])
				hash ^= (row >> i & uint64(slots>>(i%16)) & 1) << column
			}
		}
		return hash&(1<<bits-1) == 0, layers
	}
}

func TestFormatIsAsDocumented(t *testing.T) {
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, 1<<13)()
	keys := conformance.MakeRandomKeys(1, 10_000)
	for _, c := range []struct {
		keys    int
		bits    float64
		version byte
	}{{5000, 1, 1}, {5000, 11, 1}, {9000, 7, 2}} {
		f, maxDepth, bits := mustBuild(t, keys[:c.keys], ribbon.RateFor(c.bits)), 0, c.bits
		data := conformance.MustMarshal(t, f)
		if data[versionOffset] != c.version {
			t.Errorf("%d keys: data[versionOffset] = %d, want %d", c.keys, data[versionOffset], c.version)
		}
		for i, key := range keys[c.keys-1000:][:2000] {
			found, layers := referenceContains(data, key)
			if found != f.Contains(key) || found != store.MayContain(data, key) {
				t.Fatalf("%v bits, index %d: Contains = %v, MayContain = %v; want %v as from referenceContains",
					bits, i, f.Contains(key), store.MayContain(data, key), found)
			}
			maxDepth = max(maxDepth, layers)
		}
		if maxDepth < 2 {
			t.Errorf("%v bits: maxDepth = %d, want at least 2 layers for a bumped key", bits, maxDepth)
		}
	}
}

func TestViewRejectsWrongWidth(t *testing.T) {
	for _, n := range []int{1, 3000} {
		data := conformance.MustMarshal(t,
			mustBuild(t, conformance.MakeRandomKeys(1, n), ribbon.RateFor(8), filters.WithSeed(0)))
		for bits := range 256 {
			data[bitsOffset] = byte(bits)
			_, err := store.View(conformance.UpdateChecksums(data))
			if (bits == 8) == errors.Is(err, filters.ErrCorrupt) {
				t.Errorf("%d keys, data[bitsOffset] = %d: View error = %v, want errors.Is(err, ErrCorrupt) = %t",
					n, bits, err, bits != 8)
			}
		}
	}
}

// A chain of layers that bump every key would make each lookup traverse the whole table.
func TestLongChainIsRejected(t *testing.T) {
	oneKeyFilter := mustBuild(t, []uint64{1}, ribbon.RateFor(1), filters.WithSeed(0))
	header := conformance.MustMarshal(t, oneKeyFilter)[:tableOffset]
	layer := func(next byte) []byte { return append(make([]byte, 8), ribbontable.BumpAll, next, 0, 0, 0) }
	for layers, want := range map[int]error{64: nil, 65: filters.ErrCorrupt} {
		table := slices.Concat(slices.Repeat(layer(1), layers-1), layer(0), make([]byte, ribbontable.Padding))
		binary.LittleEndian.PutUint64(header[lengthOffset:], uint64(len(table)))
		data := conformance.UpdateChecksums(slices.Concat(header, table, make([]byte, 4)))
		if _, err := store.View(data); !errors.Is(err, want) || !store.MayContain(data, 2) {
			t.Errorf("%d layers: View error = %v, MayContain = %v; want %v, true",
				layers, err, store.MayContain(data, 2), want)
		}
	}
}
