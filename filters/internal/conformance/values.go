package conformance

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
)

// testZeroValue calls every method of a zero value. The marshalling methods must return an error, and all others except
// the unmarshalling methods must panic with a message that contains "zero value".
func (s suite[T, F]) testZeroValue(t *testing.T) {
	CheckZeroValue(t, func() F { return new(T) }, s.mustBuild(t, MakeRandomKeys(1, 10), s.Rates[0]))
}

// CheckZeroValue checks the zero values that newZero returns. initialized is a filter of the same
// type, for methods that take one.
func CheckZeroValue[F any](t *testing.T, newZero func() F, initialized F) {
	filterType := reflect.TypeFor[F]()
	for method := range filterType.Methods() {
		arguments := []reflect.Value{reflect.ValueOf(newZero())}
		for j := 1; j < method.Type.NumIn(); j++ {
			switch parameter := method.Type.In(j); {
			case parameter == filterType:
				arguments = append(arguments, reflect.ValueOf(initialized))
				checkZeroValuePanic(t, method.Name+" of a zero value", func() {
					method.Func.Call([]reflect.Value{reflect.ValueOf(initialized), reflect.ValueOf(newZero())})
				})
			case parameter == reflect.TypeFor[io.Writer]():
				arguments = append(arguments, reflect.ValueOf(io.Discard))
			default:
				arguments = append(arguments, reflect.Zero(parameter))
			}
		}
		switch {
		case strings.HasPrefix(method.Name, "Unmarshal"):
		case method.Name == "String":
			if got := method.Func.Call(arguments)[0].String(); got != "uninitialized filter" {
				t.Errorf("String of a zero value = %q, want \"uninitialized filter\"", got)
			}
		case strings.HasPrefix(method.Name, "Marshal"), method.Name == "WriteTo", method.Name == "AppendBinary":
			err, _ := method.Func.Call(arguments)[1].Interface().(error)
			checkErrorIs(t, method.Name, err, filters.ErrParameter)
		default:
			checkZeroValuePanic(t, method.Name, func() { method.Func.Call(arguments) })
		}
	}
}

func checkZeroValuePanic(t *testing.T, description string, call func()) {
	t.Helper()
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "zero value") {
			t.Errorf("%s: recover() = %s, want a panic message that contains \"zero value\"", description, message)
		}
	}()
	call()
}

func (s suite[T, F]) testJSON(t *testing.T) {
	type record struct{ Filter F }
	keys := MakeRandomKeys(1, 500)
	saved := record{s.mustBuild(t, keys, s.Rates[0])}
	var loaded record
	if err := json.Unmarshal(Must(json.Marshal(saved)), &loaded); err != nil {
		t.Fatal(err)
	}
	MustContainAll(t, loaded.Filter, keys)
	CheckEncodingByValue[T](t, saved.Filter)
	for _, invalid := range []string{`{"Filter":{}}`, `{"Filter":""}`, `{"Filter":"?"}`, `{"Filter":"V05OVw=="}`} {
		if json.Unmarshal([]byte(invalid), &loaded) == nil {
			t.Errorf("json.Unmarshal(%s) error = nil, want non-nil", invalid)
		}
	}
	if got, want := MustMarshal(t, loaded.Filter), MustMarshal(t, saved.Filter); !bytes.Equal(got, want) {
		t.Errorf("MarshalBinary after a failed json.Unmarshal = %.80x, want unchanged %.80x", got, want)
	}
}

// CheckEncodingByValue checks that a struct that holds f by value is encoded with the filter
// if the encoder can take its address, and is an error if it cannot.
func CheckEncodingByValue[T any](t *testing.T, f *T) {
	t.Helper()
	type record struct{ Filter T }
	byValue := record{*f}
	want := Must(json.Marshal(struct{ Filter *T }{f}))
	if got, err := json.Marshal(&byValue); err != nil || !bytes.Equal(got, want) {
		t.Errorf("json.Marshal(&byValue) = %.40s, %v; want %.40s, nil", got, err, want)
	}
	_, err := json.Marshal(byValue)
	checkErrorIs(t, "json.Marshal(byValue)", err, filters.ErrParameter)
	_, err = json.Marshal(map[string]T{"filter": *f})
	checkErrorIs(t, "json.Marshal of a map of filter values", err, filters.ErrParameter)
	_, err = xml.Marshal(byValue)
	checkErrorIs(t, "xml.Marshal(byValue)", err, filters.ErrParameter)
}
