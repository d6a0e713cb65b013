package guava

import (
	"bytes"
	"encoding/hex"
	"math"
	"testing"

	"github.com/winnow/winnow/filters/internal/classic/classictest"
	"github.com/winnow/winnow/filters/internal/conformance"
)

func TestConformance(t *testing.T) {
	classictest.TestFilter(t, kind, New[int64], classictest.MakeIntegers)
}

func TestNoAllocation(t *testing.T) {
	classictest.CheckNoAllocation(t, New[int32], 1000)
	classictest.CheckNoAllocation(t, New[int64], 1000)
	classictest.CheckNoAllocation(t, New[string], "a string that is too long for a buffer on the stack")
	classictest.CheckNoAllocation(t, New[[]byte], []byte("bytes"))
}

// checkMatchesGuava checks that an empty filter of data's shape marshals to data after values are added.
func checkMatchesGuava[T Value](t *testing.T, data []byte, values []T) *Filter[T] {
	t.Helper()
	f, err := Read[T](bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	single, batch := f.Clone(), f.Clone()
	single.Reset()
	batch.Reset()
	for _, value := range values {
		single.Add(value)
	}
	batch.AddBatch(values)
	for name, filter := range map[string]*Filter[T]{"Read": f, "Add": single, "AddBatch": batch} {
		if got := conformance.Must(filter.MarshalBinary()); !bytes.Equal(got, data) {
			t.Errorf("MarshalBinary after %s (%d bytes) differs from Guava's output (%d bytes)",
				name, len(got), len(data))
		}
	}
	if hits := f.ContainsBatch(values, make([]bool, len(values))); hits != len(values) {
		t.Errorf("ContainsBatch of the members = %d, want %d", hits, len(values))
	}
	return f
}

// The expected bytes are the output of Guava 31.1 for these values, with each strategy.
func TestBytesMatchGuava(t *testing.T) {
	decodeHex := func(text string) []byte {
		data, _ := hex.DecodeString(text)
		return data
	}
	for _, data := range []string{
		"0005000000030200104040080000204120c0002400004004230000000200",
		"010500000003102800200020006400022010420000230000200000208020",
	} {
		checkMatchesGuava(t, decodeHex(data), []int32{0, -1, 2027, math.MinInt32})
	}
	for _, data := range []string{
		"000500000003020000800000000020010092400001008a00000554240004",
		"01050000000384008000000a000000200000200210010008808c20080a02",
	} {
		checkMatchesGuava(t, decodeHex(data), []int64{0, -1, 2027, math.MinInt64})
	}
	stringValues := []string{"", "chaff", "épi de blé", "longer than one block of the hash"}
	var blobs [][]byte
	for _, text := range stringValues {
		blobs = append(blobs, []byte(text))
	}
	for _, data := range []string{
		"00050000000340000000000a100140000202000010040000040204081002",
		"0105000000030001020200000041020010a0800000000800000804080040",
	} {
		checkMatchesGuava(t, decodeHex(data), stringValues)
		checkMatchesGuava(t, decodeHex(data), blobs)
	}
}
