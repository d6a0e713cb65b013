// Package alloc allocates the memory of filters, and copies and clears it without blocking the garbage
// collector. The memory is in the Go heap, where the race detector and GOMEMLIMIT track it.
//
// It also guards against filters that no constructor allocated: zero values, which have
// no table, and copies, which share one with the original.
package alloc

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"github.com/winnow/winnow/filters"
)

// MaxBytes is the maximum table size: 32 GiB, or 1 GiB on 32-bit platforms.
const MaxBytes = 1 << (30 + 5*(bits.UintSize/64))

const (
	cacheLineBytes = 64
	smallPageBytes = 4096
	// maxTouchedBytes is the maximum number of table bytes that New faults in. The limit keeps New fast, and
	// leaves the rest of a very large table unbacked until it is used.
	maxTouchedBytes = 1 << 30
	// minCheckedBytes is the smallest request that CheckAvailable checks with the system. Below it, the check
	// would be a large part of the allocation's time.
	minCheckedBytes = 1 << 20
)

// A Word is an element of a table or of a builder's scratch buffer.
type Word interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// CheckSize returns a table's size, or filters.ErrParameter if it is above MaxBytes.
func CheckSize(kind string, size uint64) (int64, error) {
	bytes, err := CheckBytes(size)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", kind, err)
	}
	return int64(bytes), nil
}

// CheckBytes is CheckSize for a caller that prefixes the error with the kind.
func CheckBytes(size uint64) (int, error) {
	if size > MaxBytes {
		return 0, fmt.Errorf("%w: capacity and rate need a table above the limit of %d GiB: at least %d bytes",
			filters.ErrParameter, MaxBytes>>30, size)
	}
	return int(size), nil
}

// New returns a zeroed table, or filters.ErrParameter if it would be too large
// for the library or the machine.
func New(kind string, size uint64) ([]byte, error) {
	if _, err := CheckSize(kind, size); err != nil {
		return nil, err
	}
	table, err := Allocate[byte](int(size))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kind, err)
	}
	// Write to each page now. An add reads before it writes, so it would fault each page in twice, and many OS kernels
	// handle the second fault with a small page.
	for i := 0; i < min(len(table), maxTouchedBytes); i += smallPageBytes {
		table[i] = 0
	}
	return table, nil
}

// CheckAvailable returns filters.ErrParameter if the system cannot allocate size more bytes. The Go runtime
// terminates the process on an allocation failure, so call this before a large make or append that
// Allocate cannot replace. It reserves nothing: another goroutine may still allocate the memory first.
func CheckAvailable(size uint64) error {
	if size < minCheckedBytes {
		return nil
	}
	// The runtime grows the heap by whole arenas of up to 64 MiB, and needs some more memory for their
	// metadata.
	const arenaBytes, metadataBytes = 64 << 20, 8 << 20
	requiredBytes := size + size/256 + arenaBytes + metadataBytes
	if max(size, requiredBytes) > math.MaxInt {
		return fmt.Errorf("%w: allocation size %d MiB plus runtime overhead exceeds this platform's limit of %d MiB",
			filters.ErrParameter, size>>20, math.MaxInt>>20)
	}
	if err := tryMapping(int(requiredBytes)); err != nil {
		return fmt.Errorf("%w: the system cannot allocate %d MiB of memory: %w", filters.ErrParameter, size>>20, err)
	}
	return nil
}

// Allocate is Make for callers that can return an error: it returns filters.ErrParameter on an
// allocation failure. The caller prefixes the error with its package's name.
func Allocate[T Word](n int) ([]T, error) {
	if err := CheckAvailable(uint64(n) * uint64(unsafe.Sizeof(T(0)))); err != nil {
		return nil, err
	}
	return Make[T](n), nil
}

// Make returns n zeros aligned to a cache line, on huge pages where the system supports them.
func Make[T Word](n int) []T {
	memory := makeZeroedBytes(n*int(unsafe.Sizeof(T(0))) + cacheLineBytes)
	padding := -uintptr(unsafe.Pointer(&memory[0])) % cacheLineBytes
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[padding])), n)
}
