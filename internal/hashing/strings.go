package hashing

import (
	"unsafe"

	"github.com/winnow/winnow/internal/compiler"
)

// A Layout is a memory representation of a list of strings.
type Layout uint8

// The supported string layouts.
const (
	Headers   Layout = iota // a slice of strings or of byte slices
	Fixed                   // values of one width, contiguous
	Offsets32               // contiguous values, with the offset of each boundary
	Offsets64
)

// Strings is a view of a list of strings. Its methods stay within the bounds of the underlying slices, and panic on a
// string whose offsets are invalid. Many take a start index, because copying the struct for a Slice would slow a batch
// of 16 strings by 25%.
type Strings struct {
	layout Layout
	count  int
	// stride is the byte distance between consecutive entries of index, or the value width in the Fixed layout.
	stride int
	index  unsafe.Pointer // the first header or offset
	data   []byte         // the buffer that contains all strings; with Headers it may be nil
}

// StringsOf views strings or byte slices, whose headers both begin with an address
// and a length.
func StringsOf[T ~string | ~[]byte](values []T) Strings {
	return Strings{
		count: len(values), stride: int(unsafe.Sizeof(values[0])), index: unsafe.Pointer(unsafe.SliceData(values)),
	}
}

// ViewFixedStrings views the whole values in data. The width must be positive.
func ViewFixedStrings(data []byte, width int) Strings {
	if width <= 0 {
		panic(widthError(width))
	}
	return Strings{layout: Fixed, count: len(data) / width, stride: width, data: data}
}

// ViewOffsetStrings views the strings data[offsets[i]:offsets[i+1]].
func ViewOffsetStrings[O ~int32 | ~int64](data []byte, offsets []O) Strings {
	t := Strings{
		Offsets64, max(len(offsets)-1, 0), int(unsafe.Sizeof(offsets[0])),
		unsafe.Pointer(unsafe.SliceData(offsets)), data[:len(data):len(data)],
	}
	if t.stride == 4 {
		t.layout = Offsets32
	}
	return t
}

// Len returns the number of strings.
func (t *Strings) Len() int { return t.count }

// Layout returns the layout.
func (t *Strings) Layout() Layout { return t.layout }

// RawParts returns the index address, stride and data buffer, for kernels.
func (t *Strings) RawParts() (index *byte, stride int, data []byte) { return t.RawPartsFrom(0) }

// RawPartsFrom is RawParts for the strings at index start and above. start must be less than Len.
func (t *Strings) RawPartsFrom(start int) (index *byte, stride int, data []byte) {
	if t.layout == Fixed {
		return nil, t.stride, t.data[start*t.stride:]
	}
	return (*byte)(t.entryAt(start)), t.stride, t.data
}

// Slice returns the strings from start to end-1. There must be at least one.
func (t *Strings) Slice(start, end int) Strings {
	t.checkRange(start, end)
	if t.layout == Fixed {
		return Strings{Fixed, end - start, t.stride, nil, t.data[start*t.stride:]}
	}
	return Strings{t.layout, end - start, t.stride, t.entryAt(start), t.data}
}

// checkRange panics unless 0 <= start < end <= Len.
func (t *Strings) checkRange(start, end int) {
	if start < 0 || start >= end || end > t.count {
		panic(rangeError{start, end, t.count})
	}
}

func (t *Strings) entryAt(i int) unsafe.Pointer { return unsafe.Add(t.index, i*t.stride) }

// stringAt returns string i. i must be less than Len.
func (t *Strings) stringAt(i int) string { return t.loadString(t.layout, i) }

// loadString is stringAt, where layout must equal t.layout. A constant layout lets the compiler remove the branches.
func (t *Strings) loadString(layout Layout, i int) string {
	return compiler.InlineLeaf(func() string {
		if layout == Headers {
			return *(*string)(t.entryAt(i))
		} else if layout == Offsets32 {
			bounds := (*[2]int32)(unsafe.Add(t.index, 4*i))
			return asString(t.data)[bounds[0]:bounds[1]]
		} else if layout == Offsets64 {
			bounds := (*[2]int64)(unsafe.Add(t.index, 8*i))
			return asString(t.data)[bounds[0]:bounds[1]]
		}
		return asString(t.data)[i*t.stride:][:t.stride]
	})
}

func asString(data []byte) string { return *(*string)(unsafe.Pointer(&data)) }

// OffsetsDecrease reports whether any string from start to end-1 ends before it starts.
func (t *Strings) OffsetsDecrease(start, end int) bool {
	t.checkRange(start, end)
	switch t.layout {
	case Offsets32:
		return hasDecrease(unsafe.Slice((*int32)(t.entryAt(start)), end-start+1))
	case Offsets64:
		return hasDecrease(unsafe.Slice((*int64)(t.entryAt(start)), end-start+1))
	}
	return false
}

// hasDecrease reports whether any offset is less than its predecessor. It is several times as fast as
// slices.IsSorted, which also handles NaNs.
func hasDecrease[O int32 | int64](offsets []O) bool {
	for i := 1; i < len(offsets); i++ {
		if offsets[i] < offsets[i-1] {
			return true
		}
	}
	return false
}
