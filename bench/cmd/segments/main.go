// Command segments times segments.Index against loops over the same filters, and
// prints a table of nanoseconds per filter and key.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	parquetgo "github.com/parquet-go/parquet-go/bloom"
	parquethash "github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/winnow/winnow/bench"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/segments"
	"github.com/winnow/winnow/filters/store"
)

var (
	filterCount = flag.Int("filters", 10_000, "number of filters")
	filterNames = flag.String("only", "blocked@0.01,regbloom@0.01,fuse@0.004,ribbon@0.004",
		"the filters to time; join several with + to mix them")
	minKeys      = flag.Int("min", 2000, "minimum keys per filter")
	maxKeys      = flag.Int("max", 18_000, "maximum keys per filter")
	keysPerQuery = flag.Int("keys", 1, "keys per query")
	matchAll     = flag.Bool("all", false, "match all of a query's keys, not any")
	useViews     = flag.Bool("views", false, "use views of one buffer, not filters that own their tables")
	duration     = flag.Duration("time", 100*time.Millisecond, "duration of each measurement")
)

var random = rand.New(rand.NewPCG(1, 2))

func main() {
	flag.Parse()
	levels := bench.ListLevels()
	fmt.Printf("| Filters | Index at %v | Loop | Speed-up | Loop over parquet-go | Speed-up |\n"+
		"|---|--:|--:|--:|--:|--:|\n", levels)
	for name := range strings.SplitSeq(*filterNames, ",") {
		fs := loadFilters(buildSerializedFilters(strings.Split(name, "+")))
		index, matches := segments.New(fs), make([]uint32, 0, len(fs))
		query := index.AppendAny
		if *matchAll {
			query = index.AppendAll
		}
		runIndex := makeQueryLoop(func(keys []uint64) { query(matches, keys...) })
		trial := bench.Trial{
			KeyCount:    countQueriesPerRun() * *filterCount * *keysPerQuery,
			RunWinnow:   runIndex,
			RunBaseline: makeQueryLoop(func(keys []uint64) { queryEachFilter(matches, fs, keys) }),
		}
		times, loopTime := trial.Measure(levels, *duration)
		fmt.Printf("| %s | %.1f | %.1f | %.1f |", name, times, loopTime, loopTime/times[0])
		if strings.HasPrefix(name, "blocked@") && *keysPerQuery == 1 {
			trial.RunBaseline = makeQueryLoop(makeParquetGoQuery(matches, fs))
			times, baselineTime := trial.Measure(levels[:1], *duration)
			fmt.Printf(" %.1f | %.1f |\n", baselineTime, baselineTime/times[0])
		} else {
			fmt.Println(" | |")
		}
	}
}

// buildSerializedFilters returns the serialized filters. It builds at most 300 and duplicates them, since
// building all would take longer than the measurement.
func buildSerializedFilters(names []string) (stored [][]byte) {
	comparisons := slices.DeleteFunc(bench.ListComparisons(), func(c bench.Comparison) bool {
		return !slices.Contains(names, c.Name())
	})
	if len(comparisons) != len(names) {
		log.Fatalf("-only %q matches %d filters, expected %d distinct names from bench.ListComparisons",
			names, len(comparisons), len(names))
	}
	for range min(*filterCount, 300) {
		comparison := comparisons[random.IntN(len(comparisons))]
		keys := make([]uint64, *minKeys+random.IntN(*maxKeys-*minKeys+1))
		fillRandomKeys(keys)
		stored = append(stored, must(comparison.Build(keys, comparison.Rate).Filter.MarshalBinary()))
	}
	for builtCount := len(stored); len(stored) < *filterCount; {
		stored = append(stored, stored[random.IntN(builtCount)])
	}
	return stored
}

// loadFilters deserializes stored, so that no two filters share memory.
func loadFilters(stored [][]byte) (fs []filters.Filter) {
	if !*useViews {
		for _, data := range stored {
			fs = append(fs, must(store.Read(bytes.NewReader(data))))
		}
		return fs
	}
	var file []byte
	for _, data := range stored {
		file = append(append(file, data...), make([]byte, -len(data)&63)...)
	}
	for len(file) > 0 {
		first, rest, err := store.Split(file)
		fs, file = append(fs, must(store.ViewUnchecked(must(first, err)))), rest
	}
	return fs
}

func countQueriesPerRun() int { return max(1, 500_000/(*filterCount**keysPerQuery)) }

// makeQueryLoop returns a function that calls query with new random keys each time, so that their cache
// lines are not cached from the previous run.
func makeQueryLoop(query func(keys []uint64)) func() {
	keys := make([]uint64, *keysPerQuery)
	return func() {
		for range countQueriesPerRun() {
			fillRandomKeys(keys)
			query(keys)
		}
	}
}

func queryEachFilter(dst []uint32, fs []filters.Filter, keys []uint64) []uint32 {
	needAll := *matchAll
	for i, f := range fs {
		match := needAll
		for _, key := range keys {
			match = f.Contains(key)
			if match != needAll {
				break
			}
		}
		if match {
			dst = append(dst, uint32(i))
		}
	}
	return dst
}

// makeParquetGoQuery returns a query of parquet-go filters with the sizes of fs, which hashes the key only
// once. Their bits are random, which gives the fill ratio of a filter at capacity.
func makeParquetGoQuery(dst []uint32, fs []filters.Filter) func(keys []uint64) {
	baselines, randomBits := make([]parquetgo.SplitBlockFilter, len(fs)), rand.NewChaCha8([32]byte{})
	for i, f := range fs {
		baselines[i] = make(parquetgo.SplitBlockFilter, f.Stats().Bytes/parquetgo.BlockSize)
		must(randomBits.Read(baselines[i].Bytes()))
	}
	return func(keys []uint64) {
		dst = dst[:0]
		hash := parquethash.Sum64Uint64(keys[0])
		for i, f := range baselines {
			if f.Check(hash) {
				dst = append(dst, uint32(i))
			}
		}
	}
}

func fillRandomKeys(keys []uint64) {
	for i := range keys {
		keys[i] = random.Uint64()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
