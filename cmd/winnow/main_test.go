package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// runAsCommandEnv, set in the environment, makes the test binary act as winnow.
const runAsCommandEnv = "WINNOW_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommandEnv) != "" {
		main()
	}
	os.Exit(m.Run())
}

type commandResult struct {
	code     int
	out, err string
}

// runWinnow runs the command with the given standard input.
func runWinnow(t *testing.T, stdin string, args ...string) commandResult {
	t.Helper()
	std := newFileStreams(t, stdin)
	return commandResult{runCommandLine(std, args), readFile(t, std.out.Name()), readFile(t, std.err.Name())}
}

// runExpectingSuccess runs the command, requires exit code 0 and returns its output.
func runExpectingSuccess(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	r := runWinnow(t, stdin, args...)
	if r.code != exitOK {
		t.Fatalf("winnow %q: exit code = %d, want %d; stderr: %s", args, r.code, exitOK, r.err)
	}
	return r.out
}

// runExpectingError runs the command, and requires exit code 2 and a message that contains want.
func runExpectingError(t *testing.T, want, stdin string, args ...string) commandResult {
	t.Helper()
	r := runWinnow(t, stdin, args...)
	if r.code != exitError || !strings.Contains(r.err, want) {
		t.Errorf("winnow %q: exit code = %d, stderr = %q; want %d and stderr containing %q",
			args, r.code, r.err, exitError, want)
	}
	return r
}

// newFileStreams returns streams that are temporary files.
func newFileStreams(t *testing.T, stdin string) streams {
	t.Helper()
	dir := t.TempDir()
	open := func(name, content string) *os.File {
		file, err := os.OpenFile(writeFile(t, filepath.Join(dir, name), content), os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	return streams{open("in", stdin), open("out", ""), open("err", "")}
}

func newPipe(t *testing.T) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		writer.Close()
		reader.Close()
	})
	return reader, writer
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// makeNumberedLines returns the lines prefix0 to prefix(n-1).
func makeNumberedLines(prefix string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%s%d\n", prefix, i)
	}
	return text.String()
}

// buildFilterBytes returns the bytes of a filter built from text.
func buildFilterBytes(t *testing.T, text string, flags ...string) string {
	t.Helper()
	return runExpectingSuccess(t, text, append([]string{"build", "-o", "-"}, flags...)...)
}

func TestHelp(t *testing.T) {
	overview := runExpectingSuccess(t, "", "--help")
	if got := runExpectingSuccess(t, "", "help", "--help"); got != overview {
		t.Errorf("help --help = %q, want the overview %q", got, overview)
	}
	for _, c := range newCommands() {
		name := c.help().name
		text := runExpectingSuccess(t, "", "help", name)
		if !strings.Contains(overview, "\n  "+name) {
			t.Errorf("--help = %q, want it to list the command %s", overview, name)
		}
		if !strings.Contains(text, "Examples:\n  ") {
			t.Errorf("help %s = %q, want it to contain \"Examples:\"", name, text)
		}
		if got := runExpectingSuccess(t, "", name, "-h"); got != text {
			t.Errorf("%s -h: output = %q, want the help text %q", name, got, text)
		}
	}
	got := runExpectingSuccess(t, "", "--version")
	if !strings.HasPrefix(got, "winnow ") || !strings.Contains(got, "kernels") {
		t.Errorf("--version = %q, want the prefix \"winnow \" and the substring \"kernels\"", got)
	}
}

func TestInvalidArgumentsAreReported(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "words", makeNumberedLines("word", 100))
	writeFile(t, "empty", "")
	writeFile(t, "quoted", `"see [7]"`)
	valid := buildFilterBytes(t, "a\n")
	writeFile(t, "good", valid)
	writeFile(t, "cut", valid[:len(valid)-1])
	for args, want := range map[string]string{
		"":                                  "Usage: winnow",
		"frob":                              `unknown command "frob"`,
		"help frob":                         `unknown command "frob"`,
		"build words":                       "with -o",
		"build -o f --frob":                 "unknown flag: --frob",
		"build -o f --kind frob":            `unknown --kind "frob": expected one of blocked`,
		"build -o f --rate 1":               "above 0 and below 1",
		"build -o f --rate NaN":             "above 0 and below 1",
		"build -o f --rate 1e-300":          "1e-300",
		"build -o f -n -1":                  "non-negative",
		"build -o f -d , words":             "with --field",
		"build -o f -f 0 words":             "a number from 1",
		"build -o f -f name words":          "with --csv",
		"build -o f --json a -f 1 words":    "cannot be combined with",
		"build -o f --json a..b words":      "such as user.id",
		"build -o f --csv -f 1 -d :: words": "one character",
		"build -o f --json 0 quoted":        "quoted: line 1: no string",
		"build -o f -o g words":             `--output is given twice, as "f" and as "g"`,
		"dedup -r 1% -r 2% words":           "--rate is given twice",
		"query -f 1 -d , -d ; good words":   "--delimiter is given twice",
		"query --encoding frob good words":  `--encoding "frob": expected a name`,
		"query --encoding l1 --binary good": "cannot be combined with --binary",
		"query --comment= good words":       "--comment cannot be empty",
		"query -f 1 -d , --comment , good":  "substring of --delimiter",
		"add":                               "name the file",
		"add missing words":                 "missing: ",
		"add good good":                     "good is also the output",
		"merge good":                        "with -o",
		"merge -o f":                        "name the filters",
		"merge -o f good cut":               "cut: ",
		"dedup --state f words":             "--rate is required",
		"build -o f -n 99 words":            "100 distinct lines exceed --capacity 99",
		"build -o f words missing":          "missing: ",
		"build -o f .":                      ". is a directory",
		"build -o . words":                  ". is not a regular file",
		"build -o missing/f words":          "missing/f: ",
		"build -o words words":              "words is also the output",
		"query":                             "name the filter",
		"query missing words":               "missing: ",
		"query words words":                 "not a winnow filter",
		"query empty words":                 "in empty",
		"query cut words":                   "truncated",
		"query good missing":                "missing: ",
		"query -":                           "cannot both come from standard input",
		"query --map - words":               "not standard input",
		"info":                              "name the filter",
		"info -":                            "standard input: ",
		"dedup words":                       "--rate is required",
		"dedup -r 1e-6 --state - words":     `--state "-": expected a file path`,
		"dedup -r 1e-6 --state good words":  "good is of kind blocked",
		"dedup -r 1e-6 --state cut words":   "cut: ",
		"dedup -r 1e-6 --state no/s words":  "no/s: ",
	} {
		if r := runExpectingError(t, want, "", strings.Fields(args)...); r.out != "" {
			t.Errorf("winnow %s: stdout = %q, want none", args, r.out)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 5 {
		t.Errorf("directory entries after failed commands = %v, want 5 entries", entries)
	}
	for name, want := range map[string]string{"good": valid, "words": makeNumberedLines("word", 100)} {
		if got := readFile(t, name); got != want {
			t.Errorf("file %s after failed commands = %q, want %q", name, got, want)
		}
	}
}
