package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/internal/symlink"
)

// An output is the destination of build's or merge's filter.
type output struct {
	path  string
	force bool
}

func (o *output) declareFlags(flags *pflag.FlagSet) {
	flags.StringVarP(&o.path, "output", "o", "", "save to `FILTER`; - is standard output")
}

// checkPath validates o.path before the input is read.
func (o *output) checkPath(std streams) error {
	switch {
	case o.path == "":
		return usageError("missing --output: name the filter file with -o")
	case o.path == standardStream && isTerminal(std.out):
		return usageError("--output -: standard output is a terminal, expected a file or a pipe for binary data")
	case o.path == standardStream:
		return nil
	}
	if err := checkSavable(o.path); err != nil || o.force {
		return err
	}
	switch err := checkFileMagic(o.path); {
	case errors.Is(err, errNotFilter):
		return fmt.Errorf("--output %s is not a winnow filter: use --force to overwrite the file", quoteName(o.path))
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		return err
	}
}

// saveFilter stores filter, which has keyCount keys. The caller holds the path's lock.
func (o *output) saveFilter(ctx context.Context, std streams, filter filters.Filter, keyCount int) error {
	if o.path == standardStream {
		_, err := filter.WriteTo(std.out)
		return err
	}
	// A pipeline produces empty input when an upstream command fails.
	if keyCount == 0 && !o.force && o.mayContainKeys(std) {
		return fmt.Errorf("the new filter would be empty, but --output %s is non-empty: use --force to overwrite it",
			quoteName(o.path))
	}
	return saveFilter(ctx, o.path, filter)
}

func (o *output) mayContainKeys(std streams) bool {
	existing, err := std.openFilter(o.path)
	if err != nil {
		return !isMissingOrEmpty(o.path)
	}
	return existing.Stats().Keys > 0
}

// isMissingOrEmpty reports whether path is missing or empty. mktemp and touch create empty files; a save never does.
func isMissingOrEmpty(path string) bool {
	info, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0
}

// checkSavable returns an error if a filter cannot be saved at path, so that the command fails before it consumes the
// input.
func checkSavable(path string) error {
	dir, _, err := resolveOutput(path)
	if err != nil {
		return err
	}
	if err := checkWritable(dir + "."); err != nil {
		return newFileError(path, err)
	}
	return nil
}

func checkWritable(dir string) error {
	probeFile, err := os.CreateTemp(dir, ".winnow")
	if err != nil {
		return err
	}
	return errors.Join(probeFile.Close(), os.Remove(probeFile.Name()))
}

// resolveOutput returns the file that store.Save writes for path, split as by
// filepath.Split.
func resolveOutput(path string) (dir, name string, err error) {
	target, info, err := symlink.Resolve(path)
	if err != nil {
		return "", "", newFileError(path, err)
	}
	if info != nil && !info.Mode().IsRegular() {
		return "", "", fmt.Errorf("%s is not a regular file", quoteName(path))
	}
	dir, name = filepath.Split(target)
	return dir, name, nil
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
