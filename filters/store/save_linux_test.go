package store_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

func checkFileContents(t *testing.T, path string, f filters.Filter) {
	t.Helper()
	data, err := os.ReadFile(path)
	mustSucceed(t, err)
	if want := conformance.MustMarshal(t, f); !bytes.Equal(data, want) {
		t.Errorf("os.ReadFile(%q) (%d bytes) differs from f.MarshalBinary() (%d bytes), want equal",
			path, len(data), len(want))
	}
}

func TestSaveKeepsModeAndLink(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := saveToTempFile(t, newFilter(t, 1000))
	checkMode := func(want os.FileMode) {
		t.Helper()
		if mode := conformance.Must(os.Stat(path)).Mode(); mode != want {
			t.Errorf("os.Stat(%q).Mode() = %v, want %v", path, mode, want)
		}
	}
	checkMode(0o640)

	link, next := filepath.Join(t.TempDir(), "link"), newFilter(t, 2000)
	mustSucceed(t, errors.Join(os.Chmod(path, 0o604), os.Symlink(path, link), store.Save(link, next)))
	checkMode(0o604)
	checkFileContents(t, path, next)
}

func TestSaveFollowsLinksToNewFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	f := newFilter(t, 1000)
	mustSucceed(t, errors.Join(os.Mkdir("volume", 0o777), os.Symlink("volume/next", "link"),
		os.Symlink("../volume/new", "volume/next")))
	mustSucceed(t, store.Save("link", f))
	checkFileContents(t, "volume/new", f)
	mustSucceed(t, os.Symlink("loop", "loop"))
	if err := store.Save("loop", f); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("Save to a symbolic link loop = %v, want ELOOP", err)
	}
}

func TestSaveAndOpenRejectNonRegularFiles(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	mustSucceed(t, syscall.Mkfifo(pipe, 0o666))
	if err := store.Save(pipe, newFilter(t, 1000)); err == nil {
		t.Errorf("Save to the named pipe %s = nil, want an error", pipe)
	}
	if _, err := store.Open(pipe); err == nil {
		t.Errorf("Open of the named pipe %s returned a nil error, want an error", pipe)
	}
}

func TestSaveKeepsOldFileOnWriteError(t *testing.T) {
	old := newFilter(t, 1000)
	path := saveToTempFile(t, old)

	// A limit on file size fails a write midway, as a full disk does.
	var limit syscall.Rlimit
	mustSucceed(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	signal.Ignore(syscall.SIGXFSZ)
	mustSucceed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 500_000, Max: limit.Max}))
	err := store.Save(path, newFilter(t, 1_000_000))
	mustSucceed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	if !errors.Is(err, syscall.EFBIG) {
		t.Errorf("Save exceeding the file size limit: got error %v, want EFBIG", err)
	}
	checkFileContents(t, path, old)
	checkEntryCount(t, filepath.Dir(path), 1)
}

// A processKillingFilter kills the process when half of it is written.
type processKillingFilter struct{ filters.Filter }

func (f processKillingFilter) WriteTo(w io.Writer) (int64, error) {
	data, err := f.MarshalBinary()
	n, writeErr := w.Write(data[:len(data)/2])
	return int64(n), errors.Join(err, writeErr, syscall.Kill(os.Getpid(), syscall.SIGKILL))
}

func TestSaveKilledDuringWrite(t *testing.T) {
	const pathVariable = "WINNOW_TEST_DIE_SAVING"
	if path := os.Getenv(pathVariable); path != "" {
		t.Fatalf("Save(%q) = %v, want termination by SIGKILL before Save returns",
			path, store.Save(path, processKillingFilter{newFilter(t, 100_000)}))
	}
	if testing.Short() {
		t.Skip("starts the test binary again, which emulators cannot")
	}
	old := newFilter(t, 1000)
	path := saveToTempFile(t, old)
	for range 3 {
		child := exec.Command(os.Args[0], "-test.run=^TestSaveKilledDuringWrite$")
		child.Env = append(os.Environ(), pathVariable+"="+path)
		if err := child.Run(); err == nil || err.Error() != "signal: killed" {
			t.Fatalf("child.Run() = %v, want termination by SIGKILL", err)
		}
		checkFileContents(t, path, old)
		checkEntryCount(t, filepath.Dir(path), 2)
	}
	mustSucceed(t, store.Save(path+"2", old))
	checkEntryCount(t, filepath.Dir(path), 2)
}

func checkEntryCount(t *testing.T, dir string, want int) {
	t.Helper()
	if entries, err := os.ReadDir(dir); len(entries) != want {
		t.Errorf("os.ReadDir(%q) = %v, %v; want %d entries", dir, entries, err, want)
	}
}

// An interruptedFilter calls interrupt before and after it writes, inside WriteTo.
type interruptedFilter struct {
	filters.Filter
	interrupt func()
}

func (f interruptedFilter) WriteTo(w io.Writer) (int64, error) {
	f.interrupt()
	defer f.interrupt()
	return f.Filter.WriteTo(w)
}

func TestSaveRemovesOnlyAbandonedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	f, staleTime := newFilter(t, 1000), time.Now().Add(-2*time.Hour)
	mustSucceed(t, errors.Join(
		os.WriteFile(".winnow-HALF.tmp", []byte("half"), 0o666),
		os.WriteFile(".winnow-EMPTY.tmp", nil, 0o666), os.Chtimes(".winnow-EMPTY.tmp", staleTime, staleTime),
		os.WriteFile("notes.tmp", []byte("mine"), 0o666)))
	mustSucceed(t, store.Save("outer", interruptedFilter{f, func() { mustSucceed(t, store.Save("inner", f)) }}))
	checkFileContents(t, "outer", f)
	checkEntryCount(t, ".", 3)
	conformance.Must(os.Stat("notes.tmp"))
}

func checkOwner(t *testing.T, path string, user, group uint32) {
	t.Helper()
	if got := conformance.Must(os.Stat(path)).Sys().(*syscall.Stat_t); got.Uid != user || got.Gid != group {
		t.Errorf("os.Stat(%q): UID:GID = %d:%d, want %d:%d", path, got.Uid, got.Gid, user, group)
	}
}

func TestSavePreservesReadAccess(t *testing.T) {
	t.Chdir(t.TempDir())
	const path = "filter"
	old, next := newFilter(t, 1000), newFilter(t, 2000)
	mustSucceed(t, errors.Join(store.Save(path, old), os.Chmod(".", 0o777)))
	if err := os.Chown(path, 1234, 2345); err != nil {
		t.Skip("only root can change a file's owner:", err)
	}
	mustSucceed(t, store.Save(path, old))
	checkOwner(t, path, 1234, 2345)

	for _, mode := range []os.FileMode{0o600, 0o640} {
		mustSucceed(t, os.Chmod(path, mode))
		if err := saveAsOtherUser(t, path, next); !errors.Is(err, os.ErrPermission) {
			t.Errorf("Save over another user's file of mode %v = %v, want ErrPermission", mode, err)
		}
		checkFileContents(t, path, old)
	}
	mustSucceed(t, os.Chmod(path, 0o644))
	mustSucceed(t, saveAsOtherUser(t, path, next))
	checkFileContents(t, path, next)
	checkEntryCount(t, ".", 1)
}
