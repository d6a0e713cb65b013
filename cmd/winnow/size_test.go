package main

import (
	"strconv"
	"strings"
	"testing"
)

func TestSizePredictsBuildSize(t *testing.T) {
	const envelopeBytes = 68
	rows := strings.Split(runExpectingSuccess(t, "", "size", "-n", "20k", "-r", "0.1%"), "\n")[1:]
	text := makeNumberedLines("line", 20_000)
	for i, kind := range kinds {
		fields := strings.Fields(rows[i])
		predictedBytes, err := strconv.Atoi(fields[1])
		builtBytes := len(buildFilterBytes(t, text, "-k", kind.name, "-r", "0.1%")) - envelopeBytes
		if fields[0] != kind.name || err != nil {
			t.Errorf("size row %d = %q (Atoi error %v), want kind %s and a byte count", i, rows[i], err, kind.name)
		}
		minBytes := predictedBytes
		if kind.name == "ribbon" {
			minBytes = predictedBytes * 9 / 10
		}
		if builtBytes < minBytes || builtBytes > predictedBytes {
			t.Errorf("%s: builtBytes = %d, want from %d to predictedBytes = %d",
				kind.name, builtBytes, minBytes, predictedBytes)
		}
	}
	table := runExpectingSuccess(t, "", "size", "-n", "1M", "-r", "1e-8")
	if !strings.Contains(table, "vqf: invalid parameter") {
		t.Errorf("size -r 1e-8 = %q, want it to contain \"vqf: invalid parameter\"", table)
	}
	runExpectingError(t, "no kind supports", "", "size", "-n", "1M", "-r", "1e-300")
	runExpectingError(t, "with -n", "", "size")
}

func TestBuildSuggestsAMuchSmallerKind(t *testing.T) {
	text := makeNumberedLines("line", 20_000)
	for flags, want := range map[string]string{
		"-r 1e-6": "ribbon", "-r 1%": "", "-r 1e-6 -k ribbon": "", "-r 1e-7 -n 30k": "cuckoo",
	} {
		_, suggestion, _ := strings.Cut(runWinnow(t, text, strings.Fields("build -o - "+flags)...).err, "\n--kind ")
		if got, _, _ := strings.Cut(suggestion, " "); got != want {
			t.Errorf("build %s: suggested --kind = %q, want %q", flags, got, want)
		}
	}
}

func TestFormatBytes(t *testing.T) {
	for bytes, want := range map[int64]string{
		999: "999 B", 1000: "1 kB", 999_600: "1 MB", 1_324_928: "1.32 MB", 1 << 35: "34.4 GB",
	} {
		if got := formatBytes(bytes); got != want {
			t.Errorf("formatBytes(%d) = %q, want %q", bytes, got, want)
		}
	}
}

func TestNoKindIsSuggestedForNoKeys(t *testing.T) {
	if r := runWinnow(t, "", "build", "-o", "-"); r.code != exitOK || strings.Contains(r.err, "--kind") {
		t.Errorf("build of empty input: exit code = %d, summary = %q; want 0 and no --kind suggestion", r.code, r.err)
	}
}
