package envelope

import (
	"fmt"
	"reflect"

	"github.com/winnow/winnow/fallback/blockedtable"
	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/batch"
)

// A Codec gives packages store, segments and column access to a kind whose non-concurrent type is T, so that
// the kind need not export anything for them. Its functions get a table of any length and alignment.
type Codec[T any] struct {
	// Load makes f use table in place, or returns an error and leaves f unchanged. It must
	// not write to table.
	Load func(f *T, h Header, table []byte) error
	// MakeConcurrent converts a loaded filter, whose table is aligned and not aliased, into the kind's
	// concurrent variant. It is nil if the kind has none.
	MakeConcurrent func(f *T) filters.Filter
	// MayContain looks up key without allocating or reading the whole table. It returns true if h is inconsistent with
	// len(table). It must not retain h, and should copy no struct, since copying fields that were just written causes a
	// store-forwarding stall.
	MayContain func(h *Header, table []byte, key uint64) bool
	// FastPath returns direct access to the table of a filter that is not a zero value. It may be nil.
	FastPath func(f *T) FastPath
	// AddRejected adds a prefix of keys after f.AddBatch has rejected keys[0], if duplicates caused that
	// insert failure. Each added key can be removed once. AddRejected may be nil.
	AddRejected func(f filters.Adder, keys []uint64) (addedCount int, isOwnType bool)
	// NewestLayout is the highest Header.Layout that the kind reads. A later layout is filters.ErrIncompatible,
	// and never reaches the functions above.
	NewestLayout uint8
}

// A FastPath gives direct access to a filter's table. At most one of Blocked, Regbloom and Table is set.
// They point into the filter, so they stay valid when it is resized or unmarshalled into.
type FastPath struct {
	Blocked  blockedtable.Ref
	Regbloom regbloomtable.Ref
	Table    batch.Table
	// IsStale is non-nil for a store.File, whose FastPath refers to its contents when the FastPath was created. It
	// reports whether the File has since been closed or unmarshalled into, which invalidates the FastPath's results. It
	// also keeps those contents mapped.
	IsStale func() bool
}

// A registration is a Codec without its type parameter.
type registration struct {
	load         func(h Header, table []byte) (filters.Filter, error)
	mayContain   func(h *Header, table []byte, key uint64) bool
	findFastPath func(f filters.Filter) (path FastPath, isOwnType bool)
	addRejected  func(f filters.Adder, keys []uint64) (addedCount int, isOwnType bool)
	newestLayout uint8
}

var registry [kindLimit]registration

// Register is called by each kind's package as it is initialised.
func Register[T any, F interface {
	*T
	filters.Filter
}](kind Kind, codec Codec[T]) {
	registry[kind] = registration{
		mayContain:   codec.MayContain,
		addRejected:  codec.AddRejected,
		newestLayout: codec.NewestLayout,
		load: func(h Header, table []byte) (filters.Filter, error) {
			f := new(T)
			if err := codec.Load(f, h, table); err != nil {
				return nil, err
			}
			if h.Concurrent && codec.MakeConcurrent != nil {
				return codec.MakeConcurrent(f), nil
			}
			return F(f), nil
		},
		findFastPath: func(filter filters.Filter) (FastPath, bool) {
			f, isOwnType := filter.(F)
			// A zero value has no FastPath, so that its own Contains is called and panics.
			if !isOwnType || codec.FastPath == nil || reflect.ValueOf(f).Elem().IsZero() {
				return FastPath{}, isOwnType
			}
			return codec.FastPath(f), true
		},
	}
}

// FindViewFastPath is FindFastPath for the read-only types of package store, which sets it.
var FindViewFastPath = func(filters.Filter) FastPath { return FastPath{} }

// FindFastPath returns f's FastPath, which is zero if its type has none.
func FindFastPath(f filters.Filter) FastPath {
	for i := range registry {
		if find := registry[i].findFastPath; find != nil {
			if path, isOwnType := find(f); isOwnType {
				return path
			}
		}
	}
	return FindViewFastPath(f)
}

// AddRejected calls the Codec.AddRejected of f's kind. It returns 0 if the kind has none.
func AddRejected(f filters.Adder, keys []uint64) (addedCount int) {
	for i := range registry {
		if add := registry[i].addRejected; add != nil {
			if addedCount, isOwnType := add(f, keys); isOwnType {
				return addedCount
			}
		}
	}
	return 0
}

// errSet is the error for a stored set where a filters.Filter is expected. Lookups by filters.Key would be false
// negatives.
var errSet = fmt.Errorf("%s: %w: this is a set, which hashes its own values and cannot be queried with "+
	"filters.Key; open the set in Go with set.Open or set.Read", storePrefix, filters.ErrIncompatible)

// checkIsFilter rejects the kinds that are not a filters.Filter.
func checkIsFilter(h Header) error {
	switch h.Kind {
	case Bitsliced:
		return errIndex
	case Set:
		return errSet
	}
	return nil
}

func loadFilter(h Header, table []byte) (filters.Filter, error) {
	if err := checkIsFilter(h); err != nil {
		return nil, err
	}
	if registry[h.Kind].load == nil {
		return nil, fmt.Errorf("%s: %w: kind %v has no registered Codec; import its package",
			storePrefix, filters.ErrIncompatible, h.Kind)
	}
	return registry[h.Kind].load(h, table)
}
