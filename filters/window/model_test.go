package window_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/window"
)

// modelRate is so low that a model test almost never gets a false positive.
const modelRate = 1e-7

// A model pairs a filter with the tick at which each key was last accepted.
type model struct {
	t              *testing.T
	filter         *window.Filter
	accepted       map[uint64]int64
	acceptedCount  int64
	falsePositives map[uint64]bool // keys that were found outside the window
	// sleep advances the clock. It is nil unless the filter is timed.
	sleep func(time.Duration)
}

func (m *model) now() int64 {
	if m.sleep != nil {
		return time.Now().UnixNano()
	}
	return m.acceptedCount
}

func (m *model) recordAccepted(key uint64) {
	m.acceptedCount++
	m.accepted[key] = m.now()
}

// checkLookup fails if a key in the window is missed, or more than two others are found.
func (m *model) checkLookup(key uint64, found bool) {
	m.t.Helper()
	size := int64(m.filter.Span())
	maxAge := size
	if m.sleep == nil {
		size = int64(m.filter.Stats().Capacity)
		maxAge = size - 1
	}
	tick, ok := m.accepted[key]
	age := m.now() - tick
	if found && (!ok || age > maxAge && age >= size*3/2) {
		m.falsePositives[key] = true
	}
	if !found && ok && age <= maxAge {
		m.t.Fatalf("key %d of age %d (maxAge %d): found = false, want true", key, age, maxAge)
	}
	if len(m.falsePositives) > 2 {
		m.t.Fatalf("key %d (accepted %t, age %d, window %d): len(falsePositives) = %d, want at most 2",
			key, ok, age, size, len(m.falsePositives))
	}
}

// runScript reads pairs of bytes from script as an operation and its operand. The key range is
// small, so that duplicates occur. A reference filter adds each key individually, is never
// reloaded, and must not differ from f.
func runScript(t *testing.T, f *window.Filter, sleep func(time.Duration), script []byte) {
	m := &model{t: t, filter: f, accepted: map[uint64]int64{}, falsePositives: map[uint64]bool{}, sleep: sleep}
	referenceFilter := f.Clone()
	keyRange, source := 3*uint64(f.Stats().Capacity)+50, rand.New(rand.NewPCG(1, 2))
	for ; len(script) >= 2; script = script[2:] {
		keys, results := make([]uint64, int(script[1])>>(script[0]/64*2)), make([]bool, 256)
		for i := range keys {
			keys[i] = source.Uint64N(keyRange << (script[0] / 8 % 2 * 4))
		}
		switch script[0] % 8 {
		case 0:
			conformance.Must(f.AddBatch(keys))
			for _, key := range keys {
				if err := referenceFilter.Add(key); err != nil {
					t.Fatal(err)
				}
				m.recordAccepted(key)
			}
		case 1, 2, 3:
			conformance.Must(f.AddIfAbsentBatch(keys, results))
			for i, key := range keys {
				if conformance.Must(referenceFilter.AddIfAbsent(key)) != results[i] {
					t.Fatalf("AddIfAbsentBatch result for keys[%d] = %v, want %v as from AddIfAbsent",
						i, results[i], !results[i])
				}
				m.checkLookup(key, !results[i])
				if results[i] {
					m.recordAccepted(key)
				}
			}
		case 4:
			f.ContainsBatch(keys, results)
			for i, key := range keys {
				m.checkLookup(key, results[i])
				m.checkLookup(key, f.Contains(key))
			}
		case 5:
			data := conformance.MustMarshal(t, f)
			if err := f.UnmarshalBinary(data); err != nil {
				t.Fatal(err)
			}
			if want := conformance.MustMarshal(t, referenceFilter); !bytes.Equal(data, want) {
				t.Fatalf("MarshalBinary differs between f (%d bytes) and referenceFilter (%d bytes), want equal",
					len(data), len(want))
			}
			referenceFilter = referenceFilter.Clone()
		default:
			if sleep != nil {
				sleep(f.Span() * time.Duration(len(keys)) / 150)
			}
		}
		if stats := f.Stats(); stats.Rate > modelRate {
			t.Fatalf("Stats().Rate = %v, want at most %v", stats.Rate, modelRate)
		}
	}
	for key := range m.accepted {
		m.checkLookup(key, f.Contains(key))
	}
}

func makeRandomScript(seed byte) []byte {
	script := make([]byte, conformance.ScaleForShort(2000))
	rand.NewChaCha8([32]byte{seed}).Read(script)
	return script
}

func TestCountBasedModel(t *testing.T) {
	for _, capacity := range []int{1, 2, 3, 4, 5, 6, 7, 10, 100, 1001} {
		runScript(t, conformance.Must(window.New(capacity, modelRate)), nil, makeRandomScript(byte(capacity)))
	}
}

func FuzzOperations(f *testing.F) {
	f.Add(uint8(20), makeRandomScript(0)[:100])
	f.Fuzz(func(t *testing.T, capacity uint8, script []byte) {
		runScript(t, conformance.Must(window.New(1+int(capacity), modelRate)), nil, script[:min(len(script), 400)])
	})
}
