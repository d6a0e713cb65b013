package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
)

type mergeCommand struct {
	output output
	quiet  bool
}

func (*mergeCommand) help() help {
	return help{
		name:      "merge",
		arguments: "-o FILTER [FLAG...] FILTER...",
		summary:   "store a filter of the keys of several",
		details: `Merge stores a filter that finds the keys of all the filters named, of which the
output may be one. They must have been built with the same --kind, --capacity,
--rate and --seed, or --like one another, and the capacity must be that of all of
them together. The kinds that merge are blocked, regbloom, bloom, counting and
quotient.`,
		examples: `  winnow build --capacity 2M -o east.winnow east.txt
  winnow build --like east.winnow -o west.winnow west.txt
  winnow merge -o all.winnow east.winnow west.winnow`,
	}
}

func (c *mergeCommand) declareFlags(flags *pflag.FlagSet) {
	c.output.declareFlags(flags)
	flags.BoolVar(&c.output.force, "force", false,
		"save a filter that exceeds its target rate, is empty, or replaces a file that is not a filter")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print no summary")
}

func (c *mergeCommand) run(std streams, flags *pflag.FlagSet) error {
	if flags.NArg() == 0 {
		return usageError("missing FILTER arguments: name the filters to merge")
	}
	if err := c.output.checkPath(std); err != nil {
		return err
	}
	// The lock is acquired before any input is read, because the output may also be an input.
	return std.runWithLock(c.output.path, func(ctx context.Context) error {
		return c.mergeAndSave(ctx, std, flags.Args())
	})
}

func (c *mergeCommand) mergeAndSave(ctx context.Context, std streams, names []string) error {
	var (
		merged         filters.Filter
		isOverCapacity bool
	)
	err := runWithCancelTimeout(ctx, func() (err error) {
		merged, isOverCapacity, err = readAndMergeFilters(ctx, std, names)
		return err
	})
	if err != nil {
		return err
	}
	stats := merged.Stats()
	if !c.output.force && (isOverCapacity || fill.Overfilled(stats)) {
		return newOverfillError(stats)
	}
	if err := c.output.saveFilter(ctx, std, merged, stats.Keys); err != nil {
		return err
	}
	if !c.quiet {
		fmt.Fprintf(std.err, "merged %d filters: %s\n", len(names), describeLoad(stats))
	}
	return nil
}

// readAndMergeFilters returns the first of the named filters merged with the others,
// and whether a merge returned filters.ErrOverCapacity.
func readAndMergeFilters(
	ctx context.Context, std streams, names []string,
) (_ filters.Filter, isOverCapacity bool, _ error) {
	merged, err := std.readFilter(names[0])
	if err != nil {
		return nil, false, err
	}
	for _, name := range names[1:] {
		next, err := std.readFilter(name)
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return nil, false, err
		}
		switch err := fill.Merge(merged, next); {
		case errors.Is(err, filters.ErrOverCapacity):
			isOverCapacity = true
		case errors.Is(err, errors.ErrUnsupported):
			return nil, false, newUnmergeableError(names[0], merged)
		case err != nil:
			return nil, false, fmt.Errorf("%w\nBuild %s and %s with the same --kind, --rate and --seed, "+
				"and the same --capacity of at least the total key count. "+
				"'winnow build --like' copies these parameters from a filter",
				newFileError(name, err), formatInputName(name), formatInputName(names[0]))
		}
	}
	return merged, isOverCapacity, nil
}

func newUnmergeableError(name string, filter filters.Filter) error {
	return fmt.Errorf("%s is of kind %s, expected a mergeable kind: blocked, regbloom, bloom, counting or quotient",
		formatInputName(name), filter.Stats().Kind)
}
