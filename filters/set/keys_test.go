package set

import (
	"math/rand/v2"
	"testing"

	"github.com/winnow/winnow/internal/kerneltest"
)

func TestComputeKeysEqualsComputeKey(t *testing.T) {
	data := make([]byte, 2*maxHashedBytes+1)
	rand.NewChaCha8([32]byte{}).Read(data)
	lengths := append([]int{maxHashedBytes, maxHashedBytes + 1, len(data)}, rand.New(rand.NewPCG(1, 2)).Perm(302)...)
	var byteSlices [][]byte
	var strings []string
	for _, length := range lengths {
		value := data[len(data)-length:]
		byteSlices, strings = append(byteSlices, value), append(strings, string(value))
	}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		checkComputeKeys(t, byteSlices)
		checkComputeKeys(t, strings)
	})
}

func checkComputeKeys[T string | []byte](t *testing.T, values []T) {
	t.Helper()
	const seed = 0x243f6a8885a308d3
	buffer := makeKeyBuffer(len(values))
	for ; len(values) > 0; values = values[min(len(values), 37):] {
		keys := computeKeys(buffer, values, seed)
		if expected := min(len(values), len(buffer)); len(keys) != expected {
			t.Fatalf("len(computeKeys(%T of %d values)) = %d, want %d", values, len(values), len(keys), expected)
		}
		for i, key := range keys {
			if expected := computeKey(values[i], seed); key != expected {
				t.Fatalf("%T of length %d: keys[%d] = %#x, want %#x", values[i], len(values[i]), i, key, expected)
			}
		}
	}
}
