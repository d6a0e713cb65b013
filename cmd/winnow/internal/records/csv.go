package records

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// Package encoding/csv cannot replace this file: it allocates every field of a record, at 80 bytes per field, even if
// only one field is needed, and it cannot split text for parallel parsing.

// csvDelimiters are the delimiters that a header can use, the default first.
// Spreadsheets choose one by the user's locale.
var csvDelimiters = []string{",", ";", "\t", "|"}

var (
	errBareQuote      = errors.New(`bare quote (") in an unquoted field`)
	errUnclosedQuote  = errors.New(`unterminated quoted field: expected a closing quote (")`)
	errTextAfterQuote = errors.New(`expected a delimiter or a line ending after a field's closing quote (")`)
)

// scanCSVLine is scanLine for CSV.
func (f *Format) scanCSVLine(line string, inQuotes bool) (commentIndex int, endsInQuotes bool) {
	followsClosingQuote := false
	for offset := 0; ; {
		beforeQuote, _, hasQuote := cutByte(line[offset:], '"')
		if f.Comment != "" && !inQuotes && strings.Contains(beforeQuote, f.Comment) {
			return offset + strings.Index(beforeQuote, f.Comment), false
		}
		if !hasQuote {
			return -1, inQuotes
		}
		// A valid quote opens a field, or is the second quote of an escaped pair. Any other quote is malformed, and
		// must not join the following lines to this record.
		opens := !inQuotes &&
			(beforeQuote == "" && (offset == 0 || followsClosingQuote) || f.endsWithDelimiter(beforeQuote))
		inQuotes, followsClosingQuote = opens, inQuotes
		offset += len(beforeQuote) + 1
	}
}

// endsWithDelimiter reports whether a field starts right after text. While
// f.Delimiter is unknown, any of csvDelimiters matches.
func (f *Format) endsWithDelimiter(text string) bool {
	for f.Delimiter != " " && strings.HasSuffix(text, " ") {
		text = text[:len(text)-1]
	}
	if f.Delimiter != "" {
		return strings.HasSuffix(text, f.Delimiter)
	}
	return slices.ContainsFunc(csvDelimiters, func(delimiter string) bool { return strings.HasSuffix(text, delimiter) })
}

// cutCSVField returns the first field of text, with its quotes, and the text
// after the delimiter and any spaces that follow it.
func cutCSVField(text, delimiter string) (field, rest string, hasRest bool, err error) {
	if !strings.HasPrefix(text, `"`) {
		field, rest, hasRest = strings.Cut(text, delimiter)
		if strings.IndexByte(field, '"') >= 0 {
			return "", "", false, errBareQuote
		}
		return field, trimPadding(rest, delimiter), hasRest, nil
	}
	for rest = text; strings.HasPrefix(rest, `"`); {
		var isClosed bool
		_, rest, isClosed = cutByte(rest[1:], '"')
		if !isClosed {
			return "", "", false, errUnclosedQuote
		}
	}
	field = text[:len(text)-len(rest)]
	rest, hasRest = strings.CutPrefix(rest, delimiter)
	if !hasRest && rest != "" {
		return "", "", false, errTextAfterQuote
	}
	return field, trimPadding(rest, delimiter), hasRest, nil
}

// trimPadding removes the spaces that follow a delimiter in CSV.
func trimPadding(text, delimiter string) string {
	for text != "" && text[0] == ' ' && delimiter != " " {
		text = text[1:]
	}
	return text
}

// unquoteCSVField returns the value of a field from cutCSVField.
func unquoteCSVField(field string) string {
	if !strings.HasPrefix(field, `"`) {
		return field
	}
	return strings.ReplaceAll(strings.ReplaceAll(field[1:len(field)-1], `""`, `"`), "\r\n", "\n")
}

// iterateCSVValues yields the value of each field of content. It ends with an error at
// malformed quoting.
func iterateCSVValues(content, delimiter string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for text := content; ; {
			field, rest, hasRest, err := cutCSVField(text, delimiter)
			if !yield(unquoteCSVField(field), err) || !hasRest {
				return
			}
			text = rest
		}
	}
}

// cutByte is strings.Cut for a separator of one byte, without its nested calls.
func cutByte(text string, separator byte) (before, after string, found bool) {
	if i := strings.IndexByte(text, separator); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, "", false
}
