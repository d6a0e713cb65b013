package kerneltest

import (
	"runtime"
	"sync/atomic"
	"testing"
)

// CheckPreemptible fails unless the runtime can preempt hash in the middle of a long value, as a
// garbage collection must.
//
// The check does not measure time. A second goroutine on the same thread flips a bit in the first and last byte of the
// value whenever it is scheduled. So hash can read differing first and last bytes only if it was preempted between the
// two reads.
func CheckPreemptible(t *testing.T, hash func(value []byte) uint64) {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("other platforms may be emulated, or unable to preempt a loop")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	value := make([]byte, 4<<20)
	bothClear := hash(value)
	flipEndBits(value)
	bothSet := hash(value)

	const maxFlips = 50
	var flipCount atomic.Int32
	defer flipCount.Store(maxFlips)
	go func() {
		for flipCount.Add(1) <= maxFlips {
			flipEndBits(value)
			runtime.Gosched()
		}
	}()
	for flipCount.Load() < maxFlips {
		if got := hash(value); got != bothClear && got != bothSet {
			return
		}
	}
	t.Errorf("hash of %d bytes was preempted in 0 of %d goroutine switches, want at least 1", len(value), maxFlips)
}

//go:norace
func flipEndBits(value []byte) {
	value[0] ^= 1
	value[len(value)-1] ^= 1
}
