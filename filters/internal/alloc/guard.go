package alloc

import (
	"fmt"

	"github.com/winnow/winnow/filters"
)

// CheckInitialized panics unless a filter has been constructed or unmarshalled. Every method but those
// that store and load a filter calls it, so that a zero value never returns a result.
func CheckInitialized(isInitialized bool) {
	if !isInitialized {
		panic("winnow: use of a filter's zero value; create the filter with a constructor or call UnmarshalBinary")
	}
}

// NoCopy makes go vet report copies of a struct that has it as a field. It occupies no memory as the
// first field.
type NoCopy struct{}

// Lock is a no-op for go vet's copylocks check.
func (*NoCopy) Lock() {}

// Unlock is a no-op for go vet's copylocks check.
func (*NoCopy) Unlock() {}

// A CopyGuard is embedded first in each filter type, through an unexported alias. It makes
// go vet report copies of the filter, and encoders fail on one.
//
// An encoder such as encoding/json cannot call a copy's MarshalText, which has a pointer
// receiver. It encodes the exported fields instead, and with none it would write {}.
type CopyGuard struct {
	_            NoCopy
	CopiedFilter encodingError
}

type encodingError struct{}

func (encodingError) MarshalText() ([]byte, error) {
	return nil, fmt.Errorf("winnow: %w: cannot encode a copy of a filter; "+
		"use a pointer to the filter, or encode a pointer to the enclosing struct", filters.ErrParameter)
}
