package cuckootable

import (
	"fmt"
	"sync/atomic"

	"github.com/winnow/winnow/internal/memory"
)

// versions let the readers of a shared table detect a possible false negative.
//
// Slots never shift, so writing one does not affect another. A reader can miss a key only
// if one copy is removed after another was added: in a move, or when a duplicate is added
// and removed. So a writer that empties a slot while the key has another copy first
// increments the key's version, and a reader that misses across such a change retries. It
// never blocks.
//
// A key's version is selected by its tag, which no move changes. The versions fill one
// cache line, so that reading all of them for each batch is cheap.
type versions [16]uint32

func (v *versions) selectCounter(tag uint32) *uint32 { return &v[tag%uint32(len(v))] }

// Share lets writers run concurrently with each other and with ContainsShared. Writers to a key's rows must still be
// mutually exclusive. It panics unless the table is word-aligned.
func (t *Table) Share() {
	if t.bytes == nil || !memory.IsAligned(t.bytes) {
		panic(fmt.Sprintf("cuckootable: Share: t.Bytes() has address %p, must be non-nil and word-aligned", t.bytes))
	}
	t.versions = new(versions)
}

// IsShared reports whether Share has been called.
func (t *Table) IsShared() bool { return t.versions != nil }

func (t *Table) incrementVersion(tag uint32) {
	if t.versions != nil {
		atomic.AddUint32(t.versions.selectCounter(tag), 1)
	}
}

// A VersionSnapshot is a copy of a shared table's versions.
type VersionSnapshot [len(versions{})]uint32

// ReadVersions sets r to the versions.
func (t *Table) ReadVersions(r *VersionSnapshot) {
	for i, versions := 0, t.versions; i < len(r); i++ {
		r[i] = atomic.LoadUint32(&versions[i])
	}
}

// VersionChanges has a bit for each version that has changed.
type VersionChanges uint32

// ChangesSince returns the versions that differ from snapshot r.
func (t *Table) ChangesSince(r *VersionSnapshot) (changed VersionChanges) {
	for i, versions := 0, t.versions; i < len(r); i++ {
		if atomic.LoadUint32(&versions[i]) != r[i] {
			changed |= 1 << i
		}
	}
	return changed
}

// MayAffect reports whether k's version is in c, so that a concurrent lookup of k may have been a false negative.
func (c VersionChanges) MayAffect(k Key) bool { return c>>(k.Tag%uint32(len(versions{})))&1 != 0 }
