package store_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

func TestSaveAcceptsAnyWriterTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	mustSucceed(t, store.Save(path, strings.NewReader("offset 1")))

	errSource := errors.New("injected read error")
	partial := io.MultiReader(strings.NewReader("offset 2"), iotest.ErrReader(errSource)).(io.WriterTo)
	if err := store.Save(path, partial); !errors.Is(err, errSource) {
		t.Errorf("Save of a failing WriterTo = %v, want %v", err, errSource)
	}
	if got := string(conformance.Must(os.ReadFile(path))); got != "offset 1" {
		t.Errorf("os.ReadFile(%q) after a failed Save = %q, want %q", path, got, "offset 1")
	}
}
