package main

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/store"
)

func TestEveryKindFindsMembersAndMeetsTargetRate(t *testing.T) {
	const probeCount = 10_000
	members, nonMembers := makeNumberedLines("member ", 3000), makeNumberedLines("other ", probeCount)
	for _, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "filter")
			runExpectingSuccess(t, members, "build", "--kind", kind.name, "--rate", "2%", "-o", path)
			if got := runExpectingSuccess(t, members, "query", path); got != members {
				t.Errorf("%s: query of the members: output = %.80q (%d bytes), want %.80q (%d bytes)",
					kind.name, got, len(got), members, len(members))
			}
			hitCount, err := strconv.Atoi(strings.TrimSpace(runWinnow(t, nonMembers, "query", "-c", path).out))
			if err != nil || hitCount > probeCount*25/1000 {
				t.Errorf("query -c of %d non-members = %d (parse error %v), want at most 2.5%%",
					probeCount, hitCount, err)
			}
			info := runExpectingSuccess(t, "", "info", path)
			if !strings.Contains(info, " "+kind.name+"\n") || !strings.Contains(info, "target rate    2%\n") {
				t.Errorf("info output = %q, want kind %s and target rate 2%%", info, kind.name)
			}

			shortInput := makeNumberedLines("line", 50)
			duplicated := strings.Repeat(shortInput, 100)
			if got, want := buildFilterBytes(t, duplicated, "-k", kind.name),
				buildFilterBytes(t, shortInput, "-k", kind.name); got != want {
				t.Errorf("build -k %s of 100 copies of shortInput = %.64x (%d bytes), want %.64x (%d bytes)",
					kind.name, got, len(got), want, len(want))
			}
			runExpectingSuccess(t, "", "build", "--kind", kind.name, "-o", path, "--force")
			if r := runWinnow(t, shortInput, "query", path); r != (commandResult{code: exitNoLines}) {
				t.Errorf("query of an empty filter = %+v, want exit code %d and no output", r, exitNoLines)
			}
			if kind.isStatic() {
				runExpectingError(t, "--capacity does not apply", shortInput,
					"build", "-k", kind.name, "-n", "100", "-o", path)
			}
		})
	}
}

func TestBuildMatchesTheLibrary(t *testing.T) {
	want, err := blocked.New(500, 0.007, filters.WithSeed(9))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := want.AddBatch(filters.AppendKeys(nil, []string{"one", "", "two", "three"})); err != nil {
		t.Fatal(err)
	}
	wantBytes, err := want.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	writeFile(t, "a", "one\n\ntwo")
	r := runWinnow(t, "three\none\n", "build", "a", "--seed", "9", "-", "-n500", "--rate=0.7%", "-o", "filter")
	if got, want := readFile(t, "filter"), string(wantBytes); got != want {
		t.Errorf("build --seed 9 -n500 --rate=0.7%% = %.64x (%d bytes), want %.64x (%d bytes)",
			got, len(got), want, len(want))
	}
	if r.out != "" || !strings.HasPrefix(r.err, "blocked filter of 4 keys from 5 lines: ") {
		t.Errorf("build = %+v, want empty stdout and a summary of 4 keys from 5 lines", r)
	}
	if r := runWinnow(t, "", "build", "-q", "-o", "filter", "a"); r != (commandResult{}) {
		t.Errorf("build -q = %+v, want exit code 0 and no output", r)
	}
}

func TestProgressIsShownAndErased(t *testing.T) {
	reader, writer := newPipe(t)
	var status progress
	status.setStage("reading")
	status.lineCount.Add(42)
	stop := status.startDisplay(writer, 0)
	terminal := bufio.NewReader(reader)
	shown, _ := terminal.ReadString(',')
	stop()
	writer.Close()
	rest, _ := terminal.ReadString(0)
	if shown != "\rreading: 42 lines," || !strings.HasSuffix(rest, strings.Repeat(" ", len(shown))+"\r") {
		t.Errorf("startDisplay wrote %q and then %q, want %q and then a suffix of %d spaces and CR",
			shown, rest, "\rreading: 42 lines,", len(shown))
	}
}

func TestWordList(t *testing.T) {
	const list = "/usr/share/dict/american-english-insane"
	if _, err := os.Stat(list); err != nil || testing.Short() {
		t.Skip("requires the word list of Debian's wamerican-insane, and no -short")
	}
	words := readFile(t, list)
	path := filepath.Join(t.TempDir(), "filter")
	runExpectingSuccess(t, "", "build", "-o", path, list)
	if got := runExpectingSuccess(t, "", "query", path, list); got != words {
		t.Errorf("query of the word list %s: output = %.80q (%d bytes), want %.80q (%d bytes)",
			list, got, len(got), words, len(words))
	}
	hits := runExpectingSuccess(t, strings.ReplaceAll(words, "\n", "#\n"), "query", path)
	rate := float64(strings.Count(hits, "\n")) / float64(strings.Count(words, "\n"))
	if rate < 0.009 || rate > 0.0102 {
		t.Errorf("query of the non-members of %s: false-positive rate = %v, want from 0.009 to 0.0102", list, rate)
	}
}

func TestDefaultSeedMatchesTheLibrary(t *testing.T) {
	for flags, opts := range map[string][]filters.Option{"-n 100": nil, "-n 100 --seed 0": {filters.WithSeed(0)}} {
		want, err := blocked.New(100, 0.01, opts...)
		if err != nil {
			t.Fatal(err)
		}
		data, err := want.MarshalBinary()
		if err != nil || buildFilterBytes(t, "", strings.Fields(flags)...) != string(data) {
			t.Errorf("build %s = %x, want MarshalBinary's %x (error %v)",
				flags, buildFilterBytes(t, "", strings.Fields(flags)...), data, err)
		}
	}
}

func TestMemoryLimitDoesNotChangeTheFilter(t *testing.T) {
	text, dir := strings.Repeat(makeNumberedLines("line", 20_000), 2), t.TempDir()
	for _, kind := range kinds {
		if kind.name == "xor" {
			runExpectingError(t, "--kind xor requires --memory 1M for 20000 distinct lines", text,
				"build", "-o", "-", "-k", "xor", "--memory", "64K", "--temp-dir", dir)
		} else if buildFilterBytes(t, text, "-k", kind.name, "--memory", "64K", "--temp-dir", dir) !=
			buildFilterBytes(t, text, "-k", kind.name) {
			t.Errorf("build -k %s --memory 64K = %.64x, want the bytes built without --memory, %.64x", kind.name,
				buildFilterBytes(t, text, "-k", kind.name, "--memory", "64K", "--temp-dir", dir),
				buildFilterBytes(t, text, "-k", kind.name))
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("--temp-dir entries after build = %v, want none", entries)
	}

	missing := filepath.Join(dir, "missing")
	runExpectingError(t, "--temp-dir "+missing, "", "build", "-o", "-", "--temp-dir", missing)
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	for _, kind := range []string{"blocked", "fuse"} {
		runExpectingError(t, "could not be written to --temp-dir", text,
			"build", "-o", "-", "-k", kind, "--memory", "64K")
	}
	runExpectingSuccess(t, text, "build", "-o", "-", "--capacity", "20k", "--memory", "64K")
}

func TestLongInputIsCheckedAgainstCapacityByEstimate(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: reads a million lines")
	}
	shortInput := makeNumberedLines("", 1000)
	text := strings.Repeat(shortInput, maxCountedKeys/1000+1)
	r := runWinnow(t, text, "build", "-o", "-", "-n", "1000")
	if r.out != buildFilterBytes(t, shortInput) || !strings.Contains(r.err, "filter of about ") {
		t.Errorf("build -n 1000 = %.64x with summary %q; want %.64x and a summary containing \"filter of about \"",
			r.out, r.err, buildFilterBytes(t, shortInput))
	}
	runExpectingError(t, "exceed --capacity 900", text, "build", "-o", "-", "-n", "900")
}

func TestBuildLikeGivesAMergeableFilter(t *testing.T) {
	t.Chdir(t.TempDir())
	east, west := makeNumberedLines("east", 400), makeNumberedLines("west", 400)
	for _, kind := range kinds {
		if !kind.isMergeable {
			writeFile(t, "east", buildFilterBytes(t, east, "-k", kind.name))
			runExpectingError(t, "--like east is of kind "+kind.name, west, "build", "--like", "east", "-o", "west")
			continue
		}
		flags := []string{"-k", kind.name, "-n", "1k", "-r", "0.1%", "--seed", "7"}
		writeFile(t, "east", buildFilterBytes(t, east, flags...))
		want := buildFilterBytes(t, west, flags...)
		if buildFilterBytes(t, west, "--like", "east") != want ||
			buildFilterBytes(t, west, append(flags, "--like", "east")...) != want {
			t.Errorf("%s: build --like = %.64x without and %.64x with flags %q, want %.64x for both", kind.name,
				buildFilterBytes(t, west, "--like", "east"),
				buildFilterBytes(t, west, append(flags, "--like", "east")...), flags, want)
		}
		for _, flag := range []string{"--kind cuckoo", "--capacity 999", "--rate 0.01", "--seed 8"} {
			runExpectingError(t, flag+" conflicts with --like east", west,
				strings.Fields("build --like east -o west "+flag)...)
		}
		runExpectingError(t, "1001 distinct lines exceed --capacity 1000", makeNumberedLines("", 1001),
			"build", "--like", "east", "-o", "-")
	}

	// No combination of build flags reproduces a shrunk filter's size.
	shrunk, err := blocked.New(100_000, 0.01)
	if err != nil {
		t.Fatal(err)
	}
	_, err = shrunk.AddBatch(filters.AppendKeys(nil, strings.Fields(east)))
	if err := errors.Join(err, shrunk.Shrink(0.0001), store.Save("east", shrunk)); err != nil {
		t.Fatal(err)
	}
	runExpectingSuccess(t, "west\n", "build", "--like", "east", "-o", "west")
	runExpectingSuccess(t, "", "merge", "-o", "all", "east", "west")
	if got := runExpectingSuccess(t, east+"west\n", "query", "-c", "all"); got != "401\n" {
		t.Errorf("query -c of the merged filter = %q, want 401", got)
	}
}

func TestBuildFarPastCapacityCountsEveryLine(t *testing.T) {
	for _, kind := range []string{"blocked", "regbloom", "bloom", "counting"} {
		runExpectingError(t, "8000 distinct lines exceed --capacity 100", makeNumberedLines("line", 8000),
			"build", "-o", "-", "-k", kind, "-n", "100")
	}
}
