package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/klauspost/compress/zstd"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
)

const byteOrderMark = "\ufeff"

func encodeUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(byteOrderMark + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func compressGzip(text string) string {
	var compressed strings.Builder
	w := gzip.NewWriter(&compressed)
	io.WriteString(w, text)
	w.Close()
	return compressed.String()
}

func compressZstd(t *testing.T, text string) string {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoder.EncodeAll([]byte(text), nil))
}

func TestEncodingsAndLineEndingsGiveTheSameKeys(t *testing.T) {
	// U+010A contains the byte of an LF in UTF-16.
	clean := "naïve\n\n two words \n\u010a\ufffd\n" + makeNumberedLines("𝄞", 1000)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	want := buildFilterBytes(t, clean)
	path := writeFile(t, filepath.Join(t.TempDir(), "filter"), want)
	for name, text := range map[string]string{
		"CRLF":             windows,
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"gzip":             compressGzip(clean),
		"gzip in members":  compressGzip(clean[:3]) + compressGzip("") + compressGzip(clean[3:]),
		"padded gzip":      compressGzip(clean[:3]) + "\x00" + compressGzip(clean[3:]) + strings.Repeat("\x00", 5000),
		"marks in gzip":    compressGzip(byteOrderMark+clean[:7]) + compressGzip(byteOrderMark+clean[7:]),
		"marks after cat":  byteOrderMark + clean[:7] + byteOrderMark + byteOrderMark + clean[7:] + byteOrderMark,
		"UTF-16 after cat": encodeUTF16(binary.LittleEndian, clean[:7]) + encodeUTF16(binary.LittleEndian, clean[7:]),
		"zstd in frames":   compressZstd(t, clean[:3]) + compressZstd(t, clean[3:]),
		"pzstd":            "P*M\x18\x04\x00\x00\x00size" + compressZstd(t, windows),
		"gzip of UTF-16":   compressGzip(encodeUTF16(binary.LittleEndian, windows)),
		"UTF-8 mark":       byteOrderMark + windows,
		"UTF-16LE":         encodeUTF16(binary.LittleEndian, windows),
		"UTF-16BE":         encodeUTF16(binary.BigEndian, clean),
		"no last newline":  strings.TrimSuffix(windows, "\r\n"),
	} {
		if got := buildFilterBytes(t, text); got != want {
			t.Errorf("build of %s input = %.64x (%d bytes), want %.64x (%d bytes)",
				name, got, len(got), want, len(want))
		}
		second := writeFile(t, filepath.Join(t.TempDir(), "text"), text)
		if got, want := runExpectingSuccess(t, text, "query", path, "-", second), clean+clean; got != want {
			t.Errorf("query of %s input: output = %.80q (%d bytes), want %.80q (%d bytes)",
				name, got, len(got), want, len(want))
		}
	}
}

func TestOtherBytesPassUnchanged(t *testing.T) {
	const text = "\xffcaf\xe9\n\x00\x80\xc3\na\rb\nc" + byteOrderMark + "\n"
	empty := writeFile(t, filepath.Join(t.TempDir(), "filter"), buildFilterBytes(t, ""))
	for _, mark := range []string{"", byteOrderMark} {
		if got := runExpectingSuccess(t, mark+text, "query", "-v", empty); got != text {
			t.Errorf("query -v with byte-order mark %q: output = %q, want %q", mark, got, text)
		}
	}
}

func TestLineLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: reads lines of 16 MiB")
	}
	t.Chdir(t.TempDir())
	longest := strings.Repeat("x", records.MaxBytes)
	runExpectingSuccess(t, "a\n"+longest+"\r\nb\n", "build", "-o", "filter")
	before := readFile(t, "filter")
	if got, want := runExpectingSuccess(t, longest, "query", "filter"), longest+"\n"; got != want {
		t.Errorf("query of the longest line: output = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), want, len(want))
	}
	writeFile(t, "first", "a\nb\n")
	runExpectingError(t, "standard input: line 20001: the record is longer than the limit of 16 MiB",
		makeNumberedLines("line", 20_000)+longest+"x\n", "build", "-o", "filter", "first", "-")
	if got := readFile(t, "filter"); got != before {
		t.Errorf("output file after build of a line above records.MaxBytes = %.64x (%d bytes), want %.64x (%d bytes)",
			got, len(got), before, len(before))
	}
}

func TestTextWithAFileSignatureIsAccepted(t *testing.T) {
	for _, text := range []string{
		"MZ\nZA\n", "MZ\x01Mozambique\x011\n", "WNNW\nWNYC\n", "BZh\n", "a\x00b\n", "\x1b[1m\x1b[0m\n", "\x1f\n",
	} {
		if got := runExpectingSuccess(t, text, "dedup", "-r", "1e-6"); got != text {
			t.Errorf("dedup output = %q, want %q", got, text)
		}
	}
}

func TestNonTextInputIsRejected(t *testing.T) {
	t.Chdir(t.TempDir())
	text := makeNumberedLines("line", 100)
	var zipped, tarred strings.Builder
	zipWriter := zip.NewWriter(&zipped)
	member, _ := zipWriter.Create("list")
	io.WriteString(member, text)
	zipWriter.Close()
	tarWriter := tar.NewWriter(&tarred)
	tarWriter.WriteHeader(&tar.Header{Name: "list", Size: int64(len(text))})
	io.WriteString(tarWriter, text)
	tarWriter.Close()
	randomBytes := make([]byte, 2000)
	rand.NewChaCha8([32]byte{}).Read(randomBytes)
	filter, compressed := buildFilterBytes(t, "a\n", "-n", "1000"), compressGzip(text)
	writeFile(t, "filter", filter)

	for _, c := range []struct{ content, want string }{
		{filter, "a winnow filter, not lines of text\nTo combine filters"},
		{compressGzip(filter), "a winnow filter"},
		{zipped.String(), "NUL bytes"},
		{compressGzip(tarred.String()), "NUL bytes"},
		{compressGzip(compressed), "NUL bytes"},
		{"\xfd7zXZ\x00\x00\x04\xe6\xd6\xb4\x46", "NUL bytes"},
		{"BZh91AY&SY\x63\x3e\xd6\xe2\x00\x00\x00\xc1", "NUL bytes"},
		{compressZstd(t, text)[:30], "truncated or corrupt zstd"},
		{"\x28\xb5\x2f\xfd\x00\x90\x11\x00\x00a\n", "the zstd window size exceeds the limit of 128 MiB"},
		{encodeUTF16(binary.LittleEndian, "a\ncaf") + "\xe0\xdc\n\x00", "line 2: invalid byte sequence"},
		{encodeUTF16(binary.BigEndian, "a\nb\n") + "\x00", "line 3: invalid byte sequence"},
		{string(randomBytes), "NUL bytes"},
		{encodeUTF16(binary.LittleEndian, text)[2:], "NUL bytes"},
		{encodeUTF16(binary.LittleEndian, "日本語の\n上下です\n")[2:], "NUL bytes"},
		{encodeUTF16(binary.BigEndian, "日本語の\n上下です\n")[2:], "NUL bytes"},
		{encodeUTF16(binary.BigEndian, "a\n")[2:], "NUL bytes"},
		{"\xff\xfe\x00\x00a\x00\x00\x00\n\x00\x00\x00", "NUL bytes"},
		{"./some/file\x00./another/file\x00", "NUL bytes"},
		{compressed[:5], "truncated or corrupt gzip"},
		{compressed[:len(compressed)/2], "truncated or corrupt gzip"},
		{compressed[:len(compressed)-1], "truncated or corrupt gzip"},
		{compressed + compressed[:12], "truncated or corrupt gzip"},
		{compressed + "more text\nand more\n", "truncated or corrupt gzip"},
		{strings.Repeat("a\r", 40_000) + "b\n", "mixed line endings"},
	} {
		writeFile(t, "input", c.content)
		for _, command := range []string{"build -o filter", "query filter", "add filter", "dedup -r 1e-6"} {
			runExpectingError(t, "input: "+c.want, "", strings.Fields(command+" input")...)
		}
		runExpectingError(t, "standard input: "+c.want, c.content, "build", "-o", "filter")
	}
	if got := readFile(t, "filter"); got != filter {
		t.Errorf("filter file after commands that rejected non-text input = %.64x (%d bytes), want %.64x (%d bytes)",
			got, len(got), filter, len(filter))
	}
	const fields = "\x00\x00\x00\x00\n\x1f\x8b\n"
	if got := runExpectingSuccess(t, fields, "dedup", "-r", "1e-6", "--binary"); got != fields {
		t.Errorf("dedup --binary: output = %q, want %q", got, fields)
	}
}

func TestTruncatedGzipGivesNoPartialLine(t *testing.T) {
	text := makeNumberedLines("line", 5000)
	compressed := compressGzip(text)
	out := runExpectingError(t, "truncated", compressed[:len(compressed)/2], "dedup", "-r", "1e-8").out
	if out == "" || !strings.HasPrefix(text, out) {
		t.Errorf("dedup output of truncated gzip has %d bytes and ends in %q, want a non-empty prefix of the input",
			len(out), out[max(len(out)-20, 0):])
	}
}

func TestNULSeparatedErrorDoesNotSuggestBinary(t *testing.T) {
	r := runExpectingError(t, `tr '\0' '\n'`, "./a\x00./b\x00", "dedup", "-r", "1e-6")
	if strings.Contains(r.err, "--binary") {
		t.Errorf("dedup stderr = %q, want no mention of --binary", r.err)
	}
	runExpectingError(t, "For NUL-separated records, use tr", "./a\nb\x00./c\x00", "dedup", "-r", "1e-6")
}

func TestEncoding(t *testing.T) {
	const dedup = "dedup -r 1e-6 --skip-missing "
	for _, c := range []struct{ flags, input, want string }{
		{"--csv -f name", "name,n\ncaf\xe9,1\n", "name,n\ncafé,1\n"},
		{"--csv -f 2", "1,\"caf\xe9\"\n", "1,\"café\"\n"},
		{"--csv -f année", "ann\xe9e\ncaf\xe9\n", "année\ncafé\n"},
		{"--json a", "{\"a\":\"caf\xe9\"}\n", "{\"a\":\"café\"}\n"},
		{"--json a", "{\"a\":\"\\u0063af\xe9\"}\n", "{\"a\":\"\\u0063afé\"}\n"},
	} {
		runExpectingError(t, "not valid UTF-8\nGive the input's encoding with --encoding NAME",
			c.input, strings.Fields(dedup+c.flags)...)
		flags := c.flags + " --encoding windows-1252"
		if got := runExpectingSuccess(t, c.input, strings.Fields(dedup+flags)...); got != c.want {
			t.Errorf("dedup %s: output = %q, want %q", flags, got, c.want)
		}
		if got, want := buildFilterBytes(t, c.input, strings.Fields(flags)...),
			buildFilterBytes(t, "café\n"); got != want {
			t.Errorf("build %s = %.64x (%d bytes), want %.64x (%d bytes)", flags, got, len(got), want, len(want))
		}
	}
	for _, c := range []struct{ flags, input, wantKey string }{
		{"--csv -f 1", "a,caf\xe9\n", "a"},
		{"--csv -f 2 --binary", "a,caf\xe9\n", "caf\xe9"},
		{"-f 2", "a caf\xe9\n", "caf\xe9"},
		{"--encoding cp1252", byteOrderMark + "café\n", "café"},
		{"--encoding shift_jis", "\x95\x5c\n", "表"},
		{"--encoding utf-16be", encodeUTF16(binary.BigEndian, "café\n")[2:], "café"},
	} {
		if got, want := buildFilterBytes(t, c.input, strings.Fields(c.flags)...),
			buildFilterBytes(t, c.wantKey); got != want {
			t.Errorf("build %s of %q = %.64x (%d bytes), want %.64x (%d bytes)",
				c.flags, c.input, got, len(got), want, len(want))
		}
	}
	runExpectingError(t, "line 2: invalid byte sequence", "a\n\x95\n", "build", "-o", "-", "--encoding", "shift_jis")
}
