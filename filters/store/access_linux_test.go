package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/store"
)

const (
	accessACL  = "system.posix_acl_access"
	defaultACL = "system.posix_acl_default"
)

// An extendedACL has the permissions of an ACL with one named group.
type extendedACL struct{ owner, group, namedGroup, mask, others uint16 }

// encode returns the attribute's value, as linux/posix_acl_xattr.h defines it. It is nil for the zero value.
func (a extendedACL) encode() []byte {
	if a == (extendedACL{}) {
		return nil
	}
	const version, noID = 2, 1<<32 - 1
	entries := []struct {
		Tag, Permissions uint16
		ID               uint32
	}{{1, a.owner, noID}, {4, a.group, noID}, {8, a.namedGroup, 3456}, {16, a.mask, noID}, {32, a.others, noID}}
	return conformance.Must(binary.Append(binary.LittleEndian.AppendUint32(nil, version), binary.LittleEndian, entries))
}

func setACL(t *testing.T, path, attribute string, list extendedACL) {
	t.Helper()
	if list == (extendedACL{}) {
		return
	}
	err := unix.Setxattr(path, attribute, list.encode(), 0)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip("the file system does not support ACLs")
	}
	mustSucceed(t, err)
}

func checkAccess(t *testing.T, path string, wantMode fs.FileMode, wantACL extendedACL) {
	t.Helper()
	if mode := conformance.Must(os.Stat(path)).Mode(); mode != wantMode {
		t.Errorf("os.Stat(%q).Mode() = %v, want %v", path, mode, wantMode)
	}
	value := make([]byte, 256)
	size, err := unix.Getxattr(path, accessACL, value)
	if got := value[:max(size, 0)]; !bytes.Equal(got, wantACL.encode()) {
		t.Errorf("Getxattr(%q, %q) = %x, %v; want %x", path, accessACL, got, err, wantACL.encode())
	}
}

// saveAsOtherUser calls Save without root's privileges over files.
func saveAsOtherUser(t *testing.T, path string, f filters.Filter) error {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	const otherUID = 4321
	runtime.LockOSThread() // The file system UID belongs to a thread.
	defer runtime.UnlockOSThread()
	mustSucceed(t, unix.Setfsuid(otherUID))
	defer unix.Setfsuid(0)
	return store.Save(path, f)
}

func TestSaveAppliesDefaultACLOnlyToNewFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	f, ownACL := newFilter(t, 1000), extendedACL{6, 0, 4, 4, 0}
	mustSucceed(t, errors.Join(store.Save("minimal", f), os.Chmod("minimal", 0o640), store.Save("extended", f)))
	setACL(t, "extended", accessACL, ownACL)
	setACL(t, ".", defaultACL, extendedACL{7, 5, 6, 7, 0})

	mustSucceed(t, errors.Join(store.Save("minimal", f), store.Save("extended", f), store.Save("new", f)))
	checkAccess(t, "minimal", 0o640, extendedACL{})
	checkAccess(t, "extended", 0o640, ownACL)
	checkAccess(t, "new", 0o660, extendedACL{6, 5, 6, 6, 0})
}

func TestSaveGrantsNoPermissionIfGroupChanges(t *testing.T) {
	for name, c := range map[string]struct {
		mode, wantMode fs.FileMode
		acl, wantACL   extendedACL
		wantErr        error
	}{
		"group equals others": {mode: 0o666, wantMode: 0o666},
		"group may write":     {mode: 0o664, wantMode: 0o644},
		"group may not write": {mode: 0o646, wantMode: 0o644},
		"group may not read":  {mode: 0o604, wantMode: 0o604, wantErr: fs.ErrPermission},
		"ACL lets groups write": {
			acl: extendedACL{6, 6, 6, 6, 4}, wantMode: 0o664, wantACL: extendedACL{6, 4, 6, 6, 4},
		},
		"ACL denies the owning group": {
			acl: extendedACL{6, 0, 4, 4, 4}, wantMode: 0o644, wantACL: extendedACL{6, 0, 4, 4, 4},
			wantErr: fs.ErrPermission,
		},
		"ACL denies a named group": {
			acl: extendedACL{6, 4, 0, 4, 4}, wantMode: 0o644, wantACL: extendedACL{6, 4, 0, 4, 4},
			wantErr: fs.ErrPermission,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			const path = "filter"
			f := newFilter(t, 1000)
			mustSucceed(t, errors.Join(store.Save(path, f), os.Chmod(path, c.mode), os.Chmod(".", 0o777)))
			setACL(t, path, accessACL, c.acl)
			if err := os.Chown(path, 1234, 2345); err != nil {
				t.Skip("only root can change a file's owner:", err)
			}
			if err := saveAsOtherUser(t, path, f); !errors.Is(err, c.wantErr) {
				t.Errorf("Save(%q) as another user = %v, want %v", path, err, c.wantErr)
			}
			checkAccess(t, path, c.wantMode, c.wantACL)
		})
	}
}

func TestSaveSucceedsInUnreadableDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	mustSucceed(t, os.Chmod(".", 0o733))
	for _, capacity := range []int{1000, 2000} { // The first call creates the file, and the second replaces it.
		f := newFilter(t, capacity)
		mustSucceed(t, saveAsOtherUser(t, "filter", f))
		checkFileContents(t, "filter", f)
	}
}
