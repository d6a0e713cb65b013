package records

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/json/jsontext"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/winnow/winnow/filters"
)

// readRecords returns the records and keys of text, up to any error. It requires the same result for every read size.
func readRecords(t *testing.T, format Format, text string) (records []string, keys []uint64, err error) {
	t.Helper()
	for i, wrapReader := range []func(io.Reader) io.Reader{
		iotest.DataErrReader, iotest.OneByteReader, iotest.HalfReader,
	} {
		var gotRecords []string
		var gotKeys []uint64
		open := func() (io.ReadCloser, error) { return io.NopCloser(wrapReader(strings.NewReader(text))), nil }
		_, gotErr := format.ForEachBatch(t.Context(), []Input{{"text", open}}, func(b Batch) error {
			for _, record := range b.Records {
				gotRecords = append(gotRecords, strings.Clone(record))
			}
			gotKeys = append(gotKeys, b.Keys...)
			return nil
		})
		if i == 0 {
			records, keys, err = gotRecords, gotKeys, gotErr
		} else if !slices.Equal(gotRecords, records) || !slices.Equal(gotKeys, keys) ||
			(gotErr == nil) != (err == nil) {
			t.Fatalf("ForEachBatch(%q) with reader %d: records, keys, error = %q, %#x, %v; want %q, %#x, %v",
				text, i, gotRecords, gotKeys, gotErr, records, keys, err)
		}
	}
	return records, keys, err
}

func scanLines(text string) (lines []string) {
	scanner := bufio.NewScanner(strings.NewReader(text))
	scanner.Buffer(nil, MaxBytes)
	for scanner.Scan() {
		lines = append(lines, scanner.Text())
	}
	return lines
}

func requireKeys(t *testing.T, got []uint64, values []string) {
	t.Helper()
	if !slices.Equal(got, filters.AppendKeys(nil, values)) {
		t.Fatalf("keys = %#x, want AppendKeys(nil, %q) = %#x", got, values, filters.AppendKeys(nil, values))
	}
}

// FuzzLines compares line splitting with bufio.ScanLines.
func FuzzLines(f *testing.F) {
	for _, seed := range []string{"", "\n", "a", "a\r", "\r\n\r\r\n", "one\ntwo\r\n\nthree"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := scanLines(text)
		got, keys, err := readRecords(t, Format{Binary: true}, text)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("readRecords(%q) = %q, %v; want %q, nil", text, got, err, want)
		}
		requireKeys(t, keys, want)
	})
}

// FuzzFields compares this package's field splitting with that of package strings.
func FuzzFields(f *testing.F) {
	f.Add(" a\tb  c \n\n \nd\n", uint8(1), "")
	f.Add("0123456789\x01\xa0abcdefg\t0123456 01234567 z\n", uint8(2), "")
	f.Add("a::b:::c\n::\n", uint8(2), "::")
	f.Add("\t\n \n", uint8(0), "\t")
	f.Fuzz(func(t *testing.T, text string, index uint8, delimiter string) {
		index %= 4
		format := Format{Delimiter: delimiter, SkipMissing: true, Binary: true}
		format.Fields = []Field{{Number: int(index) + 1}}
		var want []string
		recordCount, skipCount := 0, 0
		for _, line := range scanLines(text) {
			fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
			if delimiter != "" && (len(fields) > 0 || delimiter == "\t" && strings.Contains(line, "\t")) {
				fields = strings.Split(line, delimiter)
			}
			if len(fields) > int(index) {
				want, recordCount = append(want, fields[index]), recordCount+1
			} else if len(fields) > 0 {
				skipCount++
			}
		}
		records, keys, err := readRecords(t, format, text)
		wantErr := recordCount == 0 && skipCount > 0
		if len(records) != recordCount || (err != nil) != wantErr {
			t.Fatalf("readRecords(%q) with field %d, delimiter %q = %q, %v; want %d records, wantErr = %t",
				text, index+1, delimiter, records, err, recordCount, wantErr)
		}
		requireKeys(t, keys, slices.DeleteFunc(want, func(value string) bool { return value == "" }))
	})
}

// FuzzCSV compares this package's records and fields with those of encoding/csv.
func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\n\n,\n", "\"a\"\"\n\",\"b\r\nc\"\nd,\"\"", "a,b\"\nc,d\n", "a,\"b\n", "a,\"b\"c\n", "a\n",
		"a,  \" b\n\", c\n",
	} {
		f.Add(seed)
	}
	// encoding/csv also trims the first field and other white space, and has no sep= line.
	differs := regexp.MustCompile(`(?mi)^ |[\t\v\f\x{85}\x{A0}\x{1680}-\x{3000}]|, *\r|^\r|ep=`)
	f.Fuzz(func(t *testing.T, text string) {
		format := Format{CSV: true, Fields: []Field{{Number: 2}}, Delimiter: ",", SkipMissing: true, Binary: true}
		_, keys, err := readRecords(t, format, text)
		if differs.MatchString(text) {
			return
		}
		reader := csv.NewReader(strings.NewReader(text))
		reader.FieldsPerRecord, reader.TrimLeadingSpace = -1, true
		var want []string
		fields, wantErr := reader.Read()
		for ; wantErr == nil; fields, wantErr = reader.Read() {
			if len(fields) >= 2 && fields[1] != "" {
				want = append(want, fields[1])
			}
		}
		if wantErr != io.EOF {
			keys = keys[:min(len(keys), len(want))] // This package may continue after malformed quoting.
		} else if err != nil && len(want) > 0 {
			t.Fatalf("readRecords(%q): error = %v, want nil: encoding/csv parsed the values %q", text, err, want)
		}
		requireKeys(t, keys, want)
	})
}

// FuzzPreamble requires headers, titles, comments and byte-order marks to give the same records for every read size.
func FuzzPreamble(f *testing.F) {
	for i, seed := range []string{
		"sep=;\ntitle;;\n\nn; \"id\"\n1; 2\n", "a;b,c\n;\n1;2\n", "title,,\n,,\na,b,c\n", "# \"\nid # x\n\"#\n\" #\"\n",
		"x\n\ufeffid,b\n\ufeff\ufeff\"1\",2", "[\n{\"id\":\"\\\"#\"} # x\n",
	} {
		for formatIndex := range 4 {
			f.Add(seed, uint8(formatIndex), i >= 3)
		}
	}
	formats := []Format{
		{CSV: true, Fields: []Field{{Name: "id"}}},
		{CSV: true, Fields: []Field{{Number: 2}, {Number: 1}}, Header: true},
		{Paths: []Path{{"id", []step{{"id", -1}}}}, SkipMissing: true},
		{Header: true},
	}
	f.Fuzz(func(t *testing.T, text string, formatIndex uint8, hasComments bool) {
		format := formats[int(formatIndex)%len(formats)]
		if hasComments {
			format.Comment = "#"
		}
		// The length of the prefix checked for NUL bytes depends on the read size.
		format.Binary = strings.ContainsRune(text, 0) || !utf8.ValidString(text)
		records, _, _ := readRecords(t, format, text)
		for _, record := range records {
			if !format.Binary && strings.HasPrefix(record, byteOrderMark) {
				t.Fatalf("readRecords(%q) with format %+v returned record %q, want no leading byte-order mark",
					text, format, record)
			}
		}
	})
}

// FuzzFullRows compares parseFullRows with the general path, which is forced by a Format.Comment that is absent from
// the input.
func FuzzFullRows(f *testing.F) {
	for number := range uint8(4) {
		f.Add("a,b,c\n1,2,3\r\n4, 5,\n,,6\na,b,c\n7,\"8\",9\n0,1\n2,3,4\n5,6,7,8\n", number)
		f.Add("sep=,\na,b\n1,a\nsep=,\n\"a\",b\nb,a\n", number)
	}
	f.Fuzz(func(t *testing.T, text string, number uint8) {
		if strings.Contains(text, "#") {
			t.Skip()
		}
		format := Format{CSV: true, Header: true, Delimiter: ",", SkipMissing: true, Binary: true}
		format.Fields = []Field{{Number: int(number%4) + 1}}
		records, keys, err := readRecords(t, format, text)
		format.Comment = "#"
		wantRecords, wantKeys, wantErr := readRecords(t, format, text)
		if !slices.Equal(records, wantRecords) || !slices.Equal(keys, wantKeys) || (err == nil) != (wantErr == nil) {
			t.Fatalf("readRecords(%q) with field %d = %q, %#x, %v; want %q, %#x, %v",
				text, number%4+1, records, keys, err, wantRecords, wantKeys, wantErr)
		}
	})
}

// FuzzJSON compares findJSONValue's validation and lookup with encoding/json, which also selects the last of duplicate
// names.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":{"1":2},"a":[0,-1.5e+3]}`, `{"a":[0,1],"\u0061":{}}`, ` {"a" : {"1":"\ud83d\ude00\n"}} `,
		`{"a":[1,null],}`,
		`{"a":[01]}`, `"\u12g4"`, `{"a":[true,false]} 1`, `[1.e1]`, `{1:2}`, `"\x"`, "\"\t\"", `{"a":{"1":"\udce9"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, document string) {
		got, isValid := findJSONValue(document, []step{{"a", -1}, {"1", 1}})
		if isValid != json.Valid([]byte(document)) {
			t.Fatalf("findJSONValue(%q): isValid = %v, but json.Valid = %v", document, isValid, !isValid)
		}
		if !isValid {
			describeInvalidJSON(document) // must not panic
			return
		}
		want := jsontext.Value(document)
		for _, name := range []string{"a", "1"} {
			var members map[string]jsontext.Value
			var elements []jsontext.Value
			index, err := strconv.Atoi(name)
			if json.Unmarshal(want, &elements) == nil && err == nil && index < len(elements) {
				want = elements[index]
				continue
			}
			json.Unmarshal(want, &members) // A non-object value has no members.
			want = members[name]
		}
		if got != string(want) {
			t.Fatalf("findJSONValue(%#q) = %#q, want %#q", document, got, want)
		}
	})
}

// FuzzPath checks that the path parsed from any escaped name selects the member with that name.
func FuzzPath(f *testing.F) {
	for _, name := range []string{"id", "a.b", "@this", "#", "*", "a|b", `\`, "!true", "[0]", "é\n"} {
		f.Add(name, "v\"\u2028")
	}
	f.Fuzz(func(t *testing.T, name, value string) {
		if name == "" || value == "" || !utf8.ValidString(name) || !utf8.ValidString(value) {
			t.Skip()
		}
		step := strings.NewReplacer(`\`, `\\`, ".", `\.`).Replace(name)
		path, err := ParsePath(step + "." + step)
		if err != nil {
			t.Fatal(err)
		}
		line, _ := json.Marshal(map[string]map[string]string{name: {"\x00" + name: "other", name: value}})
		_, keys, err := readRecords(t, Format{Paths: []Path{path}}, string(line))
		if err != nil {
			t.Fatal(err)
		}
		requireKeys(t, keys, []string{value})
	})
}

// FuzzDecode checks that decodeInput returns text or an error for any input, and returns uncompressed UTF-8 unchanged.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "MZ\n", "a\rb", "\x1f\x8b\x08", "\xff\xfea\x00", "PK\x03\x04", zstdMagic} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var got []byte
		text, err := new(Format).decodeInput(iotest.HalfReader(bytes.NewReader(data)))
		if err == nil {
			got, err = io.ReadAll(io.LimitReader(text, 1<<20))
		}
		isPlainText := !bytes.ContainsFunc(data, func(r rune) bool {
			return r < ' ' && r != '\n' || r == '\ufeff' || r == utf8.RuneError
		})
		if isPlainText && (err != nil || !bytes.Equal(got, data)) {
			t.Fatalf("decodeInput(%q) = %q, %v; want %q, nil", data, got, err, data)
		}
	})
}
