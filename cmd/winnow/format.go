package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
)

// formatFlags specify how a command reads its input.
type formatFlags struct {
	fields, paths                    []string
	delimiter, comment, encoding     string
	csv, header, skipMissing, binary bool
}

func (f *formatFlags) declareFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&f.fields, "field", "f", nil,
		"take the key from field `N`, counted from 1, or with --csv from the column of that name; "+
			"repeat for a key of several fields")
	flags.StringVarP(&f.delimiter, "delimiter", "d", "",
		"split fields at `TEXT`, not at runs of blanks or CSV's comma; \\t is a tab")
	flags.BoolVar(&f.csv, "csv", false, "follow CSV's quoting")
	flags.BoolVar(&f.header, "header", false, "take no key from each file's first record; a column's name implies this")
	flags.StringArrayVar(&f.paths, "json", nil,
		"take the key from `PATH`, such as user.id, in JSON lines; repeat for a key of several values")
	flags.StringVar(&f.comment, "comment", "", "leave `TEXT` and the rest of its line out of the key")
	flags.BoolVar(&f.skipMissing, "skip-missing", false, "skip records that lack the field, instead of failing")
	flags.StringVar(&f.encoding, "encoding", "", "convert the input to UTF-8 from `NAME`, such as windows-1252")
	flags.BoolVar(&f.binary, "binary", false, "read bytes as they are: decompress, convert and reject nothing")
}

// parseFormat returns the format that the flags describe.
func (f *formatFlags) parseFormat(flags *pflag.FlagSet) (format records.Format, err error) {
	format = records.Format{
		Delimiter: strings.ReplaceAll(f.delimiter, `\t`, "\t"), Comment: f.comment,
		CSV: f.csv, Header: f.header, SkipMissing: f.skipMissing, Binary: f.binary,
	}
	if err := f.checkCombination(flags, format.Delimiter); err != nil {
		return format, err
	}
	for _, text := range f.paths {
		path, err := records.ParsePath(text)
		if err != nil {
			return format, usageError(fmt.Sprintf("--json: %v", err))
		}
		format.Paths = append(format.Paths, path)
	}
	for _, text := range f.fields {
		field, err := f.parseField(text)
		if err != nil {
			return format, err
		}
		format.Fields = append(format.Fields, field)
	}
	if flags.Changed("encoding") {
		format.Encoding, err = findEncoding(f.encoding)
	}
	return format, err
}

// checkCombination rejects mutually exclusive flags, and a delimiter or
// comment that could not be recognized.
func (f *formatFlags) checkCombination(flags *pflag.FlagSet, delimiter string) error {
	hasFields, hasPaths, hasDelimiter := len(f.fields) > 0, len(f.paths) > 0, flags.Changed("delimiter")
	switch {
	case hasPaths && (hasFields || hasDelimiter || f.csv || f.header):
		return usageError("--json cannot be combined with --field, --delimiter, --csv or --header")
	case !hasPaths && !hasFields && (hasDelimiter || f.csv || f.skipMissing):
		return usageError("--delimiter, --csv and --skip-missing require a key selected with --field")
	case f.binary && flags.Changed("encoding"):
		return usageError("--encoding cannot be combined with --binary")
	case hasDelimiter && (delimiter == "" || strings.ContainsAny(delimiter, "\r\n")):
		return usageError(fmt.Sprintf("--delimiter cannot be empty or contain a line ending: got %q", delimiter))
	case f.csv && (utf8.RuneCountInString(delimiter) > 1 || strings.ContainsAny(delimiter, "\"\uFFFD")):
		return usageError(
			fmt.Sprintf("--delimiter %q: with --csv, expected one character other than a quote", delimiter))
	case flags.Changed("comment") && (f.comment == "" || strings.ContainsAny(f.comment, "\r\n")):
		return usageError(fmt.Sprintf("--comment cannot be empty or contain a line ending: got %q", f.comment))
	case f.comment != "" && strings.Contains(delimiter, f.comment):
		return usageError(fmt.Sprintf("--comment %q must not be a substring of --delimiter %q", f.comment, delimiter))
	case (f.csv || hasPaths) && strings.Contains(f.comment, `"`):
		return usageError(fmt.Sprintf("with --csv or --json, --comment cannot contain a quote: got %q", f.comment))
	}
	return nil
}

func (f *formatFlags) parseField(text string) (records.Field, error) {
	number, err := strconv.Atoi(text)
	switch {
	case err == nil && number >= 1:
		return records.Field{Number: number, Digits: text}, nil
	case err != nil && f.csv && text != "":
		return records.Field{Name: text}, nil
	}
	return records.Field{}, usageError(
		fmt.Sprintf("--field %q: expected a number from 1, or with --csv a column's name", text))
}

func findEncoding(name string) (encoding.Encoding, error) {
	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, usageError(fmt.Sprintf(
			"--encoding %q: expected a name such as windows-1252, iso-8859-2, shift_jis or utf-16le", name))
	}
	return found, nil
}

// describeCounts formats the record counts for a one-line summary.
func describeCounts(counts records.Counts) string {
	text := fmt.Sprintf("%d lines", counts.Records)
	if counts.Empty > 0 {
		text += fmt.Sprintf(" (%d with an empty field)", counts.Empty)
	}
	if counts.Skipped > 0 {
		text += fmt.Sprintf(" (and %d skipped)", counts.Skipped)
	}
	return text
}
