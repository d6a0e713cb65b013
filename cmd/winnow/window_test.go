package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/window"
)

func TestParseWindowSize(t *testing.T) {
	for text, want := range map[string]windowSize{
		"30m": {span: 30 * time.Minute}, "30M": {lineCount: 30e6}, "1h30m": {span: 90 * time.Minute},
		"1.5d": {span: 36 * time.Hour}, "0100": {lineCount: 100},
		"0": {}, "0d": {}, "-1h": {}, "1e30d": {}, "1.5": {}, "hour": {},
	} {
		var got windowSize
		if err := got.Set(text); (err != nil) != (want == windowSize{}) || err == nil && got != want {
			t.Errorf("windowSize.Set(%q): value = %q, error = %v; want %q, wantErr = %t",
				text, got, err, want, want == windowSize{})
		}
	}
}

func TestCountWindowExpiresOnlyOlderLines(t *testing.T) {
	for _, size := range []int{1, 2, 7, 100, 2000} {
		// The first line is duplicated at the window boundary, and again once it must have expired.
		inside, beyond := makeNumberedLines("in", size-1), makeNumberedLines("out", size/2+1)
		text, want := "x\n"+inside+"x\n"+beyond+"x\nx\n", "x\n"+inside+beyond+"x\n"
		args := []string{"dedup", "-r", "1e-7", "--window", count(size).String()}
		state := filepath.Join(t.TempDir(), "state")
		if got := runExpectingSuccess(t, text, args...); got != want {
			t.Errorf("dedup --window %d: output = %.80q (%d bytes), want %.80q (%d bytes)",
				size, got, len(got), want, len(want))
		}
		if got := runExpectingSuccess(t, text, append(args, "--state", state+"-whole")...); got != want {
			t.Errorf("dedup --window %d --state: output = %.80q (%d bytes), want %.80q (%d bytes)",
				size, got, len(got), want, len(want))
		}
		first := runExpectingSuccess(t, "x\n"+inside, append(args, "--state", state)...)
		if got := first + runExpectingSuccess(t, text[len(first):], "dedup", "--state", state); got != want {
			t.Errorf("dedup --window %d in two runs: output = %.80q (%d bytes), want %.80q (%d bytes)",
				size, got, len(got), want, len(want))
		}
	}
}

func TestTimedWindowPersistsAcrossRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	text := makeNumberedLines("line", 3000)
	if got, want := runExpectingSuccess(t, text+text, "dedup", "-r", "1e-7", "-n", "10", "-w", "1d", "-s", "day"),
		text; got != want {
		t.Errorf("dedup -n 10 -w 1d: output = %.80q (%d bytes), want %.80q (%d bytes)", got, len(got), want, len(want))
	}
	runExpectingSuccess(t, "added\n", "add", "day")
	if got := runExpectingSuccess(t, text+"added\nnew\n", "dedup", "-w", "24h", "-s", "day"); got != "new\n" {
		t.Errorf("second dedup run: output = %q, want %q", got, "new\n")
	}
	info := runExpectingSuccess(t, "", "info", "day")
	if !strings.Contains(info, "window         24h0m0s\n") || strings.Contains(info, "overfilled") {
		t.Errorf("info output = %q, want window 24h0m0s and no \"overfilled\"", info)
	}
	runExpectingError(t, "created with --window 24h0m0s, which conflicts with --window 1000", "",
		"dedup", "-w", "1k", "-s", "day")
	runExpectingError(t, "--capacity does not apply", "", "dedup", "-r", "1e-6", "-w", "1k", "-n", "5")
	runExpectingSuccess(t, "", makeDedupArgs("ever")...)
	runExpectingError(t, "created without --window", "", "dedup", "-w", "1h", "-s", "ever")

	for range 2 {
		if got := runExpectingSuccess(t, "a\n", "dedup", "-r", "1e-6", "-w", "10ms", "-s", "brief"); got != "a\n" {
			t.Errorf("dedup output after the 10ms window expired = %q, want %q", got, "a\n")
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func TestEventTimeWindowIsDescribedButIsNoDedupState(t *testing.T) {
	t.Chdir(t.TempDir())
	events, err := window.NewEventTime(time.Hour, 100, 1e-6)
	if err == nil {
		events.AdvanceTo(time.Unix(0, 0))
		err = store.Save("events", events)
	}
	if err != nil {
		t.Fatal(err)
	}
	runExpectingSuccess(t, "a\n", "add", "events")
	if got := runExpectingSuccess(t, "a\nb\n", "query", "events"); got != "a\n" {
		t.Errorf("query output = %q, want %q", got, "a\n")
	}
	if info := runExpectingSuccess(t, "", "info", "events"); !strings.HasSuffix(info, " 1h0m0s\nevent time     yes\n") {
		t.Errorf("info output = %q, want it to end with window 1h0m0s and event time yes", info)
	}
	if info := runExpectingSuccess(t, "", "info", "--json", "events"); !strings.Contains(info, `"event_time":true`) {
		t.Errorf("info --json = %s, want event_time true", info)
	}
	runExpectingError(t, "is an event-time window", "a\n", "dedup", "-s", "events")
	runExpectingError(t, "is an event-time window", "a\n", "dedup", "-w", "1h", "-s", "events")
}
