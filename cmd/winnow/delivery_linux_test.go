package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// startDedup runs dedup on text with its output in a pipe, and returns once the
// pipe contains wantBytes.
func startDedup(t *testing.T, state, text string, wantBytes int) (out *os.File, exitCode <-chan int) {
	t.Helper()
	std, code := newFileStreams(t, text), make(chan int, 1)
	out, std.out = newPipe(t)
	go func() { code <- runCommandLine(std, makeDedupArgs(state)) }()
	waitForOutput(t, out, wantBytes)
	return out, code
}

func TestLinesLeftInAClosedPipeAreNotSaved(t *testing.T) {
	state, text := filepath.Join(t.TempDir(), "state"), makeNumberedLines("", 500)
	runExpectingSuccess(t, "old\n", makeDedupArgs(state)...)
	out, exitCode := startDedup(t, state, text, len(text))
	out.Close()
	if code := <-exitCode; code != exitClosedPipe {
		t.Errorf("dedup into a closed pipe: exit code = %d, want %d", code, exitClosedPipe)
	}
	if got := runExpectingSuccess(t, "old\n"+text, makeDedupArgs(state)...); got != text {
		t.Errorf("dedup output after a closed pipe = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), text, len(text))
	}
}

func TestLinesThatAreReadLateAreSaved(t *testing.T) {
	state, text := filepath.Join(t.TempDir(), "state"), makeNumberedLines("", 500)
	var input string
	for len(input) < 200_000 { // Duplicates must arrive in later batches, while the output is still unread.
		input += text
	}
	out, exitCode := startDedup(t, state, input+"last\n", len(text+"last\n"))
	got := make([]byte, 2*len(input))
	n, err := io.ReadAtLeast(out, got, len(text))
	if want := text + "last\n"; err != nil || string(got[:n]) != want {
		t.Fatalf("dedup output = %.80q (%d bytes, read error %v), want %.80q (%d bytes)",
			got[:n], n, err, want, len(want))
	}
	if code := <-exitCode; code != exitOK {
		t.Errorf("dedup exit code = %d, want %d", code, exitOK)
	}
	if got := runExpectingSuccess(t, text+"last\nnew\n", makeDedupArgs(state)...); got != "new\n" {
		t.Errorf("second dedup run: output = %q, want %q", got, "new\n")
	}
}
