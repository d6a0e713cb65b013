package bitsliced_test

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
)

// FuzzView encodes an index of any parameters and size classes, overwrites any part of it, and updates its
// checksums, so that inputs reach the layout's checks and the queries.
func FuzzView(f *testing.F) {
	f.Add(uint32(0x0104), []byte{1, 0, 15, 16}, uint32(0), []byte{}, uint64(1))
	f.Add(uint32(0x0501), []byte{3, 24, 31, 40}, uint32(0), []byte{}, uint64(2))
	f.Add(uint32(0x0209), []byte{16, 17}, uint32(48), []byte{3}, uint64(3))
	template := buildStored(f, 0.01, nil)
	f.Fuzz(func(t *testing.T, params uint32, classes []byte, patchOffset uint32, patch []byte, key uint64) {
		data := encodeFuzzInput(template[:headerBytes], params, classes, key)
		copy(data[patchOffset%uint32(len(data)):], patch)
		updateChecksums(data)
		x, viewErr := bitsliced.View(data)
		r, readerErr := newBytesReader(data)
		if (viewErr == nil) != (readerErr == nil) {
			t.Fatalf("View error = %v, NewReader error = %v; want both nil or both non-nil", viewErr, readerErr)
		}
		if viewErr != nil {
			if !errors.Is(viewErr, filters.ErrCorrupt) && !errors.Is(viewErr, filters.ErrIncompatible) {
				t.Fatalf("View error = %v, want ErrCorrupt or ErrIncompatible", viewErr)
			}
			return
		}
		checkQueries(t, x, nil, parseReference(t, data), []uint64{key, key + 1})
		got, err := r.AppendAny(t.Context(), nil, key)
		if err == nil {
			checkIDs(t, "Reader.AppendAny", got, x.AppendAny(nil, key))
		} else {
			checkError(t, "Reader.AppendAny", err, filters.ErrCorrupt)
		}
	})
}

// encodeFuzzInput returns an index without checksums whose rows are random, and have the size that params and
// classes imply unless that is large.
func encodeFuzzInput(header []byte, params uint32, classes []byte, seed uint64) []byte {
	var rowBits [32]uint64 // bits per row, indexed by level
	for _, class := range classes {
		level := max(int(class)/8-1, 0)
		if matrixLevel := bits.Len32(params>>8&(2<<level-1)) - 1; matrixLevel >= 0 {
			rowBits[matrixLevel] += uint64(int(class)-8*level) << (level - matrixLevel)
		}
	}
	var rowsBytes uint64
	for level, count := range rowBits {
		if count > 0 {
			rowsBytes += min(((count+7)/8+4)*256*uint64(params%256)<<level, 1<<17)
		}
	}
	data := append(slices.Clone(header), make([]byte, rowsBytes)...)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data[headerBytes:])
	for id := range classes {
		data = binary.LittleEndian.AppendUint64(data, uint64(id))
	}
	data = append(append(data, classes...), make([]byte, 12)...)
	binary.LittleEndian.PutUint64(data[8:], uint64(len(data)-headerBytes-4))
	binary.LittleEndian.PutUint64(data[48:], uint64(len(classes)))
	binary.LittleEndian.PutUint32(data[56:], params)
	return data
}
