package parquet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/internal/kerneltest"
)

func mustNewFilter[T parquet.Value](t *testing.T, capacity int) *parquet.Filter[T] {
	t.Helper()
	f, err := parquet.New[T](capacity, 0.01)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustMarshal[T parquet.Value](t *testing.T, f *parquet.Filter[T]) []byte {
	t.Helper()
	data, err := f.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// These types represent named types such as arrow.Date32 and uuid.UUID.
type (
	date   int32
	amount float64
	name   string
	blob   []byte
	uuid   [16]byte
)

func TestEachTypeFollowsTheSpecification(t *testing.T) {
	le := binary.LittleEndian
	encodeDecimal := func(k uint64) []byte { return strconv.AppendUint(nil, k>>(k%32), 10) }
	encode16Bytes := func(k uint64) []byte { return le.AppendUint64(le.AppendUint64(nil, k), ^k*k) }
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checkType(t, func(k uint64) (date, []byte) { return date(k), le.AppendUint32(nil, uint32(k)) })
		checkType(t, func(k uint64) (uint32, []byte) { return uint32(k), le.AppendUint32(nil, uint32(k)) })
		checkType(t, func(k uint64) (int64, []byte) { return int64(k), le.AppendUint64(nil, k) })
		checkType(t, func(k uint64) (parquet.Float16, []byte) {
			bits := uint16(1+k%0x7c00) | uint16(k>>63<<15)
			return parquet.Float16(bits), le.AppendUint16(nil, bits)
		})
		checkType(t, func(k uint64) (float32, []byte) {
			return float32(int64(k)), le.AppendUint32(nil, math.Float32bits(float32(int64(k))))
		})
		checkType(t, func(k uint64) (amount, []byte) {
			return amount(int64(k)), le.AppendUint64(nil, math.Float64bits(float64(int64(k))))
		})
		checkType(t, func(k uint64) (name, []byte) { return name(encodeDecimal(k)), encodeDecimal(k) })
		checkType(t, func(k uint64) (blob, []byte) { return encodeDecimal(k), encodeDecimal(k) })
		checkType(t, func(k uint64) ([12]byte, []byte) { return [12]byte(encode16Bytes(k)), encode16Bytes(k)[:12] })
		checkType(t, func(k uint64) (uuid, []byte) { return uuid(encode16Bytes(k)), encode16Bytes(k) })
	})
}

// checkType compares a filter with a bitset built by the specification's steps.
func checkType[T parquet.Value](t *testing.T, valueAndEncoding func(uint64) (T, []byte)) {
	const memberCount, size = 1500, 2048
	want := make([]byte, 1+size)[1:] // The bitset is unaligned, as it may be in a Parquet file.
	var values []T
	for i, key := range conformance.MakeRandomKeys(1, 2*memberCount) {
		value, encoding := valueAndEncoding(key)
		values = append(values, value)
		hash := xxhash.Sum64(encoding)
		for word, salt := range []uint32{
			0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
		} {
			if bit := uint32(hash) * salt >> 27; i < memberCount {
				want[int(hash>>32*(size/32)>>32)*32+4*word+int(bit/8)] |= 1 << (bit % 8)
			}
		}
	}

	f, other := mustNewFilter[T](t, memberCount), mustNewFilter[T](t, memberCount)
	f.AddBatch(values[100:memberCount])
	for _, value := range values[:100] {
		other.Add(value)
	}
	if err := f.Merge(other); err != nil || !bytes.HasSuffix(mustMarshal(t, f), want) {
		t.Fatalf("%T: Merge = %v, MarshalBinary = %x; want nil and the specification's bitset %x as suffix",
			values, err, mustMarshal(t, f), want)
	}
	wrapped := make([]byte, 3+size)[3:]
	for page := range slices.Chunk(values[:memberCount], 1100) {
		conformance.Must(parquet.Wrap[T](wrapped)).AddBatch(page)
	}
	if !bytes.Equal(wrapped, want) {
		t.Errorf("%T: wrapped bitset = %x, want %x", values, wrapped, want)
	}

	view, err := parquet.View[T](want)
	if err != nil {
		t.Fatal(err)
	}
	found, viewed := make([]bool, len(values)), make([]bool, len(values))
	hits := f.ContainsBatch(values, found)
	if viewHits := view.ContainsBatch(values, viewed); viewHits != hits || !slices.Equal(found, viewed) {
		t.Errorf("%T: Bitset.ContainsBatch = %d, found equals Filter.ContainsBatch's = %t; want %d, true",
			values, viewHits, slices.Equal(found, viewed), hits)
	}
	if i := slices.Index(found[:memberCount], false); i >= 0 {
		t.Errorf("%T: ContainsBatch: found[%d] = false for member %v, want true", values, i, values[i])
	}
	if hits > memberCount+120 { // Some random Float16s equal a member.
		t.Errorf("%T: ContainsBatch = %d hits for %d members, want at most %d",
			values, hits, memberCount, memberCount+120)
	}
	hashes := parquet.Hash(values)
	for _, lookUp := range []func(parquet.Hashes[T], []bool) int{f.ContainsHashes, view.ContainsHashes} {
		clear(viewed)
		if lookUp(hashes, viewed) != hits || !slices.Equal(found, viewed) || hashes.Len() != len(values) {
			t.Errorf("%T: ContainsHashes = %d, found equals ContainsBatch's = %t, Len = %d; want %d, true, %d",
				values, lookUp(hashes, viewed), slices.Equal(found, viewed), hashes.Len(), hits, len(values))
		}
	}
	for i, value := range values {
		if f.Contains(value) != found[i] || view.Contains(value) != found[i] {
			t.Fatalf("%T, values[%d]: Filter.Contains = %v, Bitset.Contains = %v, want %v as in ContainsBatch",
				values, i, f.Contains(value), view.Contains(value), found[i])
		}
	}
	if allocations := testing.AllocsPerRun(2, func() {
		f.ContainsBatch(values, found)
		f.Contains(values[0])
		view.ContainsHashes(hashes, found)
		view.ContainsAny(hashes)
		f.AddBatch(values[:memberCount])
		f.Add(values[0])
	}); allocations != 0 {
		t.Errorf("%T: AllocsPerRun of the Add and Contains methods = %v, want 0", values, allocations)
	}
}

func TestZerosAndNaNs(t *testing.T) {
	negativeZero, infinity := math.Copysign(0, -1), math.Inf(1)
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checkZerosAndNaNs(t, []parquet.Float16{0, 0x8000}, []parquet.Float16{0x7c01, 0xffff},
			[]parquet.Float16{1, 0x7c00, 0xfc00})
		checkZerosAndNaNs(t, []float32{0, float32(negativeZero)},
			[]float32{math.Float32frombits(0x7f800001), float32(-math.NaN())},
			[]float32{1e-45, float32(infinity), float32(-infinity)})
		checkZerosAndNaNs(t, []amount{0, amount(negativeZero)},
			[]amount{amount(math.NaN()), amount(math.Float64frombits(math.MaxUint64))},
			[]amount{5e-324, amount(infinity), amount(-infinity)})
	})
}

func checkZerosAndNaNs[F parquet.Value](t *testing.T, zeros, nans, others []F) {
	const copyCount = 5 // The copies fill two iterations of a kernel's loop.
	probes := slices.Repeat(slices.Concat(zeros, nans, others), copyCount)
	for _, members := range [][]F{nil, zeros[:1], zeros[1:]} {
		f := mustNewFilter[F](t, 100)
		f.AddBatch(members)
		want := slices.Repeat([]bool{members != nil, members != nil, true, true, false, false, false}, copyCount)
		wantHits := copyCount * (2 + 2*len(members))
		found, hashed := make([]bool, len(probes)), make([]bool, len(probes))
		if hits := f.ContainsBatch(probes, found); !slices.Equal(found, want) || hits != wantHits {
			t.Errorf("%T with members %v: ContainsBatch = %d, %v; want %d, %v",
				probes, members, hits, found, wantHits, want)
		}
		if hits := f.ContainsHashes(parquet.Hash(probes), hashed); !slices.Equal(hashed, want) || hits != wantHits {
			t.Errorf("%T with members %v: ContainsHashes = %d, %v; want %d, %v",
				probes, members, hits, hashed, wantHits, want)
		}
		for i, probe := range probes {
			if f.Contains(probe) != want[i] || f.ContainsAny(parquet.Hash(probes[i:i+1])) != want[i] {
				t.Errorf("%T with members %v: Contains(%v) = %v, ContainsAny = %v; want %v for both",
					probes, members, probe, f.Contains(probe), f.ContainsAny(parquet.Hash(probes[i:i+1])), want[i])
			}
		}
	}
}

func TestIntegersWithTheBitsOfZerosAndNaNs(t *testing.T) {
	f, probes := mustNewFilter[int64](t, 100), []int64{0, -1, math.MaxInt64}
	f.Add(math.MinInt64)
	if f.ContainsBatch(probes, make([]bool, 3)) > 0 || f.ContainsAny(parquet.Hash(probes)) ||
		slices.ContainsFunc(probes, f.Contains) {
		t.Errorf("non-members %#x: ContainsBatch = %d, ContainsAny = %t, any Contains = %t; want 0, false, false",
			probes, f.ContainsBatch(probes, make([]bool, 3)), f.ContainsAny(parquet.Hash(probes)),
			slices.ContainsFunc(probes, f.Contains))
	}
}

func TestContainsAny(t *testing.T) {
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		const member = 0
		f := mustNewFilter[uint64](t, 1000)
		f.Add(member)
		for _, n := range []int{0, 1, 7, 8, 9, 31, 65, 1024, 1030, 2049} {
			values := conformance.MakeRandomKeys(1, n)
			if f.ContainsAny(parquet.Hash(values)) {
				t.Fatalf("ContainsAny of %d non-members = true, want false", n)
			}
			for i := 0; i < n; i += 1 + min(i, n-1-i)/8 {
				withMember := slices.Clone(values)
				withMember[i] = member
				if !f.ContainsAny(parquet.Hash(withMember)) {
					t.Fatalf("ContainsAny of %d values with a member at index %d = false, want true", n, i)
				}
			}
		}
	})
}

// newFilledFilter returns a filter of blockCount blocks that contains values.
func newFilledFilter(blockCount int, values []uint64) *parquet.Filter[uint64] {
	f := conformance.Must(parquet.Wrap[uint64](make([]byte, 32*blockCount)))
	f.AddBatch(values)
	return f
}

func TestMergeOfDifferentSizes(t *testing.T) {
	values := conformance.MakeRandomKeys(1, 200)
	for _, sizes := range [][2]int{{8, 16}, {16, 64}, {37, 296}} {
		small, large := newFilledFilter(sizes[0], values[:100]), newFilledFilter(sizes[1], values[100:])
		folded := small.Clone()
		if err := folded.Merge(large); err != nil ||
			!bytes.Equal(mustMarshal(t, folded), mustMarshal(t, newFilledFilter(sizes[0], values))) {
			t.Errorf("sizes %v: Merge into the smaller filter = %v with bytes %x, want nil and %x",
				sizes, err, mustMarshal(t, folded), mustMarshal(t, newFilledFilter(sizes[0], values)))
		}
		if err := large.Merge(small); err != nil || large.ContainsBatch(values, make([]bool, 200)) != 200 {
			t.Errorf("sizes %v: Merge into the larger filter = %v, then ContainsBatch = %d; want nil, 200",
				sizes, err, large.ContainsBatch(values, make([]bool, 200)))
		}
		if got := large.Stats(); got.Bytes != 32*sizes[1] || got.Rate > folded.Stats().Rate {
			t.Errorf("sizes %v: Stats after Merge = %+v, want Bytes = %d and Rate <= %v",
				sizes, got, 32*sizes[1], folded.Stats().Rate)
		}
	}
	for _, sizes := range [][2]int{{1, 3}, {3, 1}, {4, 5}, {9, 4}, {2, 12}} {
		f := newFilledFilter(sizes[0], nil)
		if err := f.Merge(newFilledFilter(sizes[1], values)); !errors.Is(err, filters.ErrIncompatible) ||
			f.Stats().Keys != 0 {
			t.Errorf("sizes %v: Merge = %v, Stats().Keys = %d; want ErrIncompatible, 0", sizes, err, f.Stats().Keys)
		}
	}
}

func TestMergeRejectsReplicationAboveTargetRate(t *testing.T) {
	receivers := map[string]*parquet.Filter[uint64]{
		"new":     conformance.Must(parquet.New[uint64](1_000_000, 0.01)),
		"wrapped": newFilledFilter(1<<16, nil),
	}
	for name, receiver := range receivers {
		for shardIndex := range uint64(5) {
			shard := conformance.Must(parquet.New[uint64](100_000, 0.01))
			shard.AddBatch(conformance.MakeRandomKeys(shardIndex, 3000))
			if err := shard.Shrink(0.01); err != nil {
				t.Fatal(err)
			}
			before := mustMarshal(t, receiver)
			err := receiver.Merge(shard)
			if shardIndex == 0 && err == nil { // One shard does not exceed the receiver's target rate.
				continue
			}
			if shardIndex == 0 || !errors.Is(err, filters.ErrIncompatible) ||
				!bytes.Equal(mustMarshal(t, receiver), before) {
				t.Errorf("%s receiver, shard %d: Merge = %v, receiver modified = %t; "+
					"want nil for shard 0, else ErrIncompatible, false",
					name, shardIndex, err, !bytes.Equal(mustMarshal(t, receiver), before))
			}
		}
		if rate := receiver.Stats().Rate; rate > 0.01 {
			t.Errorf("%s receiver: Stats().Rate = %v, want at most 0.01", name, rate)
		}
	}
}

func TestMergeOverCapacityAddsValuesAndReturnsError(t *testing.T) {
	values := conformance.MakeRandomKeys(1, 10_000)
	for _, srcCapacity := range []int{1000, 10_000} {
		f := conformance.Must(parquet.New[uint64](1000, 0.01))
		src := conformance.Must(parquet.New[uint64](srcCapacity, 0.01))
		src.AddBatch(values)
		err := f.Merge(src)
		if !errors.Is(err, filters.ErrOverCapacity) ||
			f.ContainsBatch(values, make([]bool, len(values))) != len(values) {
			t.Errorf("source capacity %d: Merge = %v, then ContainsBatch = %d; want ErrOverCapacity, %d",
				srcCapacity, err, f.ContainsBatch(values, make([]bool, len(values))), len(values))
		}
	}
}

func TestZeroValuePanics(t *testing.T) {
	var zero parquet.Filter[float64]
	var view parquet.Bitset[float64]
	initialized := mustNewFilter[float64](t, 1)
	for name, call := range map[string]func(){
		"Contains":              func() { zero.Contains(math.NaN()) },
		"ContainsBatch":         func() { zero.ContainsBatch(nil, nil) },
		"Add":                   func() { zero.Add(1) },
		"AddBatch":              func() { zero.AddBatch(nil) },
		"Merge into":            func() { zero.Merge(initialized) },
		"Merge from":            func() { initialized.Merge(&zero) },
		"ContainsAny":           func() { zero.ContainsAny(parquet.Hashes[float64]{}) },
		"ContainsHashes":        func() { zero.ContainsHashes(parquet.Hashes[float64]{}, nil) },
		"Shrink":                func() { zero.Shrink(0.01) },
		"Stats":                 func() { zero.Stats() },
		"Bitset.ContainsAny":    func() { view.ContainsAny(parquet.Hashes[float64]{}) },
		"Bitset.ContainsHashes": func() { view.ContainsHashes(parquet.Hashes[float64]{}, nil) },
		"Bitset.Stats":          func() { view.Stats() },
		"Reset":                 zero.Reset,
		"Clone":                 func() { zero.Clone() },
		"Bitset.Contains":       func() { view.Contains(1) },
		"Bitset.ContainsBatch":  func() { view.ContainsBatch(nil, nil) },
	} {
		t.Run(name, func(t *testing.T) { conformance.MustPanicAsZeroValue(t, call) })
	}
}

func TestEncodingByValue(t *testing.T) {
	conformance.CheckEncodingByValue(t, newFilledFilter(1, []uint64{1}))
}
