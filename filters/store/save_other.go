//go:build !unix || aix

package store

import (
	"errors"
	"io/fs"
	"os"
)

func lockForWriting(*os.File) {}

func isLocked(string) (bool, error) { return false, errors.ErrUnsupported }

func copyAccess(temp *os.File, _ string, old fs.FileInfo) error { return temp.Chmod(old.Mode().Perm()) }
