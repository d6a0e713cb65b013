package conformance

import (
	"io"
	"runtime"
	"runtime/trace"
	"testing"
)

// testWithTracer has the tracer and the collector walk the stack of long batches. A kernel that
// corrupts the frame pointer crashes the process.
func (s suite[T, F]) testWithTracer(t *testing.T, rate float64) {
	if testing.Short() || trace.IsEnabled() {
		t.Skip("needs exclusive use of the execution tracer")
	}
	if err := trace.Start(io.Discard); err != nil {
		t.Fatal(err)
	}
	defer trace.Stop()
	keys := MakeRandomKeys(1, 20000)
	runWritersAndReaders(1, func(int) {
		for range 3 {
			if f, err := s.build(keys, rate); err != nil {
				t.Errorf("build of %d keys while tracing: error = %v, want nil", len(keys), err)
			} else if hitCount := countHits(f, keys); hitCount != len(keys) {
				t.Errorf("ContainsBatch(keys) = %d while tracing, want %d", hitCount, len(keys))
			}
		}
	}, runtime.GC)
}
