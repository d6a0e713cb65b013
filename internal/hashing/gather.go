package hashing

import "unsafe"

// MaxGatheredStrings is the maximum row count that Gather takes.
const MaxGatheredStrings = 128

// Gather returns the strings at the indexes in rows, without copying their bytes. It returns an
// array, because filling one through a pointer would make the strings escape to the heap.
func (t *Strings) Gather(rows []uint32) (values [MaxGatheredStrings]string) {
	data := asString(t.data)
	switch t.layout {
	case Headers:
		for i, row := range rows {
			if uint64(row) >= uint64(t.count) {
				panic(rowError{row, t.count})
			}
			values[i] = *(*string)(t.entryAt(int(row)))
		}
	case Fixed:
		width, count := t.stride, uint64(t.count)
		for i, row := range rows {
			if uint64(row) >= count {
				panic(rowError{row, int(count)})
			}
			values[i] = unsafe.String(
				(*byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(data)), int(row)*width)), width)
		}
	case Offsets32:
		offsets := unsafe.Slice((*int32)(t.index), t.count+1)
		for i, row := range rows {
			values[i] = data[offsets[row]:offsets[uint64(row)+1]]
		}
	case Offsets64:
		offsets := unsafe.Slice((*int64)(t.index), t.count+1)
		for i, row := range rows {
			values[i] = data[offsets[row]:offsets[uint64(row)+1]]
		}
	}
	return values
}

// ViewGathered views values, a result of Gather. The view keeps t's data, so that kernels may read
// past the end of a string as long as they stay inside that data.
func (t *Strings) ViewGathered(values []string) Strings {
	gathered := StringsOf(values)
	gathered.data = t.data
	return gathered
}
