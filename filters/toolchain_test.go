package filters_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters/internal/conformance"
)

// collectDiagnostics runs the go command on a program in testdata, and returns its diagnostics for
// each statement of the program's main function.
func collectDiagnostics(t *testing.T, program string, arguments ...string) (messages map[string]string) {
	if testing.Short() {
		t.Skip("runs the go command")
	}
	path := filepath.Join("testdata", program, "main.go")
	output, _ := exec.Command("go", append(arguments, path)...).CombinedOutput()
	messages = map[string]string{}
	for i, line := range strings.Split(string(conformance.Must(os.ReadFile(path))), "\n") {
		if statement, indented := strings.CutPrefix(line, "\t"); indented && strings.Contains(statement, "(") {
			diagnostics := regexp.MustCompile(fmt.Sprintf(`main\.go:%d:.*`, i+1)).FindAll(output, -1)
			messages[statement] = string(bytes.Join(diagnostics, []byte("\n")))
		}
	}
	if len(messages) == 0 {
		t.Fatalf("len(messages) = 0, want an entry for each call statement in %s", path)
	}
	return messages
}

// Call overhead is a third of the time of a single-key lookup, and a small change can make a method exceed the
// compiler's inlining budget.
func TestOneKeyCallsInline(t *testing.T) {
	for statement, messages := range collectDiagnostics(t, "onekey", "build", "-gcflags=-m", "-o", os.DevNull) {
		method := statement[strings.LastIndex(statement, "."):strings.LastIndex(statement, "(")]
		inlinePattern := regexp.MustCompile(`(?m)inlining call to \S*` + regexp.QuoteMeta(method) + `(\[.*)?$`)
		if !inlinePattern.MatchString(messages) {
			t.Errorf("go build -gcflags=-m output for %s = %q, want a match of %s", statement, messages, inlinePattern)
		}
		inlinedLiterals := regexp.MustCompile(`inlining call to \S+\.func\d`).FindAllString(messages, -1)
		if want := strings.Count(messages, "inlining call to compiler.Inline"); len(inlinedLiterals) < want {
			t.Errorf("%s: len(inlinedLiterals) = %d, want at least %d, one per compiler.Inline call; output: %s",
				statement, len(inlinedLiterals), want, messages)
		}
		if method == ".Key" && !strings.Contains(messages, "inlining call to hashing.HashString") {
			t.Errorf("go build -gcflags=-m output for %s = %q, want hashing.HashString inlined", statement, messages)
		}
	}
}

// go vet must report a filter copied by value, which shares the original's table but not its key count.
func TestVetReportsCopies(t *testing.T) {
	for statement, messages := range collectDiagnostics(t, "copies", "vet") {
		if !strings.Contains(messages, "lock") {
			t.Errorf("go vet output for %s = %q, want a copied-lock diagnostic", statement, messages)
		}
	}
}
