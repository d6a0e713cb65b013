package store_test

import (
	"testing"

	"github.com/winnow/winnow/filters/bitsandblooms"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/guava"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/spark"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/xor"
)

// A stackBatch is on the stack, so a method that lets its arguments escape allocates.
type stackBatch struct {
	keys    [16]uint64
	numbers [16]int64
	strings [16]string
	results [16]bool
}

// Each concrete type is listed, since arguments always escape through an interface or a type
// parameter. That is why the conformance suite cannot check this.
func TestBatchArgumentsDoNotEscape(t *testing.T) {
	checkNoAllocation := func(name string, call func()) {
		if allocations := testing.AllocsPerRun(2, call); allocations != 0 {
			t.Errorf("%s: AllocsPerRun of the batch methods = %v, want 0", name, allocations)
		}
	}
	blockedFilter := conformance.Must(blocked.New(1000, 0.01))
	checkNoAllocation("blocked.New", func() {
		var b stackBatch
		conformance.Must(blockedFilter.AddBatch(b.keys[:1]))
		conformance.Must(blockedFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		blockedFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	blockedConcurrentFilter := conformance.Must(blocked.NewConcurrent(1000, 0.01))
	checkNoAllocation("blocked.NewConcurrent", func() {
		var b stackBatch
		conformance.Must(blockedConcurrentFilter.AddBatch(b.keys[:1]))
		conformance.Must(blockedConcurrentFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		blockedConcurrentFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	regbloomFilter := conformance.Must(regbloom.New(1000, 0.01))
	checkNoAllocation("regbloom.New", func() {
		var b stackBatch
		conformance.Must(regbloomFilter.AddBatch(b.keys[:1]))
		conformance.Must(regbloomFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		regbloomFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	regbloomConcurrentFilter := conformance.Must(regbloom.NewConcurrent(1000, 0.01))
	checkNoAllocation("regbloom.NewConcurrent", func() {
		var b stackBatch
		conformance.Must(regbloomConcurrentFilter.AddBatch(b.keys[:1]))
		conformance.Must(regbloomConcurrentFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		regbloomConcurrentFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	bloomFilter := conformance.Must(bloom.New(1000, 0.01))
	checkNoAllocation("bloom.New", func() {
		var b stackBatch
		conformance.Must(bloomFilter.AddBatch(b.keys[:1]))
		conformance.Must(bloomFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		bloomFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	countingFilter := conformance.Must(counting.New(1000, 0.01))
	checkNoAllocation("counting.New", func() {
		var b stackBatch
		conformance.Must(countingFilter.AddBatch(b.keys[:1]))
		countingFilter.RemoveBatch(b.keys[:1])
		countingFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	cuckooFilter := conformance.Must(cuckoo.New(1000, 0.01))
	checkNoAllocation("cuckoo.New", func() {
		var b stackBatch
		conformance.Must(cuckooFilter.AddBatch(b.keys[:1]))
		conformance.Must(cuckooFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		cuckooFilter.RemoveBatch(b.keys[:1])
		cuckooFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	cuckooConcurrentFilter := conformance.Must(cuckoo.NewConcurrent(1000, 0.01))
	checkNoAllocation("cuckoo.NewConcurrent", func() {
		var b stackBatch
		conformance.Must(cuckooConcurrentFilter.AddBatch(b.keys[:1]))
		conformance.Must(cuckooConcurrentFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		cuckooConcurrentFilter.RemoveBatch(b.keys[:1])
		cuckooConcurrentFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	cuckooGrowingFilter := conformance.Must(cuckoo.NewGrowing(1000, 0.01))
	checkNoAllocation("cuckoo.NewGrowing", func() {
		var b stackBatch
		conformance.Must(cuckooGrowingFilter.AddBatch(b.keys[:1]))
		conformance.Must(cuckooGrowingFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		cuckooGrowingFilter.RemoveBatch(b.keys[:1])
		cuckooGrowingFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	vqfFilter := conformance.Must(vqf.New(1000, 0.01))
	checkNoAllocation("vqf.New", func() {
		var b stackBatch
		conformance.Must(vqfFilter.AddBatch(b.keys[:1]))
		conformance.Must(vqfFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		vqfFilter.RemoveBatch(b.keys[:1])
		vqfFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	vqfConcurrentFilter := conformance.Must(vqf.NewConcurrent(1000, 0.01))
	checkNoAllocation("vqf.NewConcurrent", func() {
		var b stackBatch
		conformance.Must(vqfConcurrentFilter.AddBatch(b.keys[:1]))
		conformance.Must(vqfConcurrentFilter.AddIfAbsentBatch(b.keys[:], b.results[:]))
		vqfConcurrentFilter.RemoveBatch(b.keys[:1])
		vqfConcurrentFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	quotientFilter := conformance.Must(quotient.New(1000, 0.01))
	checkNoAllocation("quotient.New", func() {
		var b stackBatch
		conformance.Must(quotientFilter.AddBatch(b.keys[:1]))
		quotientFilter.RemoveBatch(b.keys[:1])
		quotientFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	xorFilter := conformance.Must(xor.Build(keys, 0.01))
	checkNoAllocation("xor.Build", func() {
		var b stackBatch
		xorFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	fuseFilter := conformance.Must(fuse.Build(keys, 0.01))
	checkNoAllocation("fuse.Build", func() {
		var b stackBatch
		fuseFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	ribbonFilter := conformance.Must(ribbon.Build(keys, 0.01))
	checkNoAllocation("ribbon.Build", func() {
		var b stackBatch
		ribbonFilter.ContainsBatch(b.keys[:], b.results[:])
	})
	parquetNumbers := conformance.Must(parquet.New[int64](1000, 0.01))
	parquetStrings := conformance.Must(parquet.New[string](1000, 0.01))
	checkNoAllocation("parquet", func() {
		var b stackBatch
		parquetNumbers.AddBatch(b.numbers[:])
		parquetNumbers.ContainsBatch(b.numbers[:], b.results[:])
		parquetStrings.AddBatch(b.strings[:])
		parquetStrings.ContainsBatch(b.strings[:], b.results[:])
	})
	guavaNumbers := conformance.Must(guava.New[int64](1000, 0.01))
	guavaStrings := conformance.Must(guava.New[string](1000, 0.01))
	checkNoAllocation("guava", func() {
		var b stackBatch
		guavaNumbers.AddBatch(b.numbers[:])
		guavaNumbers.ContainsBatch(b.numbers[:], b.results[:])
		guavaStrings.AddBatch(b.strings[:])
		guavaStrings.ContainsBatch(b.strings[:], b.results[:])
	})
	sparkNumbers := conformance.Must(spark.New[int64](1000, 0.01))
	checkNoAllocation("spark", func() {
		var b stackBatch
		sparkNumbers.AddBatch(b.numbers[:])
		sparkNumbers.ContainsBatch(b.numbers[:], b.results[:])
	})
	bitsAndBloomsStrings := conformance.Must(bitsandblooms.New[string](1000, 0.01))
	checkNoAllocation("bitsandblooms", func() {
		var b stackBatch
		bitsAndBloomsStrings.AddBatch(b.strings[:])
		bitsAndBloomsStrings.ContainsBatch(b.strings[:], b.results[:])
	})
}
