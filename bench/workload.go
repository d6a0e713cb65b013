package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

const (
	probeCount       = 4 << 20
	defaultBatchSize = 1024
)

// keyCountBySize has key counts that fill the baselines' power-of-two tables, and that put the tables in
// the first-level cache, the last-level cache and main memory.
var keyCountBySize = map[string]int{"S": 15_500, "M": 990_000, "L": 63_000_000}

// A WorkloadSpec describes a workload.
type WorkloadSpec struct {
	Size       string  // S, M, L or a number of keys
	HitRatio   float64 // the fraction of probes that are members
	Sequential bool    // whether keys are 0, 1, 2 and so on
}

// A Workload is the keys to add to a filter and the keys to look up.
type Workload struct {
	Members []uint64
	Probes  []uint64
	Found   []bool // buffer for the lookup results

	isMember  []bool
	baselines map[*Baseline]BuiltFilter
}

// NewWorkload generates a workload. Equal values of spec give equal keys.
func NewWorkload(spec WorkloadSpec) (*Workload, error) {
	n, ok := keyCountBySize[spec.Size]
	if !ok {
		var err error
		if n, err = strconv.Atoi(spec.Size); err != nil || n < 1 {
			return nil, fmt.Errorf("WorkloadSpec.Size = %q, expected S, M, L or a key count >= 1", spec.Size)
		}
	}
	r, generatedCount := rand.New(rand.NewPCG(1, uint64(n))), uint64(0)
	nextKey := r.Uint64
	if spec.Sequential {
		nextKey = func() uint64 { generatedCount++; return generatedCount - 1 }
	}
	w := &Workload{
		Members: make([]uint64, n), Probes: make([]uint64, probeCount), Found: make([]bool, probeCount),
		isMember: make([]bool, probeCount), baselines: map[*Baseline]BuiltFilter{},
	}
	for i := range w.Members {
		w.Members[i] = nextKey()
	}
	for i := range w.Probes {
		w.isMember[i] = r.Float64() < spec.HitRatio
		if w.isMember[i] {
			w.Probes[i] = w.Members[r.IntN(n)]
		} else {
			w.Probes[i] = nextKey()
		}
	}
	return w, nil
}

// getBaseline returns r's filter of w.Members. It caches the filter, since the largest take many seconds to build.
func (w *Workload) getBaseline(r *Baseline) BuiltFilter {
	if _, ok := w.baselines[r]; !ok {
		w.baselines[r] = r.Build(w.Members)
	}
	return w.baselines[r]
}

// MakeLookupLoop returns a function that looks up every probe, batchSize at a time.
func MakeLookupLoop[K uint64 | []byte | string](
	probes []K, found []bool, batchSize int, lookup func([]K, []bool),
) func() {
	return func() {
		for start := 0; start < len(probes); start += batchSize {
			end := min(start+batchSize, len(probes))
			lookup(probes[start:end], found[start:end])
		}
	}
}

// MeasureRate measures the false-positive rate of f. It panics on a false negative.
func (w *Workload) MeasureRate(f BuiltFilter) float64 {
	MakeLookupLoop(w.Probes, w.Found, defaultBatchSize, f.LookupBatch)()
	var nonMemberCount, falsePositiveCount float64
	for i, found := range w.Found {
		switch {
		case w.isMember[i] && !found:
			panic(fmt.Sprintf("bench: LookupBatch = false for member Probes[%d] = %#x, expected true", i, w.Probes[i]))
		case w.isMember[i]:
		case found:
			falsePositiveCount++
			fallthrough
		default:
			nonMemberCount++
		}
	}
	return falsePositiveCount / nonMemberCount
}
