package records

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Path identifies a value inside a JSON document.
type Path struct {
	text  string // as given on the command line, quoted if it is not printable
	steps []step
}

// A step selects a member of an object or an element of an array.
type step struct {
	name  string
	index int // -1 unless name is a number
}

var (
	stepPattern   = regexp.MustCompile(`(?s)(?:\\.|[^.\\])+`)
	pathPattern   = regexp.MustCompile(`^\.?` + stepPattern.String() + `(?:\.` + stepPattern.String() + `)*$`)
	escapePattern = regexp.MustCompile(`(?s)\\(.)`)

	// arrayStartPattern matches the first line of an array of objects, and not "[INFO] started".
	arrayStartPattern = regexp.MustCompile(`^\s*\[\s*($|\{)`)
	nonFinitePattern  = regexp.MustCompile(`^(NaN|Infinity)`)
)

var (
	errInvalidJSON = errors.New("invalid JSON: expected exactly one complete value")
	errJSONArray   = errors.New("a JSON array, not one JSON value per line: convert it with jq -c '.[]'")
	errJSONElement = errors.New(
		`"," follows the value, as in a JSON array that spans lines: extract its elements with jq -c`)
)

// ParsePath parses dot-separated member names and array indexes, such
// as user.emails.0. A backslash makes the next character part of a name. A
// leading dot, as in jq, is allowed.
func ParsePath(text string) (Path, error) {
	if !pathPattern.MatchString(text) {
		return Path{}, fmt.Errorf("invalid path %q: expected dot-separated member names or array indexes, "+
			"such as user.id", text)
	}
	path := Path{text: text}
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		path.text = strconv.QuoteToGraphic(text)
	}
	for _, escaped := range stepPattern.FindAllString(text, -1) {
		next := step{name: escapePattern.ReplaceAllString(escaped, "$1"), index: -1}
		index, err := strconv.ParseUint(next.name, 10, 31)
		if err == nil {
			next.index = int(index)
		}
		path.steps = append(path.steps, next)
	}
	return path, nil
}

// selectJSON sets values[i] to the value at l.Paths[i] in content: a string's
// text, or a number or boolean as it is written.
func (l *layout) selectJSON(values []string, content string) error {
	for i := range l.Paths {
		value, isValid := findJSONValue(content, l.Paths[i].steps)
		switch {
		case !isValid && isArrayElement(content):
			return &lineError{cause: errJSONElement}
		case !isValid:
			return errInvalidJSON
		case !isJSONScalar(value):
			return errMissing
		case value[0] != '"':
			values[i] = value
			continue
		}
		// Replacing an invalid sequence with U+FFFD would map distinct strings to the same key.
		text, err := unquoteJSON(value)
		if err != nil && !utf8.ValidString(value) {
			return checkUTF8([]string{value[1 : len(value)-1]})
		} else if err != nil {
			return &lineError{cause: fmt.Errorf("the string at %s has an unpaired surrogate: %#.80q",
				l.Paths[i].text, value)}
		}
		values[i] = text
	}
	return nil
}

// isJSONScalar reports whether value, from findJSONValue, is a string, number or boolean.
func isJSONScalar(value string) bool {
	return value != "" && value[0] != '{' && value[0] != '[' && value != "null"
}

// describeMissingValue returns the cause of errMissing for content.
func (l *layout) describeMissingValue(content string) error {
	var path Path
	for _, path = range l.Paths {
		value, _ := findJSONValue(content, path.steps)
		if !isJSONScalar(value) {
			break
		}
	}
	if path.steps[0].index < 0 && content[skipBlanks(content, 0)] == '[' {
		return fmt.Errorf("no string, number or boolean at %s: the line is %w", path.text, errJSONArray)
	}
	return fmt.Errorf("no string, number or boolean at %s", path.text)
}

// describeInvalidJSON returns errInvalidJSON with its cause in content.
func describeInvalidJSON(content string) error {
	decoder := jsontext.NewDecoder(strings.NewReader(content),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, err := decoder.ReadToken()
	for err == nil && decoder.StackDepth() > 0 {
		_, err = decoder.ReadToken()
	}
	syntaxErr, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case err == nil:
		return fmt.Errorf("%w: %.20q follows the value", errInvalidJSON, content[decoder.InputOffset():])
	case decoder.StackDepth() >= maxJSONDepth:
		return fmt.Errorf("%w: the nesting depth exceeds the limit of %d levels", errInvalidJSON, maxJSONDepth)
	case !isSyntaxError || errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%w: unexpected end of line at offset %d; convert multi-line JSON with jq -c",
			errInvalidJSON, len(content))
	}
	if literal := nonFinitePattern.FindString(content[syntaxErr.ByteOffset:]); literal != "" {
		return fmt.Errorf("%w: unsupported literal %s", errInvalidJSON, literal)
	}
	return fmt.Errorf("%w: byte %d: %w", errInvalidJSON, syntaxErr.ByteOffset+1, syntaxErr.Err)
}

// startsMultilineArray reports whether content, the first record of an input,
// opens an array that it does not close.
func startsMultilineArray(content string) bool {
	_, isValid := findJSONValue(content, nil)
	return !isValid && arrayStartPattern.MatchString(content)
}

// isArrayElement reports whether content is a JSON object followed by a comma. Skipping such lines would keep only the
// last element of their array.
func isArrayElement(content string) bool {
	object, hasComma := strings.CutSuffix(strings.Trim(content, " \t"), ",")
	if !hasComma || !strings.HasPrefix(object, "{") {
		return false
	}
	_, isValid := findJSONValue(object, nil)
	return isValid
}

// indexOutsideJSONStrings returns the first index of text in line that is not
// inside a string, or -1.
func indexOutsideJSONStrings(line, text string) int {
	inString := false
	for i := 0; i < len(line); i++ {
		switch {
		case !inString && strings.HasPrefix(line[i:], text):
			return i
		case line[i] == '"':
			inString = !inString
		case line[i] == '\\' && inString:
			i++
		}
	}
	return -1
}
