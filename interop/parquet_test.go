package interop

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/parquet"
	"github.com/winnow/winnow/internal/kerneltest"
)

// writeColumn uses parquet-go to write a file of one column, with a filter.
func writeColumn(
	t *testing.T, node parquetgo.Node, values []parquetgo.Value, options ...parquetgo.WriterOption,
) (data []byte, file *parquetgo.File) {
	t.Helper()
	var out bytes.Buffer
	w := parquetgo.NewWriter(&out, append([]parquetgo.WriterOption{
		parquetgo.NewSchema("table", parquetgo.Group{"column": node}),
		parquetgo.BloomFilters(parquetgo.SplitBlockFilter(7, "column")),
	}, options...)...)
	for _, value := range values {
		must(w.WriteRows([]parquetgo.Row{{value.Level(0, 0, 0)}}))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), must(parquetgo.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len())))
}

// extractFirstFilter returns the bytes in data of the first column chunk's filter.
func extractFirstFilter(data []byte, file *parquetgo.File) []byte {
	chunk := file.Metadata().RowGroups[0].Columns[0].MetaData
	return data[chunk.BloomFilterOffset:][:chunk.BloomFilterLength]
}

func TestPhysicalTypesMatchParquetGo(t *testing.T) {
	leaf := parquetgo.Leaf
	int8s := sampleValues(func(r *rand.Rand) int32 { return -r.Int32N(100) }, -128, 127)
	convertString := func(value string) parquetgo.Value { return parquetgo.ByteArrayValue([]byte(value)) }
	convertInt96 := func(value []byte) parquetgo.Value { return parquetgo.Int96.Value(value) }
	convertBoolean := func(value []byte) parquetgo.Value { return parquetgo.BooleanValue(value[0] == 1) }

	checkColumn(t, "BOOLEAN", leaf(parquetgo.BooleanType), slices.Repeat([][]byte{{0}, {1}}, memberCount),
		convertBoolean)
	checkColumn(t, "INT32", leaf(parquetgo.Int32Type), sampleInt32s(), parquetgo.Int32Value)
	checkColumn(t, "INT8", parquetgo.Int(8), int8s, parquetgo.Int32Value)
	checkColumn(t, "UINT32", parquetgo.Uint(32), sampleInt32s(), func(value int32) parquetgo.Value {
		return parquetgo.ValueOf(uint32(value))
	})
	checkColumn(t, "INT64", leaf(parquetgo.Int64Type), sampleInt64s(), parquetgo.Int64Value)
	checkColumn(t, "INT96", leaf(parquetgo.Int96Type), sampleFixedBytes(12), convertInt96)
	checkColumn(t, "FLOAT", leaf(parquetgo.FloatType), sampleFloats[float32](1e-45), parquetgo.FloatValue)
	checkColumn(t, "DOUBLE", leaf(parquetgo.DoubleType), sampleFloats(5e-324), parquetgo.DoubleValue)
	checkColumn(t, "STRING", parquetgo.String(), sampleStrings(), convertString)
	checkColumn(t, "BYTE_ARRAY", leaf(parquetgo.ByteArrayType), sampleByteSlices(), parquetgo.ByteArrayValue)
	checkColumn(t, "UUID", parquetgo.UUID(), sampleFixedBytes(16), parquetgo.FixedLenByteArrayValue)
	checkColumn(t, "DECIMAL", parquetgo.Decimal(2, 20, parquetgo.FixedLenByteArrayType(9)), sampleFixedBytes(9),
		parquetgo.FixedLenByteArrayValue)
}

// checkColumn checks that lookups in a filter from parquet-go return parquet-go's results, and that adding
// the same values gives the same bytes.
func checkColumn[T parquet.Value](
	t *testing.T, name string, node parquetgo.Node, values []T, convert func(T) parquetgo.Value,
) {
	t.Run(name, func(t *testing.T) {
		var converted []parquetgo.Value
		for _, value := range values {
			converted = append(converted, convert(value))
		}
		data, file := writeColumn(t, node, converted[:memberCount])
		stored, parquetGoFilter := extractFirstFilter(data, file), file.RowGroups()[0].ColumnChunks()[0].BloomFilter()

		for level := range kerneltest.IterateLevels {
			f, found := must(parquet.Read[T](bytes.NewReader(stored))), make([]bool, len(values))
			f.ContainsBatch(values, found)
			for i, value := range values {
				if want := must(parquetGoFilter.Check(converted[i])); found[i] != want || f.Contains(value) != want {
					t.Fatalf("%v, value %v: ContainsBatch = %v, Contains = %v, want %v as from Check",
						level, value, found[i], f.Contains(value), want)
				}
			}

			f.Reset()
			single := f.Clone()
			f.AddBatch(values[:memberCount])
			for _, value := range values[:memberCount] {
				single.Add(value)
			}
			if !bytes.Equal(must(f.MarshalBinary()), stored) || !bytes.Equal(must(single.MarshalBinary()), stored) {
				t.Errorf("%v: MarshalBinary = %x after AddBatch and %x after Add, want parquet-go's %x",
					level, must(f.MarshalBinary()), must(single.MarshalBinary()), stored)
			}
		}
	})
}

// parquet-go has no FLOAT16, so the test writes its physical type.
func TestFloat16NegativeZeroMatchesZero(t *testing.T) {
	negativeZero := parquetgo.FixedLenByteArrayValue([]byte{0x00, 0x80})
	stored := extractFirstFilter(writeColumn(t, parquetgo.Leaf(parquetgo.FixedLenByteArrayType(2)),
		[]parquetgo.Value{negativeZero}))
	if f := must(parquet.Read[parquet.Float16](bytes.NewReader(stored))); !f.Contains(0) || f.Contains(0x0080) {
		t.Errorf("filter containing -0: Contains(+0) = %v, Contains(byte-swapped -0) = %v, want true, false",
			f.Contains(0), f.Contains(0x0080))
	}
}

func TestCompressedFilterIsRejected(t *testing.T) {
	var values []parquetgo.Value
	for _, value := range sampleInt64s() {
		// Duplicates leave the filter sparse, so that its compressed length varies.
		values = append(values, slices.Repeat([]parquetgo.Value{parquetgo.Int64Value(value)}, 8)...)
		data, file := writeColumn(t, parquetgo.Int(64), values, parquetgo.BloomFilterCompression(&parquetgo.Gzip))
		stored, parquetGoFilter := extractFirstFilter(data, file), file.RowGroups()[0].ColumnChunks()[0].BloomFilter()
		bitset := must(io.ReadAll(io.NewSectionReader(parquetGoFilter, 0, parquetGoFilter.Size())))

		var errs [4]error
		_, errs[0] = parquet.Read[int64](bytes.NewReader(stored))
		_, errs[1] = parquet.ReadAt[int64](bytes.NewReader(stored), 0)
		_, _, errs[2] = parquet.ViewStored[int64](stored)
		_, errs[3] = parquet.View[int64](bitset)
		if slices.ContainsFunc(errs[:], func(err error) bool { return !errors.Is(err, filters.ErrIncompatible) }) {
			t.Fatalf("gzip bitset of %d bytes: Read, ReadAt, ViewStored, View errors = %v, want ErrIncompatible",
				len(bitset), errs)
		}
		if len(bitset)%32 == 0 {
			return
		}
	}
	t.Errorf("len(bitset)%%32 = 0 for 0 of %d compressed bitsets, want at least 1", len(sampleInt64s()))
}
