package main

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
)

func TestLockFileIsOpenForWriting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "filter")
	var modes []os.FileMode
	err := newFileStreams(t, "").runWithLock(path, func(context.Context) error {
		links, err := filepath.Glob("/proc/self/fd/*")
		for _, link := range links {
			target, _ := os.Readlink(link)
			info, statErr := os.Lstat(link) // The link's permission bits are the descriptor's access mode.
			if statErr == nil && strings.HasSuffix(target, "/.filter.winnow-lock") {
				modes = append(modes, info.Mode())
			}
		}
		return err
	})
	if err != nil || len(modes) != 1 || modes[0]&0o200 == 0 {
		t.Errorf("runWithLock: lock descriptor modes = %v, error = %v; want 1 mode with bit 0o200 (write) and nil",
			modes, err)
	}
}

func TestSaveSucceedsAfterLockErrors(t *testing.T) {
	defer func(original func(*flock.Flock) (bool, error)) { tryLock = original }(tryLock)
	for errno, wantWarning := range map[syscall.Errno]bool{syscall.ENOLCK: true, syscall.EACCES: false} {
		tryLock = func(*flock.Flock) (bool, error) {
			tryLock = (*flock.Flock).TryLock
			return false, errno
		}
		path := filepath.Join(t.TempDir(), "filter")
		r := runWinnow(t, "a\n", "build", "-o", path)
		if r.code != exitOK || strings.Contains(r.err, "cannot be locked") != wantWarning {
			t.Fatalf("build with lock error %v = %+v, want exit code 0 and \"cannot be locked\" in stderr = %t",
				errno, r, wantWarning)
		}
		runExpectingSuccess(t, "a\n", "query", path)
	}
}

func TestLongestFileNamesCanBeLocked(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{strings.Repeat("語", 85), strings.Repeat("x", 255)} {
		runExpectingSuccess(t, "a\n", "build", "-o", name)
		runExpectingSuccess(t, "a\n", "query", name)
	}
}
