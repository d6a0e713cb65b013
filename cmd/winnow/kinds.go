package main

import (
	"fmt"
	"strings"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/xor"
)

// A kind is a value of build's --kind flag.
type kind struct {
	name       string
	sizeFor    func(keyCount int, rate float64) (bytes int64, err error)
	newBuilder func(buildPlan) (builder, error)
	newFilter  constructor // nil for a static kind

	isIdempotent bool // adding a duplicate key leaves the filter unchanged
	isMergeable  bool
}

// A constructor is the New of a dynamic kind.
type constructor func(capacity int, rate float64, opts ...filters.Option) (filters.Adder, error)

// kinds lists the values of --kind. The first element is the default.
var kinds = []kind{
	{name: "blocked", sizeFor: blocked.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(blocked.New),
		isIdempotent: true, isMergeable: true},
	{name: "regbloom", sizeFor: regbloom.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(regbloom.New),
		isIdempotent: true, isMergeable: true},
	{name: "bloom", sizeFor: bloom.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(bloom.New),
		isIdempotent: true, isMergeable: true},
	{name: "counting", sizeFor: counting.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(counting.New),
		isMergeable: true},
	{name: "cuckoo", sizeFor: cuckoo.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(cuckoo.New)},
	{name: "vqf", sizeFor: vqf.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(vqf.New)},
	{name: "quotient", sizeFor: quotient.SizeFor, newBuilder: newSetBuilder, newFilter: adaptConstructor(quotient.New),
		isMergeable: true},
	{name: "xor", sizeFor: xor.SizeFor, newBuilder: newSetBuilder},
	{name: "fuse", sizeFor: fuse.SizeFor, newBuilder: wrapLibraryBuilder(fuse.NewBuilder)},
	{name: "ribbon", sizeFor: ribbon.SizeFor, newBuilder: wrapLibraryBuilder(ribbon.NewBuilder)},
}

// isStatic reports whether the kind is sized by its key count and has no capacity parameter.
func (k kind) isStatic() bool { return k.newFilter == nil }

func adaptConstructor[F filters.Adder](newFilter func(int, float64, ...filters.Option) (F, error)) constructor {
	return func(capacity int, rate float64, opts ...filters.Option) (filters.Adder, error) {
		return newFilter(capacity, rate, opts...)
	}
}

func findKind(name string) (kind, error) {
	for _, k := range kinds {
		if k.name == name {
			return k, nil
		}
	}
	return kind{}, usageError(fmt.Sprintf("unknown --kind %q: expected one of %s", name, joinKindNames()))
}

func joinKindNames() string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.name
	}
	return strings.Join(names, ", ")
}
