package pebblefilter

import (
	"bytes"
	"context"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

// An optionSetter sets a database's filter policies.
type optionSetter func(*pebble.Options)

func configureWinnow(opts *pebble.Options) { panicOnError(Configure(opts, 0.01)) }

func configurePebbleBloom(opts *pebble.Options) { opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10) }

// quietLogger drops Pebble's informational messages.
type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

func newOptions(setters ...optionSetter) *pebble.Options {
	opts := &pebble.Options{DisableAutomaticCompactions: true, Logger: quietLogger{pebble.DefaultLogger}}
	for _, optionSetter := range setters {
		optionSetter(opts)
	}
	return opts
}

const testKeyCount = 20_000

// flushMembers writes every step-th member, with itself as its value, to a table in L0.
func flushMembers(db *pebble.DB, first, step int) {
	batch := db.NewBatch()
	for i := first; i < testKeyCount; i += step {
		panicOnError(batch.Set(makeMemberKey(i), makeMemberKey(i), nil))
	}
	panicOnError(batch.Commit(pebble.NoSync))
	panicOnError(db.Flush())
}

func compactAll(db *pebble.DB) {
	panicOnError(db.Compact(context.Background(), makeMemberKey(0), makeMemberKey(testKeyCount), false))
}

// computeBitsPerKey returns the filter bits per entry over all tables of db.
func computeBitsPerKey(db *pebble.DB) float64 {
	var filterBytes, keyCount uint64
	for _, level := range must(db.SSTables(pebble.WithProperties())) {
		for _, table := range level {
			filterBytes += table.Properties.FilterSize
			keyCount += table.Properties.NumEntries
		}
	}
	return 8 * float64(filterBytes) / float64(keyCount)
}

// measureFalsePositiveRate returns the fraction of filter probes that were positive during runLookups,
// which must look up only absent keys. It returns NaN if no filter was probed.
func measureFalsePositiveRate(db *pebble.DB, runLookups func()) float64 {
	before := db.Metrics().Filter
	runLookups()
	after := db.Metrics().Filter
	positiveCount, negativeCount := after.Misses-before.Misses, after.Hits-before.Hits
	return float64(positiveCount) / float64(positiveCount+negativeCount)
}

// verifyLookups checks every member, and returns the false-positive rate on testKeyCount absent keys. It
// seeks, because Get does not probe the filters of L6.
func verifyLookups(t *testing.T, db *pebble.DB) (rate float64) {
	t.Helper()
	iter := must(db.NewIter(&pebble.IterOptions{UseL6Filters: true}))
	defer iter.Close()
	for i := range testKeyCount {
		key := makeMemberKey(i)
		value, closer, err := db.Get(key)
		if err != nil || !bytes.Equal(value, key) || !iter.SeekPrefixGE(key) {
			t.Fatalf("Get(%s) = %q, %v, SeekPrefixGE = %t; want %q, nil, true",
				key, value, err, iter.SeekPrefixGE(key), key)
		}
		panicOnError(closer.Close())
	}
	return measureFalsePositiveRate(db, func() {
		for i := range testKeyCount {
			if iter.SeekPrefixGE(makeAbsentKey(testKeyCount - 1 - i)) {
				t.Fatalf("SeekPrefixGE(%s) = true at key %s, want false", makeAbsentKey(testKeyCount-1-i), iter.Key())
			}
		}
	})
}

// runWithDatabase opens the database in dir, passes it to run, and closes it.
func runWithDatabase(dir string, opts *pebble.Options, run func(*pebble.DB)) {
	db := must(pebble.Open(dir, opts))
	run(db)
	panicOnError(db.Close())
}

func checkSizeAndRate(t *testing.T, stage string, db *pebble.DB, minBits, maxBits, maxRate float64) {
	t.Helper()
	bits, rate := computeBitsPerKey(db), verifyLookups(t, db)
	if bits < minBits || bits > maxBits || !(rate <= maxRate) {
		t.Errorf("%s: computeBitsPerKey = %.2f, want %v to %v; false-positive rate = %v, want at most %v",
			stage, bits, minBits, maxBits, rate, maxRate)
	}
}

func TestWriteFlushCompactReopen(t *testing.T) {
	dir := t.TempDir()
	runWithDatabase(dir, newOptions(configureWinnow), func(db *pebble.DB) {
		flushMembers(db, 0, 2)
		flushMembers(db, 1, 2)
		checkSizeAndRate(t, "flushed", db, 10, 11, 0.012)
		compactAll(db)
		checkSizeAndRate(t, "compacted", db, 7, 7.5, 0.01)
	})
	runWithDatabase(dir, newOptions(configureWinnow), func(db *pebble.DB) {
		checkSizeAndRate(t, "reopened", db, 7, 7.5, 0.01)
		// A snapshot makes the compaction keep two versions of each key.
		snapshot := db.NewSnapshot()
		defer snapshot.Close()
		flushMembers(db, 0, 1)
		compactAll(db)
		checkSizeAndRate(t, "two versions", db, 3.5, 3.75, 0.01)
	})
}

func TestMigrationFromAndToPebbleBloom(t *testing.T) {
	dir := t.TempDir()
	runWithDatabase(dir, newOptions(configurePebbleBloom), func(db *pebble.DB) { flushMembers(db, 0, 1) })
	runWithDatabase(dir, newOptions(configureWinnow), func(db *pebble.DB) {
		checkSizeAndRate(t, "Pebble's filters", db, 10, 10.1, 0.015)
		flushMembers(db, 0, 3)
		compactAll(db)
		checkSizeAndRate(t, "rewritten", db, 7, 7.5, 0.01)
	})
	runWithDatabase(dir, newOptions(configurePebbleBloom, Register), func(db *pebble.DB) {
		checkSizeAndRate(t, "migrated back", db, 7, 7.5, 0.01)
	})
	runWithDatabase(dir, newOptions(), func(db *pebble.DB) { verifyLookups(t, db) })
}
