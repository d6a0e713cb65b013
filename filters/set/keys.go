package set

import (
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// Each value has a key, which is the input of the cuckoo tables, and a hash, which is the input of the Bloom table and
// of sampling. An integer is its own key, and its hash is hashing.Mix of it. A string's XXH3 is both its key and its
// hash.

// An elementClass is a group of element types with a compatible stored form. Its values are part of the stored format.
type elementClass uint8

const (
	bytesClass elementClass = iota + 1
	integerClass
)

func (c elementClass) String() string {
	if c == bytesClass {
		return "strings or byte slices"
	}
	return "integers"
}

func classOf[T Element]() elementClass {
	if isBytes[T]() {
		return bytesClass
	}
	return integerClass
}

// isBytes is a constant in compiled code, except on 32-bit platforms, where a string has the size of a uint64.
func isBytes[T Element]() bool {
	if bits.UintSize == 32 {
		kind := reflect.TypeFor[T]().Kind()
		return kind == reflect.String || kind == reflect.Slice
	}
	return unsafe.Sizeof(*new(T)) > 8
}

// computeKey returns a value's key.
func computeKey[T Element](value T, seed uint64) uint64 {
	return compiler.InlineDispatch(func() uint64 {
		switch {
		case isBytes[T]():
			return hashString(*(*string)(unsafe.Pointer(&value)), seed) // A slice header begins as a string's does.
		case unsafe.Sizeof(value) == 8:
			return *(*uint64)(unsafe.Pointer(&value))
		}
		return widenInteger(value)
	})
}

// hashKey returns the hash of the value of type T that has the given key.
func hashKey[T Element](key, seed uint64) uint64 {
	if isBytes[T]() {
		return key
	}
	return hashing.Mix(key, seed)
}

// widenInteger is uint64(value), for an integer of under 64 bits.
func widenInteger[T Element](value T) uint64 {
	pointer := unsafe.Pointer(&value)
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Int8:
		return uint64(*(*int8)(pointer))
	case reflect.Uint8:
		return uint64(*(*uint8)(pointer))
	case reflect.Int16:
		return uint64(*(*int16)(pointer))
	case reflect.Uint16:
		return uint64(*(*uint16)(pointer))
	case reflect.Int32, reflect.Int:
		return uint64(*(*int32)(pointer))
	}
	return uint64(*(*uint32)(pointer))
}

// maxHashedBytes is the maximum input length of one XXH3 call. It is part of the stored format.
const maxHashedBytes = 64 << 10

func hashString(value string, seed uint64) uint64 {
	return compiler.InlineLeaf(func() uint64 {
		if len(value) <= maxHashedBytes {
			return xxh3.HashStringSeed(value, seed)
		}
		return hashLongString(value, seed)
	})
}

// hashLongString hashes each chunk with the previous chunk's hash as its seed. The runtime cannot preempt XXH3's
// assembly, so a single call would block the garbage collector.
func hashLongString(value string, seed uint64) uint64 {
	for ; len(value) > maxHashedBytes; value = value[maxHashedBytes:] {
		seed = xxh3.HashStringSeed(value[:maxHashedBytes], seed)
	}
	return xxh3.HashStringSeed(value, seed)
}

// maxSubBatchKeys is the maximum number of keys that a batch computes before it accesses a table.
const maxSubBatchKeys = 256

// makeKeyBuffer returns a buffer for the sub-batches of keyCount keys. It is inlined, so the buffer is on the stack.
// Clearing the larger buffer takes as long as six lookups, so short batches get a smaller one.
func makeKeyBuffer(keyCount int) []uint64 {
	if keyCount <= batch.GroupKeys {
		return make([]uint64, batch.GroupKeys)
	}
	return make([]uint64, maxSubBatchKeys)
}

// viewAsKeys returns values if they are integers of 64 bits, and otherwise nil.
func viewAsKeys[T Element](values []T) []uint64 {
	if isBytes[T]() || unsafe.Sizeof(values[0]) != 8 {
		return nil
	}
	return castSlice[uint64](values)
}

// computeKeys writes the keys of the first min(len(values), len(buffer)) values to buffer, and returns them.
func computeKeys[T Element](buffer []uint64, values []T, seed uint64) []uint64 {
	keys := buffer[:min(len(values), len(buffer))]
	switch {
	case isBytes[T]() && unsafe.Sizeof(values[0]) == unsafe.Sizeof(""):
		hashStrings(keys, castSlice[string](values), seed)
	case isBytes[T]():
		hashStrings(keys, castSlice[[]byte](values), seed)
	case unsafe.Sizeof(values[0]) == 8:
		return viewAsKeys(values[:len(keys)])
	default:
		dispatch.WidenIntegers(keys, viewAsIntegers(values[:len(keys)]))
	}
	return keys
}

// hashStrings sets each key to its value's hashString. Values after len(keys) are only prefetched.
func hashStrings[T string | []byte](keys []uint64, values []T, seed uint64) {
	for len(keys) > 0 {
		count := min(len(keys), dispatch.XXH3GroupValues)
		skipped := dispatch.XXH3HashGroup(keys[:count], values, seed)
		if skipped == 1<<count-1 { // Always true without a kernel; a counted loop is then faster.
			for i, value := range values[:count] {
				keys[i] = hashString(viewAsString(value), seed)
			}
		} else {
			for ; skipped != 0; skipped &= skipped - 1 {
				i := bits.TrailingZeros64(skipped)
				keys[i] = hashString(viewAsString(values[i]), seed)
			}
		}
		keys, values = keys[count:], values[count:]
	}
}

func viewAsString[T string | []byte](value T) string { return *(*string)(unsafe.Pointer(&value)) }

// viewAsIntegers reinterprets values as hashing.Integers. T must be an integer type of under 64 bits.
func viewAsIntegers[T Element](values []T) hashing.Integers {
	switch reflect.TypeFor[T]().Kind() {
	case reflect.Int8:
		return hashing.IntegersOf(castSlice[int8](values))
	case reflect.Uint8:
		return hashing.IntegersOf(castSlice[uint8](values))
	case reflect.Int16:
		return hashing.IntegersOf(castSlice[int16](values))
	case reflect.Uint16:
		return hashing.IntegersOf(castSlice[uint16](values))
	case reflect.Int32, reflect.Int:
		return hashing.IntegersOf(castSlice[int32](values))
	}
	return hashing.IntegersOf(castSlice[uint32](values))
}

// castSlice views values as U, which has the size of T.
func castSlice[U, T Element](values []T) []U {
	return unsafe.Slice((*U)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}
