package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
)

type addCommand struct {
	force, quiet bool
	format       formatFlags
}

func (*addCommand) help() help {
	return help{
		name:      "add",
		arguments: "[FLAG...] FILTER [FILE...]",
		summary:   "add lines to a stored filter",
		details: `Add puts the lines of the files into FILTER, or those of standard input if there
is no file or one is -. A line that FILTER already finds is not added again.
Either every line is added, or FILTER is unchanged. Build it with --capacity
to reserve space for more keys.`,
		examples: `  winnow build --capacity 10M -o seen.winnow monday.txt
  winnow add seen.winnow tuesday.txt`,
	}
}

func (c *addCommand) declareFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&c.force, "force", false, "save a filter that exceeds its target rate")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print no summary")
	c.format.declareFlags(flags)
}

func (c *addCommand) run(std streams, flags *pflag.FlagSet) error {
	path := flags.Arg(0)
	if path == "" || path == standardStream {
		return usageError("missing FILTER argument: name the file to add to")
	}
	format, err := c.format.parseFormat(flags)
	if err != nil {
		return err
	}
	inputs, err := std.checkInputs(flags.Args()[1:], path)
	if err != nil {
		return err
	}
	if err := checkSavable(path); err != nil {
		return err
	}
	return std.runWithLock(path, func(ctx context.Context) error { return c.addInputs(ctx, std, path, format, inputs) })
}

func (c *addCommand) addInputs(
	ctx context.Context, std streams, path string, format records.Format, inputs []records.Input,
) error {
	stored, err := std.readFilter(path)
	if err != nil {
		return err
	}
	filter, ok := stored.(filters.Adder)
	if !ok {
		return fmt.Errorf("%s is of kind %s, which is static and does not support add",
			quoteName(path), stored.Stats().Kind)
	}
	var (
		addedCount int
		results    []bool
	)
	counts, err := format.ForEachBatch(ctx, inputs, func(b records.Batch) error {
		results = resizeBuffer(results, len(b.Keys))
		n, err := addAbsentKeys(filter, b.Keys, results)
		addedCount += n
		// An already overfilled filter requires --force only if at least one key is added.
		if errors.Is(err, filters.ErrOverCapacity) && (c.force || addedCount == 0) {
			return nil
		}
		return err
	})
	stats := filter.Stats()
	switch {
	case errors.Is(err, filters.ErrFull):
		return fmt.Errorf("%s is unchanged: %w: rebuild the filter with a larger --capacity than %d",
			quoteName(path), err, stats.Capacity)
	case errors.Is(err, filters.ErrOverCapacity), err == nil && addedCount > 0 && !c.force && fill.Overfilled(stats):
		return newOverfillError(stats)
	case err != nil:
		return err
	}
	if addedCount > 0 {
		if err := saveFilter(ctx, path, filter); err != nil {
			return err
		}
	}
	if !c.quiet {
		fmt.Fprintf(std.err, "added %d keys from %s: %s\n", addedCount, describeCounts(counts), describeLoad(stats))
	}
	return nil
}

// addAbsentKeys adds, in order, each of keys that filter does not contain, and returns their count. results is a
// scratch buffer of len(keys). After filters.ErrOverCapacity all keys have still been processed.
func addAbsentKeys(filter filters.Adder, keys []uint64, results []bool) (addedCount int, err error) {
	if getWindowSize(filter) != (windowSize{}) {
		return filter.AddBatch(keys) // A key that is found may be about to expire, so it is added again.
	}
	if deduper, ok := filter.(filters.Deduper); ok {
		doneCount, err := deduper.AddIfAbsentBatch(keys, results)
		for _, isAdded := range results[:doneCount] {
			if isAdded {
				addedCount++
			}
		}
		return addedCount, err
	}
	var overCapacityErr error
	filter.ContainsBatch(keys, results)
	for i, key := range keys {
		if results[i] || filter.Contains(key) {
			continue
		}
		switch err := filter.Add(key); {
		case errors.Is(err, filters.ErrOverCapacity):
			overCapacityErr = err
		case err != nil:
			return addedCount, err
		}
		addedCount++
	}
	return addedCount, overCapacityErr
}
