package records

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxTitleRows is the maximum number of non-blank rows above a header.
	maxTitleRows = 100

	// minNumericName is the lowest field number that may instead be a column name, such as a year, in a header that
	// follows title rows or when Format.Header is false.
	minNumericName = 1000
)

var errNoHeader = errors.New("no header found: each row that contains the column name is a title row")

// sepLinePattern matches the sep= line, which declares a file's delimiter to Excel.
var sepLinePattern = regexp.MustCompile(`^"?(?i:sep)=([^"\r\n\x{FFFD}])"?$`)

// A preambleReader consumes the lines that precede an input's first data record: a sep= line, title rows and the
// header. It completes the layout from them.
type preambleReader struct {
	splitter  *recordSplitter
	layout    *layout
	lineCount int // lines consumed; after an error, those before the line that caused it
}

// readPreamble returns io.EOF if the input ends before the layout is complete.
func (p *preambleReader) readPreamble() error {
	l := p.layout
	if !l.CSV && !l.Header && len(l.Paths) == 0 {
		return nil
	}
	first, err := p.peekNonBlankRecord()
	switch {
	case err != nil:
		return err
	case l.CSV:
		return p.readCSV(first)
	case l.Header && l.Delimiter != "":
		return p.consumeHeaderUnlessTitle(first, strings.Count(first.content, l.Delimiter)+1)
	case l.Header:
		p.consumeHeader(first, 0) // The last column of blank-separated text often contains blanks.
	case startsMultilineArray(first.content):
		// SkipMissing would skip every array element except the last, which has no trailing comma.
		return &lineError{cause: errJSONArray}
	}
	return nil
}

// peekNonBlankRecord consumes blank records, and returns the next record.
func (p *preambleReader) peekNonBlankRecord() (record, error) {
	for {
		next, err := p.splitter.peekRecord(0)
		if len(next.text) > MaxBytes {
			return record{}, &lineError{cause: errLongLine}
		}
		if err != nil || !p.layout.isBlank(next.content) {
			return next, err
		}
		p.consumeRecord(next)
	}
}

func (p *preambleReader) consumeRecord(r record) {
	p.lineCount += strings.Count(r.text, "\n") + 1
	p.splitter.discardBytes(r.size)
}

func (p *preambleReader) consumeHeader(header record, columnCount int) {
	p.layout.setHeader(header, columnCount)
	p.consumeRecord(header)
}

func (p *preambleReader) readCSV(first record) (err error) {
	l := p.layout
	if match := sepLinePattern.FindStringSubmatch(first.content); match != nil {
		l.Delimiter, l.sepLine = cmp.Or(l.Delimiter, strings.Clone(match[1])), strings.Clone(first.content)
		p.consumeRecord(first)
		first, err = p.peekNonBlankRecord()
		if err != nil {
			return err
		}
	}
	delimiters := csvDelimiters
	if l.Delimiter != "" {
		delimiters = []string{l.Delimiter}
	}

	// A field number greater than the field count is interpreted as a column name.
	widest := measureWidestRow(first.content, delimiters)
	l.Fields = slices.Clone(l.Fields)
	for i, field := range l.Fields {
		if field.Number <= widest.fieldCount {
			continue
		}
		name := cmp.Or(field.Digits, strconv.Itoa(field.Number))
		_, err := findColumn(first.content, widest.delimiter, name)
		if field.Number >= minNumericName || l.Header && err == nil {
			l.Fields[i] = Field{Name: name}
		}
	}

	switch {
	case slices.ContainsFunc(l.Fields, func(field Field) bool { return field.Number == 0 }):
		return p.findNamedHeader(first, delimiters)
	case l.Header:
		return p.readFirstRecordAsHeader(first, delimiters)
	}
	l.Delimiter = delimiters[0]
	return nil
}

// findNamedHeader consumes title rows, and the first record that has the names of the layout's fields. A title row has
// one value, or fewer values than the header. Otherwise a data row that contains a mistyped name would be accepted as
// the header.
func (p *preambleReader) findNamedHeader(next record, delimiters []string) error {
	var (
		titleValueCounts = make([]int, len(delimiters)) // the maximum so far, by delimiter
		widest           rowShape                       // the shape of the best header candidate so far
		widestErr        error
		widestLineCount  int
		readErr          error
	)
	for rowCount := 0; rowCount <= maxTitleRows && readErr == nil; rowCount++ {
		for i, delimiter := range delimiters {
			shape := measureRow(next.content, delimiter)
			fields, err := findColumns(next.content, delimiter, p.layout.Fields)
			followsTitles := titleValueCounts[i] < max(shape.valueCount, 2)
			switch {
			case followsTitles && err == nil && p.isTitleAboveHeader(next, shape, delimiters):
				widestErr = cmp.Or(widestErr, errNoHeader)
			case followsTitles && err == nil:
				p.layout.Fields, p.layout.Delimiter = fields, delimiter
				p.consumeHeader(next, shape.fieldCount)
				return nil
			case followsTitles && errors.Is(err, errDuplicateColumn):
				return &lineError{cause: err}
			case err == nil:
				widestErr = fmt.Errorf("%w; line %d contains the column name, but an earlier line has %d values, "+
					"and a title row may have at most %d",
					widestErr, p.lineCount+1, titleValueCounts[i], max(shape.valueCount, 2)-1)
				p.lineCount = widestLineCount
				return &lineError{cause: widestErr}
			case widestErr == nil || shape.valueCount > widest.valueCount:
				widest, widestErr, widestLineCount = shape, err, p.lineCount
			}
			titleValueCounts[i] = max(titleValueCounts[i], shape.valueCount)
		}
		p.consumeRecord(next)
		next, readErr = p.peekNonBlankRecord()
	}
	if readErr != nil && readErr != io.EOF {
		return readErr
	}
	p.lineCount = widestLineCount
	return &lineError{cause: widestErr}
}

// isTitleAboveHeader reports whether row, which contains the selected column name, is a title such as "Email" above a
// row with more fields that also contains that name. A single-field row may be the header of a stream, so lookahead is
// limited to one record.
func (p *preambleReader) isTitleAboveHeader(row record, shape rowShape, delimiters []string) bool {
	if shape.valueCount != 1 || strings.HasPrefix(row.content, shape.delimiter) {
		return false
	}
	for content := range p.peekRowsAfter(row, delimiters) {
		isWider := false
		for _, delimiter := range delimiters {
			if measureRow(content, delimiter).valueCount < 2 {
				continue
			}
			isWider = true
			if _, err := findColumns(content, delimiter, p.layout.Fields); err == nil {
				return true
			}
		}
		if isWider || shape.fieldCount == 1 {
			break
		}
	}
	return false
}

// readFirstRecordAsHeader consumes a header in which no name is looked up, and
// chooses the delimiter that splits it.
func (p *preambleReader) readFirstRecordAsHeader(header record, delimiters []string) error {
	var shapes []rowShape
	for _, delimiter := range delimiters {
		if shape := measureRow(header.content, delimiter); shape.fieldCount > 1 {
			shapes = append(shapes, shape)
		}
	}
	shape := measureWidestRow(header.content, delimiters)
	if len(shapes) > 1 {
		row := p.peekFirstValues(header, delimiters)
		consistent := slices.DeleteFunc(slices.Clone(shapes), func(s rowShape) bool {
			return measureRow(row, s.delimiter).fieldCount != s.fieldCount
		})
		if len(consistent) == 1 {
			shape = consistent[0]
		} else if row != "" {
			return &lineError{cause: fmt.Errorf("both %q and %q separate fields in the header: set --delimiter",
				shapes[0].delimiter, shapes[1].delimiter)}
		}
	}
	p.layout.Delimiter = shape.delimiter
	return p.consumeHeaderUnlessTitle(header, shape.fieldCount)
}

// consumeHeaderUnlessTitle consumes a header in which no name is looked up. It rejects a spreadsheet's output for a
// title or for merged cells: a row that starts with a value and is at least half empty, above a full one.
func (p *preambleReader) consumeHeaderUnlessTitle(header record, columnCount int) error {
	delimiter := p.layout.Delimiter
	valueCount := measureRow(header.content, delimiter).valueCount
	if valueCount > 0 && 2*valueCount <= columnCount && !strings.HasPrefix(header.content, delimiter) {
		row := p.peekFirstValues(header, []string{delimiter})
		if measureRow(row, delimiter).valueCount == columnCount {
			return &lineError{cause: fmt.Errorf(
				"%.60q is a title row, not a header (%d of %d fields are non-empty): use --csv and --field NAME",
				header.text, valueCount, columnCount)}
		}
	}
	p.consumeHeader(header, columnCount)
	return nil
}

// peekFirstValues returns the first result of peekRowsAfter, or "" if there is none.
func (p *preambleReader) peekFirstValues(header record, delimiters []string) string {
	for content := range p.peekRowsAfter(header, delimiters) {
		return content
	}
	return ""
}

// peekRowsAfter scans up to maxTitleRows records after first, and yields the content of each that is not only blanks
// and delimiters. A read error recurs when the records are read.
func (p *preambleReader) peekRowsAfter(first record, delimiters []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		offset, padding := first.size, " \t"+strings.Join(delimiters, "")
		for rowCount := 0; rowCount < maxTitleRows && offset <= MaxBytes; rowCount++ {
			next, err := p.splitter.peekRecord(offset)
			if err != nil || strings.Trim(next.content, padding) != "" && !yield(next.content) {
				return
			}
			offset += next.size
		}
	}
}

// A rowShape holds the field and value counts of a CSV record for one delimiter.
type rowShape struct {
	delimiter  string
	fieldCount int // 0 if the quoting is malformed
	valueCount int // the number of non-empty fields
}

func measureRow(content, delimiter string) rowShape {
	shape := rowShape{delimiter: delimiter}
	for value, err := range iterateCSVValues(content, delimiter) {
		if err != nil {
			return rowShape{delimiter: delimiter}
		}
		shape.fieldCount++
		if value != "" {
			shape.valueCount++
		}
	}
	return shape
}

// measureWidestRow returns the shape of content under the first of the delimiters
// that give it the most fields.
func measureWidestRow(content string, delimiters []string) rowShape {
	widest := measureRow(content, delimiters[0])
	for _, delimiter := range delimiters[1:] {
		if shape := measureRow(content, delimiter); shape.fieldCount > widest.fieldCount {
			widest = shape
		}
	}
	return widest
}
