package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
)

func TestAddFillsEveryKindToItsCapacity(t *testing.T) {
	t.Chdir(t.TempDir())
	first, second := makeNumberedLines("first", 500), makeNumberedLines("second", 500)
	for _, kind := range kinds {
		if kind.isStatic() {
			writeFile(t, "filter", buildFilterBytes(t, first, "-k", kind.name))
			runExpectingError(t, "does not support add", second, "add", "filter")
			continue
		}
		writeFile(t, "filter", buildFilterBytes(t, first, "-k", kind.name, "-n", "1k"))
		runExpectingSuccess(t, strings.Repeat(first+second, 20), "add", "filter")
		full := readFile(t, "filter")
		if got, want := runExpectingSuccess(t, first+second, "query", "filter"), first+second; got != want {
			t.Errorf("%s: query after add: output = %.80q (%d bytes), want %.80q (%d bytes)",
				kind.name, got, len(got), want, len(want))
		}
		runExpectingError(t, "larger --capacity", makeNumberedLines("third", 5000), "add", "filter")
		if got := readFile(t, "filter"); got != full {
			t.Errorf("%s: filter file after a rejected add past --capacity = %.64x (%d bytes), want %.64x (%d bytes)",
				kind.name, got, len(got), full, len(full))
		}
	}
}

func TestOverfilledFilterIsFlagged(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "filter", buildFilterBytes(t, makeNumberedLines("line", 1000)))
	for _, want := range []bool{false, true} {
		var got description
		if err := json.Unmarshal([]byte(runExpectingSuccess(t, "", "info", "--json", "filter")), &got); err != nil {
			t.Fatal(err)
		}
		if got.Overfilled != want || got.Kind != "blocked" || got.Capacity != 1000 || got.TargetRate != 0.01 {
			t.Errorf("info --json = %+v, want Overfilled %v, Kind blocked, Capacity 1000 and TargetRate 0.01",
				got, want)
		}
		if text := runExpectingSuccess(t, "", "info", "filter"); strings.Contains(text, "overfilled") != want {
			t.Errorf("info output contains \"overfilled\" = %v, want %v:\n%s", !want, want, text)
		}
		runExpectingSuccess(t, makeNumberedLines("more", 200), "add", "--force", "filter")
	}
}

func TestConcurrentAddsLoseNoKey(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "filter", buildFilterBytes(t, "", "-n", "100k"))
	var all string
	var runs sync.WaitGroup
	for i := range 8 {
		text := makeNumberedLines(fmt.Sprint(i, "-"), 1000)
		all += text
		std := newFileStreams(t, text)
		runs.Go(func() {
			if code := runCommandLine(std, []string{"add", "filter"}); code != exitOK {
				t.Errorf("concurrent add %d: exit code = %d, want %d", i, code, exitOK)
			}
		})
	}
	runs.Wait()
	if got := runExpectingSuccess(t, all, "query", "filter"); got != all {
		t.Errorf("query after concurrent adds: output = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), all, len(all))
	}
}

func TestForcePastCapacityLosesNoLine(t *testing.T) {
	t.Chdir(t.TempDir())
	text := makeNumberedLines("line", 8000)
	for _, kind := range []string{"blocked", "regbloom", "bloom", "counting"} {
		empty := buildFilterBytes(t, "", "-k", kind, "-n", "100")
		writeFile(t, "filter", empty)
		runExpectingError(t, "would exceed its target rate", text, "add", "filter")
		r := runWinnow(t, text, "add", "--force", "filter")
		var addedCount int
		if _, err := fmt.Sscanf(r.err, "added %d keys from 8000 lines", &addedCount); err != nil || r.code != exitOK {
			t.Fatalf("%s: add --force = %+v (Sscanf error %v), want exit code 0 and a summary of 8000 lines",
				kind, r, err)
		}
		// Each newly added key sets at least one bit.
		if bitCount := 8 * len(empty); addedCount < 100 || addedCount > bitCount {
			t.Errorf("%s: add --force: addedCount = %d, want from 100 to bitCount = %d", kind, addedCount, bitCount)
		}
		runExpectingSuccess(t, text, "add", "filter") // No key is new, so --force is not required.

		shards := []string{"merge", "-o", "merged"}
		for i := range 10 {
			shard := buildFilterBytes(t, makeNumberedLines(fmt.Sprint(i, "-"), 100), "--like", "filter")
			shards = append(shards, writeFile(t, fmt.Sprint("shard", i), shard))
		}
		runExpectingError(t, "would exceed its target rate", "", shards...)
		runExpectingSuccess(t, "", append(shards, "--force")...)
		last := makeNumberedLines("9-", 100)
		if got := runExpectingSuccess(t, text, "query", "filter"); got != text {
			t.Errorf("%s: query after add --force: output = %.80q (%d bytes), want %.80q (%d bytes)",
				kind, got, len(got), text, len(text))
		}
		if got := runExpectingSuccess(t, last, "query", "merged"); got != last {
			t.Errorf("%s: query after merge --force: output = %q, want %q", kind, got, last)
		}
		runExpectingError(t, "expected a growing or window filter", text, "dedup", "--state", "filter")
	}
}
