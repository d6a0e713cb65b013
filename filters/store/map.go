package store

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/edsrzf/mmap-go"

	"github.com/winnow/winnow/filters/internal/envelope"
)

// Map maps a stored filter into memory and validates it. It is for filters that processes share or
// that exceed memory; otherwise [Open] is safer and faster.
//
// Nothing may write to the file or truncate it while it is mapped, as cp does: the File would return false
// negatives or crash the process. [Save] and renaming are safe, though Windows cannot replace a mapped file.
// WebAssembly and Plan 9 cannot map files.
//
// So that unreachable Files cannot exhaust the process's mappings, Map runs a
// garbage collection whenever the mappings have grown by 4,096 files or 8 GiB
// (256 MiB on 32-bit platforms), and before it reports a failure to map.
func Map(path string) (*File, error) { return loadFile(path, mapContents) }

func mapContents(file *os.File, size int64) (*contents, error) {
	if size == 0 {
		return readContents(file, size) // An empty file cannot be mapped, and is not a filter.
	}
	m, err := registry.mapFile(file)
	if err != nil {
		return nil, fmt.Errorf("store: mapping a file of %d bytes: %w", size, err)
	}
	f, err := envelope.View(m.data)
	if err != nil {
		return nil, errors.Join(err, m.unmap())
	}
	return &contents{makeView(f, m.data), m}, nil
}

// A mapping is a file's bytes in memory. The garbage collector unmaps them once
// the mapping is unreachable, so code that reads them must keep it alive.
//
// Most calls hold a read lock, which close waits for. For one key, the lock would take longer than the
// lookup. So if canRemapToZeros, close replaces the mapped pages with zeros and leaves the addresses
// valid. A single-key lookup then takes no lock, and checks afterwards that the mapping is still open.
type mapping struct {
	data    mmap.MMap
	closed  atomic.Bool
	readers sync.RWMutex
}

// acquireReadLock keeps the mapping open until the caller unlocks the result.
func (m *mapping) acquireReadLock() *sync.RWMutex {
	m.readers.RLock()
	if m.closed.Load() {
		m.readers.RUnlock()
		panic(closedMessage)
	}
	return &m.readers
}

func (m *mapping) mustBeOpen() {
	if m.closed.Load() {
		panic(closedMessage)
	}
}

func (m *mapping) unmap() error { return registry.unmap(weak.Make(m)) }

// close waits for the readers that hold the lock, and then releases the mapped pages.
func (m *mapping) close() (err error) {
	m.readers.Lock()
	defer m.readers.Unlock()
	m.closed.Store(true)
	if canRemapToZeros {
		err = remapToZeros(m.data)
	} else {
		err = m.unmap()
	}
	if err != nil {
		return fmt.Errorf("store: unmapping a file of %d bytes: %w", len(m.data), err)
	}
	return nil
}
