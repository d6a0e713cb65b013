package main

import (
	"strings"
	"testing"
)

func TestValueHasOneKeyInEveryFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	want := buildFilterBytes(t, "é\"x,y\n42\ntrue\n", "-r", "1e-6")
	writeFile(t, "filter", want)
	for _, c := range []struct{ flags, header, members, nonMember string }{
		{"-f 2", "", "  a \t é\"x,y z\nb 42\n\tc\ttrue \n", "42 d\n"},
		{"-f 1 -d :", "", "é\"x,y:7\n42\ntrue:\n", " 42:1\n"},
		{`-f 3 -d \t --header`, "a\tb\tc\n", "\t\té\"x,y\na b\t\t42\n\t\ttrue\t\n", "\t\t4 2\n"},
		{"-f 02 -d ::", "", "a:b::é\"x,y\n::42\n::true::\n", "::4:2\n"},
		{"--csv -f 2", "", "\"a\r\n\n,b\",\"é\"\"x,y\"\n,42\n\"\",\"true\",\n", "42,x\n"},
		{"--csv -f id -d ;", "\"a\nb\";\"id\"\n", "1;\"é\"\"x,y\"\n1,5;42\n;true\n", "42;id\n"},
		{"--json user.id", "", `{"id":1,"user":{"id":"\u00e9\"x,y"}}` + "\n" + ` {"user": {"id": 42 }}` + "\n" +
			`{"user":{"id":true}}` + "\n", `{"user":{"id":42.0}}` + "\n"},
		{`--json .@a\.*.1`, "", `{"@a.b":[0,0],"@a.*":[0,"é\"x,y"]}` + "\n" + `{"@a.*":[0,"42"]}` + "\n" +
			`{"@a.*":[0,true]}` + "\n", `{"@a.*":[42,0]}` + "\n"},
	} {
		flags := strings.Fields(c.flags)
		withFlags := func(args ...string) []string { return append(args, flags...) }
		text := "\n" + c.header + c.members + " \r\n\n" + c.nonMember + c.members
		if got := buildFilterBytes(t, c.header+c.members, withFlags("-r", "1e-6")...); got != want {
			t.Errorf("build %s = %.64x (%d bytes), want %.64x (%d bytes)", c.flags, got, len(got), want, len(want))
		}
		if got := runExpectingSuccess(t, text, withFlags("query", "filter")...); got != c.header+c.members+c.members {
			t.Errorf("query %s: output = %q, want %q", c.flags, got, c.header+c.members+c.members)
		}
		if got := runExpectingSuccess(t, text, withFlags("query", "-c", "filter")...); got != "6\n" {
			t.Errorf("query -c %s: output = %q, want 6", c.flags, got)
		}
		got := runExpectingSuccess(t, text, withFlags("dedup", "-r", "1e-6")...)
		if got != c.header+c.members+c.nonMember {
			t.Errorf("dedup %s: output = %q, want %q", c.flags, got, c.header+c.members+c.nonMember)
		}
		writeFile(t, "added", buildFilterBytes(t, "", "-r", "1e-6", "-n", "3"))
		runExpectingSuccess(t, c.header+c.members, withFlags("add", "added")...)
		if got := readFile(t, "added"); got != want {
			t.Errorf("filter file after add %s = %.64x (%d bytes), want %.64x (%d bytes)",
				c.flags, got, len(got), want, len(want))
		}
	}
}

func TestEachFileHasItsOwnHeader(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "filter", buildFilterBytes(t, "1\nid\n", "-r", "1e-6"))
	writeFile(t, "a", byteOrderMark+"id,n\r\n1,2\r\n2,1\r\n")
	writeFile(t, "b", "n,id\n1,2\n2,1\n")
	query := []string{"query", "--csv", "-f", "id", "filter"}
	if got := runExpectingSuccess(t, "", append(query, "a", "-", "a", "b")...); got != "id,n\n1,2\n1,2\nn,id\n2,1\n" {
		t.Errorf("query of four inputs: output = %q, want %q", got, "id,n\n1,2\n1,2\nn,id\n2,1\n")
	}
	if got := runWinnow(t, "id\n2\n", query...); got != (commandResult{code: exitNoLines, out: "id\n"}) {
		t.Errorf("query without hits = %+v, want exit code %d, stdout %q and empty stderr", got, exitNoLines, "id\n")
	}
	runExpectingError(t, `line 2: no column "id": with --delimiter ",", the header has ["id:n"]`,
		"\nid:n\n1:2\n", query...)
	runExpectingError(t, `line 1: no column "id"`, "id;n\n1;2\n", append(query, "-d", ",")...)
	for _, text := range []string{
		"n,ID \n2,1\n", "ID,id\n2,1\n", "n;\"id\";a,b\n2,5;1;\"\n\"\n", "n\tid\n\t1\n", "id|n\n1|2\n",
	} {
		if got := runExpectingSuccess(t, text, query...); got != text {
			t.Errorf("query output = %q, want %q", got, text)
		}
	}
	runExpectingError(t, `"id" occurs 2 times`, "id,id\n", query...)
}

func TestInvalidRecordsAreReportedOrSkipped(t *testing.T) {
	for _, c := range []struct{ flags, valid, invalid, want string }{
		{"-f 2", "a b\n", "c \n", "line 20002: no field 2"},
		{"-f 2 -d ,", "a,b\n", "c d\n", "line 20002: no field 2"},
		{"--csv -f 2", "\"a\n\",b\n", "\"c,d\"\n", "line 40002: no field 2"},
		{"--csv -f 2", "a,b\n", "c,5\"\"\n", "line 20002: invalid CSV"},
		{"--json a", `{"a":1}` + "\n", `{"a":null}` + "\n", "line 20002: no string, number or boolean at a"},
		{"--json a", `{"a":1}` + "\n", `{"a":[1]}` + "\n", "line 20002: no string"},
		{"--json a", `{"a":1}` + "\n", `{"a":12` + "\n",
			"line 20002: invalid JSON: expected exactly one complete value"},
		{"--json a", `{"a":1}` + "\n", strings.Repeat("[", 100_000) + "\n",
			"line 20002: invalid JSON: expected exactly one complete value"},
	} {
		text := strings.Repeat(c.valid, 20_000) + "\n" + c.invalid + c.valid
		args := strings.Fields("dedup -r 1e-6 --stats " + c.flags)
		r := runExpectingError(t, "standard input: "+c.want, text, args...)
		if r.out != c.valid || !strings.Contains(r.err, "--skip-missing") {
			t.Errorf("dedup %s = %+v, want stdout %q and \"--skip-missing\" in stderr", c.flags, r, c.valid)
		}
		r = runWinnow(t, text, append(args, "--skip-missing")...)
		if r.code != exitOK || !strings.HasPrefix(r.err, "lines in   20001\n") ||
			!strings.HasSuffix(r.err, "skipped    1\n") {
			t.Errorf("dedup %s --skip-missing = %+v, want exit code 0, 20001 input lines and 1 skipped", c.flags, r)
		}
	}
	runExpectingError(t, "line 2: invalid CSV", "a\n\"b\nc\nd\n",
		"dedup", "-r", "1e-6", "--csv", "-f", "1", "--skip-missing")
}
