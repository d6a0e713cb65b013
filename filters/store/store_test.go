package store_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/iotest"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/vqf"
)

var keys = conformance.MakeRandomKeys(1, 1000)

func newFilter(t *testing.T, capacity int) filters.Filter {
	t.Helper()
	f, err := blocked.New(capacity, 0.01)
	if err == nil {
		_, err = f.AddBatch(keys)
	}
	mustSucceed(t, err)
	return f
}

func mustSucceed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func saveToTempFile(t *testing.T, f filters.Filter) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "filter.winnow")
	mustSucceed(t, store.Save(path, f))
	return path
}

func TestReadDistinguishesEOFTruncationAndReaderError(t *testing.T) {
	data := conformance.MustMarshal(t, newFilter(t, 1_000_000)) // store.Read calls the reader several times.
	stream := bytes.NewReader(bytes.Repeat(data, 2))
	for range 2 {
		f, err := store.Read(stream)
		mustSucceed(t, err)
		conformance.MustContainAll(t, f, keys)
	}
	if _, err := store.Read(stream); !errors.Is(err, io.EOF) {
		t.Errorf("Read at the end of the stream: got error %v, want io.EOF", err)
	}
	errRead := errors.New("injected read error")
	for _, n := range []int{1, 64, 100_000, len(data) - 4} {
		if _, err := store.Read(bytes.NewReader(data[:n])); errors.Is(err, io.EOF) ||
			!errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("Read of a filter truncated to %d bytes: error = %v, want ErrCorrupt and not io.EOF", n, err)
		}
		_, err := store.Read(io.MultiReader(bytes.NewReader(data[:n]), iotest.ErrReader(errRead)))
		if !errors.Is(err, errRead) || errors.Is(err, filters.ErrCorrupt) {
			t.Errorf("Read with a reader failure at offset %d: error = %v, want %v and not ErrCorrupt",
				n, err, errRead)
		}
	}
}

func TestWritingAndViewingCopyNoTable(t *testing.T) {
	f := newFilter(t, 1_000_000)
	data := conformance.MustMarshal(t, f)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, writeErr := f.WriteTo(io.Discard)
	_, viewErr := store.View(data)
	runtime.ReadMemStats(&after)
	mustSucceed(t, errors.Join(writeErr, viewErr))
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(data)/20) {
		t.Errorf("WriteTo and View allocated %d bytes, want at most 5%% of the filter's %d bytes", allocated, len(data))
	}
}

func TestViewsAndFilesPreserveStoredType(t *testing.T) {
	for _, f := range []filters.Adder{
		conformance.Must(blocked.NewConcurrent(1000, 0.01)), conformance.Must(cuckoo.NewConcurrent(1000, 0.01)),
		conformance.Must(vqf.NewConcurrent(1000, 0.01)), conformance.Must(cuckoo.NewGrowing(100, 0.01)),
		conformance.Must(blocked.New(1000, 0.01)),
		conformance.Must(regbloom.New(1000, 0.01)), conformance.Must(regbloom.NewConcurrent(1000, 0.01)),
	} {
		conformance.Must(f.AddBatch(keys))
		path, data := saveToTempFile(t, f), conformance.MustMarshal(t, f)
		mapped := conformance.Must(store.Map(path))
		for _, readOnly := range []filters.Filter{
			conformance.Must(store.View(data)), conformance.Must(store.Open(path)), mapped,
		} {
			if resaved := conformance.Must(os.ReadFile(saveToTempFile(t, readOnly))); !bytes.Equal(resaved, data) {
				t.Errorf("Save of a %T wrote %d bytes that differ from MarshalBinary of the source %T (%d bytes), "+
					"want equal", readOnly, len(resaved), f, len(data))
			}
		}
		mustSucceed(t, mapped.Close())
	}
}

func TestViewsOfCountingKindsHaveCount(t *testing.T) {
	type counter interface{ Count(uint64) int }
	for _, f := range []filters.Adder{
		conformance.Must(counting.New(100, 0.001)), conformance.Must(quotient.New(100, 0.001)),
	} {
		conformance.Must(f.AddBatch([]uint64{7, 7, 7}))
		view := conformance.Must(store.View(conformance.MustMarshal(t, f)))
		if c, ok := view.(counter); !ok {
			t.Errorf("View of a %T: view.(counter) ok = false, want true", f)
		} else if c.Count(7) != 3 || c.Count(8) != 0 {
			t.Errorf("View of a %T: Count(7) = %d, Count(8) = %d; want 3, 0", f, c.Count(7), c.Count(8))
		}
	}
	if _, ok := conformance.Must(store.View(conformance.MustMarshal(t, newFilter(t, 1000)))).(counter); ok {
		t.Error("View of a *blocked.Filter: view.(counter) ok = true, want false")
	}
}

// A shortWriter accepts freeBytes bytes, and returns no error for a short write.
type shortWriter struct{ freeBytes int }

func (w *shortWriter) Write(p []byte) (int, error) {
	n := min(len(p), w.freeBytes)
	w.freeBytes -= n
	return n, nil
}

func TestShortWriteIsAnError(t *testing.T) {
	f := newFilter(t, 1000)
	for _, f := range []io.WriterTo{
		f, conformance.Must(store.Open(saveToTempFile(t, f))), conformance.Must(parquet.New[int64](1000, 0.01)),
	} {
		size := int(conformance.Must(f.WriteTo(io.Discard)))
		for _, freeBytes := range []int{0, 5, 100, size - 1} {
			if n, err := f.WriteTo(&shortWriter{freeBytes}); !errors.Is(err, io.ErrShortWrite) ||
				n != int64(freeBytes) {
				t.Errorf("%T: WriteTo(&shortWriter{%d}) = %d, %v; want %d, ErrShortWrite",
					f, freeBytes, n, err, freeBytes)
			}
		}
	}
}
