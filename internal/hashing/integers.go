package hashing

import "unsafe"

// Integer is any type that becomes a key by conversion to uint64.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Integers is a view of a slice of any Integer type.
type Integers struct {
	first    unsafe.Pointer
	count    int
	typeCode int
}

// IntegersOf views values as Integers.
func IntegersOf[T Integer](values []T) Integers {
	return IntegersAt(unsafe.Pointer(unsafe.SliceData(values)), len(values), ComputeTypeCode[T]())
}

// IntegersAt views the count integers at first, whose type has the given ComputeTypeCode result.
func IntegersAt(first unsafe.Pointer, count, typeCode int) Integers {
	return Integers{first, count, typeCode}
}

// ComputeTypeCode returns the width of T in bytes, negated for a signed type of under 64 bits.
func ComputeTypeCode[T Integer]() int {
	width := int(unsafe.Sizeof(T(0)))
	if width < 8 && ^T(0) < 0 {
		return -width
	}
	return width
}

// Len returns the number of integers.
func (v Integers) Len() int { return v.count }

// RawParts returns the address of the first integer and the type code, for kernels.
func (v Integers) RawParts() (first *byte, typeCode int) { return (*byte)(v.first), v.typeCode }

// Slice returns the integers from start to end-1. There must be at least one.
func (v Integers) Slice(start, end int) Integers {
	if start < 0 || start >= end || end > v.count {
		panic(rangeError{start, end, v.count})
	}
	return Integers{unsafe.Add(v.first, start*max(v.typeCode, -v.typeCode)), end - start, v.typeCode}
}

// AsKeys returns the integers themselves if they have 64 bits, and otherwise nil.
func (v Integers) AsKeys() []uint64 {
	if v.typeCode != 8 {
		return nil
	}
	return unsafe.Slice((*uint64)(v.first), v.count)
}

// Widen sets keys[i] to integer rows[i], or to integer i if rows is nil.
func (v Integers) Widen(keys []uint64, rows []uint32) {
	switch v.typeCode {
	case -1:
		widenIntegers[int8](v, keys, rows)
	case 1:
		widenIntegers[uint8](v, keys, rows)
	case -2:
		widenIntegers[int16](v, keys, rows)
	case 2:
		widenIntegers[uint16](v, keys, rows)
	case -4:
		widenIntegers[int32](v, keys, rows)
	case 4:
		widenIntegers[uint32](v, keys, rows)
	default:
		widenIntegers[uint64](v, keys, rows)
	}
}

func widenIntegers[T Integer](v Integers, keys []uint64, rows []uint32) {
	values := unsafe.Slice((*T)(v.first), v.count)
	if rows == nil {
		keys = keys[:len(values)]
		for i, value := range values {
			keys[i] = uint64(value)
		}
		return
	}
	keys = keys[:len(rows)]
	for i, row := range rows {
		keys[i] = uint64(values[row])
	}
}
