package main

import "testing"

func TestMergedShardsContainEveryLine(t *testing.T) {
	t.Chdir(t.TempDir())
	east, west := makeNumberedLines("east", 500), makeNumberedLines("west", 500)
	for _, kind := range []string{"blocked", "regbloom", "bloom", "counting", "quotient"} {
		buildShard := func(text, capacity string) string {
			return buildFilterBytes(t, text, "-k", kind, "-n", capacity)
		}
		writeFile(t, "all", buildShard(east, "1000"))
		runExpectingSuccess(t, buildShard(west, "1000"), "merge", "-o", "all", "all", "-")
		full := readFile(t, "all")
		if got, want := runExpectingSuccess(t, east+west, "query", "all"), east+west; got != want {
			t.Errorf("%s: query of the merged filter: output = %.80q (%d bytes), want %.80q (%d bytes)",
				kind, got, len(got), want, len(want))
		}
		runExpectingError(t, "--capacity", buildShard(makeNumberedLines("north", 1000), "1000"),
			"merge", "-o", "all", "all", "-")
		runExpectingError(t, "with the same --kind", buildShard(west, "700"), "merge", "-o", "all", "all", "-")
		runExpectingError(t, "incompatible", buildFilterBytes(t, west, "-k", "fuse"), "merge", "-o", "all", "all", "-")
		if got := readFile(t, "all"); got != full {
			t.Errorf("%s: output file after a rejected merge = %.64x (%d bytes), want %.64x (%d bytes)",
				kind, got, len(got), full, len(full))
		}
	}

	writeFile(t, "east", buildFilterBytes(t, east))
	runExpectingError(t, "would exceed its target rate of 1%", buildFilterBytes(t, west),
		"merge", "-o", "all", "east", "-")
	runExpectingSuccess(t, buildFilterBytes(t, west), "merge", "--force", "-o", "all", "east", "-")
	if got, want := runExpectingSuccess(t, east+west, "query", "all"), east+west; got != want {
		t.Errorf("query after merge --force: output = %.80q (%d bytes), want %.80q (%d bytes)",
			got, len(got), want, len(want))
	}
	runExpectingError(t, "standard input is of kind cuckoo, expected a mergeable kind",
		buildFilterBytes(t, west, "-k", "cuckoo"), "merge", "-o", "all", "-", "east")
}
