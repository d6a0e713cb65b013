package regbloom_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

func TestLowRateErrorNamesBlocked(t *testing.T) {
	_, err := regbloom.New(1000, 0.00099)
	if !errors.Is(err, filters.ErrParameter) || !strings.Contains(err.Error(), "blocked supports lower rates") {
		t.Errorf("New(1000, 0.00099) error = %v, want ErrParameter containing %q", err, "blocked supports lower rates")
	}
}

// SizeFor must be platform-independent, because Merge requires equal table sizes.
func TestGoldenSizes(t *testing.T) {
	for _, c := range []struct {
		capacity int
		rate     float64
		bytes    int64
	}{
		{0, 0.01, 8},
		{1, 0.001, 8},
		{100, 0.5, 48},
		{100, 0.001, 392},
		{15_500, 0.01, 23_224},
		{1_000_000, 0.05, 879_984},
		{1_000_000, 0.01, 1_498_464},
		{600_000_000, 0.01, 899_253_264},
	} {
		if got := conformance.Must(regbloom.SizeFor(c.capacity, c.rate)); got != c.bytes {
			t.Errorf("SizeFor(%d, %v) = %d, want %d", c.capacity, c.rate, got, c.bytes)
		}
	}
}

// The expected table is computed as docs/format/bloom.md describes it.
func TestStoredTableMatchesFormat(t *testing.T) {
	const headerBytes = 64
	keys := conformance.MakeRandomKeys(1, 1000)
	f := conformance.Must(regbloom.Build(keys, 0.01))
	stored := conformance.MustMarshal(t, f)
	header, _, err := envelope.CheckStored(stored, envelope.Regbloom)
	if err != nil {
		t.Fatal(err)
	}
	words := make([]uint64, header.Size)
	for _, key := range keys {
		h := hashing.Mix(key, header.Seed)
		words[(h>>32)*uint64(len(words))>>32] |= bits.RotateLeft64(regbloomtable.BaseMasks()[(h>>6)%1024], -int(h%64))
	}
	want := conformance.Must(binary.Append(nil, binary.LittleEndian, words))
	if !bytes.HasPrefix(stored[headerBytes:], want) {
		t.Errorf("stored table = %x, want the documented prefix %x", stored[headerBytes:], want)
	}
}

func TestPackedPairsMeetRate(t *testing.T) {
	const rate, probeCount = 0.01, 100_000
	for name, keyAt := range map[string]func(i uint64) uint64{
		"child and parent": func(i uint64) uint64 { return i<<32 | i/2 },
		"equal halves":     func(i uint64) uint64 { return i<<32 | i },
		"row and column":   func(i uint64) uint64 { return i/300<<32 | i%300 },
		"stride 2^33+1":    func(i uint64) uint64 { return i * (1<<33 + 1) },
	} {
		keys, found := make([]uint64, 2*probeCount), make([]bool, probeCount)
		for i := range keys {
			keys[i] = keyAt(uint64(i))
		}
		for i := range conformance.ScaleForShort(50) {
			capacity := 10_000 + 1800*i
			f := conformance.Must(regbloom.Build(keys[:capacity], rate))
			if got := float64(f.ContainsBatch(keys[capacity:][:probeCount], found)) / probeCount; got > 1.15*rate {
				t.Errorf("%d keys, %s: ContainsBatch false-positive rate = %v, want at most %v",
					capacity, name, got, 1.15*rate)
			}
		}
	}
}

func TestShrinkPreservesKeysAndMeetsRate(t *testing.T) {
	probes := conformance.MakeRandomKeys(2, conformance.ScaleForShort(500_000))
	for _, keyCount := range []int{0, 1, 3000, 40_000} {
		for _, rate := range []float64{0.1, 0.01, 0.001} {
			f, keys := conformance.Must(regbloom.New(800_000, 0.01)), conformance.MakeRandomKeys(1, keyCount)
			conformance.Must(f.AddBatch(keys))
			if err := f.Shrink(rate); err != nil {
				t.Fatal(err)
			}
			conformance.MustContainAll(t, f, keys)
			mean, minBytes := rate*float64(len(probes)), float64(conformance.Must(regbloom.SizeFor(keyCount, rate)))
			falsePositiveCount := float64(f.ContainsBatch(probes, make([]bool, len(probes))))
			if falsePositiveCount > mean+4*math.Sqrt(mean) || float64(f.Stats().Bytes) > 1.2*minBytes {
				t.Errorf("%d keys, Shrink(%v): falsePositiveCount = %v, Stats().Bytes = %d; want at most %.1f and %.1f",
					keyCount, rate, falsePositiveCount, f.Stats().Bytes, mean+4*math.Sqrt(mean), 1.2*minBytes)
			}
		}
	}
}

// Adds, batches and merges contend for the words of a small table, where a non-atomic write would
// overwrite another writer's add.
func TestConcurrentWritersLoseNoUpdates(t *testing.T) {
	const keysPerWriter = 1024
	keys := conformance.MakeRandomKeys(1, 4*keysPerWriter)
	shard := conformance.Must(regbloom.New(len(keys), 0.01))
	conformance.Must(shard.AddBatch(keys[3*keysPerWriter:]))
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		for range conformance.ScaleForShort(500) {
			c := conformance.Must(regbloom.NewConcurrent(len(keys), 0.01))
			var writers sync.WaitGroup
			for i, batchLength := range []int{1, 64, keysPerWriter} {
				writers.Go(func() {
					for batch := range slices.Chunk(keys[i*keysPerWriter:][:keysPerWriter], batchLength) {
						conformance.Must(c.AddBatch(batch))
					}
				})
			}
			writers.Go(func() { conformance.Must(0, c.Merge(shard)) })
			writers.Wait()
			conformance.MustContainAll(t, c, keys)
		}
	})
}

// Every batch starts with the same key. The monitor must sample the other keys regardless of that key's hash.
func TestConcurrentBatchesWithDuplicateReportOverCapacity(t *testing.T) {
	const capacity, rate = 20_000, 0.01
	c, keys := conformance.Must(regbloom.NewConcurrent(capacity, rate)), conformance.MakeRandomKeys(1, 2*capacity)
	firstErrorIndex := slices.IndexFunc(keys, func(key uint64) bool {
		_, err := c.AddBatch([]uint64{keys[0], key})
		return err != nil
	})
	if stats := c.Stats(); firstErrorIndex < capacity || stats.Rate > 3*rate {
		t.Errorf("firstErrorIndex = %d and Stats().Rate = %v, want at least %d and at most %v",
			firstErrorIndex, stats.Rate, capacity, 3*rate)
	}
}
