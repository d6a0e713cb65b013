// Package column adds whole columns to filters and looks them up, in the layouts that query engines use:
// integers of any width, floats, Arrow's strings, string views, dictionaries and validity bitmaps, values of a
// fixed width, and keys of several columns. The result is a selection vector or a bitmap.
//
// A string in any layout gets the key that [filters.Key] gives for the same bytes, and an integer
// gets uint64(v). So one side of a join may hold int32 where the other holds int64, or strings
// where the other holds offsets.
//
// It works with every [filters.Filter], including user-defined ones. A filter must not change the
// keys of a batch, or retain either slice after the call.
//
// Malformed input is a programming error. It causes a panic that names the cause, and nothing is read
// outside a slice. Dictionary indexes and string views are checked as they are used, since those of a null row
// may be invalid. Everything else is checked before any value is read.
package column

import (
	"fmt"
	"unsafe"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/columnar"
	"github.com/winnow/winnow/internal/hashing"
)

// A Column is a view of the caller's values, and retains the slices that it was made from. Making
// and using one copies no column, and allocates nothing after warm-up. Any number of
// goroutines may use it while none changes the values. The zero Column has no rows.
type Column struct {
	// A Column has nine scalar fields, the most that amd64 passes in registers. A larger one is copied
	// through memory at each call, which takes longer than looking up a few rows.

	rowCount int
	// layout determines the meaning of entries, data and size.
	entries, data unsafe.Pointer
	size          int

	firstBitmap, secondBitmap *byte // the byte of row 0 in each validity bitmap, or nil
	bitOffsets                uint8 // row 0's bit index in each of those bytes, 4 bits each
	layout                    layout
	flags                     flags
}

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Ints returns a column of integers, whose keys are uint64(v). values may be passed to a filter without a
// copy, so it escapes to the heap, as does any argument of an interface method.
func Ints[T Integer](values []T) Column {
	moveToHeap(getAddress(values))
	return Column{
		layout: integerLayout, rowCount: len(values), entries: getAddress(values), size: hashing.ComputeTypeCode[T](),
	}
}

// Floats returns a column of floating-point numbers, whose keys are math.Float64bits(float64(v)),
// except that -0 has the key of +0 and all NaNs have one key. So a float32 matches the float64 of
// the same value, but an integer does not.
func Floats[T ~float32 | ~float64](values []T) Column {
	width := int(unsafe.Sizeof(values[0]))
	return Column{layout: floatLayout, rowCount: len(values), entries: getAddress(values), size: width}
}

// Texts returns a column of strings or byte slices.
func Texts[T ~string | ~[]byte](values []T) Column {
	headerBytes := int(unsafe.Sizeof(values[0]))
	return Column{layout: headerLayout, rowCount: len(values), entries: getAddress(values), size: headerBytes}
}

// Fixed returns a column of contiguous values of width bytes each, such as UUIDs, digests or
// decimals. It panics unless width is positive and divides len(data).
func Fixed(data []byte, width int) Column {
	columnar.CheckWidth("column", len(data), width)
	return Column{layout: fixedLayout, rowCount: len(data) / width, data: getAddress(data), size: width}
}

// Offsets returns a column whose row i is data[offsets[i]:offsets[i+1]], as in Arrow's string and
// binary arrays. The first offset need not be 0, and empty offsets give no rows. It panics if
// offsets decrease or are out of range for data.
func Offsets[O ~int32 | ~int64](data []byte, offsets []O) Column {
	// For a short offsets slice, CheckOffsets is faster than a kernel call.
	mayDecrease := len(offsets) <= maxShortRows || dispatch.OffsetsDecrease(hashing.ViewOffsetStrings(data, offsets))
	columnar.CheckOffsets("column", len(data), offsets, mayDecrease)
	layout := offset64Layout
	if unsafe.Sizeof(offsets[0]) == 4 {
		layout = offset32Layout
	}
	return Column{
		layout: layout, rowCount: max(len(offsets)-1, 0),
		entries: getAddress(offsets), data: getAddress(data), size: len(data),
	}
}

// StringViews returns a column of Arrow's string or binary views, with the keys that Texts gives.
// A view has 16 bytes: the length, then either a value of up to 12 bytes, or a prefix, an index in
// buffers and an offset in that buffer. As in Arrow, these are int32 in the machine's byte order.
//
// StringViews panics unless len(views) is a multiple of 16. A null row's view is never dereferenced. Any other
// view that is out of range causes a panic in the call that uses it.
func StringViews(views []byte, buffers [][]byte) Column {
	if len(views)%hashing.ViewBytes != 0 {
		panicf("len(views) = %d is not a multiple of %d, the size of a view", len(views), hashing.ViewBytes)
	}
	return Column{
		layout: viewLayout, flags: indirect, rowCount: len(views) / hashing.ViewBytes,
		entries: getAddress(views), data: getAddress(buffers), size: len(buffers),
	}
}

// Dictionary returns a column whose row i is row indexes[i] of values, and is null if that row is.
// Valid adds the validity bitmap of indexes. A call with at least twice as many rows as values hashes
// each value once, and looks it up once unless the dictionary is part of a tuple.
//
// A null row's index is never dereferenced. Any other index that is out of range, or not below 2^32, causes a
// panic in the call that uses it.
//
// The result points to a copy of values, which is allocated if the result outlives the calling function.
func Dictionary[T Integer](indexes []T, values Column) Column {
	return newDictionary(indexes, &values) // After inlining, values is in the caller's stack frame.
}

func newDictionary[T Integer](indexes []T, values *Column) Column {
	return Column{
		layout: dictionaryLayout, flags: values.flags | indirect, rowCount: len(indexes),
		entries: getAddress(indexes), data: unsafe.Pointer(values), size: hashing.ComputeTypeCode[T](),
	}
}

// Tuple returns a column whose keys are [filters.Combine] of the columns' keys,
// from left to right: Combine(Combine(a, b), c). A row is null if it is null in
// any of them. It panics if columns is empty or their lengths differ.
//
// Like the values, a slice that is passed as columns... is retained and not copied.
func Tuple(columns ...Column) Column {
	if len(columns) == 0 {
		panicf("Tuple requires at least one column, but len(columns) = 0")
	}
	rowCount, partFlags := columns[0].rowCount, flags(0)
	for i := range columns {
		if columns[i].rowCount != rowCount {
			panicf("columns must have equal lengths: columns[0] has %d rows, columns[%d] has %d",
				rowCount, i, columns[i].rowCount)
		}
		partFlags |= columns[i].flags
	}
	return Column{
		layout: tupleLayout, flags: partFlags, rowCount: rowCount, entries: getAddress(columns), size: len(columns),
	}
}

// Valid returns the column with a validity bitmap in Arrow's order: row i is null
// unless bit (offset+i)%8 of bitmap[(offset+i)/8] is set. A null row is never
// added or found. As in Arrow, an empty bitmap means no nulls. Valid panics if a nonempty bitmap is too short,
// or if offset is negative.
//
// Rows that were already null remain null. A column stores up to two bitmaps, such as a field's and its
// struct's. Tuple(c) has the same keys, and accepts two more bitmaps.
func (c Column) Valid(bitmap []byte, offset int) Column {
	switch {
	case offset < 0:
		panicf("validity bitmap offset must not be negative: offset = %d", offset)
	case len(bitmap) == 0:
	case uint64(offset)+uint64(c.rowCount) > 8*uint64(len(bitmap)):
		panicf("a validity bitmap of %d bytes is too short for %d rows at offset %d, which need %d bytes",
			len(bitmap), c.rowCount, offset, (uint64(offset)+uint64(c.rowCount)+7)/8)
	case c.secondBitmap != nil:
		panicf("a column accepts at most 2 validity bitmaps: call Valid on Tuple(c) to add more")
	default:
		c.firstBitmap, c.secondBitmap = unsafe.SliceData(bitmap[offset/8:]), c.firstBitmap
		c.bitOffsets = c.bitOffsets<<4 | uint8(offset%8)
		c.flags |= nullable
	}
	// Returning c would copy it with vector loads, which stall on the narrower stores that have just written it.
	return Column{
		c.rowCount, c.entries, c.data, c.size, c.firstBitmap, c.secondBitmap, c.bitOffsets, c.layout, c.flags,
	}
}

// Len returns the number of rows, including null rows.
func (c Column) Len() int { return c.rowCount }

func panicf(format string, args ...any) { panic(fmt.Sprintf("column: "+format, args...)) }
