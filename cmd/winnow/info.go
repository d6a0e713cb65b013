package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
	"github.com/winnow/winnow/filters/set"
	"github.com/winnow/winnow/filters/store"
)

type infoCommand struct{ json bool }

func (*infoCommand) help() help {
	return help{
		name:      "info",
		arguments: "[FLAG...] FILTER...",
		summary:   "check and describe stored filters",
		details: `Info verifies each filter's checksum, prints its kind, size and rates, and says
if it is overfilled. The name - is standard input. The key count of a Bloom
filter is an estimate.`,
		examples: `  winnow info words.winnow
  zcat words.winnow.gz | winnow info --json -`,
	}
}

func (c *infoCommand) declareFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&c.json, "json", false, "print one line of JSON for each filter")
}

func (c *infoCommand) run(std streams, flags *pflag.FlagSet) error {
	if flags.NArg() == 0 {
		return usageError("missing FILTER argument: name the filter to describe")
	}
	var errs []error
	separator := ""
	for _, name := range flags.Args() {
		stats, size, err := inspectFilter(std, name)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if c.json {
			err = json.NewEncoder(std.out).Encode(newDescription(name, stats, size))
		} else {
			err = std.printText(separator + describeFilter(formatInputName(name), stats, size))
		}
		if err != nil {
			return err
		}
		separator = "\n"
	}
	return errors.Join(errs...)
}

// A describable is a filter or a set.
type describable interface{ Stats() filters.Stats }

// inspectFilter reads and checks the named filter or set.
func inspectFilter(std streams, name string) (filters.Stats, windowSize, error) {
	stored, err := openDescribable(std, name)
	if err != nil {
		return filters.Stats{}, windowSize{}, err
	}
	stats := stored.Stats()
	if stats.Kind != "window" { // getWindowSize would call Stats again, which scans some kinds' tables.
		return stats, windowSize{}, nil
	}
	filter, _ := stored.(filters.Filter)
	return stats, getWindowSize(filter), nil
}

func openDescribable(std streams, name string) (describable, error) {
	if isRegularPath(name) { // store.Open needs less memory than store.Read.
		if filter, err := std.openFilter(name); !errors.Is(err, filters.ErrIncompatible) {
			return filter, err
		}
	}
	return readStoredFilter(std, name, readDescribable)
}

// readDescribable decodes r with each content type's decoder. A decoder of another type reads only the header.
func readDescribable(r io.Reader) (describable, error) {
	const headerBytes = 64
	header, err := io.ReadAll(io.LimitReader(r, headerBytes))
	if err != nil {
		return nil, err
	}
	rewind := func() io.Reader { return io.MultiReader(bytes.NewReader(header), r) }
	filter, filterErr := store.Read(rewind())
	if !errors.Is(filterErr, filters.ErrIncompatible) {
		return filter, filterErr
	}
	if s, err := set.Read[string](rewind()); !errors.Is(err, filters.ErrIncompatible) {
		return s, err
	}
	if s, err := set.Read[uint64](rewind()); !errors.Is(err, filters.ErrIncompatible) {
		return s, err
	}
	return nil, filterErr
}

func describeFilter(name string, stats filters.Stats, size windowSize) string {
	text := fmt.Sprintf(`file           %s
kind           %s
keys           %d
capacity       %d
bytes          %d
bits per key   %s
target rate    %s
expected rate  %s
`, name, stats.Kind, stats.Keys, stats.Capacity, stats.Bytes,
		formatBitsPerKey(int64(stats.Bytes), stats.Keys), formatPercent(stats.TargetRate), formatPercent(stats.Rate))
	if size != (windowSize{}) {
		text += fmt.Sprintf("window         %v\n", size)
	}
	if size.isEventTime {
		text += "event time     yes\n"
	}
	if fill.Overfilled(stats) {
		text += "overfilled     yes: build it again with a larger --capacity\n"
	}
	return text
}

// A description is the output of info --json. Scripts depend on its JSON field names.
type description struct {
	File         string   `json:"file"`
	Kind         string   `json:"kind"`
	Keys         int      `json:"keys"`
	Capacity     int      `json:"capacity"`
	Bytes        int      `json:"bytes"`
	BitsPerKey   *float64 `json:"bits_per_key"` // null without keys
	TargetRate   float64  `json:"target_rate"`
	ExpectedRate float64  `json:"expected_rate"`
	Overfilled   bool     `json:"overfilled"`
	Window       string   `json:"window,omitempty"`
	EventTime    bool     `json:"event_time,omitempty"`
}

func newDescription(name string, stats filters.Stats, size windowSize) description {
	d := description{
		File: name, Kind: stats.Kind, Keys: stats.Keys, Capacity: stats.Capacity, Bytes: stats.Bytes,
		TargetRate: stats.TargetRate, ExpectedRate: stats.Rate, Overfilled: fill.Overfilled(stats),
		Window: size.String(), EventTime: size.isEventTime,
	}
	if stats.Keys > 0 {
		bits := 8 * float64(stats.Bytes) / float64(stats.Keys)
		d.BitsPerKey = &bits
	}
	return d
}
