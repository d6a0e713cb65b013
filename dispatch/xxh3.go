package dispatch

import (
	"fmt"
	"unsafe"

	"github.com/winnow/winnow/kernels"
)

const (
	// XXH3GroupValues is the maximum number of hashes that XXH3HashGroup computes.
	XXH3GroupValues = 64
	// XXH3MinKernelValues is the value count below which the kernel's setup time exceeds the time that its loops save.
	XXH3MinKernelValues = 32
)

// XXH3HashGroup sets each hashes[i] to the seeded XXH3-64 hash of values[i], or else leaves it unchanged and sets
// bit i of skipped. It skips the tail, the values that are empty or longer than 128 bytes, and every value of a
// short group or at level Go. It prefetches up to a group of the values after len(hashes).
//
// The caller hashes the skipped values, so that dispatch does not depend on an XXH3 library.
func XXH3HashGroup[T string | []byte](hashes []uint64, values []T, seed uint64) (skipped uint64) {
	const stepValues = 4
	if len(hashes) > min(len(values), XXH3GroupValues) {
		panic(fmt.Sprintf("dispatch: len(hashes) = %d, must not exceed len(values) = %d or XXH3GroupValues = %d",
			len(hashes), len(values), XXH3GroupValues))
	}
	all, count := uint64(1)<<len(hashes)-1, len(hashes)&^(stepValues-1)
	if Active() == Go || count < XXH3MinKernelValues {
		return all
	}
	// The kernel reads count headers at prefetchHeaders, so near the end of values that range overlaps this group.
	headers, prefetchHeaders := &values[0], &values[min(count, len(values)-count)]
	skipped = kernels.XXH3HashGroupAVX2(hashes[:count], (*byte)(unsafe.Pointer(headers)),
		(*byte)(unsafe.Pointer(prefetchHeaders)), unsafe.Sizeof(values[0]), seed)
	return skipped | all>>count<<count
}
