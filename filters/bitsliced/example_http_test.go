package bitsliced_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
)

// A rangeReader is an io.ReaderAt that makes an HTTP range request for each read.
type rangeReader struct {
	client *http.Client
	url    string
}

func (r rangeReader) ReadAt(p []byte, offset int64) (int, error) {
	request, err := http.NewRequest(http.MethodGet, r.url, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", offset, offset+int64(len(p))-1))
	response, err := r.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return 0, io.EOF
	} else if response.StatusCode != http.StatusPartialContent {
		return 0, fmt.Errorf("GET %s: status %s, want 206 Partial Content", r.url, response.Status)
	}
	n, err := io.ReadFull(response.Body, p)
	if err != nil && int64(n) == response.ContentLength {
		return n, io.EOF // The response is complete, so the object ends inside the range.
	} else if err == io.EOF {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// serveBytes starts an HTTP server that simulates an object store.
func serveBytes(data []byte) (server *httptest.Server, source rangeReader) {
	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "index.winnow", time.Time{}, bytes.NewReader(data))
	}))
	client := server.Client()
	client.Timeout = time.Minute // A context cancels a query, but not its ReadAt calls.
	client.Transport.(*http.Transport).MaxIdleConnsPerHost = bitsliced.DefaultMaxReads
	return server, rangeReader{client, server.URL}
}

// A Reader searches an index in object storage without downloading it.
func ExampleReader() {
	index, err := sealSegments(map[uint64]string{7: "GET /cart 200", 8: "POST /pay 502", 9: "POST /pay 200"})
	if err != nil {
		log.Fatal(err)
	}
	data, err := index.MarshalBinary()
	if err != nil {
		log.Fatal(err)
	}
	server, source := serveBytes(data)
	defer server.Close()

	reader, err := bitsliced.NewReader(source, int64(len(data)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reader.AppendAll(context.Background(), nil, filters.Key("/pay"), filters.Key("502")))
	// Output: [8] <nil>
}
