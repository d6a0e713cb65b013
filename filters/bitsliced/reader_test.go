package bitsliced_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/internal/conformance"
)

// A hookedSource is a bytes.Reader that counts its reads and passes their results through afterRead, if that is set.
type hookedSource struct {
	data                 []byte
	afterRead            func(p []byte, n int, err error) (int, error)
	readCount, byteCount atomic.Int64
}

func (s *hookedSource) ReadAt(p []byte, offset int64) (int, error) {
	s.readCount.Add(1)
	s.byteCount.Add(int64(len(p)))
	n, err := bytes.NewReader(s.data).ReadAt(p, offset)
	if s.afterRead != nil {
		return s.afterRead(p, n, err)
	}
	return n, err
}

func newHookedReader(data []byte) (*bitsliced.Reader, *hookedSource) {
	source := &hookedSource{data: data}
	return conformance.Must(bitsliced.NewReader(source, int64(len(data)))), source
}

func TestReaderFetchesOnlyNeededRows(t *testing.T) {
	segments := newSegments(slices.Repeat([]int{10, 2000, 18_000}, 10)...)
	data := buildStored(t, 0.01, segments)
	r, source := newHookedReader(data)
	checkReads := func(operation string, wantReadCount, maxByteCount int) {
		t.Helper()
		readCount, byteCount := source.readCount.Swap(0), source.byteCount.Swap(0)
		if readCount != int64(wantReadCount) || byteCount > int64(maxByteCount) {
			t.Errorf("%s: readCount = %d, byteCount = %d; want %d and at most %d",
				operation, readCount, byteCount, wantReadCount, maxByteCount)
		}
	}
	checkReads("NewReader", 2, headerBytes+9*len(segments)+8)
	conformance.Must(r.AppendAll(t.Context(), nil))
	checkReads("AppendAll()", 0, 0)
	conformance.Must(r.AppendAny(t.Context(), nil, slices.Repeat(segments[0].keys[:1], 100)...))
	checkReads("AppendAny of 100 copies of a key", 4, len(data)/200)
	keys := slices.Concat(segments[0].keys[:2], segments[3].keys)
	conformance.Must(r.WithMaxReads(4).AppendAll(t.Context(), nil, keys...))
	checkReads("AppendAll of keys whose third rules out every segment", 12, len(data))
}

func TestReaderBoundsConcurrentReads(t *testing.T) {
	const latency = 20 * time.Millisecond
	segments := newSegments(500, 600)
	data := buildStored(t, 0.01, segments)
	for _, test := range []struct{ maxReads, queryCount, wantPeak, minRoundTrips, maxRoundTrips int }{
		{bitsliced.DefaultMaxReads, 1, 12, 1, 1}, {1, 1, 1, 12, 12}, {6, 4, 6, 8, 12},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, source := newHookedReader(data)
			r = r.WithMaxReads(test.maxReads)
			source.readCount.Store(0)
			source.afterRead = func(_ []byte, n int, err error) (int, error) {
				time.Sleep(latency)
				return n, err
			}
			start, results := time.Now(), make(chan error)
			for range test.queryCount {
				go func() { results <- extractError(r.AppendAll(t.Context(), nil, segments[0].keys[:3]...)) }()
			}
			synctest.Wait()
			if got := source.readCount.Load(); got != int64(test.wantPeak) {
				t.Errorf("%+v: readCount = %d, want %d", test, got, test.wantPeak)
			}
			for range test.queryCount {
				checkError(t, "AppendAll", <-results, nil)
			}
			// synctest's fake clock makes the round trip count exact.
			got := int(time.Since(start) / latency)
			if got < test.minRoundTrips || got > test.maxRoundTrips {
				t.Errorf("%+v: AppendAll round trip count = %d, want %d to %d",
					test, got, test.minRoundTrips, test.maxRoundTrips)
			}
		})
	}
}

func TestReaderStopsWhenContextEnds(t *testing.T) {
	segments := newSegments(500)
	data := buildStored(t, 0.01, segments)
	synctest.Test(t, func(t *testing.T) {
		r, source := newHookedReader(data)
		r = r.WithMaxReads(2)
		source.readCount.Store(0)
		unblocked := make(chan struct{})
		source.afterRead = func(_ []byte, n int, err error) (int, error) {
			<-unblocked
			return n, err
		}
		// The first query times out in its reads, and the second while those reads occupy all of readSlots.
		for range 2 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			got, err := r.AppendAll(ctx, []uint64{7}, segments[0].keys...)
			checkError(t, "AppendAll", err, context.DeadlineExceeded)
			checkIDs(t, "AppendAll", got, []uint64{7})
			checkError(t, "AppendAny after the deadline", extractError(r.AppendAny(ctx, nil)), context.DeadlineExceeded)
			cancel()
		}
		close(unblocked)
		synctest.Wait()
		if got := source.readCount.Load(); got != 2 {
			t.Errorf("readCount = %d, want 2", got)
		}
		checkIDs(t, "AppendAll", conformance.Must(r.AppendAll(t.Context(), nil, segments[0].keys[0])), []uint64{0})
	})
}

func TestReaderFollowsReaderAtContract(t *testing.T) {
	segments, errNetwork := newSegments(500), errors.New("connection reset")
	data := buildStored(t, 0.01, segments)
	errClosedConnection := fmt.Errorf("GET: %w", io.EOF) // as net/http reports a missing response
	for _, test := range []struct {
		missingBytes int
		err, want    error
	}{
		{0, io.EOF, nil},
		{1, io.EOF, filters.ErrCorrupt},
		{1, nil, filters.ErrCorrupt},
		{1, errNetwork, errNetwork},
		{0, errNetwork, errNetwork},
		{1, errClosedConnection, errClosedConnection},
		{1, io.ErrUnexpectedEOF, io.ErrUnexpectedEOF}, // as net/http reports an interrupted body
	} {
		r, source := newHookedReader(data)
		source.afterRead = func(_ []byte, n int, _ error) (int, error) { return n - test.missingBytes, test.err }
		for operation, err := range map[string]error{
			"NewReader": extractError(bitsliced.NewReader(source, int64(len(data)))),
			"AppendAll": extractError(r.AppendAll(t.Context(), nil, segments[0].keys[0])),
		} {
			checkError(t, fmt.Sprintf("%s, %+v", operation, test), err, test.want)
			if test.want != filters.ErrCorrupt && errors.Is(err, filters.ErrCorrupt) {
				t.Errorf("%s, %+v: error = %v, want a ReadAt error that does not match ErrCorrupt",
					operation, test, err)
			}
		}
	}
}

func TestDamageIsAnErrorOrIsNotRead(t *testing.T) {
	segments := newSegments(20, 0, 300)
	valid, key := buildStored(t, 0.31, segments), segments[2].keys[0]
	want, errorCount := conformance.Must(bitsliced.View(valid)).AppendAll(nil, key), 0
	for i := range valid {
		data := slices.Clone(valid)
		data[i] ^= 1 << (i % 8)
		_, err := bitsliced.View(data)
		checkError(t, fmt.Sprint("View with a flipped bit in byte ", i), err, filters.ErrCorrupt)
		r, err := newBytesReader(data)
		var got []uint64
		if err == nil {
			got, err = r.AppendAll(t.Context(), nil, key)
		}
		if err == nil {
			checkIDs(t, fmt.Sprint("AppendAll with a flipped bit in byte ", i), got, want)
			continue
		}
		checkError(t, fmt.Sprint("a flipped bit in byte ", i), err, filters.ErrCorrupt)
		errorCount++
	}
	const rowBytes = 1 + 4
	if wantCount := headerBytes + 9*len(segments) + 8 + rowBytes; errorCount != wantCount {
		t.Errorf("errorCount = %d byte offsets with ErrCorrupt, want %d, the number of bytes read",
			errorCount, wantCount)
	}
}

func TestReaderDetectsChangedSource(t *testing.T) {
	segments := newSegments(500)
	data := buildStored(t, 0.01, segments)
	const rowBytes = 1 + 4
	for description, changed := range map[string][]byte{
		"another index of the same shape": buildStored(t, 0.01, []testSegment{{0, generateAbsentKeys(500)}}),
		"rows shifted by one":             data[rowBytes:],
		"zeros":                           make([]byte, len(data)),
		"truncation":                      data[:len(data)/2],
	} {
		r, source := newHookedReader(data)
		source.data = changed
		checkError(t, description, extractError(r.AppendAll(t.Context(), nil, segments[0].keys[0])), filters.ErrCorrupt)
	}
}

func TestTruncatedHTTPObjectIsCorrupt(t *testing.T) {
	if testing.Short() {
		t.Skip("starts HTTP servers")
	}
	data := buildStored(t, 0.01, newSegments(500))
	for _, size := range []int{headerBytes / 2, len(data) / 2, len(data) - 8} {
		server, source := serveBytes(data[:size])
		_, err := bitsliced.NewReader(source, int64(len(data)))
		checkError(t, fmt.Sprint("NewReader of the first ", size, " bytes"), err, filters.ErrCorrupt)
		server.Close()
	}
}
