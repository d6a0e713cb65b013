// Package keyset collects any number of keys in bounded memory, counts the distinct ones, and reads them back. Use it
// to size a filter for a stream of unknown length, and then to fill the filter.
//
// Packages fuse and ribbon do not need it: their Builders also deduplicate keys in bounded memory.
package keyset

import (
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/extsort"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// salt makes a Set's order unrelated to that of a large build. Otherwise consecutive keys would cluster in a few
// partitions of a fuse or ribbon table.
const salt = 0x6a09e667f3bcc908

var policy = extsort.Policy{Limits: sizing.Limits{Kind: "keyset", IsPartitioned: true}, Salt: salt}

// A Set is exact, and not a filter. It uses 8 bytes per key added, in memory up to a limit and then in temporary files
// that are deleted at the latest when the process exits. While most keys are duplicates, it discards the
// duplicates instead of writing them.
//
// The zero value is ready to use, with the default options. A Set is not safe for concurrent use, and must not be
// copied.
type Set struct {
	_    alloc.NoCopy
	keys extsort.Collector

	// While sorted is true, the distinct keys are in large, or else in small.
	sorted bool
	large  *extsort.Set
	small  []uint64
}

// New returns an empty Set. It accepts filters.WithScratch, WithWorkers and WithProgress.
func New(opts ...filters.Option) (*Set, error) {
	s := new(Set)
	request, err := s.keys.Configure(&policy, opts)
	if err != nil {
		return nil, err
	}
	if request.HasSeed {
		return nil, fmt.Errorf("keyset: %w: a Set does not support the option WithSeed", filters.ErrParameter)
	}
	return s, nil
}

// AddBatch adds a copy of keys. After an error, such as a full disk, the Set has
// lost keys, and every method returns that error until Reset.
func (s *Set) AddBatch(keys []uint64) error {
	s.sorted = false
	s.keys.AddBatch(&policy, keys)
	return s.keys.Err(&policy)
}

// Count returns the number of distinct keys. The first call after AddBatch sorts all keys.
func (s *Set) Count() (int, error) {
	if err := s.ensureSorted(); err != nil {
		return 0, policy.WrapError(err)
	}
	if s.large != nil {
		return s.large.Len(), nil
	}
	return len(s.small), nil
}

// Each calls visit with every distinct key, a batch at a time, in an order that depends only on the set. It stops at
// the first error, and returns it. visit must not retain or modify a batch, or call methods of the Set.
func (s *Set) Each(visit func(keys []uint64) error) error {
	if err := s.ensureSorted(); err != nil {
		return policy.WrapError(err)
	}
	if s.large != nil {
		return s.large.ForEachKeyBatch(policy.SortSeed(), visit)
	}
	if len(s.small) == 0 {
		return nil
	}
	return visit(s.small)
}

// Reset removes every key, and deletes any temporary files.
func (s *Set) Reset() {
	s.keys.Reset()
	s.sorted, s.large, s.small = false, nil, nil
}

func (s *Set) ensureSorted() (err error) {
	if s.sorted {
		return nil
	}
	s.large, err = s.keys.SortIfLarge(&policy, nil)
	if err != nil {
		return err
	}
	if s.large == nil {
		s.small, err = alloc.ReuseBuffer(s.small, s.keys.Len())
		if err != nil {
			return err
		}
		s.small = s.keys.DistinctKeys(&policy, s.small)
	}
	s.sorted = true
	return nil
}
