package store_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

type opener func(path string) (*store.File, error)

func runWithEachOpener(t *testing.T, test func(*testing.T, opener)) {
	t.Run("Open", func(t *testing.T) { test(t, store.Open) })
	t.Run("Map", func(t *testing.T) { test(t, store.Map) })
}

func checkFiltersEqual(t *testing.T, got, want filters.Filter) {
	t.Helper()
	conformance.MustContainAll(t, got, keys)
	if got.Stats() != want.Stats() {
		t.Errorf("%T: Stats() = %+v, want %+v", got, got.Stats(), want.Stats())
	}
	gotData, wantData := conformance.MustMarshal(t, got), conformance.MustMarshal(t, want)
	if !bytes.Equal(gotData, wantData) {
		t.Errorf("%T: MarshalBinary (%d bytes) differs from MarshalBinary of the saved filter (%d bytes), want equal",
			got, len(gotData), len(wantData))
	}
}

// recoverPanicMessage returns the message that call panics with.
func recoverPanicMessage(call func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	call()
	return ""
}

func TestOpenIsUnaffectedByFileChanges(t *testing.T) {
	f := newFilter(t, 100_000)
	path := saveToTempFile(t, f)
	file := conformance.Must(store.Open(path))
	for _, contents := range [][]byte{make([]byte, 200_000), nil} {
		mustSucceed(t, os.WriteFile(path, contents, 0o666)) // WriteFile overwrites in place, as cp does.
		checkFiltersEqual(t, file, f)
	}
}

func TestMapIsUnaffectedBySave(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot replace a mapped file")
	}
	f := newFilter(t, 1000)
	path := saveToTempFile(t, f)
	file := conformance.Must(store.Map(path))
	mustSucceed(t, store.Save(path, newFilter(t, 5000)))
	checkFiltersEqual(t, file, f)
}

func TestOpenErrorsDescribeCause(t *testing.T) {
	dir, data := t.TempDir(), conformance.MustMarshal(t, newFilter(t, 1000))
	corrupted := bytes.Clone(data)
	corrupted[100] ^= 1
	corrupt := map[string][]byte{
		"empty": nil, "text": bytes.Repeat([]byte("words\n"), 100),
		"short": data[:len(data)-1], "long": bytes.Repeat(data, 2), "corrupted": corrupted,
	}
	runWithEachOpener(t, func(t *testing.T, open opener) {
		for name, contents := range corrupt {
			path := filepath.Join(dir, name)
			mustSucceed(t, os.WriteFile(path, contents, 0o666))
			if _, err := open(path); !errors.Is(err, filters.ErrCorrupt) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: open(%q) error = %v, want ErrCorrupt that contains the path", name, path, err)
			}
		}
		if _, err := open(filepath.Join(dir, "missing")); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("open of a missing file: error = %v, want fs.ErrNotExist", err)
		}
		if _, err := open(dir); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("open of directory %q: error = %v, want one that contains %q", dir, err, "not a regular file")
		}
	})
}

// lookups call the File methods that require a loaded filter. Each reports whether the result was correct.
var lookups = map[string]func(*store.File) bool{
	"Contains":      func(f *store.File) bool { return f.Contains(keys[0]) },
	"ContainsBatch": func(f *store.File) bool { return f.ContainsBatch(keys, make([]bool, len(keys))) == len(keys) },
	"Stats":         func(f *store.File) bool { return f.Stats().Keys > 0 },
}

func TestCallDuringCloseIsCorrectOrPanics(t *testing.T) {
	f := newFilter(t, 1000)
	path, data := saveToTempFile(t, f), conformance.MustMarshal(t, f)
	calls := map[string]func(*store.File) bool{
		"MarshalBinary": func(f *store.File) bool { return bytes.Equal(conformance.Must(f.MarshalBinary()), data) },
	}
	maps.Copy(calls, lookups)
	runWithEachOpener(t, func(t *testing.T, open opener) {
		for name, call := range calls {
			for range 10 {
				file := conformance.Must(open(path))
				started, stopped := make(chan struct{}), make(chan string)
				go func() {
					stopped <- recoverPanicMessage(func() {
						close(started)
						for call(file) {
						}
					})
				}()
				<-started
				mustSucceed(t, file.Close())
				const want = "store: use of a closed File"
				if message := <-stopped; message != want {
					t.Errorf("%s during Close: panic message = %q, want %q", name, message, want)
				}
				if err := file.Close(); !errors.Is(err, fs.ErrClosed) {
					t.Errorf("second Close: got error %v, want fs.ErrClosed", err)
				}
			}
		}
	})
}

func TestZeroValueFilePanicsOrReturnsError(t *testing.T) {
	for name, call := range lookups {
		if message := recoverPanicMessage(func() { call(new(store.File)) }); !strings.Contains(message, "zero value") {
			t.Errorf("%s on the zero File: panic message = %q, want one that contains %q", name, message, "zero value")
		}
	}
	_, writeErr := new(store.File).WriteTo(io.Discard)
	_, jsonErr := json.Marshal(new(store.File))
	if !errors.Is(writeErr, filters.ErrParameter) || !errors.Is(jsonErr, filters.ErrParameter) {
		t.Errorf("zero File: WriteTo error = %v, json.Marshal error = %v; want ErrParameter for both",
			writeErr, jsonErr)
	}
}

func TestEncodingByValue(t *testing.T) {
	file := new(store.File)
	mustSucceed(t, file.UnmarshalBinary(conformance.MustMarshal(t, conformance.Must(blocked.New(10, 0.01)))))
	conformance.CheckEncodingByValue(t, file)
}

func TestFilesAndViewsRoundTripThroughJSON(t *testing.T) {
	f := newFilter(t, 1000)
	view := conformance.Must(store.View(conformance.MustMarshal(t, f)))
	for _, source := range []filters.Filter{view, conformance.Must(store.Open(saveToTempFile(t, f)))} {
		text := conformance.Must(json.Marshal(source))
		for _, file := range []*store.File{
			new(store.File), conformance.Must(store.Open(saveToTempFile(t, newFilter(t, 5000)))),
		} {
			mustSucceed(t, json.Unmarshal(text, file))
			for _, invalid := range []string{`{}`, `""`, `"not base64"`, `"AAAA"`} {
				if json.Unmarshal([]byte(invalid), file) == nil {
					t.Errorf("json.Unmarshal(%s) = nil, want an error", invalid)
				}
			}
			checkFiltersEqual(t, file, f)
		}
		if json.Unmarshal(text, view) == nil {
			t.Error("json.Unmarshal into a view = nil, want an error")
		}
	}
}
