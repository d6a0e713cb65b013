package dispatch

import (
	"testing"

	"github.com/winnow/winnow/internal/cpulevel"
)

// A kernel cannot be preempted, so a garbage collection waits for a whole chunk.
func TestChunksAreBoundedAndCoverTheBatch(t *testing.T) {
	for level := Go; level <= AVX512; level++ {
		restore := cpulevel.LimitLevel(level)
		for _, keyCount := range []int{0, 1, 7, 8, 25, 1024, 1025, 100_003} {
			end := 0
			for c := range splitBatch(keyCount) {
				chunkLen, step := c.end-c.start, [...]int{Go: 1, AVX2: 8, AVX512: 16}[c.level]
				if c.start != end || chunkLen < 1 || chunkLen > 1024 || chunkLen%step != 0 || c.level > Active() {
					t.Fatalf("level %v: splitBatch(%d) yielded %+v; want start %d, a length of 1 to 1024 that is "+
						"a multiple of %d, and level <= %[1]v", Active(), keyCount, c, end, step)
				}
				end = c.end
			}
			if end != keyCount {
				t.Errorf("level %v: splitBatch(%d): last chunk end = %d, want %d", Active(), keyCount, end, keyCount)
			}
		}
		restore()
	}
}
