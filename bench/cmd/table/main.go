// Command table times winnow against other libraries and prints one table.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/winnow/winnow/bench"
	"github.com/winnow/winnow/dispatch"
)

var (
	kinds = flag.String("kinds", `^[a-z]+@`,
		"regular expression for the filters, which are named like blocked@0.01")
	sizes         = flag.String("sizes", "S,M", "S, M, L or numbers of keys")
	operations    = flag.String("ops", "lookup,build", "operations, or all")
	rate          = flag.Float64("rate", 0, "target rate for every filter, instead of its default")
	hitRatio      = flag.Float64("hits", 0.5, "fraction of probes that are members")
	sequential    = flag.Bool("sequential", false, "use the keys 0, 1, 2 and so on")
	timeBaselines = flag.Bool("baselines", true, "time the other libraries too")
	bestLevelOnly = flag.Bool("best", false, "time only the best kernel level")
	duration      = flag.Duration("time", 200*time.Millisecond, "duration of each measurement")
)

const rowFormat = "%-24s %-9s %-10s %-7s %8s %9s %8s  %-15s %8s %6s\n"

func main() {
	log.SetFlags(0)
	flag.Parse()
	pattern, err := regexp.Compile(*kinds)
	if err != nil {
		log.Fatal(err)
	}
	selectedOperations, err := parseOperations()
	if err != nil {
		log.Fatal(err)
	}

	fmt.Printf("%s (family %d, model %d), %s %s/%s, best level %v\n\n",
		cpuid.CPU.BrandName, cpuid.CPU.Family, cpuid.CPU.Model, runtime.Version(), runtime.GOOS, runtime.GOARCH,
		dispatch.Active())
	fmt.Printf(rowFormat, "filter", "size", "operation", "level", "bits/key", "rate", "ns/key", "baseline", "ns/key",
		"ratio")
	for size := range strings.SplitSeq(*sizes, ",") {
		workload, err := bench.NewWorkload(bench.WorkloadSpec{Size: size, HitRatio: *hitRatio, Sequential: *sequential})
		if err != nil {
			log.Fatal(err)
		}
		for _, comparison := range bench.ListComparisons() {
			selected := pattern.MatchString(comparison.Name())
			comparison.Rate = cmp.Or(*rate, comparison.Rate)
			if !selected || !comparison.SupportsRate(comparison.Rate) {
				continue
			}
			if !*timeBaselines {
				comparison.Baseline = nil
			}
			printRows(bench.NewSubject(comparison, workload), size, selectedOperations)
		}
	}
}

func parseOperations() (selectedOperations []bench.Operation, _ error) {
	if *operations == "all" {
		return bench.Operations, nil
	}
	var known []string
	for _, op := range bench.Operations {
		known = append(known, op.Name)
	}
	for name := range strings.SplitSeq(*operations, ",") {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("-ops: %q is not one of %s", name, strings.Join(known, ", "))
		}
		selectedOperations = append(selectedOperations, bench.Operations[i])
	}
	return selectedOperations, nil
}

func printRows(s bench.Subject, size string, operations []bench.Operation) {
	bits := fmt.Sprintf("%.2f", s.BitsPerKey(len(s.Members)))
	rate := fmt.Sprintf("%.3g%%", 100*s.Workload.MeasureRate(s.BuiltFilter))
	for _, op := range operations {
		trial, ok := op.Prepare(s)
		if !ok {
			continue
		}
		levels := bench.ListLevels()
		if *bestLevelOnly || !op.UsesKernel {
			levels = levels[:1]
		}
		winnowTimes, baselineTime := trial.Measure(levels, *duration)
		for i, level := range levels {
			baselineName, baselineCell, ratio := trial.BaselineName, "", ""
			if trial.RunBaseline != nil {
				baselineCell = fmt.Sprintf("%.2f", baselineTime)
				ratio = fmt.Sprintf("%.2f", baselineTime/winnowTimes[i])
			} else if trial.ByteCount > 0 {
				baselineName = fmt.Sprintf("(%.1f GB/s)",
					float64(trial.ByteCount)/float64(trial.KeyCount)/winnowTimes[i])
			}
			fmt.Printf(rowFormat, s.Name(), size, op.Name, level, bits, rate, fmt.Sprintf("%.2f", winnowTimes[i]),
				baselineName, baselineCell, ratio)
		}
	}
}
