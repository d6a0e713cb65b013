package cuckoo

import (
	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/filters/internal/alloc"
)

func init() {
	cuckootable.NewSoleWriter = func(filter interface{ Contains(key uint64) bool }) cuckootable.SoleWriter {
		f := filter.(*Filter)
		return &soleWriter{f, f.table.AliasForPut()}
	}
}

// A soleWriter implements cuckootable.SoleWriter.
type soleWriter struct {
	filter   *Filter
	putTable *cuckootable.Table
}

func (w *soleWriter) Table() *cuckootable.Table { return &w.filter.table }

func (w *soleWriter) AddLocated(k cuckootable.Key) bool {
	f := w.filter
	if !w.putTable.Put(k) && !f.displaceAndPut(k, f.keyCount) {
		return false
	}
	f.keyCount++
	return true
}

func (w *soleWriter) Clear() {
	f := w.filter
	if cuckootable.HasOrderedAccess {
		f.Reset()
		return
	}
	alloc.ClearAtomically(f.table.Bytes())
	f.overflow.reset()
	f.keyCount = 0
}
