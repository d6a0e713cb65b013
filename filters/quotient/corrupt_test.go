package quotient

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// Loading rejects most random tables, so this test overwrites the table's bytes directly. It
// checks that no operation panics or hangs.
func TestCorruptTableDoesNotPanicOrHang(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	randomWord := func(density int) uint64 {
		return []uint64{0, 1 << r.IntN(64), r.Uint64() & r.Uint64(), r.Uint64(), 1<<64 - 1}[density]
	}
	keys, found := makeKeySeries(1, 60), make([]bool, 60)
	rounds := 3000
	if testing.Short() {
		rounds = 150
	}
	for round := range rounds {
		capacity := 1 + r.IntN(200)
		rate := []float64{0.2, 0.004, 1e-12}[round%3]
		f := newFilterWithKeys(t, nil, capacity, rate, filters.WithMaxCapacity(2*capacity))
		valid, bytes, blocks := f.Clone(), f.table.Bytes(), int(f.table.Slots()/64)
		f.keyCount = r.IntN(capacity)
		// The layout is in docs/format/quotient.md.
		for i := 18 * blocks; i < len(bytes)-16; i++ {
			bytes[i] = []byte{0, 0xff, byte(r.Uint32())}[r.IntN(3)]
		}
		for block := range slices.Chunk(bytes[:18*blocks], 18) {
			binary.LittleEndian.PutUint64(block, randomWord(round%5))
			binary.LittleEndian.PutUint64(block[8:], randomWord(round/5%5))
			binary.LittleEndian.PutUint16(block[16:], []uint16{0, 0, uint16(r.IntN(70)), 0xffff}[r.IntN(4)])
		}

		data := mustMarshal(t, f)
		f.ContainsBatch(keys, found)
		for i, key := range keys {
			if envelope.MayContain(data, key) != found[i] || f.Count(key) < 0 {
				t.Fatalf("round %d, key %#x: MayContain = %v and Count = %d, "+
					"want %v as from ContainsBatch and Count >= 0",
					round, key, envelope.MayContain(data, key), f.Count(key), found[i])
			}
		}
		_, err := f.AddBatch(keys)
		f.RemoveBatch(keys)
		empty := mustMarshal(t, valid)
		mergeErr := valid.Merge(f)
		if mergeErr != nil {
			mustBeUnchanged(t, valid, empty)
		}
		errs := map[string]error{
			"AddBatch(keys)": err, "valid.Merge(f)": mergeErr,
			"f.Clone().Merge(valid)": f.Clone().Merge(valid), "Resize(2*capacity)": f.Resize(2 * capacity),
		}
		for call, err := range errs {
			if err != nil && !errors.Is(err, filters.ErrFull) {
				t.Fatalf("round %d, corrupt filter: %s error = %v, want nil or ErrFull", round, call, err)
			}
		}
		if !valid.table.IsConsistent() {
			t.Fatalf("round %d: valid.table.IsConsistent() = false after Merge with a corrupt filter, want true", round)
		}
	}
}

// A filter's keyCount may be less than its table's entry count, so Merge can fail after adding some entries.
func TestFailedMergeRollsBack(t *testing.T) {
	shared := makeKeySeries(1, 8)
	for spare := range 20 {
		keys := slices.Concat(slices.Repeat(shared[:3], 10), makeKeySeries(2, 150-spare))
		f := newFilterWithKeys(t, keys, 200, 0.004)
		other := newFilterWithKeys(t, slices.Concat(slices.Repeat(shared, 20), makeKeySeries(3, 40)), 200, 0.004)
		other.keyCount = 1
		before := mustMarshal(t, f)
		if err := f.Merge(other); !errors.Is(err, filters.ErrFull) {
			t.Fatalf("Merge into a filter of %d keys at capacity 200 = %v, want ErrFull", len(keys), err)
		}
		mustBeUnchanged(t, f, before)
	}
}
