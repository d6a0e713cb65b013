package main

import "testing"

func TestParseCount(t *testing.T) {
	for text, want := range map[string]count{
		"0": 0, "0100": 100, "0900": 900, "1e9": 1e9, "1E+3": 1000, "30M": 30e6, "1.1k": 1100,
		"2G": 2e9, "1B": 1e9, "4.35e2": 435,
	} {
		var got count
		if err := got.Set(text); got != want || err != nil {
			t.Errorf("count.Set(%q): value = %d, error = %v; want %d and nil", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "-1", "1.5", "30m", "0x10", "1e30", "1e999999999", "1/2", "inf", "M", "1 M", "1\n",
	} {
		var got count
		if got.Set(text) == nil {
			t.Errorf("count.Set(%q) = nil with value %d, want an error", text, got)
		}
	}
}

func TestParseByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{
		"512M": 512 << 20, "1.5g": 3 << 29, "800MB": 8e8, "0100MiB": 100 << 20, "1e9": 1e9,
		"512": 0, "0": 0, "-1G": 0, "1e30": 0, "1X": 0,
	} {
		var got byteSize
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("byteSize.Set(%q): value = %d, error = %v; want %d, wantErr = %t", text, got, err, want, want == 0)
		}
	}
}
