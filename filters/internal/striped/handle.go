package striped

import (
	"sync/atomic"

	"github.com/winnow/winnow/filters/internal/alloc"
)

// A Handle is the state of a concurrent filter: an atomic pointer to its current Table, which unmarshalling or growth
// replaces. Most methods of the zero value panic through alloc.CheckInitialized.
type Handle[S any, T interface {
	*S
	Table
}] struct {
	current atomic.Pointer[S]
}

// IsInitialized reports whether the handle has a table.
func (h *Handle[S, T]) IsInitialized() bool { return h.current.Load() != nil }

// Load returns the current table.
func (h *Handle[S, T]) Load() *S {
	s := h.current.Load()
	alloc.CheckInitialized(s != nil)
	return s
}

// Store atomically replaces the current table with s.
func (h *Handle[S, T]) Store(s *S) { h.current.Store(s) }

// Replace replaces the table with next, unless previous has been replaced already.
func (h *Handle[S, T]) Replace(previous, next *S) { h.current.CompareAndSwap(previous, next) }

// LockAll blocks every other writer of the current table, and returns it with its key count.
// The caller must call UnlockAll on its Locks.
func (h *Handle[S, T]) LockAll() (s *S, keyCount int) {
	for {
		s = h.Load()
		keyCount = T(s).Locks().LockAll()
		if h.current.Load() == s {
			return s, keyCount
		}
		T(s).Locks().UnlockAll(0)
	}
}

// AddBatch implements the method of filters.Adder.
func (h *Handle[S, T]) AddBatch(keys []uint64) (added int, err error) {
	added, _, err = writeBatch(h.loadTable, Add, keys, nil)
	return added, err
}

// AddIfAbsentBatch implements the method of filters.Deduper.
func (h *Handle[S, T]) AddIfAbsentBatch(keys []uint64, added []bool) (done int, err error) {
	done, _, err = writeBatch(h.loadTable, AddIfAbsent, keys, added)
	return done, err
}

// RemoveBatch implements the method of filters.Remover.
func (h *Handle[S, T]) RemoveBatch(keys []uint64) (removed int) {
	_, keyCountDelta, _ := writeBatch(h.loadTable, Remove, keys, nil)
	return -keyCountDelta
}

func (h *Handle[S, T]) loadTable() Table { return T(h.Load()) }
