package window_test

import (
	"bytes"
	"os"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/window"
)

func mustBeExpired(t *testing.T, f filters.Filter, keys []uint64) {
	t.Helper()
	if i := slices.IndexFunc(keys, f.Contains); i >= 0 || f.ContainsBatch(keys, make([]bool, len(keys))) > 0 {
		t.Fatalf("expired keys: index of first Contains hit = %d, ContainsBatch = %d; want -1, 0; Stats() = %+v",
			i, f.ContainsBatch(keys, make([]bool, len(keys))), f.Stats())
	}
}

func TestTimedModel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for i, span := range []time.Duration{1, 2, 7, 1000, time.Hour} {
			for _, capacity := range []int{0, 50, 2000} {
				f := conformance.Must(window.NewTimed(span, capacity, modelRate))
				runScript(t, f, time.Sleep, makeRandomScript(byte(i+capacity)))
			}
		}
	})
}

func TestSteadyStreamDoesNotGrowMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const capacity, batchSize = 6000, 20
		f := conformance.Must(window.NewTimed(time.Minute, capacity, 0.001))
		size := f.Stats().Bytes
		for keys := range slices.Chunk(conformance.MakeRandomKeys(1, conformance.ScaleForShort(100*capacity)),
			batchSize) {
			conformance.Must(f.AddBatch(keys))
			time.Sleep(time.Minute / (capacity / batchSize))
			if got := f.Stats().Bytes; got != size {
				t.Fatalf("Stats().Bytes = %d, want the initial %d", got, size)
			}
		}
	})
}

func measureHeapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestBurstsPreserveKeysAndRateAndReleaseMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const burstCount = 12
		f := conformance.Must(window.NewTimed(burstCount*time.Minute, 1000, 0.01))
		keys := conformance.MakeRandomKeys(1, 2*burstCount*conformance.ScaleForShort(50_000))
		nonMembers := conformance.MakeRandomKeys(2, 50_000)
		size, heap, keysPerBurst := f.Stats().Bytes, measureHeapBytes(), len(keys)/2/burstCount
		for burst := range 2 * burstCount {
			conformance.Must(f.AddBatch(keys[burst*keysPerBurst:][:keysPerBurst]))
			conformance.MustContainAll(t, f, keys[max(burst-burstCount, 0)*keysPerBurst:][:keysPerBurst])
			checkFalsePositiveRate(t, f, nonMembers)
			time.Sleep(time.Minute)
		}
		grown := f.Stats().Bytes
		time.Sleep(burstCount * time.Minute * 3 / 2)
		f.Contains(1)
		if retainedBytes := measureHeapBytes() - heap; retainedBytes > grown/4 || f.Stats().Bytes != size {
			t.Errorf("after expiry: retainedBytes = %d and Stats().Bytes = %d, want at most %d and exactly %d",
				retainedBytes, f.Stats().Bytes, grown/4, size)
		}
		mustBeExpired(t, f, keys[len(keys)-keysPerBurst:])
		runtime.KeepAlive(nonMembers)
	})
}

// Every synctest bubble's clock starts at the same time, so a later bubble's clock can be behind an earlier one's.
func TestBackwardClockStepLosesNoKey(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 200)
	var f *window.Filter
	synctest.Test(t, func(t *testing.T) {
		f = conformance.Must(window.NewTimed(time.Hour, 1000, modelRate))
		time.Sleep(10 * time.Hour)
		conformance.Must(f.AddBatch(keys[:100]))
	})
	synctest.Test(t, func(t *testing.T) {
		conformance.Must(f.AddBatch(keys[100:]))
		time.Sleep(time.Hour)
		conformance.MustContainAll(t, f, keys)
		conformance.MustContainAll(t, conformance.Must(store.View(conformance.MustMarshal(t, f))), keys)
		time.Sleep(time.Hour / 2)
		mustBeExpired(t, f, keys)
	})
}

func TestStoredKeysAgeByTheWallClock(t *testing.T) {
	const span, savedAt = time.Hour, 10 * time.Hour
	keys := conformance.MakeRandomKeys(1, 2000)
	older, newer := keys[:1000], keys[1000:]
	var data []byte
	synctest.Test(t, func(t *testing.T) {
		f := conformance.Must(window.NewTimed(span, 100, modelRate, filters.WithSeed(0)))
		time.Sleep(savedAt - span*3/4)
		conformance.Must(f.AddBatch(older))
		time.Sleep(span * 3 / 4)
		conformance.Must(f.AddBatch(newer))
		data = conformance.MustMarshal(t, f)
	})
	checkStoredFile(t, "testdata/v2-timed.winnow", data)
	files := map[string][]byte{"v1": conformance.Must(os.ReadFile("testdata/v1-timed.winnow")), "v2": data}
	for version, data := range files {
		t.Run(version, func(t *testing.T) { checkKeysAgeAfterLoad(t, data, savedAt, older, newer) })
	}
}

// checkKeysAgeAfterLoad loads data at several times and checks key expiry. data is a filter with a one-hour span, saved
// at offset savedAt from the start of a synctest bubble, when newer had age 0 and older had age 45 minutes.
func checkKeysAgeAfterLoad(t *testing.T, data []byte, savedAt time.Duration, older, newer []uint64) {
	const span = time.Hour
	keys := slices.Concat(older, newer)
	loadTimes := map[string]time.Duration{"immediately": savedAt, "later": savedAt + span/5, "backward clock step": 0}
	for name, loadedAt := range loadTimes {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(loadedAt)
				original := bytes.Clone(data)
				loaded := []filters.Filter{
					conformance.Must(store.Read(bytes.NewReader(data))), conformance.Must(store.View(data)),
				}
				time.Sleep(span/4 - max(loadedAt-savedAt, 0))
				for _, f := range loaded {
					conformance.MustContainAll(t, f, keys)
				}
				time.Sleep(span * 3 / 4)
				for _, f := range loaded {
					conformance.MustContainAll(t, f, newer)
					mustBeExpired(t, f, older)
				}
				if !store.MayContain(data, newer[0]) || store.MayContain(data, older[0]) != (loadedAt < savedAt) {
					t.Errorf("loaded at %v: MayContain = %v for newer[0] and %v for older[0], want true and %v",
						loadedAt, store.MayContain(data, newer[0]), store.MayContain(data, older[0]),
						loadedAt < savedAt)
				}
				time.Sleep(span / 2)
				for _, f := range loaded {
					mustBeExpired(t, f, keys)
				}
				if !bytes.Equal(data, original) {
					t.Errorf("data (%d bytes) differs from original after lookups in View(data), want equal", len(data))
				}
			})
		})
	}
}

func TestViewSizeIsConstantAsKeysExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := conformance.Must(window.NewTimed(time.Hour, 100, 0.01))
		conformance.Must(f.AddBatch(conformance.MakeRandomKeys(1, 1000)))
		data := conformance.MustMarshal(t, f)
		early := conformance.Must(store.View(data))
		want := early.Stats().Bytes
		time.Sleep(2 * time.Hour)
		for _, view := range []filters.Filter{early, conformance.Must(store.View(data))} {
			if stats := view.Stats(); stats.Keys != 0 || stats.Bytes != want {
				t.Errorf("Stats() = %+v, want Keys = 0 and Bytes = %d", stats, want)
			}
		}
	})
}
