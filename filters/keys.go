package filters

import (
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/columnar"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// Key converts a string or byte slice to a key for any filter: its XXH64 hash with seed 0. The filters' false-positive
// rates include its collisions.
func Key[T ~string | ~[]byte](value T) uint64 {
	// A slice header has the layout of a string header as its prefix. A conversion to string would copy the bytes.
	return hashing.HashString(*(*string)(unsafe.Pointer(&value)))
}

// A program can inline the functions of packages that it does not import only if this package
// has inlined them somewhere. Instantiating their callers here does that.
var _, _ = Key[string], AppendKeys[string]

// AppendKeys appends the Key of each value to dst. It is about as fast as a loop over Key on a few
// values, and faster on many.
func AppendKeys[T ~string | ~[]byte](dst []uint64, values []T) []uint64 {
	return compiler.InlineFilter(func() []uint64 {
		extended := slices.Grow(dst, len(values))[:len(dst)+len(values)]
		dispatch.HashEach(extended[len(dst):], values)
		return extended
	})
}

// Combine returns the key of a pair of keys, such as those of two columns in a join. Order matters. For more than two,
// nest it: Combine(Combine(a, b), c). Its results are uniformly distributed, whereas a formula such as 31*a+b makes
// many pairs collide.
//
// Its results will never change, so stored filters may depend on them.
func Combine(a, b uint64) uint64 { return hashing.Combine(a, b) }

// AppendIndexes appends the index of each true element of found to dst, which converts a batch's
// results to a selection vector. It panics if len(found) exceeds 2^32.
func AppendIndexes(dst []uint32, found []bool) []uint32 {
	if uint64(len(found)) > math.MaxUint32+1 {
		panic("filters: len(found) = " + strconv.Itoa(len(found)) + " exceeds 2^32, the range of a uint32 index")
	}
	// CompactRows writes past the end of its result, so its destination is this buffer instead of dst.
	var indexes [256]uint32
	var bitmap [len(indexes) / 8]byte
	for start := 0; start < len(found); start += len(indexes) {
		found := found[start:min(start+len(indexes), len(found))]
		dispatch.PackResults(bitmap[:], found)
		indexCount := dispatch.CompactRows(indexes[:], columnar.GetAscendingRows(len(found)), uint32(start), bitmap[:])
		dst = append(dst, indexes[:indexCount]...)
	}
	return dst
}
