package main

import (
	"bufio"
	"os"
	"strings"
	"testing"
)

func TestQueryFlagsMatchGrep(t *testing.T) {
	t.Chdir(t.TempDir())
	filter := buildFilterBytes(t, "ash\nbeech\n", "--rate", "1e-6")
	writeFile(t, "trees", filter)
	writeFile(t, "mapped", filter)
	writeFile(t, "-text", "beech\nrose")
	for _, c := range []struct {
		args, stdin string
		want        commandResult
	}{
		{"trees", "ash\nfern\nash\n", commandResult{out: "ash\nash\n"}},
		{"trees", "fern\n", commandResult{code: exitNoLines}},
		{"trees", "", commandResult{code: exitNoLines}},
		{"trees -v", "ash\nfern\n\n", commandResult{out: "fern\n\n"}},
		{"--invert trees", "ash\n", commandResult{code: exitNoLines}},
		{"-c trees", "ash\nfern\nash\n", commandResult{out: "2\n"}},
		{"-vc trees", "ash\n", commandResult{code: exitNoLines, out: "0\n"}},
		{"-qc trees", "fern\nash\n", commandResult{}},
		{"-q trees", "fern\n", commandResult{code: exitNoLines}},
		{"-v trees -- -text - -text", "fern", commandResult{out: "rose\nfern\nrose\n"}},
		{"--map mapped", "ash\nfern\n", commandResult{out: "ash\n"}},
		{"- ./-text", filter, commandResult{out: "beech\n"}},
	} {
		if got := runWinnow(t, c.stdin, strings.Fields("query "+c.args)...); got != c.want {
			t.Errorf("query %s with stdin %.80q = %+v, want %+v", c.args, c.stdin, got, c.want)
		}
	}

	r := runWinnow(t, "ash\nfern\nmoss\nrose\n", "query", "-qv", "--stats", "trees")
	if r.out != "" || !strings.Contains(r.err, "lines    4\nhits     1 (25%)\n") {
		t.Errorf("query -qv --stats = %+v, want empty stdout, 4 lines and 1 hit", r)
	}

	t.Run("quiet query ends before its input", func(t *testing.T) {
		std := newFileStreams(t, "")
		reader, writer := newPipe(t)
		std.in = reader
		writer.WriteString("ash\n")
		if code := runCommandLine(std, []string{"query", "-q", "trees"}); code != exitOK {
			t.Errorf("query -q of an open pipe: exit code = %d, want %d", code, exitOK)
		}
	})

	t.Run("closed pipe", func(t *testing.T) {
		std := newFileStreams(t, "ash\n")
		reader, writer := newPipe(t)
		std.out = writer
		reader.Close()
		code := runCommandLine(std, []string{"query", "trees"})
		if code != exitClosedPipe || readFile(t, std.err.Name()) != "" {
			t.Errorf("query into a closed pipe: exit code = %d, stderr = %q; want %d and no message",
				code, readFile(t, std.err.Name()), exitClosedPipe)
		}
	})
}

func TestQueryIsUnaffectedByOverwrittenFilter(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "live", buildFilterBytes(t, makeNumberedLines("line", 10_000)))
	std := newFileStreams(t, "")
	var in, out *os.File
	std.in, in = newPipe(t)
	out, std.out = newPipe(t)
	code := make(chan int, 1)
	go func() {
		code <- runCommandLine(std, []string{"query", "live"})
		std.out.Close()
	}()
	replies := bufio.NewReader(out)
	in.WriteString("line0\n")
	replies.ReadString('\n')

	writeFile(t, "live", buildFilterBytes(t, "other\n"))
	want := makeNumberedLines("line", 100)
	in.WriteString(want)
	in.Close()
	if got, _ := replies.ReadString(0); got != want {
		t.Errorf("query output after its filter file was overwritten = %q, want %q", got, want)
	}
	if got := <-code; got != exitOK {
		t.Errorf("query exit code after its filter file was overwritten = %d, want %d", got, exitOK)
	}
}
