package window_test

import (
	"encoding/json"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/window"
	"github.com/winnow/winnow/internal/kerneltest"
)

// checkFalsePositiveRate fails t if the hit count of f on nonMembers exceeds its target rate by more than the sampling
// error.
func checkFalsePositiveRate(t *testing.T, f filters.Filter, nonMembers []uint64) {
	t.Helper()
	stats := f.Stats()
	mean := stats.TargetRate * float64(len(nonMembers))
	hits := f.ContainsBatch(nonMembers, make([]bool, len(nonMembers)))
	if float64(hits) > mean+4.5*math.Sqrt(mean)+3 || stats.Rate > stats.TargetRate {
		t.Fatalf("ContainsBatch(nonMembers) = %d, Stats().Rate = %v; want at most %.1f and %v",
			hits, stats.Rate, mean+4.5*math.Sqrt(mean)+3, stats.TargetRate)
	}
}

func TestMemoryAndRateAreStableOver100Windows(t *testing.T) {
	capacity := conformance.ScaleForShort(30_000)
	f := conformance.Must(window.New(capacity, 0.01))
	nonMembers := conformance.MakeRandomKeys(0, conformance.ScaleForShort(20_000))
	size := conformance.Must(window.SizeFor(capacity, 0.01))
	keys, added := make([]uint64, capacity/7), make([]bool, capacity)
	next := uint64(0)
	addSubBatch := func() {
		for i := range keys {
			keys[i], next = next, next+1
		}
		conformance.Must(f.AddIfAbsentBatch(keys, added))
	}
	for range 700 {
		addSubBatch()
		checkFalsePositiveRate(t, f, nonMembers)
		if got := f.Stats().Bytes; int64(got) != size {
			t.Fatalf("Stats().Bytes = %d, want %d from SizeFor", got, size)
		}
	}
	addTenWindows := func() {
		for range 70 {
			addSubBatch()
		}
	}
	if allocations := testing.AllocsPerRun(1, addTenWindows); allocations != 0 {
		t.Errorf("addTenWindows makes %v allocations, want 0", allocations)
	}
}

func TestSizeForMatchesDocumentedBitsPerKey(t *testing.T) {
	for rate, want := range map[float64]float64{0.01: 17.4, 0.001: 21.7, 1e-4: 27.5, 1e-6: 36.2, 1e-7: 42.0} {
		if got := float64(conformance.Must(window.SizeFor(1e6, rate))) * 8 / 1e6; math.Abs(got-want) > 0.05 {
			t.Errorf("SizeFor at rate %v = %.2f bits per key, want the documented %v", rate, got, want)
		}
	}
}

// Goroutines add each key concurrently while the window slides. All adds of a key precede its expiry.
func TestAddIfAbsentIsAtomicAsWindowSlides(t *testing.T) {
	const capacity, goroutineCount, roundKeys = 100, 4, 25
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(goroutineCount))
	f := conformance.Must(window.New(capacity, 1e-7))
	for keys := range slices.Chunk(conformance.MakeRandomKeys(1, conformance.ScaleForShort(50_000)), roundKeys) {
		var addedCounts [roundKeys]atomic.Int32
		var all sync.WaitGroup
		for goroutineIndex := range goroutineCount {
			all.Go(func() {
				var added [roundKeys]bool
				if goroutineIndex%2 == 0 {
					conformance.Must(f.AddIfAbsentBatch(keys, added[:]))
				}
				for i, key := range keys {
					if added[i] || conformance.Must(f.AddIfAbsent(key)) {
						addedCounts[i].Add(1)
					}
				}
				if hits := f.ContainsBatch(keys, added[:]); hits != len(keys) {
					t.Errorf("ContainsBatch of the added keys = %d, want %d", hits, len(keys))
				}
			})
		}
		all.Wait()
		for i := range keys {
			if n := addedCounts[i].Load(); n != 1 {
				t.Fatalf("AddIfAbsent returned true %d times for keys[%d], want 1", n, i)
			}
		}
	}
}

// All keys map to the same left bucket, and so cause an insert failure in a table that is half empty.
func TestInsertFailureOpensNextGeneration(t *testing.T) {
	for _, batchSize := range []int{1, 1000} {
		f, keys := conformance.Must(window.New(3000, 0.001, filters.WithSeed(0))), conformance.MakeRandomKeys(1, 2000)
		for i, random := range keys {
			// Each table applies ScrambleSeed to the window's seed again.
			keys[i] = kerneltest.MakeKeyWithHash(random&math.MaxUint32, config.ScrambleSeed(config.ScrambleSeed(0)))
		}
		added := make([]bool, batchSize)
		for subBatch := range slices.Chunk(keys, batchSize) {
			if batchSize == 1 {
				conformance.Must(f.AddIfAbsent(subBatch[0]))
			} else {
				conformance.Must(f.AddIfAbsentBatch(subBatch, added))
			}
		}
		conformance.MustContainAll(t, f, keys)
	}
}

func TestSpanMustBePositive(t *testing.T) {
	for _, span := range []time.Duration{0, -time.Second} {
		if _, err := window.NewTimed(span, 10, 0.01); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("NewTimed with span %v returned %v, want ErrParameter", span, err)
		}
		if _, err := window.NewEventTime(span, 10, 0.01); !errors.Is(err, filters.ErrParameter) {
			t.Errorf("NewEventTime with span %v returned %v, want ErrParameter", span, err)
		}
	}
}

func TestJSONPreservesSpanAndBurst(t *testing.T) {
	saved, keys := conformance.Must(window.NewTimed(time.Hour, 10, 0.001)), conformance.MakeRandomKeys(1, 500)
	conformance.Must(saved.AddBatch(keys))
	text := conformance.Must(json.Marshal(saved))
	var loaded window.Filter
	if err := json.Unmarshal(text, &loaded); err != nil {
		t.Fatal(err)
	}
	if span := loaded.Span(); span != time.Hour {
		t.Fatalf("Span() after json.Unmarshal = %v, want %v", span, time.Hour)
	}
	conformance.MustContainAll(t, &loaded, keys)
	if reencoded := conformance.Must(json.Marshal(&loaded)); !slices.Equal(reencoded, text) {
		t.Errorf("json.Marshal of the loaded filter = %s, want %s", reencoded, text)
	}
}

func TestBatchArgumentsDoNotEscape(t *testing.T) {
	f := conformance.Must(window.New(1000, 0.01))
	if allocations := testing.AllocsPerRun(3, func() {
		var keys [32]uint64
		var results [32]bool
		conformance.Must(f.AddBatch(keys[:]))
		conformance.Must(f.AddIfAbsentBatch(keys[:], results[:]))
		f.ContainsBatch(keys[:], results[:])
	}); allocations != 0 {
		t.Errorf("AllocsPerRun of the batch methods = %v, want 0", allocations)
	}
}
