package store_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/window"
)

func TestReadOnlyWindowsKeepSpan(t *testing.T) {
	timed, path := conformance.Must(window.NewTimed(time.Hour, 100, 0.01)), filepath.Join(t.TempDir(), "filter")
	mustSucceed(t, store.Save(path, timed))
	data := conformance.MustMarshal(t, timed)
	for name, f := range map[string]filters.Filter{
		"View": conformance.Must(store.View(data)), "ViewUnchecked": conformance.Must(store.ViewUnchecked(data)),
		"Open": conformance.Must(store.Open(path)), "Map": conformance.Must(store.Map(path)),
	} {
		if got := f.(interface{ Span() time.Duration }).Span(); got != time.Hour {
			t.Errorf("%s: Span = %v, want 1h", name, got)
		}
	}
	var other store.File
	mustSucceed(t, other.UnmarshalBinary(conformance.MustMarshal(t, conformance.Must(blocked.New(100, 0.01)))))
	if got := other.Span(); got != 0 {
		t.Errorf("Span of a blocked filter = %v, want 0", got)
	}
}
