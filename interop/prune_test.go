package interop

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/winnow/winnow/filters/parquet"
)

type (
	date int32
	uuid [16]byte
)

type order struct {
	ID       int64   `parquet:"id"`
	Customer string  `parquet:"customer"`
	City     string  `parquet:"city,dict"`
	Token    uuid    `parquet:"token,uuid"`
	Day      date    `parquet:"day,date"`
	Cents    int64   `parquet:"cents,decimal(2:18)"`
	Total    [9]byte `parquet:"total,decimal(2:20)"`
	Weight   float64 `parquet:"weight"`
}

var orderColumns = []string{"id", "customer", "city", "token", "day", "cents", "total", "weight"}

const rowGroupCount, rowsPerGroup = 12, 1500

// writeOrders uses parquet-go to write a file in which each column has a filter.
func writeOrders(t *testing.T, newFilter func(column string) parquetgo.BloomFilterColumn) []byte {
	t.Helper()
	r, orders := rand.New(rand.NewPCG(3, 4)), make([]order, rowGroupCount*rowsPerGroup)
	for i := range orders {
		orders[i] = order{
			ID: r.Int64(), Customer: fmt.Sprintf("%x@example.com", generateBytes(r, 2+r.IntN(20))),
			City:  fmt.Sprint("city ", i/100),
			Token: uuid(generateBytes(r, 16)), Day: date(i/10 - 500), Cents: r.Int64N(2e12) - 1e12,
			Total: [9]byte(append([]byte{0}, generateBytes(r, 8)...)), Weight: r.NormFloat64(),
		}
	}
	var columns []parquetgo.BloomFilterColumn
	for _, column := range orderColumns {
		columns = append(columns, newFilter(column))
	}
	var file bytes.Buffer
	err := parquetgo.Write(&file, orders, parquetgo.BloomFilters(columns...),
		parquetgo.MaxRowsPerRowGroup(rowsPerGroup), parquetgo.PageBufferSize(8<<10))
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func newParquetGoFilter(column string) parquetgo.BloomFilterColumn {
	return parquetgo.SplitBlockFilter(16, column)
}

func TestPruningHasNoFalseNegatives(t *testing.T) {
	data := writeOrders(t, newParquetGoFilter)
	checkPruning(t, data, "id", func(o order) int64 { return o.ID })
	checkPruning(t, data, "customer", func(o order) string { return o.Customer })
	checkPruning(t, data, "city", func(o order) string { return o.City })
	checkPruning(t, data, "token", func(o order) uuid { return o.Token })
	checkPruning(t, data, "day", func(o order) date { return o.Day })
	checkPruning(t, data, "cents", func(o order) int64 { return o.Cents })
	checkPruning(t, data, "total", func(o order) string { return string(o.Total[:]) })
	checkPruning(t, data, "weight", func(o order) float64 { return o.Weight })
}

// checkPruning runs queries of the form column IN (values), and compares the row
// groups that the filters select with those in which a full scan finds a row.
func checkPruning[T interface {
	parquet.Value
	comparable
}](t *testing.T, data []byte, column string, getValue func(order) T) {
	t.Run(column, func(t *testing.T) {
		reader, r := bytes.NewReader(data), rand.New(rand.NewPCG(5, 6))
		file := must(parquetgo.OpenFile(reader, reader.Size()))
		orders := must(parquetgo.Read[order](reader, reader.Size()))
		if len(file.RowGroups()) != rowGroupCount {
			t.Fatalf("len(file.RowGroups()) = %d, want %d", len(file.RowGroups()), rowGroupCount)
		}
		const queryCount = 40
		falsePositiveCount := 0
		for query := range queryCount {
			queryValues := make([]T, 1+query%10)
			for i := range queryValues {
				queryValues[i] = getValue(orders[r.IntN(len(orders))])
			}
			hashes := parquet.Hash(queryValues)
			for i, group := range file.Metadata().RowGroups {
				chunk := group.Columns[slices.Index(orderColumns, column)].MetaData
				selected := must(parquet.ReadAt[T](reader, chunk.BloomFilterOffset)).ContainsAny(hashes)
				view, size, err := parquet.ViewStored[T](data[chunk.BloomFilterOffset:])
				if err != nil || size != int(chunk.BloomFilterLength) {
					t.Fatalf("row group %d: ViewStored: size = %d, error = %v; want %d, nil",
						i, size, err, chunk.BloomFilterLength)
				}
				if got := view.ContainsAny(hashes); got != selected {
					t.Fatalf("row group %d: Bitset.ContainsAny(%v) = %t, want Filter's %t",
						i, queryValues, got, selected)
				}
				hasMatch := slices.ContainsFunc(orders[i*rowsPerGroup:][:rowsPerGroup], func(o order) bool {
					return slices.Contains(queryValues, getValue(o))
				})
				if hasMatch && !selected {
					t.Fatalf("row group %d contains one of %v, but ContainsAny = false, want true", i, queryValues)
				} else if selected && !hasMatch {
					falsePositiveCount++
				}
			}
		}
		if falsePositiveCount > queryCount*rowGroupCount/20 {
			t.Errorf("falsePositiveCount = %d in %d ContainsAny calls, want at most 5%%",
				falsePositiveCount, queryCount*rowGroupCount)
		}
	})
}

// A winnowFilter uses winnow to fill the bitset that parquet-go allocates and writes.
type winnowFilter struct {
	parquetgo.BloomFilterColumn
	valueCount *int // counts the values added through winnow
}

func (w winnowFilter) Encoding() encoding.Encoding { return winnowEncoding{valueCount: w.valueCount} }

type winnowEncoding struct {
	encoding.NotSupported
	valueCount *int
}

func addPage[T parquet.Value](e winnowEncoding, bitset []byte, page []T) ([]byte, error) {
	*e.valueCount += len(page)
	must(parquet.Wrap[T](bitset)).AddBatch(page)
	return bitset, nil
}

func (e winnowEncoding) EncodeInt32(bitset []byte, page []int32) ([]byte, error) {
	return addPage(e, bitset, page)
}

func (e winnowEncoding) EncodeInt64(bitset []byte, page []int64) ([]byte, error) {
	return addPage(e, bitset, page)
}

func (e winnowEncoding) EncodeDouble(bitset []byte, page []float64) ([]byte, error) {
	return addPage(e, bitset, page)
}

func (e winnowEncoding) EncodeByteArray(bitset, page []byte, offsets []uint32) ([]byte, error) {
	*e.valueCount += len(offsets) - 1
	parquet.AddOffsets(must(parquet.Wrap[[]byte](bitset)), page, offsets)
	return bitset, nil
}

func (e winnowEncoding) EncodeFixedLenByteArray(bitset, page []byte, width int) ([]byte, error) {
	*e.valueCount += len(page) / width
	parquet.AddFixed(must(parquet.Wrap[[]byte](bitset)), page, width)
	return bitset, nil
}

func TestParquetGoReadsFiltersThatWinnowFilled(t *testing.T) {
	counts := map[string]*int{}
	data := writeOrders(t, func(column string) parquetgo.BloomFilterColumn {
		counts[column] = new(int)
		return winnowFilter{newParquetGoFilter(column), counts[column]}
	})
	for column, count := range counts {
		if *count == 0 {
			t.Errorf("counts[%q] = 0, want winnowEncoding to receive at least 1 value", column)
		}
	}
	if !bytes.Equal(data, writeOrders(t, newParquetGoFilter)) {
		t.Errorf("writeOrders with winnow's filters (%d bytes) differs from that with parquet-go's (%d bytes)",
			len(data), len(writeOrders(t, newParquetGoFilter)))
	}

	for _, group := range must(parquetgo.OpenFile(bytes.NewReader(data), int64(len(data)))).RowGroups() {
		rows, chunks := group.Rows(), group.ColumnChunks()
		must(parquetgo.CopyRows(parquetgo.RowWriterFunc(func(rows []parquetgo.Row) (int, error) {
			for _, value := range slices.Concat(rows...) {
				if !must(chunks[value.Column()].BloomFilter().Check(value)) {
					t.Fatalf("column %s: parquet-go's Check(%v) = false, want true",
						orderColumns[value.Column()], value)
				}
			}
			return len(rows), nil
		}), rows))
		rows.Close()
	}
}
