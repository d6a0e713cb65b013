package window

import (
	"testing"
	"time"
)

// A step of the wall clock offsets the filter's monotonic clock from the wall clock in either direction.
func TestWallClockStepDoesNotExpireKeys(t *testing.T) {
	for _, step := range []time.Duration{-48 * time.Hour, 48 * time.Hour} {
		f, err := NewTimed(time.Hour, 100, 1e-6)
		if err == nil {
			err = f.Add(1)
		}
		if err != nil {
			t.Fatal(err)
		}
		q := f.loadQueue()
		q.wallClock.Load().ticks -= int64(step)
		q.newestGeneration().firstTick -= int64(step)
		q.newestGeneration().lastTick -= int64(step)

		var loaded Filter
		data, err := f.MarshalBinary()
		if err == nil {
			err = loaded.UnmarshalBinary(data)
		}
		if err != nil || !f.Contains(1) || !loaded.Contains(1) {
			t.Fatalf("clock step %v: round trip error = %v, Contains(1) = %t, loaded Contains(1) = %t; "+
				"want nil, true, true", step, err, f.Contains(1), err == nil && loaded.Contains(1))
		}
		if age := time.Since(time.Unix(0, loaded.loadQueue().lastTick())); age.Abs() > time.Hour {
			t.Errorf("clock step %v: age of lastTick() after loading = %v, want in [-1h, 1h]", step, age)
		}
	}
}
