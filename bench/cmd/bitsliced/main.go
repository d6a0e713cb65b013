// Command bitsliced compares a bitsliced.Index with a segments.Index of blocked filters for the same keys:
// query time, size, reads through an io.ReaderAt, and build time and memory.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/bench"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/segments"
)

var (
	rate     = flag.Float64("rate", 0.01, "the false-positive rate")
	only     = flag.String("only", "10k,100k,mixed", "the workloads: 100, 1k, 10k, 100k, mixed, tiny, duplicates")
	duration = flag.Duration("time", 100*time.Millisecond, "the measurement time of each query figure")
)

var random = rand.New(rand.NewPCG(1, 2))

type workload struct {
	description  string
	segmentCount int
	drawKeyCount func() int
	copyCount    int // the number of copies of each key in its segment
	buildCount   int // the number of timed builds
}

func sampleUniformKeyCount() int    { return 2000 + random.IntN(16_001) }
func sampleLogUniformKeyCount() int { return int(10 * math.Pow(1e5, random.Float64())) }

var workloads = map[string]workload{
	"100":        {"2,000 to 18,000 keys", 100, sampleUniformKeyCount, 1, 20},
	"1k":         {"2,000 to 18,000 keys", 1000, sampleUniformKeyCount, 1, 5},
	"10k":        {"2,000 to 18,000 keys", 10_000, sampleUniformKeyCount, 1, 2},
	"100k":       {"2,000 to 18,000 keys", 100_000, sampleUniformKeyCount, 1, 1},
	"mixed":      {"10 to 1,000,000 keys, log-uniform", 1000, sampleLogUniformKeyCount, 1, 1},
	"tiny":       {"10 to 200 keys", 100_000, func() int { return 10 + random.IntN(191) }, 1, 3},
	"duplicates": {"2,000 to 18,000 keys, 5 times each", 1000, sampleUniformKeyCount, 5, 3},
}

func main() {
	flag.Parse()
	for name := range strings.SplitSeq(*only, ",") {
		w, ok := workloads[name]
		if !ok {
			log.Fatalf("-only: unknown workload %q, expected one of %q", name, slices.Sorted(maps.Keys(workloads)))
		}
		fmt.Printf("%d segments of %s, at rate %v\n", w.segmentCount, w.description, *rate)
		index, baseline := compareBuilds(w, generateSegments(w))
		compareQueries(index, baseline, 1)
		compareQueries(index, baseline, 3)
		measureReads(index)
	}
}

// generateSegments returns overlapping ranges of one array of random keys, since a billion keys would not fit
// in memory.
func generateSegments(w workload) [][]uint64 {
	pool := make([]uint64, 4_000_000)
	fillRandomKeys(pool)
	for i := range pool {
		pool[i] = pool[i-i%w.copyCount]
	}
	keySets := make([][]uint64, w.segmentCount)
	for i := range keySets {
		keyCount := w.drawKeyCount() * w.copyCount
		keySets[i] = pool[random.IntN(len(pool)-keyCount):][:keyCount]
	}
	return keySets
}

func compareBuilds(w workload, keySets [][]uint64) (index *bitsliced.Index, baseline []filters.Filter) {
	indexTime, baselineTime := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
	var allocatedBytes uint64
	for range w.buildCount {
		index, baseline = nil, nil
		var elapsed time.Duration
		elapsed, allocatedBytes = measureBuild(func() { index = buildIndex(keySets) })
		indexTime = min(indexTime, elapsed)
		elapsed, _ = measureBuild(func() { baseline = buildFilters(keySets, w.copyCount) })
		baselineTime = min(baselineTime, elapsed)
	}
	var keyCount, baselineBytes float64
	for _, keys := range keySets {
		keyCount += float64(len(keys))
		baselineBytes += float64(must(blocked.SizeFor(len(keys)/w.copyCount, *rate)))
	}
	indexBytes := float64(must(index.WriteTo(io.Discard)))
	fmt.Printf("  size          %9.1f MB against %9.1f: %5.3f times the size\n",
		indexBytes/1e6, baselineBytes/1e6, indexBytes/baselineBytes)
	fmt.Printf("  build, a key  %9.1f ns against %9.1f: %5.2f times the time; allocates %.2f times the index\n",
		float64(indexTime)/keyCount, float64(baselineTime)/keyCount, float64(indexTime)/float64(baselineTime),
		float64(allocatedBytes)/indexBytes)
	return index, baseline
}

// measureBuild runs build on a heap without free pages, so that every build's time includes its page faults.
func measureBuild(build func()) (elapsed time.Duration, allocatedBytes uint64) {
	debug.FreeOSMemory()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	build()
	elapsed = time.Since(start)
	runtime.ReadMemStats(&after)
	return elapsed, after.TotalAlloc - before.TotalAlloc
}

func buildIndex(keySets [][]uint64) *bitsliced.Index {
	builder := must(bitsliced.NewBuilder(*rate))
	for id, keys := range keySets {
		if err := builder.AddSegment(uint64(id), keys); err != nil {
			log.Fatal(err)
		}
	}
	return must(builder.Build())
}

func buildFilters(keySets [][]uint64, copyCount int) []filters.Filter {
	built := make([]filters.Filter, len(keySets))
	for i, keys := range keySets {
		f := must(blocked.New(len(keys)/copyCount, *rate))
		must(f.AddBatch(keys))
		built[i] = f
	}
	return built
}

// compareQueries times AppendAll. Every query uses new keys, so that earlier queries have not cached its rows.
func compareQueries(index *bitsliced.Index, baseline []filters.Filter, keyCount int) {
	const queriesPerRun = 10
	keys := make([]uint64, keyCount)
	repeatQuery := func(query func()) func() {
		return func() {
			for range queriesPerRun {
				fillRandomKeys(keys)
				query()
			}
		}
	}
	baselineIndex := segments.New(baseline)
	ids, indexes := make([]uint64, 0, len(baseline)), make([]uint32, 0, len(baseline))
	trial := bench.Trial{
		KeyCount:    queriesPerRun,
		RunWinnow:   repeatQuery(func() { index.AppendAll(ids, keys...) }),
		RunBaseline: repeatQuery(func() { baselineIndex.AppendAll(indexes, keys...) }),
	}
	times, baselineTime := trial.Measure(bench.ListLevels()[:1], *duration)
	fmt.Printf("  all of %d keys %9.2f µs against %9.2f: %5.1f times the speed\n",
		keyCount, times[0]/1e3, baselineTime/1e3, baselineTime/times[0])
}

type countingReader struct {
	io.ReaderAt
	readCount, byteCount atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	r.readCount.Add(1)
	r.byteCount.Add(int64(len(p)))
	return r.ReaderAt.ReadAt(p, offset)
}

func measureReads(index *bitsliced.Index) {
	runtime.GC() // The copy reuses the baseline's memory.
	data := must(index.MarshalBinary())
	source := &countingReader{ReaderAt: bytes.NewReader(data)}
	reader := must(bitsliced.NewReader(source, int64(len(data))))
	fmt.Printf("  NewReader     %d reads of %.0f kB in all\n",
		source.readCount.Swap(0), float64(source.byteCount.Swap(0))/1e3)
	query := func() { must(reader.AppendAll(context.Background(), nil, random.Uint64())) }
	query()
	readCount, byteCount := source.readCount.Load(), float64(source.byteCount.Load())
	times, _ := bench.Trial{KeyCount: 1, RunWinnow: query}.Measure(bench.ListLevels()[:1], *duration)
	fmt.Printf("  Reader, a key %d reads of %.0f kB in all, %.3f%% of the file; %.0f µs without I/O\n",
		readCount, byteCount/1e3, 100*byteCount/float64(len(data)), times[0]/1e3)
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
