package dispatch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/internal/kerneltest"
)

// pipelineKeyCount exceeds the depth of every kernel's pipeline and ring.
const pipelineKeyCount = 160

func newRandomKeys(r *rand.Rand, n int) []uint64 {
	keys := make([]uint64, n)
	for i := range keys {
		keys[i] = r.Uint64()
	}
	return keys
}

var keyWithHash = kerneltest.MakeKeyWithHash

// forEachBatch calls check with a prefix of keys of every length up to pipelineKeyCount,
// and then with all of keys. The key and result slices are adjacent to a guard page, at
// alternating edges.
func forEachBatch[K uint32 | uint64 | [16]byte](t *testing.T, keys []K,
	check func(edge kerneltest.Edge, keys []K, results []bool)) {
	keyArena, resultArena := kerneltest.NewArena(t, 16*len(keys)), kerneltest.NewArena(t, len(keys))
	stale := slices.Repeat([]bool{true, false, true}, len(keys))
	runBatch := func(n int, edge kerneltest.Edge) {
		check(edge, kerneltest.CopyToEdge(keyArena, edge, keys[:n]),
			kerneltest.CopyToEdge(resultArena, edge, stale[:n]))
	}
	for n := range min(pipelineKeyCount, len(keys)) + 1 {
		runBatch(n, kerneltest.Tail)
		if n%8 == 0 {
			runBatch(n, kerneltest.Head)
		}
	}
	for _, edge := range kerneltest.Edges {
		runBatch(len(keys), edge)
	}
}

// checkResults fails unless got equals want and hitCount is the number of true results.
func checkResults(t *testing.T, got []bool, hitCount int, want []bool) {
	t.Helper()
	wantHitCount := 0
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("batch of %d keys: results[%d] = %v, want %v", len(want), i, got[i], want[i])
		}
		if want[i] {
			wantHitCount++
		}
	}
	if hitCount != wantHitCount {
		t.Fatalf("batch of %d keys: hitCount = %d, want %d", len(want), hitCount, wantHitCount)
	}
}

// describeDifference formats the first difference between got and want, for a failure message.
func describeDifference(got, want []byte) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("byte %d = %#x, want %#x", i, got[i], want[i])
		}
	}
	return fmt.Sprintf("length = %d, want %d", len(got), len(want))
}
