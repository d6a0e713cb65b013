// Command set times package set against the fastest Go baselines, which have a false-positive rate of 1%.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	bitsandblooms "github.com/bits-and-blooms/bloom/v3"

	"github.com/winnow/winnow/bench"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/set"
)

const (
	baselineRate = 0.01
	probeCount   = 1 << 18
	batchLength  = 1024
)

var (
	memberCount = flag.Int("keys", 990_000, "values in each set")
	setRate     = flag.Float64("rate", baselineRate, "false-positive rate of each set")
	duration    = flag.Duration("time", 150*time.Millisecond, "time to spend on each figure")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	fmt.Printf("%-44s %8s  %-26s %8s %8s\n", "work", "ns", "baseline", "ns", "speed-up")
	for _, keyType := range []string{"word", "uuid", "url"} {
		timeStrings(keyType)
	}
	timeIntegers()
	for _, rate := range []float64{0.05, 0.01, 0.001, 1e-6} {
		bytes := must(set.New[string](*memberCount, rate)).Stats().Bytes
		fmt.Printf("bits per value at rate %v: %.1f\n", rate, 8*float64(bytes)/float64(*memberCount))
	}
}

func printRow(work, baselineName string, keyCount int, setup, run, runBaseline func()) {
	times := bench.MeasureRuns(keyCount, *duration, setup, run, runBaseline)
	fmt.Printf("%-44s %8.2f  %-26s %8.2f %8.2f\n", work, times[0], baselineName, times[1], times[1]/times[0])
}

func timeStrings(keyType string) {
	random, found := rand.New(rand.NewPCG(3, 4)), make([]bool, max(probeCount, *memberCount))
	members := must(bench.GenerateStrings(keyType, *memberCount, func(i int) int { return i }))
	probes := must(bench.GenerateStrings(keyType, probeCount, func(int) int { return random.IntN(2 * *memberCount) }))
	makeBatchLoop := func(s *set.Set[string]) func() {
		return bench.MakeLookupLoop(probes, found, batchLength, func(values []string, found []bool) {
			s.ContainsBatch(values, found)
		})
	}
	makeSingleLoop := func(s *set.Set[string]) func() {
		return bench.MakeLookupLoop(probes, found, batchLength, func(values []string, found []bool) {
			lookUpEachString(s, values, found)
		})
	}
	s, grown := newFilledSet(len(members), members), newFilledSet(len(members)/100, members)
	xxh3Loop := bench.MakeLookupLoop(probes, found, batchLength, bench.NewXXH3Loop(members))
	printRow("ContainsBatch, "+keyType, "the XXH3 loop", probeCount, nil, makeBatchLoop(s), xxh3Loop)
	printRow("Contains, "+keyType, "the XXH3 loop", probeCount, nil, makeSingleLoop(s), xxh3Loop)
	if keyType != "word" {
		return
	}
	printRow("ContainsBatch at 100 times capacity, word", "within capacity", probeCount, nil,
		makeBatchLoop(grown), makeBatchLoop(s))
	printRow("Contains at 100 times capacity, word", "within capacity", probeCount, nil,
		makeSingleLoop(grown), makeSingleLoop(s))
	fmt.Printf("bits per value at 100 times capacity: %.1f\n", 8*float64(grown.Stats().Bytes)/float64(len(members)))

	baseline := bitsandblooms.NewWithEstimates(uint(len(members)), baselineRate)
	reset := func() {
		s.Reset()
		baseline.ClearAll()
	}
	addToBaseline := func() {
		for i, value := range members {
			found[i] = baseline.TestOrAddString(value)
		}
	}
	printRow("AddIfAbsent, word", "bits-and-blooms TestOrAdd", len(members), reset, func() {
		for i, value := range members {
			found[i], _ = s.AddIfAbsent(value)
		}
	}, addToBaseline)
	printRow("AddIfAbsentBatch, word", "bits-and-blooms TestOrAdd", len(members), reset, func() {
		must(s.AddIfAbsentBatch(members, found))
	}, addToBaseline)
}

// lookUpEachString is not a function literal, since the compiler does not inline calls in a
// literal that it duplicated by inlining the enclosing function.
//
//go:noinline
func lookUpEachString(s *set.Set[string], values []string, found []bool) {
	for i, value := range values {
		found[i] = s.Contains(value)
	}
}

func timeIntegers() {
	w := must(bench.NewWorkload(bench.WorkloadSpec{Size: fmt.Sprint(*memberCount), HitRatio: 0.5}))
	s, table := newFilledSet(len(w.Members), w.Members), must(regbloom.NewConcurrent(len(w.Members), baselineRate))
	must(table.AddBatch(w.Members))
	probes := w.Probes[:probeCount]
	printRow("ContainsBatch, uint64", "regbloom.Concurrent", probeCount, nil,
		bench.MakeLookupLoop(probes, w.Found, batchLength, func(keys []uint64, found []bool) {
			s.ContainsBatch(keys, found)
		}),
		bench.MakeLookupLoop(probes, w.Found, batchLength, func(keys []uint64, found []bool) {
			table.ContainsBatch(keys, found)
		}))
}

func newFilledSet[T set.Element](capacity int, values []T) *set.Set[T] {
	s := must(set.New[T](capacity, *setRate))
	must(s.AddBatch(values))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
