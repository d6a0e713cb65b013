package records

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxListedColumns is the maximum number of column names in an error message.
const maxListedColumns = 30

var errDuplicateColumn = errors.New("duplicate column name")

// findColumns returns a copy of fields with Number set to the column number of each Name in header.
func findColumns(header, delimiter string, fields []Field) (_ []Field, err error) {
	fields = slices.Clone(fields)
	for i, field := range fields {
		if field.Number == 0 {
			fields[i].Number, err = findColumn(header, delimiter, field.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// findColumn returns the number of the field of header with the given name. If none matches exactly, letter case and
// surrounding spaces are ignored.
func findColumn(header, delimiter, name string) (int, error) {
	type matches struct{ count, number int }
	var (
		exact, caseFolded matches
		listed            []string
		number            int
	)
	for value, err := range iterateCSVValues(header, delimiter) {
		if err != nil {
			return 0, fmt.Errorf("the header %.60q is invalid CSV with delimiter %q: %w", header, delimiter, err)
		}
		number++
		if value == name {
			exact = matches{exact.count + 1, number}
		} else if strings.EqualFold(strings.Trim(value, " "), name) {
			caseFolded = matches{caseFolded.count + 1, number}
		}
		if len(listed) < maxListedColumns {
			listed = append(listed, value)
		}
	}
	if exact.count == 0 {
		exact = caseFolded
	}
	switch {
	case exact.count == 1:
		return exact.number, nil
	case exact.count > 1:
		return 0, fmt.Errorf("%w: %q occurs %d times in the header: pass a column number to --field",
			errDuplicateColumn, name, exact.count)
	}
	err := fmt.Errorf("no column %q: with --delimiter %q, the header has %.60q", name, delimiter, listed)
	if !utf8.ValidString(header) {
		err = fmt.Errorf("%w; the header is %w", err, ErrInvalidUTF8)
	}
	return 0, err
}
