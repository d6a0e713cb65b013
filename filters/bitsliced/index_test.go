package bitsliced_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestEveryKeyIsFound(t *testing.T) {
	segments := newSegments(0, 1, 2, 95, 96, 97, 1000, 1536, 1537, 0, conformance.ScaleForShort(30_000))
	segments = append(segments, testSegment{math.MaxUint64, []uint64{0, math.MaxUint64, 0}})
	for _, rate := range []float64{0.999, 0.5, 0.1, 0.03, 0.01, 1e-3, 1e-6, 1e-12} {
		checkMembers(t, buildIndex(t, rate, segments), segments, math.MaxInt)
	}
}

// The segments fill two chunks, wide groups, several batches and, because of the large segments, two matrices.
func TestLargeIndexMatchesFormatSpec(t *testing.T) {
	if testing.Short() {
		t.Skip("builds 70,000 segments")
	}
	pool, random := conformance.MakeRandomKeys(2, 200_000), rand.New(rand.NewPCG(1, 2))
	segments := make([]testSegment, 70_000)
	for i := range segments {
		keyCount := random.IntN(200)
		if i%100 == 0 {
			keyCount = 10_000 + random.IntN(40_000)
		}
		segments[i] = testSegment{random.Uint64(), pool[random.IntN(len(pool)-keyCount):][:keyCount]}
	}
	x := buildIndex(t, 0.01, segments)
	checkMembers(t, x, segments[:3000], 5)
	data := conformance.Must(x.MarshalBinary())
	reference := parseReference(t, data)
	if len(reference.matrices) != 2 {
		t.Fatalf("len(reference.matrices) = %d, want 2", len(reference.matrices))
	}
	for _, keys := range [][]uint64{pool[1000:1001], pool[90_000:90_003], pool[5000:5011], generateAbsentKeys(2)} {
		checkQueries(t, x, conformance.Must(newBytesReader(data)), reference, keys)
	}
}

func TestQueriesWithoutKeysOrSegments(t *testing.T) {
	for _, segments := range [][]testSegment{nil, newSegments(0, 0), newSegments(5, 0, 300)} {
		x := buildIndex(t, 0.01, segments)
		data := conformance.Must(x.MarshalBinary())
		r := conformance.Must(newBytesReader(data))
		if x.Len() != len(segments) || r.Len() != len(segments) {
			t.Errorf("Index.Len = %d, Reader.Len = %d, want %d", x.Len(), r.Len(), len(segments))
		}
		checkIDs(t, "AppendAll()", x.AppendAll(nil), listSortedIDs(segments))
		checkIDs(t, "AppendAny()", x.AppendAny([]uint64{7}), []uint64{7})
		checkQueries(t, x, r, parseReference(t, data), nil)
		checkQueries(t, x, r, parseReference(t, data), generateAbsentKeys(100))
	}
}

func TestEachSegmentMeetsRate(t *testing.T) {
	// Key counts that are multiples of 96 equal their size class's capacity at a rate of 1%.
	segments := newSegments(0, 1, 10, 96, 96, 96, 192, 960, 1536, 1536, 5000, conformance.ScaleForShort(2_000_000))
	for i, stride := range []uint64{1, 1 << 32, 1<<33 + 1} {
		keys := make([]uint64, 3072)
		for j := range keys {
			keys[j] = uint64(j) * stride
		}
		segments = append(segments, testSegment{uint64(i + 1), keys})
	}
	probeCount := conformance.ScaleForShort(150_000)
	for _, rate := range []float64{0.2, 0.01, 1e-3} {
		x := buildIndex(t, rate, segments)
		for name, generateProbe := range map[string]func(i uint64) uint64{
			"sequential": func(i uint64) uint64 { return 10_000 + i },
			"strided":    func(i uint64) uint64 { return (10_000 + i) * (1<<33 + 1) },
		} {
			matchCounts := map[uint64]float64{}
			var ids []uint64
			for i := range uint64(probeCount) {
				ids = x.AppendAny(ids[:0], generateProbe(i))
				for _, id := range ids {
					matchCounts[id]++
				}
			}
			expected := rate * float64(probeCount)
			for _, s := range segments {
				limit := expected + 4*math.Sqrt(expected)
				if len(s.keys) == 0 {
					limit = 0
				}
				if got := matchCounts[s.id]; got > limit {
					t.Errorf("rate %v, %d %s probes, segment of %d keys: matchCounts[%d] = %v, want at most %.1f",
						rate, probeCount, name, len(s.keys), s.id, got, limit)
				}
			}
		}
	}
}

// With -v, this test prints the table on shared keys in docs/segments.md.
func TestSharedKeysRarelyMatchEverySegment(t *testing.T) {
	const rate, segmentCount = 0.01, 200
	probes := generateAbsentKeys(conformance.ScaleForShort(200_000))
	for _, test := range []struct {
		keyCount, sharedPercent int
		maxMajorityShare        float64 // the maximum fraction of absent keys that match over half of the segments
	}{{90, 100, rate}, {90, 90, rate}, {950, 100, rate / 10}, {9900, 100, rate / 10}, {9900, 90, rate / 10}} {
		segments := newSegments(slices.Repeat([]int{test.keyCount}, segmentCount)...)
		for _, s := range segments {
			copy(s.keys, segments[0].keys[:test.keyCount*test.sharedPercent/100])
		}
		x := buildIndex(t, rate, segments)
		var ids []uint64
		var matchCount, majorityCount, allCount float64
		for _, key := range probes {
			ids = x.AppendAny(ids[:0], key)
			matchCount += float64(len(ids))
			if len(ids) > segmentCount/2 {
				majorityCount++
			}
			if len(ids) == segmentCount {
				allCount++
			}
		}
		probeCount := float64(len(probes))
		t.Logf("%d keys, %d%% shared: mean rate %.2f%%; %.4f%% of absent keys match most segments and %.4f%% all",
			test.keyCount, test.sharedPercent, 100*matchCount/probeCount/segmentCount,
			100*majorityCount/probeCount, 100*allCount/probeCount)
		if limit := test.maxMajorityShare * probeCount; majorityCount > limit+3*math.Sqrt(limit) {
			t.Errorf("%+v: majorityCount = %v of %v absent keys, want at most %.1f",
				test, majorityCount, probeCount, limit+3*math.Sqrt(limit))
		}
	}
}

func TestStoredBytesDependOnlyOnKeySets(t *testing.T) {
	// 1536 and 3072 keys are the limits of size classes at 1%, so one duplicate could change the class.
	segments, random := newSegments(1, 96, 1535, 1536, 1537, 3072, 4000), rand.New(rand.NewPCG(1, 2))
	segments[3].keys[0] = 0
	for _, rate := range []float64{0.99, 0.01, 1e-4} {
		want := buildStored(t, rate, segments)
		for _, duplicateCount := range []int{0, 1, 50, 10_000} {
			var shuffled []testSegment
			for _, s := range slices.Backward(segments) {
				keys := slices.Clone(s.keys)
				for range duplicateCount {
					keys = append(keys, keys[random.IntN(len(keys))])
				}
				random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
				shuffled = append(shuffled, testSegment{s.id, keys})
			}
			for level := range kerneltest.IterateLevels {
				if !bytes.Equal(buildStored(t, rate, shuffled), want) {
					t.Errorf("rate %v, level %v: MarshalBinary differs between 0 and %d duplicates per segment",
						rate, level, duplicateCount)
				}
			}
		}
	}
}

func TestBuilderRejectsInvalidArguments(t *testing.T) {
	for _, rate := range []float64{0, 1, -1, math.NaN(), 1e-13} {
		_, err := bitsliced.NewBuilder(rate)
		checkError(t, fmt.Sprint("NewBuilder at rate ", rate), err, filters.ErrParameter)
	}
	_, err := bitsliced.NewBuilder(0.01, filters.WithMaxCapacity(10))
	checkError(t, "NewBuilder with WithMaxCapacity", err, filters.ErrParameter)
}

func TestBuilderLifecycle(t *testing.T) {
	segments := newSegments(500)
	id, keys := segments[0].id, slices.Repeat(segments[0].keys, 2)
	builder := conformance.Must(bitsliced.NewBuilder(0.01))
	for range 2 { // Build empties the builder, so the id can be added again.
		checkError(t, "AddSegment", builder.AddSegment(id, keys), nil)
		checkError(t, "AddSegment of a duplicate id", builder.AddSegment(id, []uint64{1}), filters.ErrParameter)
		got := conformance.Must(conformance.Must(builder.Build()).MarshalBinary())
		if !bytes.Equal(got, buildStored(t, 0.01, segments)) {
			t.Errorf("MarshalBinary of a reused Builder's index (%d bytes) differs from a new Builder's (%d bytes)",
				len(got), len(buildStored(t, 0.01, segments)))
		}
	}
	if !slices.Equal(keys, slices.Repeat(segments[0].keys, 2)) {
		t.Errorf("keys (length %d) after AddSegment differs from its initial value, want no change", len(keys))
	}
}

func TestSeedsGiveIndependentFalsePositives(t *testing.T) {
	segments := newSegments(900)
	first, second := buildIndex(t, 0.1, segments), buildIndex(t, 0.1, segments, filters.WithSeed(1))
	probes, commonCount := generateAbsentKeys(5000), 0
	for _, key := range probes {
		commonCount += len(first.AppendAny(nil, key)) * len(second.AppendAny(nil, key))
	}
	if commonCount > len(probes)/50 {
		t.Errorf("AppendAny matches %d of %d absent keys under both seeds, want at most %d",
			commonCount, len(probes), len(probes)/50)
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	segments := newSegments(10, 1000, 5000)
	x := buildIndex(t, 0.01, segments)
	if count := testing.AllocsPerRun(10, func() {
		var buf [3]uint64
		x.AppendAll(buf[:0], segments[1].keys[0], segments[1].keys[1])
		x.AppendAny(buf[:0], segments[2].keys...)
		x.AppendAll(buf[:0])
	}); count != 0 {
		t.Errorf("AppendAll and AppendAny make %v allocations, want 0", count)
	}
}

func TestConcurrentQueries(t *testing.T) {
	segments := newSegments(100, 200, 3000, 4000)
	x := buildIndex(t, 0.01, segments)
	r := conformance.Must(newBytesReader(conformance.Must(x.MarshalBinary()))).WithMaxReads(3)
	var goroutines sync.WaitGroup
	for _, s := range segments {
		goroutines.Go(func() {
			for _, key := range s.keys[:50] {
				got, err := r.AppendAll(t.Context(), nil, key)
				want := x.AppendAll(nil, key)
				if err != nil || !slices.Equal(got, want) || !slices.Contains(got, s.id) {
					t.Errorf("Reader.AppendAll(%#x) = %v, %v; want %v as from Index.AppendAll, with id %d, and nil",
						key, got, err, want, s.id)
				}
			}
		})
	}
	goroutines.Wait()
}

func TestZeroValues(t *testing.T) {
	conformance.MustPanicAsZeroValue(t, func() { new(bitsliced.Index).AppendAll(nil) })
	conformance.MustPanicAsZeroValue(t, func() { new(bitsliced.Index).AppendAny(nil, 1) })
	conformance.MustPanicAsZeroValue(t, func() { _, _ = new(bitsliced.Reader).AppendAny(t.Context(), nil, 1) })
	conformance.MustPanicAsZeroValue(t, func() { _ = new(bitsliced.Builder).AddSegment(1, nil) })
	conformance.MustPanicAsZeroValue(t, func() { _, _ = new(bitsliced.Builder).Build() })
	_, err := new(bitsliced.Index).MarshalBinary()
	checkError(t, "MarshalBinary", err, filters.ErrParameter)
	if got := new(bitsliced.Index).String(); got != "uninitialized index" {
		t.Errorf("String of the zero Index = %q, want %q", got, "uninitialized index")
	}
}
