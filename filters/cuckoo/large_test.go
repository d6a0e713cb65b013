package cuckoo_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/conformance"
)

// Batches use different code paths in tables larger than the CPU caches. These keys cluster in a few
// rows of such a table, so that they displace others and inserts eventually fail.
func TestBatchesInLargeTables(t *testing.T) {
	if testing.Short() {
		t.Skip("needs tables of over 16 MiB")
	}
	const capacity = 12e6
	keys := conformance.MakeRandomKeys(1, 6000)
	for i, random := range keys {
		keys[i] = conformance.MakeKeyWithHash(random & (0x7ffff<<32 | 0x3))
	}
	for _, rate := range []float64{0.002, 0.00013} {
		for _, dedup := range []bool{false, true} {
			batch := conformance.Must(cuckoo.New(capacity, rate, filters.WithSeed(0)))
			single := conformance.Must(cuckoo.New(capacity, rate, filters.WithSeed(0)))
			added, wantAdded := make([]bool, len(keys)), make([]bool, len(keys))
			var done, wantDone int
			var err, wantErr error
			if dedup {
				done, err = batch.AddIfAbsentBatch(keys, added)
			} else {
				done, err = batch.AddBatch(keys)
			}
			for ; wantDone < len(keys); wantDone++ {
				if dedup {
					wantAdded[wantDone], wantErr = single.AddIfAbsent(keys[wantDone])
				} else {
					wantErr = single.Add(keys[wantDone])
				}
				if wantErr != nil {
					break
				}
			}
			if done != wantDone || (err == nil) != (wantErr == nil) || !slices.Equal(added, wantAdded) {
				t.Fatalf("rate %v, dedup %v: done = %d, err = %v, added equals wantAdded = %t; want %d, %v, true",
					rate, dedup, done, err, slices.Equal(added, wantAdded), wantDone, wantErr)
			}
			if !bytes.Equal(conformance.MustMarshal(t, batch), conformance.MustMarshal(t, single)) {
				t.Fatalf("rate %v, dedup %v: MarshalBinary differs between batch adds (%+v) and single-key adds (%+v)",
					rate, dedup, batch.Stats(), single.Stats())
			}
			if hits := batch.ContainsBatch(keys[:done], added); hits != done {
				t.Fatalf("rate %v, dedup %v: ContainsBatch = %d, want %d", rate, dedup, hits, done)
			}
		}
	}
}
