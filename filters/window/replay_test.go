package window_test

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/window"
)

const replaySpan, replayCapacity = time.Hour, 1000

// A record is a batch of keys with one event time.
type record struct {
	time time.Time
	keys []uint64
}

// makeLog returns a stream of about replayCapacity keys per span, with duplicates of every age, late
// records, bursts and jumps of years.
func makeLog(r *rand.Rand, start time.Time, recordCount int) []record {
	records, now := make([]record, recordCount), start
	var history []uint64
	for i := range records {
		keyCount, delay := 1+r.IntN(20), time.Duration(0)
		switch n := r.IntN(1000); {
		case n < 2:
			now = now.AddDate(1+r.IntN(400), 0, 0)
		case n < 7:
			keyCount = r.IntN(3 * replayCapacity)
		case n < 100:
			delay = time.Duration(r.Int64N(int64(3 * replaySpan)))
		}
		now = now.Add(time.Duration(r.Int64N(int64(replaySpan / 50))))
		for range keyCount {
			key := r.Uint64()
			if len(history) > 0 && r.IntN(3) == 0 {
				key = history[len(history)-1-r.IntN(min(len(history), 5*replayCapacity))]
			}
			history = append(history, key)
		}
		records[i] = record{now.Add(-delay), history[len(history)-keyCount:]}
	}
	return records
}

// An exactWindow is the reference model. It stores the latest event time, and the time at which each key was accepted.
type exactWindow struct {
	now                             time.Time
	acceptedAt                      map[uint64]time.Time
	absentCount, falsePositiveCount int
}

// checkRecord fails t if isNew is true for a key that is in the window, and counts the false positives.
func (w *exactWindow) checkRecord(t *testing.T, rec record, isNew []bool) {
	t.Helper()
	if rec.time.After(w.now) {
		w.now = rec.time
	}
	for i, key := range rec.keys {
		acceptedAt, ok := w.acceptedAt[key]
		age := w.now.Sub(acceptedAt)
		if ok && age <= replaySpan && isNew[i] {
			t.Fatalf("at %v, isNew[%d] = true for a duplicate of age %v, want false", w.now, i, age)
		}
		if !ok || age >= replaySpan*3/2 {
			w.absentCount++
			if !isNew[i] {
				w.falsePositiveCount++
			}
		}
		if isNew[i] {
			w.acceptedAt[key] = w.now
		}
	}
}

// cloneRecent returns a copy of w without the keys that must have expired.
func (w exactWindow) cloneRecent() exactWindow {
	maps.DeleteFunc(w.acceptedAt, func(_ uint64, at time.Time) bool { return w.now.Sub(at) >= replaySpan*3/2 })
	w.acceptedAt = maps.Clone(w.acceptedAt)
	return w
}

// A consumer adds single keys, saves at random offsets, and is restarted from its last checkpoint. It
// must agree with the model, and with a consumer that adds batches and is never restarted.
func TestReplayWithRestartsAgreesWithExactMap(t *testing.T) {
	for i, start := range startTimes {
		rate, r := []float64{0.01, 1e-6}[i%2], rand.New(rand.NewPCG(1, uint64(i)))
		records := makeLog(r, start, conformance.ScaleForShort(4000))
		records[0].time = start
		f := conformance.Must(window.NewEventTime(replaySpan, replayCapacity, rate))

		uninterrupted, expected := f.Clone(), make([][]bool, len(records))
		for offset, rec := range records {
			expected[offset] = make([]bool, len(rec.keys))
			uninterrupted.AdvanceTo(rec.time)
			conformance.Must(uninterrupted.AddIfAbsentBatch(rec.keys, expected[offset]))
		}

		exact := exactWindow{now: start, acceptedAt: map[uint64]time.Time{}}
		savedOffset, savedFilter, savedModel := 0, conformance.MustMarshal(t, f), exact.cloneRecent()
		for offset := 0; offset < len(records); {
			rec := records[offset]
			f.AdvanceTo(rec.time)
			for j, key := range rec.keys {
				if isNew := conformance.Must(f.AddIfAbsent(key)); isNew != expected[offset][j] {
					t.Fatalf("record %d, key %d: AddIfAbsent = %v, want %v as without restarts",
						offset, j, isNew, expected[offset][j])
				}
			}
			exact.checkRecord(t, rec, expected[offset])
			offset++
			switch n := r.IntN(100); {
			case n < 3:
				savedOffset, savedFilter, savedModel = offset, conformance.MustMarshal(t, f), exact.cloneRecent()
			case n < 4:
				offset, f, exact = savedOffset, new(window.Filter), savedModel.cloneRecent()
				if err := f.UnmarshalBinary(savedFilter); err != nil {
					t.Fatal(err)
				}
			}
			if stats := f.Stats(); stats.Rate > rate {
				t.Fatalf("record %d: Stats().Rate = %v, want at most %v", offset, stats.Rate, rate)
			}
		}

		mean := rate * float64(exact.absentCount)
		if float64(exact.falsePositiveCount) > mean+4.5*math.Sqrt(mean)+3 {
			t.Errorf("falsePositiveCount = %d of %d absent keys at rate %v, want at most %.1f",
				exact.falsePositiveCount, exact.absentCount, rate, mean+4.5*math.Sqrt(mean)+3)
		}
		if !bytes.Equal(conformance.MustMarshal(t, f), conformance.MustMarshal(t, uninterrupted)) {
			t.Errorf("start %v: MarshalBinary differs between the restarted and uninterrupted filters, want equal",
				start)
		}
	}
}
