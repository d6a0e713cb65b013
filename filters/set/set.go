package set

import (
	"sync/atomic"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
)

// Element is the constraint for a set's value type. A string and a byte slice with the same bytes are the same
// value, and so are integers with the same uint64(v).
type Element interface {
	~string | ~[]byte | column.Integer
}

// A Set holds values of type T. Every method may be called from any goroutine. Lookups take no lock, and only
// growth allocates. It retains no value or slice argument.
//
// It must not be copied. The zero value can be unmarshalled into, and panics on any other use.
type Set[T Element] struct {
	copyGuard
	current atomic.Pointer[tables] // Unmarshalling replaces this pointer.
}

type copyGuard = alloc.CopyGuard

// New returns an empty set with the given false-positive rate. It allocates memory for capacity values
// immediately, and grows if more are added. The options are filters.WithSeed and filters.WithMaxCapacity.
func New[T Element](capacity int, rate float64, opts ...filters.Option) (*Set[T], error) {
	p, err := newPlan(classOf[T](), capacity, rate, opts)
	if err != nil {
		return nil, err
	}
	primary, err := p.allocatePrimary()
	if err != nil {
		return nil, err
	}
	return wrapTables[T](newTables(p, primary, 0, nil)), nil
}

func wrapTables[T Element](t *tables) *Set[T] {
	s := new(Set[T])
	s.current.Store(t)
	return s
}

func (s *Set[T]) loadTables() *tables {
	t := s.current.Load()
	alloc.CheckInitialized(t != nil)
	return t
}

// Contains reports whether value may have been added.
func (s *Set[T]) Contains(value T) bool {
	return compiler.InlineFilter(func() bool {
		t := s.loadTables()
		key := computeKey(value, t.seed)
		hash := hashKey[T](key, t.seed)
		if t.hasCuckooTable() {
			return t.containsKey(key, hash)
		}
		return t.primary.bloom.Contains(hash)
	})
}

// ContainsBatch sets found[i] to Contains(values[i]) and returns the number found. It panics if found is
// shorter than values.
func (s *Set[T]) ContainsBatch(values []T, found []bool) (hits int) {
	t := s.loadTables()
	found = batch.SliceResults(found, len(values))
	if isShortBloomBatch(values) && !t.hasCuckooTable() {
		return containsEachInBloom(t, values, found)
	}
	if batch.IsShort(len(values)) {
		for i, value := range values {
			found[i] = s.Contains(value)
			hits += compiler.BoolToInt(found[i])
		}
		return hits
	}
	if keys := viewAsKeys(values); keys != nil {
		return t.containsKeys(keys, found)
	}
	buffer := makeKeyBuffer(len(values))
	for start := 0; start < len(values); start += len(buffer) {
		hits += t.containsKeys(computeKeys(buffer, values[start:], t.seed), found[start:])
	}
	return hits
}

// isShortBloomBatch reports whether single probes are the fastest lookup of values in a Bloom table. A batch of
// strings saves time only if a kernel hashes it.
func isShortBloomBatch[T Element](values []T) bool {
	return regbloomtable.IsShortBatch(len(values)) || isBytes[T]() && len(values) < dispatch.XXH3MinKernelValues
}

// containsEachInBloom is ContainsBatch by single probes, for tables that have only a Bloom table.
func containsEachInBloom[T Element](t *tables, values []T, found []bool) (hits int) {
	found = found[:len(values)]
	for i, value := range values {
		hit := t.primary.bloom.Contains(hashKey[T](computeKey(value, t.seed), t.seed))
		found[i] = hit
		hits += compiler.BoolToInt(hit)
	}
	return hits
}

// Add adds a value. Adding it again changes nothing. If the set cannot grow, because it is at its limit or
// memory cannot be allocated, Add returns filters.ErrFull and changes nothing.
func (s *Set[T]) Add(value T) error {
	_, err := s.AddIfAbsent(value)
	return err
}

// AddIfAbsent is like Add, and also reports whether Contains(value) was false. If goroutines add the same value
// concurrently, at most one gets added == true.
func (s *Set[T]) AddIfAbsent(value T) (added bool, err error) {
	t := s.loadTables()
	key := computeKey(value, t.seed)
	return t.addKey(key, hashKey[T](key, t.seed))
}

// AddBatch adds values in order, up to the first for which Add would fail: values[:added] are in the set.
// Other goroutines may see part of the batch.
func (s *Set[T]) AddBatch(values []T) (added int, err error) {
	var results [maxSubBatchKeys]bool
	for s.loadTables(); added < len(values) && err == nil; {
		var done int
		done, err = s.AddIfAbsentBatch(values[added:min(added+len(results), len(values))], results[:])
		added += done
	}
	return added, err
}

// AddIfAbsentBatch is AddIfAbsent for each value in order, so it detects duplicates within the batch. It sets
// added[:done], where done is len(values) unless there is an error. It panics if added is shorter than values.
func (s *Set[T]) AddIfAbsentBatch(values []T, added []bool) (done int, err error) {
	t := s.loadTables()
	added = batch.SliceResults(added, len(values))
	if batch.IsShort(len(values)) {
		for i, value := range values {
			added[i], err = s.AddIfAbsent(value)
			if err != nil {
				return i, err
			}
		}
		return len(values), nil
	}
	buffer := makeKeyBuffer(len(values))
	for done < len(values) && err == nil {
		var count int
		count, err = t.addKeys(computeKeys(buffer, values[done:], t.seed), added[done:])
		done += count
	}
	return done, err
}

// Reset removes every value, and frees the memory that growth allocated. A value added while it runs may be
// removed or kept. It waits for calls of Clone and WriteTo that are in progress.
func (s *Set[T]) Reset() { s.loadTables().reset() }

// Clone returns an independent copy, with every value added before the call.
func (s *Set[T]) Clone() *Set[T] { return wrapTables[T](s.loadTables().clone()) }

// Stats scans no table, and waits only while a cuckoo table is doubled or copied. Keys excludes the values
// that were false positives when added. At a capacity of 131,072 or more it may be an estimate, with a standard
// deviation under 0.4% of the capacity. Capacity is the one given to New, and Keys may exceed it.
func (s *Set[T]) Stats() filters.Stats { return s.loadTables().computeStats() }
