package pebblefilter

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// keysPerTable is the key count of Pebble's smallest tables, of 2 MiB, at about 100 bytes per entry.
	// Larger tables favour ribbon filters.
	keysPerTable = 20_000
	treeKeyCount = 50 * keysPerTable
)

// newTree returns a database with a million keys in L6, a tenth as many in L5,
// and a table each in L4 and L0. Ingesting the tables gives every policy the same LSM tree.
// Its files are in memory, so false positives cause no disk I/O.
func newTree(b *testing.B, cacheMiB int64, configure optionSetter) *pebble.DB {
	opts := newOptions(configure)
	opts.FS, opts.CacheSize, opts.LBaseMaxBytes = vfs.NewMem(), cacheMiB<<20, 256<<10
	opts.FormatMajorVersion = pebble.FormatNewest
	opts.EnsureDefaults()
	db := must(pebble.Open("", opts))
	b.Cleanup(func() { panicOnError(db.Close()) })
	for _, run := range []struct{ level, step int }{{6, 1}, {5, 10}, {4, 50}, {0, 50}} {
		var paths []string
		for first := 0; first < treeKeyCount; first += keysPerTable * run.step {
			path := fmt.Sprint("ingest-", run.level, "-", first)
			file := objstorageprovider.NewFileWritable(must(opts.FS.Create(path, vfs.WriteCategoryUnspecified)))
			w := sstable.NewWriter(file, opts.MakeWriterOptions(run.level, db.TableFormat()))
			for i := range keysPerTable {
				key := makeMemberKey(first + i*run.step)
				panicOnError(w.Set(key, key))
			}
			panicOnError(w.Close())
			paths = append(paths, path)
		}
		panicOnError(db.Ingest(context.Background(), paths))
		if got := len(must(db.SSTables())[run.level]); got != len(paths) {
			b.Fatalf("len(SSTables()[%d]) = %d, want %d:\n%v", run.level, got, len(paths), db.Metrics())
		}
	}
	return db
}

func generateRandomKeys(makeKey func(int) []byte, indexLimit int) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([][]byte, 1<<18)
	for i := range keys {
		keys[i] = makeKey(random.IntN(indexLimit))
	}
	return keys
}

// BenchmarkDatabase compares Configure at 1% with Pebble's Bloom filter at 10
// bits a key, with Pebble's default block cache and with one that holds the whole
// database. For benchstat, try -col /by.
func BenchmarkDatabase(b *testing.B) {
	for _, cacheMiB := range []int64{8, 512} {
		b.Run(fmt.Sprint("cache=", cacheMiB, "MiB"), func(b *testing.B) { benchmarkLookups(b, cacheMiB) })
	}
}

func benchmarkLookups(b *testing.B, cacheMiB int64) {
	names := []string{"pebble-bloom", "winnow"}
	trees := []*pebble.DB{newTree(b, cacheMiB, configurePebbleBloom), newTree(b, cacheMiB, configureWinnow)}
	members := generateRandomKeys(makeMemberKey, treeKeyCount)
	nonMembers := generateRandomKeys(makeAbsentKey, treeKeyCount)
	getKey := func(db *pebble.DB, key []byte) bool {
		_, closer, err := db.Get(key)
		if errors.Is(err, pebble.ErrNotFound) {
			return false
		}
		panicOnError(err)
		panicOnError(closer.Close())
		return true
	}
	seekKey := func(db *pebble.DB, key []byte) bool {
		iter := must(db.NewIter(&pebble.IterOptions{UseL6Filters: true}))
		found := iter.SeekPrefixGE(key)
		panicOnError(iter.Close())
		return found
	}
	for _, op := range []struct {
		name    string
		lookup  func(*pebble.DB, []byte) bool
		keys    [][]byte
		present bool
	}{
		{"get-present", getKey, members, true},
		{"get-absent", getKey, nonMembers, false},
		{"seek-absent", seekKey, nonMembers, false},
	} {
		for i, db := range trees {
			b.Run("op="+op.name+"/by="+names[i], func(b *testing.B) {
				for _, key := range members[:1<<15] {
					seekKey(db, key) // warms the block cache
				}
				rate := measureFalsePositiveRate(db, func() {
					for n := 0; b.Loop(); n++ {
						if key := op.keys[n%len(op.keys)]; op.lookup(db, key) != op.present {
							b.Fatalf("lookup of %s = %v, want %v", key, !op.present, op.present)
						}
					}
				})
				b.ReportMetric(computeBitsPerKey(db), "bits/key")
				if !op.present {
					b.ReportMetric(100*rate, "false-%")
				}
			})
		}
	}
}

// BenchmarkPolicy measures one table's filter without a database.
func BenchmarkPolicy(b *testing.B) {
	members, nonMembers := make([][]byte, keysPerTable), generateRandomKeys(makeAbsentKey, treeKeyCount)
	for i := range members {
		members[i] = makeMemberKey(i)
	}
	for _, c := range []struct {
		name   string
		policy pebble.FilterPolicy
	}{{"pebble-bloom", bloom.FilterPolicy(10)}, {"blocked", must(Blocked(0.01))}, {"ribbon", must(Ribbon(0.01))}} {
		writeFilter := func() []byte {
			w := c.policy.NewWriter(pebble.TableFilter)
			for _, key := range members {
				w.AddKey(key)
			}
			return w.Finish(nil)
		}
		b.Run("op=write/by="+c.name, func(b *testing.B) {
			for b.Loop() {
				writeFilter()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*keysPerTable), "ns/key")
		})
		b.Run("op=probe-absent/by="+c.name, func(b *testing.B) {
			filter := writeFilter()
			for n := 0; b.Loop(); n++ {
				c.policy.MayContain(pebble.TableFilter, filter, nonMembers[n%len(nonMembers)])
			}
		})
	}
}
