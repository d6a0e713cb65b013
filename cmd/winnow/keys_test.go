package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/column"
)

// An inputCase is an input and its flags, with the expected keys (one per line) and dedup output.
type inputCase struct{ flags, input, wantKeys, wantDedup string }

// checkEveryCommand runs build, add, query and dedup on the input.
func (c inputCase) checkEveryCommand(t *testing.T) {
	t.Helper()
	runCommand := func(command string, extraArgs ...string) string {
		t.Helper()
		args := slices.Concat(strings.Fields(command), extraArgs, strings.Fields(c.flags))
		return runExpectingSuccess(t, c.input, args...)
	}
	want := buildFilterBytes(t, c.wantKeys, "-r", "1e-6", "-n", "100")
	if got := runCommand("build -r 1e-6 -n 100 -o -"); got != want {
		t.Errorf("build %s of %q = %.64x (%d bytes), want %.64x (%d bytes)",
			c.flags, c.input, got, len(got), want, len(want))
	}
	path := writeFile(t, filepath.Join(t.TempDir(), "filter"), buildFilterBytes(t, "", "-r", "1e-6", "-n", "100"))
	runCommand("add", path)
	if got := readFile(t, path); got != want {
		t.Errorf("filter file after add %s of %q = %.64x (%d bytes), want %.64x (%d bytes)",
			c.flags, c.input, got, len(got), want, len(want))
	}
	wantCount := count(strings.Count(c.wantKeys, "\n")).String() + "\n"
	if got := runCommand("query -c", path); got != wantCount {
		t.Errorf("query -c %s of %q: output = %q, want %q", c.flags, c.input, got, wantCount)
	}
	for _, dedupFlags := range [][]string{nil, {"-s", path + ".state"}, {"-w", "16", "-s", path + ".window"}} {
		if got := runCommand("dedup -r 1e-6", dedupFlags...); got != c.wantDedup {
			t.Errorf("dedup %q %s of %q: output = %q, want %q", dedupFlags, c.flags, c.input, got, c.wantDedup)
		}
	}
}

// checkEveryCommandFails asserts that build, add, query and dedup fail with a message that contains want.
func checkEveryCommandFails(t *testing.T, flags, input, want string) {
	t.Helper()
	before := buildFilterBytes(t, "a\n", "-n", "100")
	path := writeFile(t, filepath.Join(t.TempDir(), "filter"), before)
	for _, command := range [][]string{{"build", "-o", path}, {"add", path}, {"query", path}, {"dedup", "-r", "1e-6"}} {
		runExpectingError(t, want, input, append(command, strings.Fields(flags)...)...)
	}
	if got := readFile(t, path); got != before {
		t.Errorf("filter file after failed commands with %s on %q = %.64x (%d bytes), want %.64x (%d bytes)",
			flags, input, got, len(got), before, len(before))
	}
}

func TestRepeatedFieldsGiveTheKeyOfATuple(t *testing.T) {
	filter, err := blocked.New(100, 1e-6)
	if err != nil {
		t.Fatal(err)
	}
	tuple := column.Tuple(
		column.Texts([]string{"1", "2", "x"}),
		column.Texts([]string{"x", "x", "1"}),
		column.Texts([]string{"z", "z", "z"}),
	)
	if _, err := tuple.AddTo(filter); err != nil {
		t.Fatal(err)
	}
	want, err := filter.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ flags, header, rows string }{
		{"--csv -f a -f b -f c", "a,b,c\n", "1,x,z\n2,x,z\nx,1,z\n"},
		{"--csv -f 3 -f b -f 1", "c;b;a\n", "z;\"x\";1\nz;x;2\nz;1;x\n"},
		{"-f 2 -f 1 -f 3", "", "x 1 z\nx 2 z\n1 x z\n"},
		{"--json a --json b.0 --json c", "", `{"a":1,"b":["x"],"c":"z"}
{"c":"z","b":["x"],"a":2}
{"a":"x","b":[1],"c":"z"}
`},
	} {
		input := c.header + c.rows + c.rows
		if got, want := runExpectingSuccess(t, input, strings.Fields("build -o - -n 100 -r 1e-6 "+c.flags)...),
			string(want); got != want {
			t.Errorf("build %s with a composite key = %.64x (%d bytes), want %.64x (%d bytes)",
				c.flags, got, len(got), want, len(want))
		}
		if got := runExpectingSuccess(t, input, strings.Fields("dedup -r 1e-6 "+c.flags)...); got != c.header+c.rows {
			t.Errorf("dedup %s: output = %q, want %q", c.flags, got, c.header+c.rows)
		}
	}
	// A flag may be repeated with an equal value.
	runExpectingSuccess(t, "", "dedup", "-r", "1%", "--rate", "0.01", "--stats", "--stats")
}

func TestEmptyFieldIsNoKey(t *testing.T) {
	const table = "name,email\nA,\nB,\"\"\nC,c@x\n,\nD, \n"
	const objects = `{"a":""}` + "\n" + `{"a":"x"}` + "\n" + `{"a":""}` + "\n"
	for _, c := range []inputCase{
		{"--csv -f email", table + "E,c@x\nA,\n", "c@x\nc@x\n", table + "A,\n"},
		{`-d \t -f 1`, "\ta\nb\t\n\ta\n", "b\n", "\ta\nb\t\n\ta\n"},
		{"--json a", objects, "x\n", objects},
		{"", "\na\n\n", "\na\n\n", "\na\n"},
	} {
		c.checkEveryCommand(t)
	}
	got := runExpectingSuccess(t, "1,\n1,\n1,2\n1,2\n", "dedup", "-r", "1e-6", "--csv", "-f1", "-f2")
	if got != "1,\n1,\n1,2\n" {
		t.Errorf("dedup with an empty field in a composite key: output = %q, want %q", got, "1,\n1,\n1,2\n")
	}

	t.Chdir(t.TempDir())
	writeFile(t, "filter", buildFilterBytes(t, "\nc@x\n", "-r", "1e-6", "-n", "100")) // Includes the empty key.
	for _, c := range []struct{ command, wantOut, wantSummary string }{
		{"query --stats filter", "name,email\nC,c@x\n", "empty    4\n"},
		{"query -v filter", strings.Replace(table, "C,c@x\n", "", 1), ""},
		{"query -vc filter", "4\n", ""},
		{"dedup -r 1e-6 --stats", table, "lines in   5\nlines out  5 (100%)\nempty      4\n"},
		{"build -o new", "", "1 keys from 5 lines (4 with an empty field)"},
		{"add filter", "", "0 keys from 5 lines (4 with an empty field)"},
	} {
		r := runWinnow(t, table, strings.Fields(c.command+" --csv -f email")...)
		if r.code != exitOK || r.out != c.wantOut || !strings.Contains(r.err, c.wantSummary) {
			t.Errorf("winnow %s = %+v, want exit code 0, stdout %q and summary %q",
				c.command, r, c.wantOut, c.wantSummary)
		}
	}
}

func TestSkippingEveryRecordIsAnError(t *testing.T) {
	const want = "no record has the key (2 skipped): standard input: line 2: "
	checkEveryCommandFails(t, "--skip-missing --json usr", "\n{\"user\":1}\n{\"user\":2}\n", want+"no string")
	checkEveryCommandFails(t, "--skip-missing -f 3", "\na b\nc d\n", want+"no field 3")
	if r := runWinnow(t, "a\n", "dedup", "-r", "1e-6", "--skip-missing", "-f", "2"); strings.Contains(r.err, "--skip") {
		t.Errorf("dedup --skip-missing: stderr = %q, want no --skip-missing hint", r.err)
	}
	runExpectingSuccess(t, "", "dedup", "-r", "1e-6", "--skip-missing", "-f", "2")
}

func TestJSONKeys(t *testing.T) {
	for line, wantKey := range map[string]string{
		`{"a":{"b":1,"b":2}}`:                    "2",
		`{"a":{"b":1},"\u0061":{"b":3}}`:         "3",
		`{"a":{"b":"\ud83d\ude00\ufffd"}}`:       "😀\ufffd",
		`{"x":"\udce9","a":{"b":4},"c":{"b":5}}`: "4",
	} {
		inputCase{"--json a.b", line, wantKey + "\n", line + "\n"}.checkEveryCommand(t)
	}
	makeNestedJSON := func(depth int) string {
		return `{"a":1,"b":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}\n"
	}
	inputCase{"--json a", makeNestedJSON(10_000), "1\n", makeNestedJSON(10_000)}.checkEveryCommand(t)

	for _, c := range []struct{ flags, input, want string }{
		{"--json a --skip-missing", `{"a":1}` + "\n" + `{"a":"caf\udce9"}`, "line 2: the string at a has an unpaired"},
		{"--json a.b", `{"a":{"b":1},"a":{}}`, "no string, number or boolean at a.b"},
		{"--json a --json b --json c", `{"a":1,"c":1}`, "no string, number or boolean at b"},
		{"--json a", `[{"a":1},{"a":2}]`, "a JSON array"},
		{"--json a --skip-missing", "[\n{\"a\":1},\n{\"a\":2}\n]\n", "line 1: a JSON array"},
		{"--json a --skip-missing", "{\"rows\": [\n {\"a\":1},\n {\"a\":2}\n]}\n", `line 2: "," follows the value`},
		{"--json a", "{\n \"a\": 1\n}\n", "convert multi-line JSON with jq -c"},
		{"--json \x1b[2J", `{"a":1}`, `at "\x1b[2J"`},
		{"--json a", `{"a":1,"b":NaN}`, "unsupported literal NaN"},
		{"--json a", `{"a":1,"b":[-Infinity]}`, "unsupported literal Infinity"},
		{"--json a", `{"a":1},`, `"," follows the value`},
		{"--json a", `{"a":1`, "unexpected end of line"},
		{"--json a", makeNestedJSON(10_001), "the limit of 10000 levels"},
	} {
		checkEveryCommandFails(t, c.flags, c.input, c.want)
	}
	inputCase{"--json a --skip-missing", "[INFO] started\n{\"a\":1}\n", "1\n", "{\"a\":1}\n"}.checkEveryCommand(t)
}

func TestCommentIsNoPartOfAKey(t *testing.T) {
	const entries = "127.0.0.1\tlocalhost\n0.0.0.0 ads.example#tracker\n"
	const table = "id,n # names\n\"#1\",2 # 5\" wide\n\"3\n#\",4\n"
	const object = `{"url":"http://a/\"//"} // note` + "\n"
	for _, c := range []inputCase{
		{"-f 2 --comment #", "#\n# Hosts\n" + entries + "  # 0.0.0.0 ok.example\n",
			"localhost\nads.example\n", entries},
		{"--comment #", "# list\na # note\na\n\n \t# x\nb \n", "a\na\n\nb \n", "a # note\n\nb \n"},
		{"--csv -f n --comment #", "# a,\"b\n" + table, "2\n4\n", table},
		{`-d \t -f 2 --comment #`, "a\t# x\nb\tc # y\n", "c\n", "a\t# x\nb\tc # y\n"},
		{"--json url --comment //", "// top\n" + object, "http://a/\"//\n", object},
	} {
		c.checkEveryCommand(t)
	}
}
