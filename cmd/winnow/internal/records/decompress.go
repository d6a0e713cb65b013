package records

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// pzstdMagic starts the skippable frame that pzstd writes before each frame.
	pzstdMagic = "\x50\x2a\x4d\x18"

	// maxZstdWindowBytes equals the default window size limit of the zstd command.
	maxZstdWindowBytes = 128 << 20
)

// decompressInput returns the contents of input if it is gzip or zstd, or else input.
func decompressInput(input peekedReader) (peekedReader, error) {
	switch {
	case bytes.HasPrefix(input.start, []byte(gzipMagic)):
		return peekFirstLine(decompressor{"gzip", &gzipReader{source: bufio.NewReader(input)}}), nil
	case bytes.HasPrefix(input.start, []byte(zstdMagic)), bytes.HasPrefix(input.start, []byte(pzstdMagic)):
		// With a concurrency of 1 the decoder starts no goroutine, and needs no Close.
		decoder, err := zstd.NewReader(input,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
		if err != nil {
			return peekedReader{}, err
		}
		return peekFirstLine(decompressor{"zstd", decoder}), nil
	}
	return input, nil
}

// A decompressor adds formatName to its reader's errors.
type decompressor struct {
	formatName string
	reader     io.Reader
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.reader.Read(p)
	switch {
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("the zstd window size exceeds the limit of %d MiB: decompress with zstd --long=31 -dc",
			maxZstdWindowBytes>>20)
	case err != nil && err != io.EOF:
		err = fmt.Errorf("truncated or corrupt %s data: %w", d.formatName, err)
	}
	return n, err
}

// A gzipReader reads the members of a gzip stream. Unlike gzip.Reader alone, it
// accepts the zero bytes with which tapes and block devices pad a member.
type gzipReader struct {
	source   *bufio.Reader
	member   gzip.Reader
	inMember bool
}

func (r *gzipReader) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !r.inMember {
			err = r.startMember()
			continue
		}
		n, err = r.member.Read(p)
		if err == io.EOF {
			r.inMember, err = false, nil
		}
	}
	return n, err
}

// startMember begins reading the next gzip member. It returns io.EOF if only zero padding remains.
func (r *gzipReader) startMember() error {
	for {
		next, err := r.source.ReadByte()
		if err != nil {
			return err
		}
		if next != 0 {
			break
		}
	}
	if err := errors.Join(r.source.UnreadByte(), r.member.Reset(r.source)); err != nil {
		return err
	}
	r.member.Multistream(false)
	r.inMember = true
	return nil
}
