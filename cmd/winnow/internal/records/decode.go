package records

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// FilterMagic starts every stored filter. See docs/format.md.
	FilterMagic = "WNNW"

	// textCheckBytes is the length of the input prefix that is checked for NUL bytes.
	textCheckBytes = 4096

	replacementCharacter = "\ufffd"
)

var (
	errUndecodable  = errors.New("invalid byte sequence for the input's encoding: corrupt input or wrong --encoding")
	errMixedEndings = errors.New("mixed line endings: found LF, expected CR as in the first line")
)

// decodeInput returns the text in r: decompressed, converted to UTF-8 if a byte-order mark or f.Encoding names another
// encoding, and with CR converted to LF if its lines end in CR. Without a conversion all other bytes are unchanged,
// even invalid UTF-8.
func (f *Format) decodeInput(r io.Reader) (io.Reader, error) {
	if f.Binary {
		return r, nil
	}
	text, err := decompressInput(peekFirstLine(r))
	if err != nil {
		return nil, err
	}
	if source := chooseEncoding(text.start, f.Encoding); source != nil {
		text = peekFirstLine(transform.NewReader(text, newStrictDecoder(source)))
	}
	if err := checkText(text.start); err != nil {
		return nil, err
	}
	hasInnerCR := bytes.IndexByte(bytes.TrimSuffix(text.start, []byte("\r")), '\r') >= 0
	if hasInnerCR && bytes.IndexByte(text.start, '\n') < 0 {
		return crReader{text}, nil
	}
	return text, nil
}

// chooseEncoding returns the encoding that a byte-order mark at start names, or
// else declared. It returns nil for input that needs no conversion.
func chooseEncoding(start []byte, declared encoding.Encoding) encoding.Encoding {
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return nil
	}
	return declared
}

// A strictDecoder returns an error where its Transformer substitutes U+FFFD for invalid bytes, because the substitution
// would map distinct values to the same key.
type strictDecoder struct {
	transform.Transformer
	encodedReplacement []byte // U+FFFD in the source encoding; empty if it is not encodable
}

func newStrictDecoder(source encoding.Encoding) strictDecoder {
	encodedReplacement, _ := source.NewEncoder().Bytes([]byte(replacementCharacter))
	return strictDecoder{source.NewDecoder(), encodedReplacement}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	substitutionCount := bytes.Count(dst[:nDst], []byte(replacementCharacter))
	if substitutionCount > 0 && len(d.encodedReplacement) > 0 {
		substitutionCount -= bytes.Count(src[:nSrc], d.encodedReplacement)
	}
	if substitutionCount > 0 {
		return bytes.Index(dst, []byte(replacementCharacter)), nSrc, &lineError{cause: errUndecodable}
	}
	return nDst, nSrc, err
}

// checkText returns an error if start, the input's prefix, contains NUL bytes. One NUL
// is allowed if there is also a line ending.
func checkText(start []byte) error {
	start = start[:min(len(start), textCheckBytes)]
	nulCount, hasLines := bytes.Count(start, []byte{0}), bytes.ContainsAny(start, "\r\n")
	switch {
	case nulCount == 0 || nulCount == 1 && hasLines:
		return nil
	case bytes.HasPrefix(start, []byte(FilterMagic)):
		return ErrFilter
	case hasLines:
		return ErrNotText
	}
	return ErrNULSeparated
}

// A peekedReader is a stream whose first bytes are buffered in start but not yet consumed.
type peekedReader struct {
	io.Reader
	start []byte // valid until the first Read
}

// peekFirstLine reads up to the first LF or readBytes, and buffers any further bytes of the same read. It adds no
// latency to any line, at any input rate.
func peekFirstLine(r io.Reader) peekedReader {
	buffered := bufio.NewReaderSize(r, readBytes)
	for searched := 0; ; {
		start, err := buffered.Peek(searched + 1)
		if err != nil {
			// Peek has consumed the read error, and a terminal returns EOF only once.
			return peekedReader{io.MultiReader(bytes.NewReader(start), failingReader{err}), start}
		}
		start, _ = buffered.Peek(buffered.Buffered())
		if len(start) == readBytes || bytes.IndexByte(start[searched:], '\n') >= 0 {
			return peekedReader{buffered, start}
		}
		searched = len(start)
	}
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }

// A crReader converts the CR line endings of classic Mac OS to LF.
type crReader struct{ source io.Reader }

func (r crReader) Read(p []byte) (int, error) {
	n, err := r.source.Read(p)
	for i, c := range p[:n] {
		switch c {
		case '\r':
			p[i] = '\n'
		case '\n':
			return i, errMixedEndings
		}
	}
	return n, err
}
