package alloc

import (
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageBytes = 2 << 20

// shouldAdvise reports whether large tables request huge pages. Only the madvise
// mode needs the request, and only there does MADV_NOHUGEPAGE restore the default.
var shouldAdvise = sync.OnceValue(func() bool {
	return !disablesHugePages(os.Getenv("GODEBUG")) && isMadviseMode(os.DirFS("/sys/kernel/mm/transparent_hugepage"))
})

// disablesHugePages reports whether godebug has the runtime's setting disablethp=1.
func disablesHugePages(godebug string) (disabled bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, ok := strings.CutPrefix(setting, "disablethp="); ok {
			disabled = value != "0" // The last setting takes precedence.
		}
	}
	return disabled
}

// isMadviseMode reports whether settings, the kernel's transparent_hugepage directory, enables pages
// of hugePageBytes only for memory that requests them.
func isMadviseMode(settings fs.FS) bool {
	mode, err := fs.ReadFile(settings, "hugepages-2048kB/enabled")
	if err != nil || strings.Contains(string(mode), "[inherit]") {
		mode, err = fs.ReadFile(settings, "enabled")
	}
	return err == nil && strings.Contains(string(mode), "[madvise]")
}

// makeZeroedBytes is make, with the memory backed by huge pages for as long as it is in use. A probe
// of a large table otherwise misses the TLB as well as the cache.
func makeZeroedBytes(size int) []byte {
	if size < hugePageBytes || !shouldAdvise() {
		return make([]byte, size)
	}
	return heapAdvisor.makeAdvised(size)
}

// An advisor advises the heap memory of tables to use huge pages, and reverts the advice once they are freed.
// If not reverted, the advice would make a huge page resident for any byte that a later allocation accesses.
type advisor struct {
	madvise func(address, size uintptr, advice int) error

	mutex sync.Mutex
	// tableCounts has the number of tables on each advised huge page, by address. It exceeds 1 if
	// the heap reuses a table's memory for another before the first one's cleanup has run.
	tableCounts map[uintptr]int
}

var heapAdvisor = advisor{madvise: madvise, tableCounts: map[uintptr]int{}}

// An addressRange is a run of whole huge pages. Unlike a slice, it does not keep them reachable.
type addressRange struct{ start, end uintptr }

// makeAdvised returns size zeros, advised to use huge pages until they are freed. The contents do
// not depend on madvise, which some emulators and unikernels implement as a no-op.
func (a *advisor) makeAdvised(size int) []byte {
	memory := make([]byte, size)
	address := uintptr(unsafe.Pointer(&memory[0]))
	pages := addressRange{
		(address + hugePageBytes - 1) &^ (hugePageBytes - 1), (address + uintptr(size)) &^ (hugePageBytes - 1),
	}
	if pages.start >= pages.end {
		return memory
	}
	a.retainPages(pages)
	runtime.AddCleanup(&memory[0], a.releasePages, pages)
	a.requestHugePages(pages)
	return memory
}

// requestHugePages advises pages, which contain only zeros, to use huge pages.
func (a *advisor) requestHugePages(pages addressRange) {
	size := pages.end - pages.start
	if err := a.madvise(pages.start, size, unix.MADV_HUGEPAGE); err != nil {
		return
	}
	// Reused heap memory is resident, possibly in small pages. MADV_COLLAPSE replaces only those, so the huge pages of
	// an earlier table are not faulted in and cleared again. It fails before Linux 6.1, and for memory that is not
	// resident. Discarded memory faults back in as huge pages.
	if err := a.madvise(pages.start, size, unix.MADV_COLLAPSE); err != nil {
		_ = a.madvise(pages.start, size, unix.MADV_DONTNEED)
	}
}

// retainPages prevents other tables' cleanups from reverting the advice for pages.
func (a *advisor) retainPages(pages addressRange) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for page := pages.start; page < pages.end; page += hugePageBytes {
		a.tableCounts[page]++
	}
}

// releasePages undoes retainPages, and reverts the advice for the pages that no other table uses. It must not
// change their contents, since the heap may already have reused them.
func (a *advisor) releasePages(pages addressRange) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	for page := pages.start; page < pages.end; page += hugePageBytes {
		a.tableCounts[page]--
		if a.tableCounts[page] == 0 {
			delete(a.tableCounts, page)
			_ = a.madvise(page, hugePageBytes, unix.MADV_NOHUGEPAGE)
		}
	}
}

// madvise is unix.Madvise for memory that may have been freed, which no slice may refer to.
func madvise(address, size uintptr, advice int) error {
	_, _, errno := unix.Syscall(unix.SYS_MADVISE, address, size, uintptr(advice))
	if errno != 0 {
		return errno
	}
	return nil
}
