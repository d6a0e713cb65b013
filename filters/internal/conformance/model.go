package conformance

import (
	"errors"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
)

// FuzzOperations runs fuzzed adds and removes on a filter and on a multiset.
func FuzzOperations[F filters.Remover](
	f *testing.F, rates []float64, newFilter func(int, float64, ...filters.Option) (F, error),
) {
	f.Add(uint8(20), uint8(0), slices.Repeat([]byte{0, 1, 0, 1, 5, 7, 2, 9, 3, 0, 4, 200, 6, 3}, 20))
	f.Fuzz(func(t *testing.T, capacity, rate uint8, script []byte) {
		filter, err := newFilter(int(capacity), rates[int(rate)%len(rates)])
		if err != nil {
			t.Fatal(err)
		}
		runScript(t, filter, script[:min(len(script), 4000)])
	})
}

// runScript reads pairs of bytes as an operation and its operand, and checks that no accepted key is a
// false negative. The key space is small, so that duplicates occur.
func runScript(t *testing.T, adder filters.Adder, script []byte) {
	f := adder.(filters.Remover)
	var members []uint64
	recordAdded := func(keys []uint64, err error) {
		if IgnoreOverCapacity(err) != nil && !errors.Is(err, filters.ErrFull) {
			t.Fatalf("Add, AddIfAbsent or AddBatch error = %v, want nil, ErrOverCapacity or ErrFull", err)
		}
		members = append(members, keys...)
	}
	for step := 0; len(script) >= 2; step, script = step+1, script[2:] {
		key, n := uint64(script[1])|uint64(script[0]>>6)<<8, int(script[1])
		switch deduper, dedupes := f.(filters.Deduper); {
		case script[0]%8 < 3:
			if err := IgnoreOverCapacity(f.Add(key)); err == nil {
				members = append(members, key)
			} else {
				recordAdded(nil, err)
			}
		case script[0]%8 == 3 && dedupes:
			added, err := deduper.AddIfAbsent(key)
			recordAdded(nil, err)
			if added {
				members = append(members, key)
			}
		case script[0]%8 == 4:
			keys := MakeRandomKeys(key, n%24)
			added, err := f.AddBatch(keys)
			recordAdded(keys[:added], err)
		case script[0]%8 == 5:
			keys := members[:min(n%28, len(members))]
			if removed := f.RemoveBatch(keys); removed != len(keys) {
				t.Fatalf("step %d: RemoveBatch of members = %d, want %d", step, removed, len(keys))
			}
			members = members[len(keys):]
		case len(members) > 0:
			i := n % len(members)
			if !f.Remove(members[i]) {
				t.Fatalf("step %d: Remove(%#x) = false for a member, want true", step, members[i])
			}
			members = slices.Delete(members, i, i+1)
		}
		if step%16 == 0 {
			MustContainAll(t, f, members)
		}
	}
	MustContainAll(t, f, members)
}
