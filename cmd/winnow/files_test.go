package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters/store"
)

func TestPipedFilterRejectsTrailingBytes(t *testing.T) {
	runExpectingError(t, "trailing bytes", buildFilterBytes(t, "a\n")+buildFilterBytes(t, "b\n"), "info", "-")
}

func TestEmptyStateFileIsANewState(t *testing.T) {
	state := writeFile(t, filepath.Join(t.TempDir(), "state"), "")
	for _, want := range []string{"a\n", ""} {
		if got := runExpectingSuccess(t, "a\n", "dedup", "--rate", "1e-4%", "--state", state); got != want {
			t.Errorf("dedup output = %q, want %q", got, want)
		}
	}
}

func TestCapacityIsRejectedBeforeInputIsRead(t *testing.T) {
	runExpectingError(t, "need a table above", strings.Repeat("x", records.MaxBytes+1),
		"build", "-o", "-", "--rate", "1e-9", "--kind", "counting", "--capacity", "2000000000")
}

func TestInterruptedSaveLeavesNoFile(t *testing.T) {
	filter, err := store.View([]byte(buildFilterBytes(t, "a\n")))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	err = store.Save(filepath.Join(dir, "filter"), interruptibleFilter{filter, ctx})
	if entries, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(entries) != 0 {
		t.Errorf("store.Save = %v with directory entries %v, want context.Canceled and no entries", err, entries)
	}
}

func TestDestructiveOverwriteRequiresForce(t *testing.T) {
	t.Chdir(t.TempDir())
	valid := buildFilterBytes(t, "a\n")
	writeFile(t, "live", valid)
	writeFile(t, "notes", "my notes\n")
	writeFile(t, "none", buildFilterBytes(t, ""))
	runExpectingError(t, "would be empty", "", "build", "-o", "live")
	runExpectingError(t, "would be empty", "id\n\n", "build", "-o", "live", "--csv", "-f", "id", "-n", "100")
	runExpectingError(t, "would be empty", "", "merge", "-o", "live", "none")
	runExpectingError(t, "notes is not a winnow filter", "a\n", "build", "-o", "notes")
	runExpectingError(t, "notes is not a winnow filter", "", "merge", "-o", "notes", "live")
	runExpectingError(t, "not a winnow filter", "a\n", "dedup", "-r", "1e-6", "--state",
		writeFile(t, "long", makeNumberedLines("note", 50)))
	if readFile(t, "live") != valid || readFile(t, "notes") != "my notes\n" {
		t.Errorf("after rejected build, merge and dedup: file live = %x, file notes = %q; want %x and %q",
			readFile(t, "live"), readFile(t, "notes"), valid, "my notes\n")
	}

	runExpectingSuccess(t, "", "build", "-o", "none")
	runExpectingSuccess(t, "", "build", "-o", writeFile(t, "touched", ""))
	runExpectingSuccess(t, "a\n", "build", "-o", writeFile(t, "cut", valid[:30]))
	runExpectingSuccess(t, "", "build", "-o", "live", "--force")
	runExpectingSuccess(t, "a\n", "build", "-o", "notes", "--force")
	if readFile(t, "live") != buildFilterBytes(t, "") || readFile(t, "notes") != valid || readFile(t, "cut") != valid {
		t.Errorf("after build -o: file live = %x, notes = %x, cut = %x; want %x, %x and %x",
			readFile(t, "live"), readFile(t, "notes"), readFile(t, "cut"), buildFilterBytes(t, ""), valid, valid)
	}
}

func TestSymlinksAreResolvedBeforeInputIsRead(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Symlink("missing/state", "link"), os.Symlink("loop", "loop")); err != nil {
		t.Skip(err)
	}
	for _, path := range []string{"link", "loop"} {
		if r := runExpectingError(t, path+": ", "a\n", makeDedupArgs(path)...); r.out != "" {
			t.Errorf("dedup with unwritable --state %s: output = %q, want none", path, r.out)
		}
	}
}

func TestInfoChecksEveryFilter(t *testing.T) {
	t.Chdir(t.TempDir())
	valid := buildFilterBytes(t, "a\n")
	writeFile(t, "good", valid)
	writeFile(t, "cut", valid[:len(valid)-1])
	r := runExpectingError(t, "missing: ", "", "info", "cut", "good", "missing")
	if !strings.Contains(r.err, "truncated") {
		t.Errorf("info cut good missing: stderr = %q, want it to contain \"truncated\"", r.err)
	}
	if want := runExpectingSuccess(t, "", "info", "good"); r.out != want {
		t.Errorf("info cut good missing: stdout = %q, want %q", r.out, want)
	}
}

func TestOtherFormatIsNotReportedAsCorrupt(t *testing.T) {
	t.Chdir(t.TempDir())
	guava := "\x01\x07\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x2a"
	for _, content := range []string{guava, strings.Repeat(guava, 20)} {
		writeFile(t, "other", content)
		for _, command := range []string{
			"info other", "info -", "query other", "query --map other", "add other", "merge -o new other",
			"dedup -s other", "build -o new --like other",
		} {
			r := runExpectingError(t, ": not a winnow filter\n", content, strings.Fields(command)...)
			if strings.Contains(r.err, "corrupt") {
				t.Errorf("winnow %s: stderr = %q, want no mention of \"corrupt\"", command, r.err)
			}
		}
	}
}

func TestUnprintableNamesAreQuoted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("file names cannot contain control characters")
	}
	t.Chdir(t.TempDir())
	const prefix = "a\n\x1b[2J"
	valid := buildFilterBytes(t, "a\n", "-k", "xor")
	writeFile(t, prefix+"good", valid)
	writeFile(t, prefix+"cut", valid[:len(valid)-1])
	writeFile(t, prefix+"text", "some text\n")
	runExpectingSuccess(t, "", makeDedupArgs(prefix+"state")...)
	for _, command := range []string{
		"info @good", "info @cut", "info @text", "info @missing", "query --map @cut", "query --map @missing",
		"query @good -f 3 @text", "add @good", "merge -o new @good @good", "build -o @text", "build -o @good",
		"build -o @missing/new", "build -o new --temp-dir @missing", "build -o new --like @good",
		"dedup -s @good", "dedup -s @state -r 1%", "dedup -s @state -w 1h",
	} {
		args := strings.Fields(command)
		for i := range args {
			args[i] = strings.Replace(args[i], "@", prefix, 1)
		}
		r := runWinnow(t, "", args...)
		if text := r.out + r.err; !strings.Contains(text, `"a\n\x1b[2J`) || strings.Contains(text, "\x1b") {
			t.Errorf("winnow %s: output = %q, want the file name quoted and no ESC byte", command, text)
		}
	}
	runExpectingError(t, `unknown flag: --a\n\x1b[2J`, "", "info", "--"+prefix)
	runExpectingError(t, "info: 名前\u3000é.txt: ", "", "info", "名前\u3000é.txt")
}
