package dispatch_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/winnow/winnow/dispatch"
	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/internal/kerneltest"
)

// A guardedCase is one batch length, and three arenas for its slices.
type guardedCase struct {
	*rand.Rand
	length int
	edge   kerneltest.Edge
	arenas [3]kerneltest.Arena
}

// forEachGuardedCase runs test with every short length and those around a chunk boundary,
// at each level and edge.
func forEachGuardedCase(t *testing.T, test func(*testing.T, guardedCase)) {
	lengths := []int{1023, 1024, 1025, 1049, 2100}
	for length := range 75 {
		lengths = append(lengths, length)
	}
	kerneltest.RunAtEachLevel(t, func(t *testing.T) {
		c := guardedCase{Rand: rand.New(rand.NewPCG(1, 2))}
		for i := range c.arenas {
			c.arenas[i] = kerneltest.NewArena(t, hashing.ViewBytes*2100)
		}
		for _, c.length = range lengths {
			for _, c.edge = range kerneltest.Edges {
				test(t, c)
			}
		}
	})
}

// newGuardedValues returns length random values in c.arenas[arenaIndex].
func newGuardedValues[T hashing.Integer](c guardedCase, arenaIndex, length int) []T {
	values := make([]T, length)
	for i := range values {
		values[i] = T(c.Uint64())
	}
	return kerneltest.CopyToEdge(c.arenas[arenaIndex], c.edge, values)
}

func checkWiden[T hashing.Integer](t *testing.T, c guardedCase) {
	values, keys := newGuardedValues[T](c, 0, c.length), newGuardedValues[uint64](c, 1, c.length)
	dispatch.WidenIntegers(keys, hashing.IntegersOf(values))
	for i, value := range values {
		if keys[i] != uint64(value) {
			t.Fatalf("WidenIntegers of %d %T values: keys[%d] = %#x, want %#x",
				c.length, value, i, keys[i], uint64(value))
		}
	}

	rows := newGuardedValues[uint32](c, 2, c.length)
	for i := range rows {
		rows[i] = []uint32{0, uint32(c.length - 1), rows[i] % uint32(c.length)}[c.IntN(3)]
	}
	dispatch.GatherIntegers(keys, hashing.IntegersOf(values), rows)
	for i, row := range rows {
		if want := uint64(values[row]); keys[i] != want {
			t.Fatalf("GatherIntegers of %d rows of %T: keys[%d] = %#x, want values[%d] = %#x",
				c.length, values, i, keys[i], row, want)
		}
	}
	if c.length > 0 {
		rows[c.IntN(c.length)] = []uint32{uint32(c.length), math.MaxUint32}[c.IntN(2)]
		if !didPanic(func() { dispatch.GatherIntegers(keys, hashing.IntegersOf(values), rows) }) {
			t.Fatalf("GatherIntegers of %T returned for row %d with len(values) = %d, want a panic",
				values, slices.Max(rows), len(values))
		}
	}
}

func TestWidenAndGather(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		checkWiden[int8](t, c)
		checkWiden[uint8](t, c)
		checkWiden[int16](t, c)
		checkWiden[uint16](t, c)
		checkWiden[int32](t, c)
		checkWiden[uint32](t, c)
		checkWiden[int64](t, c)
	})
}

func checkConvertFloats[T float32 | float64](t *testing.T, c guardedCase) {
	values, keys := make([]T, c.length), newGuardedValues[uint64](c, 1, c.length)
	for i := range values {
		values[i] = []T{
			0, T(math.Copysign(0, -1)), T(math.Inf(-1)), T(math.Float64frombits(c.Uint64() | 0x7ff<<52)),
			T(math.Float32frombits(c.Uint32())), math.SmallestNonzeroFloat32, T(c.NormFloat64()),
		}[c.IntN(7)]
	}
	dispatch.ConvertFloats(keys, kerneltest.CopyToEdge(c.arenas[0], c.edge, values))
	for i, value := range values {
		if want := hashing.ConvertFloat(float64(value)); keys[i] != want {
			t.Fatalf("ConvertFloats of %d %T values: keys[%d] = %#x, want ConvertFloat(%v) = %#x",
				len(values), value, i, keys[i], value, want)
		}
	}
}

func TestConvertFloats(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		checkConvertFloats[float32](t, c)
		checkConvertFloats[float64](t, c)
	})
}

func TestHashViews(t *testing.T) {
	buffers := [][]byte{newRandomBytes(50), nil, newRandomBytes(40)}
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		views, rows := make([]hashing.View, c.length), newGuardedValues[uint32](c, 2, c.length)
		for i := range views {
			for field, value := range []int{c.IntN(31), c.Int(), 2 * c.IntN(2), c.IntN(11)} {
				binary.NativeEndian.PutUint32(views[i][4*field:], uint32(value))
			}
			rows[i] %= uint32(c.length)
		}
		if c.length%3 == 1 { // This usually makes one view out of range.
			value := []uint32{1, 3, 41, 1 << 31, math.MaxUint32}[c.IntN(5)]
			binary.NativeEndian.PutUint32(views[c.IntN(c.length)][4*c.IntN(4):], value)
		}
		views = kerneltest.CopyToEdge(c.arenas[0], c.edge, views)
		for _, rows := range [][]uint32{nil, rows} {
			var want []uint64
			for i := range views {
				if rows != nil {
					i = int(rows[i])
				}
				value, ok := views[i].Decode(buffers)
				if !ok {
					break
				}
				want = append(want, hashing.HashString(value))
			}
			keys := newGuardedValues[uint64](c, 1, c.length)
			if doneCount := dispatch.HashViews(keys, views, buffers, rows); !slices.Equal(keys[:doneCount], want) {
				t.Fatalf("HashViews of %d views: doneCount = %d, want %d; keys = %x, want %x",
					c.length, doneCount, len(want), keys[:doneCount], want)
			}
		}
	})
}

func TestCombineKeys(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		keys := newGuardedValues[uint64](c, 0, c.length)
		left := newGuardedValues[uint64](c, 1, c.length)
		right := newGuardedValues[uint64](c, 2, c.length)
		want := make([]uint64, c.length)
		for i := range want {
			want[i] = hashing.Combine(left[i], right[i])
		}
		dispatch.CombineKeys(keys, left, right)
		dispatch.CombineKeys(left, left, right)
		if !slices.Equal(keys, want) || !slices.Equal(left, want) {
			t.Fatalf("CombineKeys of %d pairs: keys = %x, left (aliased output) = %x; want %x for both",
				c.length, keys, left, want)
		}
	})
}

func TestPackResultsAndCompactRows(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		for _, hitRate := range []float64{0, 0.5, 1} {
			results, rows := make([]bool, c.length), newGuardedValues[uint32](c, 0, c.length)
			wantBitmap, wantRows := make([]byte, (c.length+7)/8), []uint32{}
			for i := range results {
				results[i] = c.Float64() < hitRate
				if results[i] {
					wantBitmap[i/8] |= 1 << (i % 8)
					wantRows = append(wantRows, rows[i]+7)
				}
			}
			bitmap := newGuardedValues[byte](c, 1, len(wantBitmap))
			dispatch.PackResults(bitmap, kerneltest.CopyToEdge(c.arenas[2], c.edge, results))
			if !slices.Equal(bitmap, wantBitmap) {
				t.Fatalf("PackResults of %d results: bitmap = %x, want %x", c.length, bitmap, wantBitmap)
			}
			for _, dst := range [][]uint32{newGuardedValues[uint32](c, 2, c.length), rows} {
				keptCount := dispatch.CompactRows(dst, rows, 7, bitmap)
				if !slices.Equal(dst[:keptCount], wantRows) {
					t.Fatalf("CompactRows at hitRate %v = %v, want %v", hitRate, dst[:keptCount], wantRows)
				}
			}
		}
	})
}

func checkOffsetsDecrease[O int32 | int64](t *testing.T, c guardedCase) {
	offsets := newGuardedValues[O](c, 0, c.length)
	slices.Sort(offsets)
	if dispatch.OffsetsDecrease(hashing.ViewOffsetStrings(nil, offsets)) {
		t.Fatalf("OffsetsDecrease of %d sorted offsets (%T) = true, want false", c.length, offsets)
	}
	for i := 1; i < c.length; i++ {
		if c.length > 100 && i%512 > 1 && i < c.length-2 {
			continue
		}
		offsets[i-1], offsets[i] = offsets[i], offsets[i-1]
		if !dispatch.OffsetsDecrease(hashing.ViewOffsetStrings(nil, offsets)) {
			t.Fatalf("OffsetsDecrease of %d offsets (%T) = false with offsets[%d:%d] = %v, want true",
				c.length, offsets, i-1, i+1, offsets[i-1:i+1])
		}
		offsets[i-1], offsets[i] = offsets[i], offsets[i-1]
	}
}

func TestOffsetsDecrease(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		checkOffsetsDecrease[int32](t, c)
		checkOffsetsDecrease[int64](t, c)
	})
}

func TestHasRowAbove(t *testing.T) {
	forEachGuardedCase(t, func(t *testing.T, c guardedCase) {
		rows := newGuardedValues[uint32](c, 0, c.length)
		if dispatch.HasRowAbove(rows, math.MaxUint32) {
			t.Fatalf("HasRowAbove(rows, math.MaxUint32) = true for %d rows, want false", c.length)
		}
		if c.length > 0 && (dispatch.HasRowAbove(rows, slices.Max(rows)) ||
			!dispatch.HasRowAbove(rows, slices.Max(rows)-1)) {
			t.Fatalf("HasRowAbove of %d rows = %t at limit max(rows), %t at max(rows)-1; want false, true", c.length,
				dispatch.HasRowAbove(rows, slices.Max(rows)), dispatch.HasRowAbove(rows, slices.Max(rows)-1))
		}
	})
}

func TestColumnKernelsPanicOnShortSlices(t *testing.T) {
	keys, rows, bitmap := make([]uint64, 32), make([]uint32, 32), make([]byte, 4)
	for name, call := range map[string]func(){
		"WidenIntegers":      func() { dispatch.WidenIntegers(keys[:31], hashing.IntegersOf(rows)) },
		"GatherIntegers":     func() { dispatch.GatherIntegers(keys[:31], hashing.IntegersOf(rows), rows) },
		"CombineKeys left":   func() { dispatch.CombineKeys(keys, keys[:31], keys) },
		"CombineKeys right":  func() { dispatch.CombineKeys(keys, keys, keys[:31]) },
		"PackResults":        func() { dispatch.PackResults(bitmap[:3], make([]bool, 32)) },
		"CompactRows dst":    func() { dispatch.CompactRows(rows[:31], rows, 0, bitmap) },
		"CompactRows bitmap": func() { dispatch.CompactRows(rows, rows, 0, bitmap[:3]) },
		"ConvertFloats":      func() { dispatch.ConvertFloats(keys[:31], make([]float32, 32)) },
		"HashViews views":    func() { dispatch.HashViews(keys, make([]hashing.View, 32)[:31], nil, nil) },
		"HashViews rows":     func() { dispatch.HashViews(keys, make([]hashing.View, 1), nil, rows[:31]) },
		"HashViews row":      func() { dispatch.HashViews(keys[:2], make([]hashing.View, 1), nil, []uint32{0, 1}) },
		"HashStringsAt":      func() { dispatch.HashStringsAt(keys, hashing.StringsOf([]string{"a"}), []uint32{1}) },
	} {
		if !didPanic(call) {
			t.Errorf("%s: the call returned, want a panic for a short slice or an out-of-range row", name)
		}
	}
}

func FuzzColumnKernels(f *testing.F) {
	f.Add(newRandomBytes(700), uint32(1<<31))
	f.Fuzz(func(t *testing.T, data []byte, operand uint32) {
		var want []any
		for level := range kerneltest.IterateLevels {
			if got := runColumnKernels(data, operand); level == dispatch.Go {
				want = got
			} else if !reflect.DeepEqual(got, want) {
				t.Fatalf("level %v: runColumnKernels(%x, %d) = %v, want the fallback's %v",
					level, data, operand, got, want)
			}
		}
	})
}

func runColumnKernels(data []byte, operand uint32) (results []any) {
	length := len(data) / 8
	keys, values, rows := make([]uint64, length), make([]uint32, length), make([]uint32, length)
	offsets32, offsets64, flags := make([]int32, length), make([]int64, length), make([]bool, len(data))
	for i := range length {
		keys[i] = binary.LittleEndian.Uint64(data[8*i:])
		values[i], rows[i], offsets32[i], offsets64[i] = uint32(keys[i]), uint32(keys[i]%uint64(length)),
			int32(keys[i]), int64(keys[i])
	}
	for i, b := range data {
		flags[i] = b%2 == 1
	}
	for _, integers := range []hashing.Integers{hashing.IntegersOf(data[:length]), hashing.IntegersOf(values),
		hashing.IntegersOf(offsets32), hashing.IntegersOf(offsets64)} {
		widened, gathered, combined := make([]uint64, length), make([]uint64, length), make([]uint64, length)
		dispatch.WidenIntegers(widened, integers)
		dispatch.GatherIntegers(gathered, integers, rows)
		dispatch.CombineKeys(combined, keys, gathered)
		results = append(results, widened, gathered, combined)
	}
	bitmap := make([]byte, length+1)
	dispatch.PackResults(bitmap, flags)
	return append(results, bitmap, dispatch.HasRowAbove(values, operand),
		values[:dispatch.CompactRows(values, values, operand, data)],
		dispatch.OffsetsDecrease(hashing.ViewOffsetStrings(nil, offsets32)),
		dispatch.OffsetsDecrease(hashing.ViewOffsetStrings(nil, offsets64)))
}

func didPanic(call func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	call()
	return false
}
