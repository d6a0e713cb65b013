package bench

import (
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/internal/cpulevel"
)

var sizeList = flag.String("sizes", "S,M", "S, M, L or numbers of keys")

// BenchmarkFilters times the operations of each comparison. Its sub-benchmarks are named for benchstat -col /by.
func BenchmarkFilters(b *testing.B) {
	for size := range strings.SplitSeq(*sizeList, ",") {
		getWorkload := sync.OnceValue(func() *Workload {
			return must(NewWorkload(WorkloadSpec{Size: size, HitRatio: 0.5}))
		})
		for _, comparison := range ListComparisons() {
			getSubject := sync.OnceValue(func() Subject { return NewSubject(comparison, getWorkload()) })
			for _, op := range Operations {
				b.Run("size="+size+"/filter="+comparison.Name()+"/op="+op.Name, func(b *testing.B) {
					benchmarkOperation(b, op, getSubject)
				})
			}
		}
	}
}

func benchmarkOperation(b *testing.B, op Operation, getSubject func() Subject) {
	trial, ok := op.Prepare(getSubject())
	if !ok {
		b.Skipf("operation %s does not apply to this filter", op.Name)
	}
	run := func(name string, setup, run func()) {
		b.Run("by="+name, func(b *testing.B) {
			b.SetBytes(int64(trial.ByteCount))
			for b.Loop() {
				if setup != nil {
					b.StopTimer()
					setup()
					b.StartTimer()
				}
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(trial.KeyCount), "ns/key")
		})
	}
	if trial.RunBaseline != nil {
		run(trial.BaselineName, nil, trial.RunBaseline)
	}
	for _, level := range ListLevels() {
		restore := cpulevel.LimitLevel(level)
		run(level.String(), trial.Setup, trial.RunWinnow)
		restore()
		if !op.UsesKernel {
			break
		}
	}
}

// A timing comparison is valid only if both winnow and the baseline return correct results.
func TestWinnowAndBaselinesHaveValidLookups(t *testing.T) {
	w := must(NewWorkload(WorkloadSpec{Size: "S", HitRatio: 0.5}))
	w.Probes, w.Found = w.Probes[:200_000], w.Found[:200_000]
	for _, comparison := range ListComparisons() {
		for name, built := range map[string]BuiltFilter{
			comparison.Name():        comparison.Build(w.Members, comparison.Rate),
			comparison.Baseline.Name: w.getBaseline(comparison.Baseline),
		} {
			if rate := w.MeasureRate(built); rate > 0.015 {
				t.Errorf("%s: MeasureRate = %v, want at most 0.015", name, rate)
			}
			batchResults := slices.Clone(w.Found)
			clear(w.Found)
			built.LookupEach(w.Probes, w.Found)
			for i, found := range w.Found {
				if found != batchResults[i] {
					t.Errorf("%s: Probes[%d] = %#x: LookupEach = %t, LookupBatch = %t; want equal results",
						name, i, w.Probes[i], found, batchResults[i])
					break
				}
			}
		}
	}
}

func TestMeasureEveryOperation(t *testing.T) {
	w := must(NewWorkload(WorkloadSpec{Size: "1000", HitRatio: 0.5}))
	w.Probes = w.Probes[:5000]
	for _, comparison := range ListComparisons() {
		subject := NewSubject(comparison, w)
		for _, op := range Operations {
			if trial, ok := op.Prepare(subject); ok {
				winnowTimes, _ := trial.Measure(ListLevels(), 0)
				if len(winnowTimes) != len(ListLevels()) || trial.KeyCount == 0 {
					t.Errorf("%s of %s: KeyCount = %d, Measure = %v; want KeyCount > 0 and %d times, one per level",
						op.Name, comparison.Name(), trial.KeyCount, winnowTimes, len(ListLevels()))
				}
			}
		}
	}
}
