package main

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// startProcess runs the command as a child process, and returns it with a pipe of its stdout and stderr.
func startProcess(t *testing.T, in io.Reader, args ...string) (process *exec.Cmd, out *os.File) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped under -short: starts a process and sends it a signal")
	}
	out, writer := newPipe(t)
	defer writer.Close()
	process = exec.CommandContext(t.Context(), os.Args[0], args...)
	process.Env = append(os.Environ(), runAsCommandEnv+"=1")
	process.Stdin, process.Stdout, process.Stderr = in, writer, writer
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	return process, out
}

// signalAndWait sends a signal (sent) to process, and asserts that the signal terminates the process.
func signalAndWait(t *testing.T, process *exec.Cmd, sent syscall.Signal) {
	t.Helper()
	if err := process.Process.Signal(sent); err != nil {
		t.Fatal(err)
	}
	err := process.Wait()
	status := process.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signal() != sent && !(sent == syscall.SIGQUIT && status.ExitStatus() == 131) {
		t.Errorf("process.Wait() = %v: Signal() = %d, ExitStatus() = %d; want signal %d, or status 131 for SIGQUIT",
			err, status.Signal(), status.ExitStatus(), sent)
	}
}

// waitForOutput returns once the pipe out contains byteCount bytes.
func waitForOutput(t *testing.T, out *os.File, byteCount int) {
	t.Helper()
	for bufferedBytes := 0; bufferedBytes < byteCount; time.Sleep(20 * time.Millisecond) {
		var err error
		bufferedBytes, err = unix.IoctlGetInt(int(out.Fd()), unix.TIOCINQ)
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestDedupSavesOnSignal(t *testing.T) {
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		t.Run(sent.String(), func(t *testing.T) {
			if signal.Ignored(sent) {
				t.Skipf("signal %v is ignored, and the child process would inherit that disposition", sent)
			}
			dir := t.TempDir()
			state := filepath.Join(dir, "state")
			reader, in := newPipe(t)
			process, out := startProcess(t, reader, makeDedupArgs(state)...)
			exchangeLines(t, in, out)
			signalAndWait(t, process, sent)
			if entries, _ := os.ReadDir(dir); len(entries) != 1 {
				t.Errorf("directory entries after signal %v = %v, want only the state file", sent, entries)
			}
			if got := runExpectingSuccess(t, "a\nb\nunfinished\nc\n", makeDedupArgs(state)...); got != "c\n" {
				t.Errorf("dedup output after signal %v = %q, want %q", sent, got, "c\n")
			}
		})
	}
}

func TestSignalSavesExactlyTheLinesThatWereRead(t *testing.T) {
	text := makeNumberedLines("line", 200_000)
	readBytes := strings.Index(text, "line20000\n")
	for _, flags := range [][]string{nil, {"--window", "1h"}} {
		args := append(makeDedupArgs(filepath.Join(t.TempDir(), "state")), flags...)
		process, out := startProcess(t, strings.NewReader(text), args...)
		if _, err := io.CopyN(io.Discard, out, int64(readBytes+len("li"))); err != nil {
			t.Fatal(err)
		}
		signalAndWait(t, process, syscall.SIGTERM)
		if got := runExpectingSuccess(t, text, args...); got != text[readBytes:] {
			t.Errorf("dedup %q after SIGTERM: output = %.80q (%d bytes), want %.80q (%d bytes)",
				flags, got, len(got), text[readBytes:], len(text)-readBytes)
		}
	}
}

func TestDedupReportsStatsOnSignal(t *testing.T) {
	reader, in := newPipe(t)
	process, out := startProcess(t, reader, "dedup", "-r", "1e-6", "--stats")
	io.WriteString(in, "a\na\n")
	waitForOutput(t, out, len("a\n"))
	signalAndWait(t, process, syscall.SIGTERM)
	const want = "a\nlines in   2\nlines out  1 (50%)\n"
	if got, _ := io.ReadAll(out); string(got) != want {
		t.Errorf("dedup --stats output after SIGTERM = %q, want %q", got, want)
	}
}

func TestBlockedStatsDoNotDelayExitOnSignal(t *testing.T) {
	// One long line fills the pipe buffer completely.
	text := strings.Repeat("x", 1<<20) + "\n"
	args := append(makeDedupArgs(filepath.Join(t.TempDir(), "state")), "--stats")
	process, out := startProcess(t, strings.NewReader(text), args...)
	waitForOutput(t, out, atomicPipeBytes)
	signalAndWait(t, process, syscall.SIGTERM)
}
