package main

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
	"github.com/winnow/winnow/filters/keyset"
	"github.com/winnow/winnow/filters/xor"
)

const (
	// maxCountedKeys is the maximum number of keys that a streaming setBuilder collects. Below that count, a filter's
	// key count estimate is too imprecise.
	maxCountedKeys = 1 << 20

	// xorBytesPerKey is the size of a key plus xor.Build's scratch memory for it.
	xorBytesPerKey = 8 + 16
)

// A buildPlan is the configuration that build's flags specify.
type buildPlan struct {
	kind     kind
	filter   filters.Adder // the empty filter to fill, or nil to size one for the distinct keys
	capacity int           // the capacity of filter
	rate     float64
	seed     []filters.Option // nil for the default seed
	memory   int64
	tempDir  string
	status   *progress
}

// scratchOptions returns the options that keep the collected keys within memoryBytes.
func (p buildPlan) scratchOptions(memoryBytes int64) []filters.Option {
	return []filters.Option{filters.WithScratch(memoryBytes, p.tempDir), filters.WithProgress(p.status.reportStage)}
}

// A builder accepts keys, including duplicates, and then builds a filter from them.
type builder interface {
	addBatch(keys []uint64) error
	buildFilter() (buildResult, error)
}

type buildResult struct {
	filter     filters.Filter
	keyCount   int
	isEstimate bool // whether keyCount is an estimate
}

// A setBuilder collects the distinct keys, and then adds each once or builds an
// xor filter of them. If the filter exists and duplicates do not change it, the
// builder streams: it drops its set after maxCountedKeys, and adds keys directly.
type setBuilder struct {
	buildPlan
	set            *keyset.Set // nil after maxCountedKeys in streaming mode
	isStreaming    bool
	receivedCount  int
	isOverCapacity bool
}

func newSetBuilder(p buildPlan) (builder, error) {
	if p.filter != nil && p.kind.isIdempotent {
		return &setBuilder{buildPlan: p, set: new(keyset.Set), isStreaming: true}, nil
	}
	memory := p.memory
	if p.kind.isStatic() {
		memory -= memory / xorBytesPerKey * 8 // Reserves 8 bytes per key for a copy of the set's keys.
	}
	set, err := keyset.New(p.scratchOptions(memory)...)
	return &setBuilder{buildPlan: p, set: set}, err
}

func (b *setBuilder) addBatch(keys []uint64) error {
	if b.isStreaming {
		if err := b.addToFilter(keys); err != nil || b.set == nil {
			return err
		}
		b.receivedCount += len(keys)
		if b.receivedCount > maxCountedKeys {
			b.set = nil
			return nil
		}
	}
	return b.set.AddBatch(keys)
}

// addToFilter ignores filters.ErrOverCapacity: buildFilter checks the capacity, and may have an exact key count.
func (b *setBuilder) addToFilter(keys []uint64) error {
	_, err := b.filter.AddBatch(keys)
	if errors.Is(err, filters.ErrOverCapacity) {
		b.isOverCapacity = true
		return nil
	}
	return err
}

func (b *setBuilder) buildFilter() (buildResult, error) {
	if b.set == nil {
		stats := b.filter.Stats()
		if b.isOverCapacity || fill.Overfilled(stats) {
			return buildResult{}, fmt.Errorf(
				"the distinct lines exceed --capacity %d: the false-positive rate would be %s, and the target is %s",
				b.capacity, formatPercent(stats.Rate), formatPercent(stats.TargetRate))
		}
		return buildResult{b.filter, stats.Keys, true}, nil
	}
	defer b.set.Reset()
	keyCount, err := b.set.Count()
	switch {
	case err != nil:
	case b.filter != nil && keyCount > b.capacity:
		err = fmt.Errorf("%d distinct lines exceed --capacity %d", keyCount, b.capacity)
	case b.kind.isStatic():
		return b.buildXor(keyCount)
	case !b.isStreaming:
		err = b.addSet(keyCount)
	}
	return buildResult{filter: b.filter, keyCount: keyCount}, err
}

// addSet adds the set's keys to the filter, which it first allocates if b.filter is nil.
func (b *setBuilder) addSet(keyCount int) (err error) {
	if b.filter == nil {
		b.filter, err = b.kind.newFilter(keyCount, b.rate, b.seed...)
		if err != nil {
			return err
		}
	}
	addedCount := 0
	return b.set.Each(func(keys []uint64) error {
		addedCount += len(keys)
		b.status.reportStage("adding", addedCount, keyCount)
		return b.addToFilter(keys)
	})
}

// buildXor returns an error if keyCount keys exceed the memory limit: an xor filter cannot be built in parts.
func (b *setBuilder) buildXor(keyCount int) (buildResult, error) {
	if requiredBytes := xorBytesPerKey * int64(keyCount); requiredBytes > b.memory {
		return buildResult{}, fmt.Errorf("--kind xor requires --memory %dM for %d distinct lines, got %v; "+
			"--kind fuse is smaller, and builds with any --memory", requiredBytes>>20+1, keyCount, byteSize(b.memory))
	}
	keys := make([]uint64, 0, keyCount)
	err := b.set.Each(func(batch []uint64) error {
		keys = append(keys, batch...)
		return nil
	})
	if err != nil {
		return buildResult{}, err
	}
	b.set.Reset()
	debug.FreeOSMemory() // Releases the set's memory before xor.Build allocates.
	b.status.setStage("solving")
	filter, err := xor.Build(keys, b.rate, b.seed...)
	return buildResult{filter: filter, keyCount: keyCount}, err
}

// A spillingBuilder is the Builder of package fuse or ribbon.
type spillingBuilder[F filters.Filter] interface {
	AddBatch(keys []uint64)
	Err() error
	Build(rate float64, opts ...filters.Option) (F, error)
}

// A libraryBuilder delegates to a spillingBuilder.
type libraryBuilder[F filters.Filter] struct {
	buildPlan
	keys spillingBuilder[F]
}

func wrapLibraryBuilder[F filters.Filter, B spillingBuilder[F]](
	newBuilder func(...filters.Option) (B, error),
) func(buildPlan) (builder, error) {
	return func(p buildPlan) (builder, error) {
		keys, err := newBuilder(p.scratchOptions(p.memory)...)
		return libraryBuilder[F]{p, keys}, err
	}
}

func (b libraryBuilder[F]) addBatch(keys []uint64) error {
	b.keys.AddBatch(keys)
	return b.keys.Err()
}

func (b libraryBuilder[F]) buildFilter() (buildResult, error) {
	filter, err := b.keys.Build(b.rate, b.seed...)
	if err != nil {
		return buildResult{}, err
	}
	return buildResult{filter: filter, keyCount: filter.Stats().Keys}, nil
}
