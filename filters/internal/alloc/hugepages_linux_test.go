package alloc

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readPageAdvice returns the kernel's flag for the memory at an address: "hg" if huge
// pages are advised, "nh" if they are forbidden, and "" by default.
func readPageAdvice(t *testing.T, address uintptr) string {
	t.Helper()
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	inside := false
	for line := range strings.Lines(string(smaps)) {
		var start, end uint64
		if _, err := fmt.Sscanf(line, "%x-%x ", &start, &end); err == nil {
			inside = start <= uint64(address) && uint64(address) < end
		} else if inside && strings.HasPrefix(line, "VmFlags:") {
			for flag := range strings.FieldsSeq(line) {
				if flag == "hg" || flag == "nh" {
					return flag
				}
			}
		}
	}
	return ""
}

func getMiddleAddress(table []byte) uintptr { return uintptr(unsafe.Pointer(&table[len(table)/2])) }

func TestAdviceHasLifetimeOfTable(t *testing.T) {
	table := Make[byte](4 * hugePageBytes)
	address, end := getMiddleAddress(table), table[len(table)/2:]
	if readPageAdvice(t, address) != "hg" {
		t.Skip("the system does not apply MADV_HUGEPAGE")
	}
	end[0] = 1
	for range 3 {
		runtime.GC()
	}
	if readPageAdvice(t, address) != "hg" || end[0] != 1 {
		t.Fatalf("partly reachable table: advice = %q, end[0] = %d; want hg, 1", readPageAdvice(t, address), end[0])
	}
	waitUntilNotAdvised(t, address)
}

// waitUntilNotAdvised collects garbage until the memory at address is not advised to use huge pages.
func waitUntilNotAdvised(t *testing.T, address uintptr) {
	t.Helper()
	for attemptCount := 0; readPageAdvice(t, address) == "hg"; attemptCount++ {
		if attemptCount == 1000 {
			t.Fatalf("readPageAdvice(%#x) = hg after %d GC cycles, want nh or no advice", address, attemptCount)
		}
		runtime.GC()
		time.Sleep(time.Millisecond)
	}
}

func TestLateCleanupKeepsAdviceOfNewTable(t *testing.T) {
	var revertedPages []uintptr
	a := advisor{tableCounts: map[uintptr]int{}, madvise: func(address, size uintptr, advice int) error {
		if size != hugePageBytes || advice != unix.MADV_NOHUGEPAGE {
			t.Errorf("madvise size = %d, advice = %d; want %d, MADV_NOHUGEPAGE", size, advice, hugePageBytes)
		}
		revertedPages = append(revertedPages, address/hugePageBytes)
		return nil
	}}
	freed := addressRange{1 * hugePageBytes, 5 * hugePageBytes}
	reused := addressRange{2 * hugePageBytes, 4 * hugePageBytes}
	a.retainPages(freed)
	a.retainPages(reused)
	a.releasePages(freed)
	a.releasePages(reused)
	if want := []uintptr{1, 4, 2, 3}; !slices.Equal(revertedPages, want) || len(a.tableCounts) != 0 {
		t.Errorf("revertedPages = %v, want %v; tableCounts = %v, want empty", revertedPages, want, a.tableCounts)
	}
}

func TestMemoryIsDiscardedOnlyIfCollapseFails(t *testing.T) {
	for _, c := range []struct {
		failingAdvice int
		want          []int
	}{
		{unix.MADV_HUGEPAGE, []int{unix.MADV_HUGEPAGE}},
		{unix.MADV_COLLAPSE, []int{unix.MADV_HUGEPAGE, unix.MADV_COLLAPSE, unix.MADV_DONTNEED}},
		{unix.MADV_DONTNEED, []int{unix.MADV_HUGEPAGE, unix.MADV_COLLAPSE}},
	} {
		var got []int
		a := advisor{madvise: func(_, _ uintptr, advice int) error {
			got = append(got, advice)
			if advice == c.failingAdvice {
				return unix.EINVAL
			}
			return nil
		}}
		a.requestHugePages(addressRange{hugePageBytes, 3 * hugePageBytes})
		if !slices.Equal(got, c.want) {
			t.Errorf("advice %d fails: requestHugePages called madvise with %v, want %v", c.failingAdvice, got, c.want)
		}
	}
}

func TestGODEBUGDisablesHugePages(t *testing.T) {
	for godebug, want := range map[string]bool{
		"": false, "disablethp=1": true, "gctrace=1,disablethp=1,x=0": true, "disablethp=1,disablethp=0": false,
		"notdisablethp=1": false,
	} {
		if disablesHugePages(godebug) != want {
			t.Errorf("disablesHugePages(%q) = %v, want %v", godebug, !want, want)
		}
	}
}

func TestNoAdviceOutsideMadviseMode(t *testing.T) {
	defer func(original func() bool) { shouldAdvise = original }(shouldAdvise)
	shouldAdvise = func() bool { return false }
	table := Make[byte](4 * hugePageBytes)
	waitUntilNotAdvised(t, getMiddleAddress(table)) // A freed table at this address may have a pending cleanup.
	runtime.KeepAlive(table)
}

func TestIsMadviseMode(t *testing.T) {
	for _, c := range []struct {
		global, perSize string // An empty string is a missing file.
		want            bool
	}{
		{"", "", false},
		{"always [madvise] never", "", true},
		{"[always] madvise never", "", false},
		{"always madvise [never]", "", false},
		{"always [madvise] never", "always [inherit] madvise never", true},
		{"[always] madvise never", "always [inherit] madvise never", false},
		{"always [madvise] never", "[always] inherit madvise never", false},
		{"always madvise [never]", "always inherit [madvise] never", true},
	} {
		settings := fstest.MapFS{}
		for name, mode := range map[string]string{"enabled": c.global, "hugepages-2048kB/enabled": c.perSize} {
			if mode != "" {
				settings[name] = &fstest.MapFile{Data: []byte(mode + "\n")}
			}
		}
		if got := isMadviseMode(settings); got != c.want {
			t.Errorf("global mode %q, per-size mode %q: isMadviseMode = %v, want %v", c.global, c.perSize, got, c.want)
		}
	}
}

func TestRecycledMemoryIsZeroIfMadviseIsNoOp(t *testing.T) {
	const size = 3 * hugePageBytes
	noOp := advisor{madvise: func(uintptr, uintptr, int) error { return nil }, tableCounts: map[uintptr]int{}}
	for range 5 {
		runtime.KeepAlive(bytes.Repeat([]byte{0xff}, size))
		runtime.GC()
		memory := noOp.makeAdvised(size)
		if zeroCount := bytes.Count(memory, []byte{0}); zeroCount != size {
			t.Fatalf("makeAdvised(%d): zeroCount = %d, want %d", size, zeroCount, size)
		}
	}
}
