package alloc

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/winnow/winnow/filters"
)

func TestAllocationFailureReturnsError(t *testing.T) {
	if testing.Short() {
		t.Skip("limits the address space, which emulators and the race detector need")
	}
	statm, err := os.ReadFile("/proc/self/statm")
	var pages uint64
	_, scanErr := fmt.Sscan(string(statm), &pages)
	var old syscall.Rlimit
	if err := errors.Join(err, scanErr, syscall.Getrlimit(syscall.RLIMIT_AS, &old)); err != nil {
		t.Fatal(err)
	}
	lowered := syscall.Rlimit{Cur: pages*uint64(os.Getpagesize()) + 256<<20, Max: old.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &lowered); err != nil {
		t.Fatal(err)
	}
	_, largeErr := New("test", 512<<20)
	_, smallErr := New("test", 1<<20)
	if err := syscall.Setrlimit(syscall.RLIMIT_AS, &old); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(largeErr, filters.ErrParameter) || !errors.Is(largeErr, syscall.ENOMEM) || smallErr != nil {
		t.Errorf("New(512 MiB) error = %v, want ErrParameter and ENOMEM; New(1 MiB) error = %v, want nil",
			largeErr, smallErr)
	}
}
