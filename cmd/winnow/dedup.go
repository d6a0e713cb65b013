package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync/atomic"

	"github.com/spf13/pflag"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/window"
)

const (
	// lowestDedupRate is cuckoo.Growing's minimum rate. The library's error for a lower rate would suggest another
	// kind.
	lowestDedupRate = 1e-8

	// atomicPipeBytes is Linux's PIPE_BUF. A write of up to this size to a pipe is
	// atomic, so a blocked write has transferred no line.
	atomicPipeBytes = 4096
)

type dedupCommand struct {
	rate     rate
	state    string
	window   windowSize
	capacity count
	stats    bool
	format   formatFlags

	// Atomic because, after a signal, printStats may read them while a write is still blocked.
	inputLineCount, outputLineCount, emptyCount, skipCount atomic.Int64
}

func (*dedupCommand) help() help {
	return help{
		name:      "dedup",
		arguments: "--rate RATE [FLAG...] [FILE...]",
		summary:   "print the first occurrence of each line",
		details: `Dedup prints the first occurrence of each line of the files, in order and as it
arrives. It reads standard input if there is no file or one is -. A duplicate
is never printed, unless --window has elapsed. A false positive drops a new
line, so --rate has no default.

The state is saved every 20 seconds, at the end and on a signal, and never has
a line that was not written. On Linux a line in a pipe counts once it has been
read. A reader such as head reads more than it uses, so do not pipe into one.`,
		examples: `  winnow dedup --rate 1e-6 urls.txt
  tail -f access.log | winnow dedup --rate 1e-6 --field 1 --state seen.winnow
  tail -f events.jsonl | winnow dedup --rate 1e-6 --json id --window 1h`,
	}
}

func (c *dedupCommand) declareFlags(flags *pflag.FlagSet) {
	c.capacity = 1 << 16
	flags.VarP(&c.rate, "rate", "r",
		"fraction of new lines that may be dropped, such as 1e-6; required unless the state exists")
	flags.StringVarP(&c.state, "state", "s", "", "persist the seen lines between runs in `FILTER`")
	flags.VarP(&c.window, "window", "w",
		"expire a line after a duration, such as 30m or 7d, or after a count of printed lines, such as 30M")
	flags.VarP(&c.capacity, "capacity", "n", "size for `N` lines initially, and grow as needed")
	flags.BoolVar(&c.stats, "stats", false, "report the lines in and out on standard error")
	c.format.declareFlags(flags)
}

func (c *dedupCommand) run(std streams, flags *pflag.FlagSet) error {
	if flags.Changed("state") && (c.state == "" || c.state == standardStream) {
		return usageError(fmt.Sprintf("--state %q: expected a file path", c.state))
	}
	if c.window.lineCount > 0 && flags.Changed("capacity") {
		return usageError(fmt.Sprintf("--capacity does not apply to --window %v: a line count fixes the capacity",
			c.window))
	}
	format, err := c.format.parseFormat(flags)
	if err != nil {
		return err
	}
	inputs, err := std.checkInputs(flags.Args(), standardStream)
	if err != nil {
		return err
	}
	if c.state == "" {
		return runWithSignalContext(func(ctx context.Context) error {
			err := runWithCancelTimeout(ctx, func() error { return c.runWithoutState(ctx, std, format, inputs) })
			return c.printStats(ctx, std, err)
		})
	}
	if err := checkSavable(c.state); err != nil {
		return err
	}
	stateInfo, _ := os.Stat(c.state) // nil if it does not exist yet
	if outputInfo, _ := std.out.Stat(); os.SameFile(stateInfo, outputInfo) {
		return fmt.Errorf("--state %s is also the output: expected different files", quoteName(c.state))
	}
	ignoreSIGPIPE()
	return std.runWithLock(c.state, func(ctx context.Context) error {
		return c.printStats(ctx, std, c.runWithState(ctx, std, format, inputs))
	})
}

// printStats prints the line counts, unless err is a failure, and returns err. An unbounded stream ends only
// by a signal, so a signalError is not a failure.
func (c *dedupCommand) printStats(ctx context.Context, std streams, err error) error {
	if !c.stats || err != nil && !errors.As(err, new(signalError)) {
		return err
	}
	in, out := c.inputLineCount.Load(), c.outputLineCount.Load()
	text := fmt.Sprintf("lines in   %d\nlines out  %d (%s)\n", in, out, formatPercent(float64(out)/float64(max(in, 1))))
	if emptyCount := c.emptyCount.Load(); emptyCount > 0 {
		text += fmt.Sprintf("empty      %d\n", emptyCount)
	}
	if c.format.skipMissing {
		text += fmt.Sprintf("skipped    %d\n", c.skipCount.Load())
	}
	// Standard error may be the same blocked pipe as the output.
	return cmp.Or(err, runWithCancelTimeout(ctx, func() error {
		fmt.Fprint(std.err, text)
		return nil
	}))
}

func (c *dedupCommand) runWithoutState(
	ctx context.Context, std streams, format records.Format, inputs []records.Input,
) error {
	seen, err := c.newFilter()
	if err != nil {
		return err
	}
	out := printer{out: std.out}
	var isNew, isSelected []bool
	return c.forEachBatch(ctx, format, inputs, &out, func(b records.Batch) error {
		isNew = resizeBuffer(isNew, len(b.Keys))
		// Any error aborts the run: an overfilled filter would drop new lines.
		doneCount, err := seen.AddIfAbsentBatch(b.Keys, isNew)
		isSelected = b.AppendResults(isSelected[:0], isNew[:doneCount], true)
		return errors.Join(err, c.printRecords(&out, b.Records, isSelected))
	})
}

// runWithState processes each batch in steps (sub-batches). The state adds a step's keys only after its lines have been
// delivered.
func (c *dedupCommand) runWithState(
	ctx context.Context, std streams, format records.Format, inputs []records.Input,
) error {
	seen, isNew, err := c.loadState(std)
	if err != nil {
		return err
	}
	writeBytes := atomicPipeBytes
	if isRegularFile(std.out) {
		writeBytes = math.MaxInt
	}
	// A step's keys are all looked up before any is added, so a key that expires during the step is still found. Short
	// steps keep that delay within the window's expiry bound.
	maxStepLines, window := math.MaxInt, getWindowSize(seen)
	if window.lineCount > 0 {
		maxStepLines = max(int(window.lineCount)/8, 1)
	}
	state := &state{path: c.state, out: newTrackedOutput(std.out), seen: seen, isChanged: isNew}
	out := printer{out: state.out}
	var isSelected []bool
	runStep := func(ctx context.Context, step records.Batch) (err error) {
		isSelected, err = state.enqueueNewRecords(isSelected[:0], step)
		for start, end := 0, 0; start < len(isSelected) && err == nil; start = end {
			end = start + countRecordsWithin(step.Records[start:], writeBytes)
			err = context.Cause(ctx)
			if err == nil {
				err = c.printRecords(&out, step.Records[start:end], isSelected[start:end])
			}
		}
		if err != nil || window == (windowSize{}) {
			return err
		}
		return state.flushOutput() // A line's window starts when its key is added, so the add must not be delayed.
	}
	return state.runWithPeriodicSave(ctx, saveInterval, func(ctx context.Context) error {
		return c.forEachBatch(ctx, format, inputs, &out, func(b records.Batch) (err error) {
			for len(b.Records) > 0 && err == nil {
				var step records.Batch
				step, b = b.Split(min(maxStepLines, len(b.Records)))
				err = runStep(ctx, step)
			}
			return err
		})
	})
}

// countRecordsWithin returns the number of leading records that fit in maxBytes with their line endings, or 1 if the
// first record exceeds maxBytes.
func countRecordsWithin(records []string, maxBytes int) int {
	for i, record := range records {
		maxBytes -= len(record) + 1
		if maxBytes < 0 {
			return max(i, 1)
		}
	}
	return len(records)
}

// forEachBatch prints headers, and passes each batch to consume.
func (c *dedupCommand) forEachBatch(
	ctx context.Context, format records.Format, inputs []records.Input, out *printer, consume func(records.Batch) error,
) error {
	counts, err := format.ForEachBatch(ctx, inputs, func(b records.Batch) error {
		if err := out.printHeader(b.Header); err != nil {
			return outputError{err}
		}
		return consume(b)
	})
	c.emptyCount.Store(counts.Empty)
	c.skipCount.Store(counts.Skipped)
	return err
}

func (c *dedupCommand) printRecords(out *printer, records []string, isSelected []bool) error {
	printedCount, err := out.printRecords(records, isSelected)
	if err != nil {
		return outputError{err}
	}
	c.inputLineCount.Add(int64(len(isSelected)))
	c.outputLineCount.Add(int64(printedCount))
	return nil
}

func (c *dedupCommand) newFilter() (filters.Deduper, error) {
	switch {
	case c.rate == 0:
		return nil, usageError("--rate is required: it is the fraction of new lines that may be dropped, such as 1e-6")
	case c.window.span > 0:
		return window.NewTimed(c.window.span, int(c.capacity), float64(c.rate))
	case c.window.lineCount > 0:
		return window.New(int(c.window.lineCount), float64(c.rate))
	case c.rate < lowestDedupRate:
		return nil, usageError(fmt.Sprintf("--rate %v is below the minimum of %v", c.rate, lowestDedupRate))
	}
	return cuckoo.NewGrowing(int(c.capacity), float64(c.rate))
}

// loadState returns the saved state, or a new filter if there is none.
func (c *dedupCommand) loadState(std streams) (seen filters.Deduper, isNew bool, err error) {
	if isMissingOrEmpty(c.state) {
		seen, err = c.newFilter()
		return seen, true, err
	}
	filter, err := std.readFilter(c.state)
	if err != nil {
		return nil, false, err
	}
	switch filter := filter.(type) {
	case *cuckoo.Growing:
		seen = filter
	case *window.Filter:
		seen = filter
	default:
		return nil, false, fmt.Errorf("--state %s is of kind %s, expected a growing or window filter",
			quoteName(c.state), filter.Stats().Kind)
	}
	return seen, false, c.checkFlags(seen)
}

// checkFlags rejects a --rate or --window that differs from the saved state's.
func (c *dedupCommand) checkFlags(seen filters.Filter) error {
	name, savedRate, savedWindow := quoteName(c.state), rate(seen.Stats().TargetRate), getWindowSize(seen)
	switch {
	case savedWindow.isEventTime:
		return fmt.Errorf("--state %s is an event-time window, expected a wall-clock or count window",
			name)
	case c.rate != 0 && c.rate != savedRate:
		return fmt.Errorf("--state %s was created with --rate %v, which conflicts with --rate %v",
			name, savedRate, c.rate)
	case c.window == windowSize{} || c.window == savedWindow:
		return nil
	case savedWindow == windowSize{}:
		return fmt.Errorf("--state %s was created without --window, which conflicts with --window %v", name, c.window)
	}
	return fmt.Errorf("--state %s was created with --window %v, which conflicts with --window %v",
		name, savedWindow, c.window)
}
