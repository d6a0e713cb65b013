package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/store"
)

// streams are standard input, output and error.
type streams struct{ in, out, err *os.File }

// standardStream, as a file name, denotes standard input or output.
const standardStream = "-"

func (std streams) openInput(name string) (io.ReadCloser, error) {
	if name == standardStream {
		return io.NopCloser(std.in), nil
	}
	return os.Open(name)
}

// statFile is os.Stat, or stream.Stat if name is "-".
func statFile(name string, stream *os.File) (fs.FileInfo, error) {
	if name == standardStream {
		return stream.Stat()
	}
	return os.Stat(name)
}

func readsStandardInput(args []string) bool {
	return len(args) == 0 || slices.Contains(args, standardStream)
}

// checkInputs returns the inputs that the arguments name, which is standard input if there are none. Before any work is
// done, it rejects an input that is missing, is a directory, or is the output file.
func (std streams) checkInputs(args []string, output string) (inputs []records.Input, _ error) {
	if len(args) == 0 {
		args = []string{standardStream}
	}
	outputInfo, _ := statFile(output, std.out) // nil if it does not exist yet
	for _, name := range args {
		info, err := statFile(name, std.in)
		switch {
		case err != nil:
			return nil, newFileError(name, err)
		case info.IsDir():
			return nil, fmt.Errorf("input %s is a directory, expected a file", formatInputName(name))
		case info.Mode().IsRegular() && os.SameFile(info, outputInfo):
			return nil, fmt.Errorf("input %s is also the output: expected different files", formatInputName(name))
		}
		open := func() (io.ReadCloser, error) { return std.openInput(name) }
		inputs = append(inputs, records.Input{Name: formatInputName(name), Open: open})
	}
	return inputs, nil
}

// errNotFilter is the error for a file without the filter magic number, which package store would report as corrupt.
var errNotFilter = errors.New("not a winnow filter")

// checkMagic reads the start of r and returns it, or errNotFilter. It accepts a prefix of the magic, and an empty
// stream.
func checkMagic(r io.Reader) (start []byte, err error) {
	start, err = io.ReadAll(io.LimitReader(r, int64(len(records.FilterMagic))))
	if err == nil && !strings.HasPrefix(records.FilterMagic, string(start)) {
		return nil, errNotFilter
	}
	return start, err
}

// checkFileMagic is checkMagic for the regular file at path.
func checkFileMagic(path string) error {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = checkMagic(file)
	}
	if err != nil {
		return newFileError(path, err)
	}
	return nil
}

func isRegularPath(name string) bool {
	info, err := os.Stat(name)
	return name != standardStream && err == nil && info.Mode().IsRegular()
}

// loadFile calls load, which is store.Open or store.Map, with the command's error messages.
func loadFile(path string, load func(path string) (*store.File, error)) (*store.File, error) {
	if isRegularPath(path) {
		if err := checkFileMagic(path); err != nil {
			return nil, err
		}
	}
	file, err := load(path)
	return file, quotePathInError(err, path)
}

// openFilter returns a private copy of the named filter, for lookups.
func (std streams) openFilter(name string) (filters.Filter, error) {
	if isRegularPath(name) {
		return loadFile(name, store.Open)
	}
	return std.readFilter(name)
}

// readFilter returns the named filter as the type that saved it, which is mutable. Unlike store.Open, it also reads
// pipes.
func (std streams) readFilter(name string) (filters.Filter, error) {
	return readStoredFilter(std, name, store.Read)
}

// readStoredFilter calls read on the named input, which must hold one stored filter and nothing else.
func readStoredFilter[T any](std streams, name string, read func(io.Reader) (T, error)) (T, error) {
	var zero T
	file, err := std.openInput(name)
	if err != nil {
		return zero, newFileError(name, err)
	}
	defer file.Close()
	start, err := checkMagic(file)
	if err != nil {
		return zero, newFileError(name, err)
	}
	result, err := read(io.MultiReader(bytes.NewReader(start), file))
	if err != nil {
		return zero, newFileError(name, err)
	}
	if n, _ := io.CopyN(io.Discard, file, 1); n > 0 {
		return zero, newFileError(name, fmt.Errorf("%w: expected EOF, found trailing bytes", filters.ErrCorrupt))
	}
	return result, nil
}

// saveFilter is store.Save, which a cancelled ctx interrupts.
func saveFilter(ctx context.Context, path string, filter filters.Filter) error {
	return quotePathInError(store.Save(path, interruptibleFilter{filter, ctx}), path)
}
