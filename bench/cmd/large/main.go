// Command large builds one fuse or ribbon filter of many keys, and prints the time, the process's peak memory and the
// measured rate. It fails on a false negative. Peak memory is known only on Linux.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"strconv"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/ribbon"
)

var (
	kind          = flag.String("kind", "fuse", "fuse or ribbon")
	millions      = flag.Float64("millions", 10, "millions of keys to add")
	distinctCount = flag.Uint64("distinct", 0,
		"number of distinct keys, after which they repeat; 0 means no duplicates")
	rate        = flag.Float64("rate", 0.004, "target false-positive rate")
	workerCount = flag.Int("workers", 0, "WithWorkers; 0 is the default")
	scratchMiB  = flag.Int64("scratch", 0, "WithScratch, in MiB; 0 is the default")
	useSlice    = flag.Bool("slice", false, "call Build on a slice of the keys, and not on a Builder")
)

const (
	batchSize      = 4096
	nonMemberCount = 100_000_000
)

type builder[F filters.Filter] interface {
	AddBatch(keys []uint64)
	Build(rate float64, opts ...filters.Option) (F, error)
}

func main() {
	flag.Parse()
	switch *kind {
	case "fuse":
		runBuild(fuse.Build, fuse.NewBuilder)
	case "ribbon":
		runBuild(ribbon.Build, ribbon.NewBuilder)
	default:
		log.Fatalf("-kind is %q, expected fuse or ribbon", *kind)
	}
}

func runBuild[F filters.Filter, B builder[F]](
	build func([]uint64, float64, ...filters.Option) (F, error), newBuilder func(...filters.Option) (B, error),
) {
	keyCount := uint64(*millions * 1e6)
	if *distinctCount == 0 || *distinctCount > keyCount {
		*distinctCount = keyCount
	}
	var opts []filters.Option
	if *workerCount != 0 {
		opts = append(opts, filters.WithWorkers(*workerCount))
	}
	if *scratchMiB != 0 {
		opts = append(opts, filters.WithScratch(*scratchMiB<<20, ""))
	}
	var keys []uint64
	if *useSlice {
		keys = make([]uint64, 0, keyCount)
		forEachBatch(0, keyCount, *distinctCount, func(batch []uint64) { keys = append(keys, batch...) })
	}

	start, phases := time.Now(), ""
	opts = append(opts, filters.WithProgress(func(phase string, done, _ int) {
		if done == 0 {
			phases += fmt.Sprintf(", %s from %.2f s", phase, time.Since(start).Seconds())
		}
	}))
	var f F
	if *useSlice {
		f = must(build(keys, *rate, opts...))
	} else {
		b := must(newBuilder(opts...))
		forEachBatch(0, keyCount, *distinctCount, b.AddBatch)
		f = must(b.Build(*rate))
	}
	elapsed, stats := time.Since(start), f.Stats()
	fmt.Printf("%s of %d keys: %.2f s, %.1f ns a key%s\n",
		*kind, keyCount, elapsed.Seconds(), float64(elapsed)/float64(keyCount), phases)
	fmt.Printf("filter %d MB, %.3f bits a key, peak memory %s\n",
		stats.Bytes/1e6, 8*float64(stats.Bytes)/float64(stats.Keys), readPeakMemory())

	if found := countHits(f, 0, *distinctCount); found != *distinctCount || uint64(stats.Keys) != *distinctCount {
		log.Fatalf("countHits = %d, Stats().Keys = %d; expected both to equal distinctCount = %d",
			found, stats.Keys, *distinctCount)
	}
	fmt.Printf("every key found, rate %.4f%% of %d non-members\n",
		100*float64(countHits(f, keyCount, nonMemberCount))/nonMemberCount, nonMemberCount)
}

// forEachBatch passes visit, in batches, keyCount consecutive integers that start at first and wrap around
// after period.
func forEachBatch(first, keyCount, period uint64, visit func(keys []uint64)) {
	batch, next := make([]uint64, batchSize), uint64(0)
	for ; keyCount > 0; keyCount -= uint64(len(batch)) {
		batch = batch[:min(keyCount, batchSize)]
		for i := range batch {
			batch[i] = first + next
			next++
			if next == period {
				next = 0
			}
		}
		visit(batch)
	}
}

func countHits(f filters.Filter, first, keyCount uint64) (hitCount uint64) {
	found := make([]bool, batchSize)
	forEachBatch(first, keyCount, keyCount, func(keys []uint64) { hitCount += uint64(f.ContainsBatch(keys, found)) })
	return hitCount
}

func readPeakMemory() string {
	status, _ := os.ReadFile("/proc/self/status")
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return "unknown"
	}
	return fmt.Sprint(must(strconv.ParseInt(string(match[1]), 10, 64))*1024/1e6, " MB")
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
