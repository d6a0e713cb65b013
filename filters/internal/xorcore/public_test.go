package xorcore_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/xor"
	"github.com/winnow/winnow/internal/cpulevel"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

// Offsets in a stored filter.
const (
	versionOffset  = 4
	kindOffset     = 6
	seedOffset     = 16
	keyCountOffset = 40
	sizeOffset     = 48
	bitsOffset     = 56
	tableOffset    = 64
)

// multiSegmentKeyCount is a key count at which a fuse table has more than three segments.
const multiSegmentKeyCount = 30_000

func buildStoredFuse(t *testing.T, keys []uint64, rate float64, opts ...filters.Option) []byte {
	t.Helper()
	f, err := fuse.Build(keys, rate, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return conformance.MustMarshal(t, f)
}

// lookUpPerFormatSpec looks up key in the stored filter data as docs/format/fuse.md specifies, reading one bit at a
// time.
func lookUpPerFormatSpec(data []byte, key uint64) bool {
	size, width := binary.LittleEndian.Uint64(data[sizeOffset:]), uint64(data[bitsOffset])
	starts, segment := size>>32, size&(1<<32-1)
	hash := hashing.Mix(key, binary.LittleEndian.Uint64(data[seedOffset:]))
	var first uint64
	if cells := (starts + 2) * segment; data[versionOffset] == 2 {
		shards := uint64(binary.LittleEndian.Uint32(data[bitsOffset:]) >> 8)
		shard := hash >> 32 * shards >> 32
		salt := binary.LittleEndian.Uint32(data[tableOffset+shards*cells*width/8+4*shard:])
		first, hash = shard*cells, (hash^uint64(salt))*0x9e3779b97f4a7c15
	}
	a, rest := bits.Mul64(hash, starts*segment)
	b, rest := bits.Mul64(rest, segment)
	c, _ := bits.Mul64(rest, segment)
	start := a / segment
	for _, cell := range []uint64{a, (start+1)*segment + b, (start+2)*segment + c} {
		for i := range width {
			bit := (first+cell)*width + i
			hash ^= uint64(data[tableOffset+bit/8]>>(bit%8)&1) << i
		}
	}
	return hash&(1<<width-1) == 0
}

func TestEveryWidthFollowsTheDocumentedFormat(t *testing.T) {
	nonMembers := conformance.MakeRandomKeys(2, 200)
	for width := 1; width <= 32; width++ {
		keys := conformance.MakeRandomKeys(1, 200+width)
		if width%16 == 5 {
			keys = conformance.MakeRandomKeys(1, multiSegmentKeyCount)
		}
		data := buildStoredFuse(t, keys, max(1.1/float64(uint64(1)<<width), 3.5e-10))
		if got := int(data[bitsOffset]); got != width && (width <= 26 || got != (width+3)&^3) {
			t.Fatalf("data[bitsOffset] = %d, want %d, rounded up to a multiple of 4 if above 26", got, width)
		}
		for i, key := range nonMembers {
			if !lookUpPerFormatSpec(data, keys[i]) || lookUpPerFormatSpec(data, key) != store.MayContain(data, key) {
				t.Fatalf("%d bits, index %d: lookUpPerFormatSpec = %t (member), %t (probe); want true, MayContain = %t",
					width, i, lookUpPerFormatSpec(data, keys[i]), lookUpPerFormatSpec(data, key),
					store.MayContain(data, key))
			}
		}
	}
}

func TestShardsFollowTheDocumentedFormat(t *testing.T) {
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, 1<<13)()
	keys := conformance.MakeRandomKeys(1, 20_000)
	for _, rate := range []float64{0.13, 0.004} {
		data := buildStoredFuse(t, keys[:19_000], rate)
		for i, key := range keys[18_000:] {
			if data[versionOffset] != 2 || lookUpPerFormatSpec(data, key) != store.MayContain(data, key) {
				t.Fatalf("rate %v, key %d: version = %d, lookUpPerFormatSpec = %t; want 2, MayContain = %t",
					rate, i, data[versionOffset], lookUpPerFormatSpec(data, key), store.MayContain(data, key))
			}
		}
	}
}

// The files in testdata are too small to have more than three segments.
func TestGoldenFuseTables(t *testing.T) {
	for n, want := range map[int]uint32{multiSegmentKeyCount: 0x9f8a9d95, 240_000: 0x1b939527} {
		keys := conformance.MakeRandomKeys(1, n)
		for level := range kerneltest.IterateLevels {
			if got := crc32.ChecksumIEEE(buildStoredFuse(t, keys, 0.001, filters.WithSeed(0))); got != want {
				t.Errorf("level %v, %d keys: checksum = %#x, want %#x", level, n, got, want)
			}
		}
	}
}

func TestNeverLoadsAsAnotherKindOrWidth(t *testing.T) {
	checkRejected := func(name string, data []byte) {
		t.Helper()
		_, err := store.View(conformance.UpdateChecksums(data))
		if !errors.Is(err, filters.ErrCorrupt) || !store.MayContain(data, 1) {
			t.Errorf("%s: View error = %v, MayContain(data, 1) = %t; want ErrCorrupt, true",
				name, err, store.MayContain(data, 1))
		}
	}
	for _, n := range []int{1, multiSegmentKeyCount} {
		keys := conformance.MakeRandomKeys(1, n)
		x, err := xor.Build(keys, 0.004)
		if err != nil {
			t.Fatal(err)
		}
		data := buildStoredFuse(t, keys, 0.004, filters.WithSeed(0))
		if err := new(xor.Filter).UnmarshalBinary(data); !errors.Is(err, filters.ErrIncompatible) {
			t.Errorf("xor UnmarshalBinary of a fuse filter of %d keys = %v, want ErrIncompatible", n, err)
		}
		err = new(fuse.Filter).UnmarshalBinary(conformance.MustMarshal(t, x))
		if !errors.Is(err, filters.ErrIncompatible) {
			t.Errorf("fuse UnmarshalBinary of an xor filter of %d keys = %v, want ErrIncompatible", n, err)
		}
		for width := range byte(66) {
			if other := slices.Clone(data); width != 8 {
				other[bitsOffset] = width
				checkRejected(fmt.Sprintf("%d keys, width %d", n, width), other)
			}
		}
	}

	data := buildStoredFuse(t, conformance.MakeRandomKeys(1, multiSegmentKeyCount), 0.004)
	withField := func(offset int, value uint64) []byte {
		other := slices.Clone(data)
		binary.LittleEndian.PutUint64(other[offset:], value)
		return other
	}
	size := binary.LittleEndian.Uint64(data[sizeOffset:])
	cells := (size>>32 + 2) * (size & (1<<32 - 1))
	checkRejected("no starts", withField(sizeOffset, cells/2))
	checkRejected("segment length is not a power of two", withField(sizeOffset, 2<<32|cells/4))
	checkRejected("more than 2^32 cells", withField(sizeOffset, 1<<63|1<<31))
	checkRejected("more keys than cells", withField(keyCountOffset, cells+1))
	checkRejected("a table without keys", withField(keyCountOffset, 0))
	data[kindOffset] = byte(envelope.Xor)
	checkRejected("an xor table of many segments", data)
}

// Measuring the false-positive rate of wide cells needs more probes than the conformance suite makes.
func TestRateOfWideCells(t *testing.T) {
	if testing.Short() {
		t.Skip("runs 50 million probes")
	}
	const memberCount, probeCount, rate = 500_000, 50_000_000, 0x1p-18
	keys, found := make([]uint64, memberCount), make([]bool, memberCount)
	makeStridedKeys := func(first int) []uint64 {
		for i := range keys {
			keys[i] = uint64(first+i) << 20
		}
		return keys
	}
	f, err := fuse.Build(makeStridedKeys(0), rate*1.01)
	if err != nil {
		t.Fatal(err)
	}
	falsePositives := 0
	for first := memberCount; first <= probeCount; first += memberCount {
		falsePositives += f.ContainsBatch(makeStridedKeys(first), found)
	}
	if got := float64(falsePositives) / probeCount; got > 1.3*rate || got < 0.7*rate {
		t.Errorf("measured false-positive rate = %.3g, want within 30%% of %.3g", got, rate)
	}
}

func TestXorBuilderAddAfterReset(t *testing.T) {
	var b xor.Builder
	b.Add(1)
	b.Reset()
	b.Add(2)
	b.Add(2)
	keyCount := b.Len()
	f := conformance.Must(b.Build(1e-6))
	if keyCount != 2 || f.Contains(1) || !f.Contains(2) {
		t.Errorf("Len() = %d, Contains(1) = %t, Contains(2) = %t; want 2, false, true",
			keyCount, f.Contains(1), f.Contains(2))
	}
}

func TestXorNewBuilderAppliesOptions(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 100)
	b := conformance.Must(xor.NewBuilder(filters.WithSeed(7)))
	b.AddBatch(keys)
	got := conformance.MustMarshal(t, conformance.Must(b.Build(0.01)))
	want := conformance.MustMarshal(t, conformance.Must(xor.Build(keys, 0.01, filters.WithSeed(7))))
	if !slices.Equal(got, want) || b.Err() != nil {
		t.Errorf("Builder: stored bytes equal those of Build with the same seed = %t, Err() = %v; want true, nil",
			slices.Equal(got, want), b.Err())
	}
	if _, err := xor.NewBuilder(filters.WithScratch(1<<20, "")); !errors.Is(err, filters.ErrParameter) {
		t.Errorf("NewBuilder(WithScratch) error = %v, want ErrParameter", err)
	}
}

func TestXorBuilderIgnoresLargeBuildThreshold(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 20_000)
	want := conformance.MustMarshal(t, conformance.Must(xor.Build(keys, 0.01)))
	defer cpulevel.Override(&extsort.MaxSmallBuildKeys, 1<<13)()
	var b xor.Builder
	b.AddBatch(keys)
	got := conformance.MustMarshal(t, conformance.Must(b.Build(0.01)))
	if !slices.Equal(got, want) {
		t.Errorf("xor stored bytes after changing extsort.MaxSmallBuildKeys = %.80x, want %.80x", got, want)
	}
}

func TestWarmBuilderAllocatesOnlyTheResult(t *testing.T) {
	keys := slices.Repeat(conformance.MakeRandomKeys(1, 2000), 2)
	var x xor.Builder
	var f fuse.Builder
	var err [2]error
	allocations := testing.AllocsPerRun(3, func() {
		x.AddBatch(keys)
		f.AddBatch(keys)
		_, err[0] = x.Build(0.004)
		_, err[1] = f.Build(0.004, filters.WithSeed(1))
	})
	if err := errors.Join(err[:]...); err != nil || allocations > 4 {
		t.Errorf("xor and fuse Builder.Build: AllocsPerRun = %v, error = %v; want at most 4, nil", allocations, err)
	}
}
