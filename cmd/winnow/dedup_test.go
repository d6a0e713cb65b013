package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
)

func makeDedupArgs(state string) []string {
	return []string{"dedup", "--rate", "1e-6", "--capacity", "100", "--state", state}
}

func TestDedupKeepsFirstOccurrencesInOrder(t *testing.T) {
	if got := runExpectingSuccess(t, "b\na\r\nb\n\na\n\nc", "dedup", "-r", "1e-6"); got != "b\na\n\nc\n" {
		t.Errorf("dedup output = %q, want %q", got, "b\na\n\nc\n")
	}
	state := filepath.Join(t.TempDir(), "state")
	first, second := makeNumberedLines("first ", 8000), makeNumberedLines("second ", 1000)
	if got, want := runExpectingSuccess(t, first+strings.Repeat("first 7\n", 1000)+first, makeDedupArgs(state)...),
		first; got != want {
		t.Errorf("first dedup run: output = %.80q (%d bytes), want %.80q (%d bytes)", got, len(got), want, len(want))
	}
	if got := runExpectingSuccess(t, second+first+second, makeDedupArgs(state)...); got != second {
		t.Errorf("second dedup run: output = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), second, len(second))
	}
	if got := runExpectingSuccess(t, first+second, "query", "-c", state); got != "9000\n" {
		t.Errorf("query -c of the state = %q, want 9000", got)
	}
	runExpectingError(t, "created with --rate 1e-06", "", "dedup", "--rate", "1%", "--state", state)
}

func TestDedupDoesNotSaveUnwrittenLines(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	runExpectingSuccess(t, "old\n", makeDedupArgs(state)...)
	std := newFileStreams(t, "new\n")
	reader, writer := newPipe(t)
	std.out = writer
	reader.Close()
	if code := runCommandLine(std, makeDedupArgs(state)); code != exitClosedPipe {
		t.Errorf("dedup into a closed pipe: exit code = %d, want %d", code, exitClosedPipe)
	}
	if got := runExpectingSuccess(t, "old\nnew\n", makeDedupArgs(state)...); got != "new\n" {
		t.Errorf("dedup output after a closed pipe = %q, want %q", got, "new\n")
	}
}

func TestDedupSavesLinesBeforeInputError(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: reads a line of 16 MiB")
	}
	state := filepath.Join(t.TempDir(), "state")
	input := "before\n" + strings.Repeat("x", records.MaxBytes+1) + "\nafter\n"
	r := runExpectingError(t, "line 2: the record is longer", input, makeDedupArgs(state)...)
	if got := r.out + runExpectingSuccess(t, "before\nafter\n", makeDedupArgs(state)...); got != "before\nafter\n" {
		t.Errorf("combined output of both dedup runs = %q, want %q", got, "before\nafter\n")
	}
}

// exchangeLines writes each input line only after reading the previous line's output, so it blocks indefinitely if the
// command buffers lines.
func exchangeLines(t *testing.T, in io.Writer, out io.Reader) {
	t.Helper()
	replies := bufio.NewReader(out)
	for _, exchange := range [][2]string{{"a\n", "a\n"}, {"a\nb\nunfini", "b\n"}, {"shed\nc", "unfinished\n"}} {
		io.WriteString(in, exchange[0])
		if got, err := replies.ReadString('\n'); got != exchange[1] {
			t.Fatalf("output for input %q = %q (error %v), want %q", exchange[0], got, err, exchange[1])
		}
	}
}

func TestDedupDoesNotBufferOutput(t *testing.T) {
	std := newFileStreams(t, "")
	var in, out *os.File
	std.in, in = newPipe(t)
	out, std.out = newPipe(t)
	code := make(chan int, 1)
	go func() { code <- runCommandLine(std, []string{"dedup", "--rate", "1e-6"}) }()
	exchangeLines(t, in, out)
	in.Close()
	if got := <-code; got != exitOK {
		t.Errorf("dedup exit code = %d, want %d", got, exitOK)
	}
}

func TestStateSuppliesItsRate(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	runExpectingSuccess(t, "a\n", makeDedupArgs(state)...)
	want := commandResult{out: "b\n", err: "lines in   4\nlines out  1 (25%)\n"}
	if got := runWinnow(t, "a\nb\nb\na\n", "dedup", "--state", state, "--stats"); got != want {
		t.Errorf("dedup --state --stats = %+v, want %+v", got, want)
	}
}

// The fixture is a state file that the first release of dedup saved after the lines old0 to old999.
func TestReleasedStateStillSuppressesItsLines(t *testing.T) {
	state := writeFile(t, filepath.Join(t.TempDir(), "state"), readFile(t, "testdata/state-v1.winnow"))
	old, added := makeNumberedLines("old", 1000), makeNumberedLines("new", 3000)
	if got := runExpectingSuccess(t, old+added+old, makeDedupArgs(state)...); got != added {
		t.Errorf("first dedup run on state-v1.winnow: output = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), added, len(added))
	}
	if got := runExpectingSuccess(t, old+added, makeDedupArgs(state)...); got != "" {
		t.Errorf("second dedup run on state-v1.winnow: output = %.80q (%d bytes), want 0 bytes", got, len(got))
	}
}

func TestStateIsSavedPeriodically(t *testing.T) {
	seen, err := cuckoo.NewGrowing(100, 1e-6)
	if err != nil {
		t.Fatal(err)
	}
	s := state{path: filepath.Join(t.TempDir(), "state"), out: newTrackedOutput(newFileStreams(t, "").out), seen: seen}
	err = s.runWithPeriodicSave(t.Context(), time.Millisecond, func(ctx context.Context) error {
		lines := []string{"a", "b"}
		_, err := s.enqueueNewRecords(nil, records.Batch{Records: lines, Keys: filters.AppendKeys(nil, lines)})
		io.WriteString(s.out, "a\nb") // The second line is incomplete.
		for err == nil && isMissingOrEmpty(s.path) {
			time.Sleep(time.Millisecond)
		}
		return outputError{err} // An outputError prevents the final save.
	})
	if err != (outputError{}) || runExpectingSuccess(t, "a\nb\n", "query", s.path) != "a\n" {
		t.Errorf("runWithPeriodicSave = %#v, query of the saved state = %q; want outputError{} and %q",
			err, runWinnow(t, "a\nb\n", "query", s.path).out, "a\n")
	}
}

func TestConcurrentRunsAreSerialized(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := newFileStreams(t, ""), newFileStreams(t, "b\nz\n")
	var in, out, stderr *os.File
	first.in, in = newPipe(t)
	out, first.out = newPipe(t)
	stderr, second.err = newPipe(t)
	otherName := "link"
	if os.Symlink("state", otherName) != nil {
		otherName = "state"
	}
	codes := make(chan int, 2)
	go func() { codes <- runCommandLine(first, makeDedupArgs("state")) }()
	exchangeLines(t, in, out)
	go func() { codes <- runCommandLine(second, makeDedupArgs(otherName)) }()
	if message, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.Contains(message, "waiting") {
		t.Errorf("second dedup run: stderr = %q, want it to contain \"waiting\"", message)
	}
	in.Close()
	io.CopyN(io.Discard, out, int64(len("c\n")))
	if a, b := <-codes, <-codes; a != exitOK || b != exitOK || readFile(t, second.out.Name()) != "z\n" {
		t.Errorf("dedup exit codes = %d and %d, second output = %q; want 0, 0 and %q",
			a, b, readFile(t, second.out.Name()), "z\n")
	}
	if got := runExpectingSuccess(t, "a\nb\nc\ny\nz\n", makeDedupArgs("state")...); got != "y\n" {
		t.Errorf("dedup output after both concurrent runs = %q, want %q", got, "y\n")
	}
}

func TestStateCannotBeTheOutput(t *testing.T) {
	std := newFileStreams(t, "a\n")
	code := runCommandLine(std, makeDedupArgs(std.out.Name()))
	if message := readFile(t, std.err.Name()); code != exitError || !strings.Contains(message, "is also the output") {
		t.Errorf("dedup with --state as stdout: exit code = %d, stderr = %q; want %d and \"is also the output\"",
			code, message, exitError)
	}
}
