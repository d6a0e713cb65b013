package set_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/filters/fill"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/set"
)

// rates has one rate for each type of primary table.
var rates = []float64{0.01, 0.001}

func runForEachRate(t *testing.T, test func(t *testing.T, rate float64)) {
	for _, rate := range rates {
		t.Run(fmt.Sprint(rate), func(t *testing.T) { test(t, rate) })
	}
}

// makeStrings returns count distinct strings of mixed lengths. Different prefixes give disjoint strings.
func makeStrings(prefix string, count int) []string {
	values := make([]string, count)
	for i := range values {
		values[i] = fmt.Sprint(prefix, i, strings.Repeat("/", i*i%41))
	}
	return values
}

func newFilledSet[T set.Element](capacity int, rate float64, values []T, opts ...filters.Option) *set.Set[T] {
	s := conformance.Must(set.New[T](capacity, rate, opts...))
	conformance.Must(s.AddBatch(values))
	return s
}

// countHits returns the number of values that s contains, and fails t if ContainsBatch and Contains disagree.
func countHits[T set.Element](t *testing.T, s *set.Set[T], values []T) (hitCount int) {
	t.Helper()
	found := make([]bool, len(values))
	batchHitCount := s.ContainsBatch(values, found)
	for i, value := range values {
		if s.Contains(value) != found[i] {
			t.Fatalf("Contains(values[%d]) = %v, want %v as from ContainsBatch", i, !found[i], found[i])
		}
		if found[i] {
			hitCount++
		}
	}
	if batchHitCount != hitCount {
		t.Fatalf("ContainsBatch = %d, want %d, the number of true elements in found", batchHitCount, hitCount)
	}
	return hitCount
}

func mustContainAll[T set.Element](t *testing.T, s *set.Set[T], values []T) {
	t.Helper()
	if hitCount := countHits(t, s, values); hitCount != len(values) {
		t.Fatalf("ContainsBatch of %d members = %d, want %d", len(values), hitCount, len(values))
	}
}

func mustMarshal[T set.Element](s *set.Set[T]) []byte { return conformance.Must(s.MarshalBinary()) }

func checkErrorIs(t *testing.T, call string, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("%s: got error %v, want %v", call, err, want)
	}
}

func TestRateHoldsAtAndPastCapacity(t *testing.T) {
	valueCount := conformance.ScaleForShort(200_000)
	members, absent := makeStrings("member", valueCount), makeStrings("absent", valueCount)
	integers := make([]int, 2*valueCount)
	for i := range integers {
		integers[i] = i
	}
	runForEachRate(t, func(t *testing.T, rate float64) {
		for _, capacity := range []int{valueCount, valueCount / 2, valueCount / 100, 1, 0} {
			checkRate(t, newFilledSet(capacity, rate, members), members, absent)
			memberIntegers := integers[:valueCount]
			checkRate(t, newFilledSet(capacity, rate, memberIntegers), memberIntegers, integers[valueCount:])
		}
	})
}

func checkRate[T set.Element](t *testing.T, s *set.Set[T], members, absent []T) {
	t.Helper()
	mustContainAll(t, s, members)
	stats := s.Stats()
	expected := stats.TargetRate * float64(len(absent))
	if hitCount := countHits(t, s, absent); float64(hitCount) > expected+3*math.Sqrt(expected) {
		t.Errorf("%v: ContainsBatch of %d non-members = %d, want at most %.1f",
			s, len(absent), hitCount, expected+3*math.Sqrt(expected))
	}
	if math.Abs(float64(stats.Keys)/float64(len(members))-1) > 0.02 || fill.Overfilled(stats) {
		t.Errorf("Stats() = %+v, Overfilled = %t; want Keys within 2%% of %d, false",
			stats, fill.Overfilled(stats), len(members))
	}
}

// At a high rate many adds are false positives, which do not count towards the capacity.
func TestHighRatesHoldUpToTheLimit(t *testing.T) {
	members, absent := conformance.MakeRandomKeys(1, 20_000), conformance.MakeRandomKeys(2, 20_000)
	for _, rate := range []float64{0.2, 0.5, 0.8} {
		for _, capacity := range []int{0, 1, 10, 3000} {
			s := conformance.Must(set.New[uint64](capacity, rate, filters.WithMaxCapacity(capacity)))
			added, err := s.AddBatch(members)
			checkErrorIs(t, "AddBatch", err, filters.ErrFull)
			mustContainAll(t, conformance.Must(set.Read[uint64](bytes.NewReader(mustMarshal(s)))), members[:added])
			measured := float64(countHits(t, s, absent)) / float64(len(absent))
			if measured > rate {
				t.Errorf("%v: ContainsBatch false-positive rate = %v, want at most %v", s, measured, rate)
			}
			if maxRate := 1.1 * s.Stats().Rate; capacity == 3000 && measured > maxRate {
				t.Errorf("%v: ContainsBatch false-positive rate = %v, want at most 1.1 * Stats().Rate = %v",
					s, measured, maxRate)
			}
		}
	}
}

func TestSizeAtCapacity(t *testing.T) {
	const capacity = 1_000_000
	for rate, maxBits := range map[float64]int{0.01: 13, 0.001: 15, 1e-6: 26} {
		if bits := 8 * conformance.Must(set.New[string](capacity, rate)).Stats().Bytes; bits > maxBits*capacity {
			t.Errorf("New(%d, %v): table size = %d bits, want at most %d", capacity, rate, bits, maxBits*capacity)
		}
	}
}

func TestDuplicatesNeverGrowASet(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		for _, capacity := range []int{1, 1000, 140_000} {
			values := conformance.MakeRandomKeys(1, capacity)
			s := conformance.Must(set.New[uint64](capacity, rate))
			emptyBytes := s.Stats().Bytes
			conformance.Must(s.AddBatch(values))
			stored := mustMarshal(s)
			conformance.Must(s.AddBatch(values))
			for range 100 {
				if added, err := s.AddIfAbsent(values[0]); added || err != nil {
					t.Fatalf("capacity %d: AddIfAbsent(%#x) of a duplicate = %t, %v; want false, nil",
						capacity, values[0], added, err)
				}
			}
			if s.Stats().Bytes != emptyBytes || !bytes.Equal(mustMarshal(s), stored) {
				t.Errorf("%v: after duplicate adds, Stats().Bytes = %d, stored bytes equal = %t; want %d, true",
					s, s.Stats().Bytes, bytes.Equal(mustMarshal(s), stored), emptyBytes)
			}
		}
	})
}

func TestRacingDuplicatesNeverGrowASet(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values := conformance.MakeRandomKeys(1, 200)
		for range conformance.ScaleForShort(300) {
			s := newFilledSet[uint64](len(values), rate, nil)
			emptyBytes := s.Stats().Bytes
			var writers sync.WaitGroup
			for range 4 {
				writers.Go(func() { conformance.Must(s.AddBatch(values)) })
			}
			writers.Wait()
			if s.Stats().Bytes != emptyBytes {
				t.Fatalf("Stats().Bytes = %d after concurrent duplicate adds, want %d", s.Stats().Bytes, emptyBytes)
			}
		}
	})
}

func TestBatchesEqualSingleCalls(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		checkBatchesEqualSingleCalls(t, rate, makeStrings("", 5000))
		checkBatchesEqualSingleCalls(t, rate, conformance.MakeRandomKeys(1, 5000))
	})
}

func checkBatchesEqualSingleCalls[T set.Element](t *testing.T, rate float64, values []T) {
	random := rand.New(rand.NewPCG(1, 2))
	batched, single := newFilledSet[T](1500, rate, nil), newFilledSet[T](1500, rate, nil)
	for range 100 {
		batch := make([]T, random.IntN(600)>>random.IntN(8))
		for i := range batch {
			batch[i] = values[random.IntN(len(values))]
		}
		checkContainsBatchEqualsContains(t, batched, batch)
		added := make([]bool, len(batch))
		if done, err := batched.AddIfAbsentBatch(batch, added); done != len(batch) || err != nil {
			t.Fatalf("AddIfAbsentBatch(batch) = %d, %v; want %d, nil", done, err, len(batch))
		}
		for i, value := range batch {
			if conformance.Must(single.AddIfAbsent(value)) != added[i] {
				t.Fatalf("value %v: AddIfAbsentBatch set added = %v, want %v as from AddIfAbsent",
					value, added[i], !added[i])
			}
		}
		mustContainAll(t, batched, batch)
	}
	if batched.Stats() != single.Stats() {
		t.Errorf("Stats() after AddIfAbsentBatch = %+v, want %+v as after AddIfAbsent", batched.Stats(), single.Stats())
	}
}

func checkContainsBatchEqualsContains[T set.Element](t *testing.T, s *set.Set[T], values []T) {
	t.Helper()
	found, expectedHits := make([]bool, len(values)), 0
	hits := s.ContainsBatch(values, found)
	for i, value := range values {
		if s.Contains(value) != found[i] {
			t.Fatalf("ContainsBatch of %d values: found[%d] = %t, want Contains(%v) = %t",
				len(values), i, found[i], value, !found[i])
		}
		if found[i] {
			expectedHits++
		}
	}
	if hits != expectedHits {
		t.Fatalf("ContainsBatch of %d values = %d, want %d", len(values), hits, expectedHits)
	}
}

func TestConcurrentAddsReportOneAddDuringGrowth(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values := makeStrings("", 400)
		for round := range conformance.ScaleForShort(300) {
			s := newFilledSet[string](round, rate, nil)
			addedCounts := make([]atomic.Int32, len(values))
			var writers sync.WaitGroup
			for _, batchLength := range []int{1, 1, 20, 50} {
				writers.Go(func() {
					added := make([]bool, batchLength)
					for start := 0; start < len(values); start += batchLength {
						conformance.Must(s.AddIfAbsentBatch(values[start:start+batchLength], added))
						for i, isAdded := range added {
							if isAdded && addedCounts[start+i].Add(1) > 1 || !s.Contains(values[start+i]) {
								t.Errorf("capacity %d: values[%d] added %d times, Contains = %t; want at most 1, true",
									round, start+i, addedCounts[start+i].Load(), s.Contains(values[start+i]))
							}
						}
					}
				})
			}
			writers.Wait()
		}
	})
}

func TestSnapshotsDuringAddsHaveEarlierValues(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values, s := conformance.MakeRandomKeys(1, 20_000), newFilledSet[uint64](5000, rate, nil)
		var addedCount atomic.Int64
		var writer sync.WaitGroup
		defer writer.Wait()
		writer.Go(func() {
			for batch := range slices.Chunk(values, 10) {
				addedCount.Add(int64(conformance.Must(s.AddBatch(batch))))
			}
		})
		for earlier := values[:0]; len(earlier) < len(values); {
			earlier = values[:addedCount.Load()]
			mustContainAll(t, s.Clone(), earlier)
			mustContainAll(t, conformance.Must(set.Read[uint64](bytes.NewReader(mustMarshal(s)))), earlier)
		}
	})
}

func TestSetAtItsLimitKeepsItsValues(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values := makeStrings("", 10_000)
		s := newFilledSet[string](1000, rate, nil, filters.WithMaxCapacity(3000))
		added, err := s.AddBatch(values)
		checkErrorIs(t, "AddBatch", err, filters.ErrFull)
		if added < 3000 {
			t.Errorf("AddBatch added %d values before ErrFull, want at least 3000", added)
		}
		checkErrorIs(t, "Add", s.Add(values[added]), filters.ErrFull)
		mustContainAll(t, s, values[:added])
		if _, err := s.AddBatch(values[:added]); err != nil {
			t.Errorf("AddBatch of duplicates on a full set: got error %v, want nil", err)
		}
	})
}

func TestNewRejectsInvalidParameters(t *testing.T) {
	for _, rate := range []float64{0, 1, 1e-8, math.NaN()} {
		_, err := set.New[string](10, rate)
		checkErrorIs(t, fmt.Sprintf("New(10, %v)", rate), err, filters.ErrParameter)
	}
	_, err := set.New[string](-1, 0.01)
	checkErrorIs(t, "New(-1, 0.01)", err, filters.ErrParameter)
	_, err = set.New[string](10, 0.01, filters.WithMaxCapacity(5))
	checkErrorIs(t, "New(10, 0.01, WithMaxCapacity(5))", err, filters.ErrParameter)
}

func TestResetAndClone(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		values := makeStrings("", 2000)
		s := newFilledSet(500, rate, values)
		clone := s.Clone()
		s.Reset()
		if !bytes.Equal(mustMarshal(s), mustMarshal(newFilledSet[string](500, rate, nil))) {
			t.Errorf("%v: MarshalBinary after Reset differs from MarshalBinary of a new set, want equal", s)
		}
		mustContainAll(t, clone, values)
	})
}

// After a Reset concurrent with adds, Stats().Keys of a set and of its snapshots must include every stored value.
func TestResetRacingAddsKeepsTheCount(t *testing.T) {
	values := conformance.MakeRandomKeys(1, 200)
	s := newFilledSet[uint64](len(values), 0.01, nil)
	for range conformance.ScaleForShort(1000) {
		var clone *set.Set[uint64]
		var goroutines sync.WaitGroup
		goroutines.Go(func() { conformance.Must(s.AddBatch(values)) })
		goroutines.Go(s.Reset)
		goroutines.Go(func() { clone = s.Clone() })
		goroutines.Wait()
		for _, checked := range []*set.Set[uint64]{s, clone} {
			const maxFalsePositives = 10
			if hitCount := countHits(t, checked, values); hitCount > checked.Stats().Keys+maxFalsePositives {
				t.Fatalf("%v: hitCount = %d, want at most Stats().Keys + %d = %d",
					checked, hitCount, maxFalsePositives, checked.Stats().Keys+maxFalsePositives)
			}
		}
	}
}

func TestIntegerTypesAgree(t *testing.T) {
	type userID int32
	checkEqualsUint64Set[int8](t)
	checkEqualsUint64Set[uint8](t)
	checkEqualsUint64Set[int16](t)
	checkEqualsUint64Set[uint16](t)
	checkEqualsUint64Set[userID](t)
	checkEqualsUint64Set[uint32](t)
	checkEqualsUint64Set[int64](t)
	checkEqualsUint64Set[int](t)
	checkEqualsUint64Set[uint](t)
}

func checkEqualsUint64Set[T column.Integer](t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 300)
	values := make([]T, len(keys))
	for i, key := range keys {
		values[i] = T(key)
		keys[i] = uint64(values[i])
	}
	s := newFilledSet(1000, 0.01, values)
	mustContainAll(t, s, values)
	if !bytes.Equal(mustMarshal(s), mustMarshal(newFilledSet(1000, 0.01, keys))) {
		t.Errorf("MarshalBinary differs between a Set[%T] and a Set[uint64] of the same %d values, want equal",
			values[0], len(values))
	}
}

func TestOnlyGrowthAllocates(t *testing.T) {
	runForEachRate(t, func(t *testing.T, rate float64) {
		for _, capacity := range []int{10_000, 10} {
			byteSet, integerSet := newFilledSet[[]byte](capacity, rate, nil), newFilledSet[int32](capacity, rate, nil)
			allocationCount := testing.AllocsPerRun(10, func() { // Its first call, which grows the set, is not counted.
				var buffer [300]byte // Above 240 bytes, XXH3 derives a secret from the seed.
				var slices [40][]byte
				var integers [len(slices)]int32
				var results [len(slices)]bool
				for i := range slices {
					slices[i], integers[i] = buffer[:i], int32(i)
				}
				byteSet.Add(buffer[:])
				byteSet.Contains(buffer[:])
				byteSet.AddBatch(slices[:])
				byteSet.ContainsBatch(slices[:], results[:])
				integerSet.AddIfAbsentBatch(integers[:], results[:])
				integerSet.ContainsBatch(integers[:], results[:])
				byteSet.Stats()
			})
			if allocationCount != 0 {
				t.Errorf("capacity %d: AllocsPerRun of adds, lookups and Stats = %v, want 0", capacity, allocationCount)
			}
		}
	})
}
