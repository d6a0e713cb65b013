package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/pflag"

	"github.com/winnow/winnow/cmd/winnow/internal/records"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/fill"
)

// defaultMemory keeps total memory use, with the runtime and the input buffers, within 512 MB.
const defaultMemory = 384 << 20

type buildCommand struct {
	output   output
	kind     string
	rate     rate
	capacity count
	seed     uint64
	like     string
	memory   byteSize
	tempDir  string
	quiet    bool
	format   formatFlags
}

func (*buildCommand) help() help {
	return help{
		name:      "build",
		arguments: "-o FILTER [FLAG...] [FILE...]",
		summary:   "store a filter of the lines",
		details: `Build stores a filter of the distinct lines of the files, or of standard input
if there is no file or one is -. An existing FILTER is replaced only by a
complete new one.`,
		examples: `  winnow build -o words.winnow words.txt
  winnow build --kind ribbon --rate 0.1% -o urls.winnow urls.gz
  winnow build --field 2 --comment '#' -o blocked.winnow /etc/hosts
  winnow build --like monday.winnow -o tuesday.winnow tuesday.txt`,
	}
}

func (c *buildCommand) declareFlags(flags *pflag.FlagSet) {
	c.rate, c.memory = defaultRate, defaultMemory
	c.output.declareFlags(flags)
	flags.StringVarP(&c.kind, "kind", "k", kinds[0].name, "`KIND` of filter: "+joinKindNames())
	flags.VarP(&c.rate, "rate", "r", "target false-positive rate, such as 0.001 or 0.1%")
	flags.VarP(&c.capacity, "capacity", "n",
		"size for `N` keys, such as 30M, instead of the distinct lines, to add or merge more later")
	flags.Uint64Var(&c.seed, "seed", 0, "hash with seed `N`, which changes the false positives")
	flags.StringVar(&c.like, "like", "", "take the kind, capacity, rate, size and seed from `FILTER`, to merge with it")
	flags.Var(&c.memory, "memory", "use about `SIZE`, such as 2G, beside the filter; further keys spill to disk")
	flags.StringVar(&c.tempDir, "temp-dir", "",
		"spill those keys to `DIR`, instead of the system's temporary directory")
	flags.BoolVar(&c.output.force, "force", false, "replace a file that is not a filter, or a filter with an empty one")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "print no progress or summary")
	c.format.declareFlags(flags)
}

func (c *buildCommand) run(std streams, flags *pflag.FlagSet) error {
	var status progress
	plan, err := c.newPlan(std, flags, &status)
	if err != nil {
		return err
	}
	builder, err := plan.kind.newBuilder(plan)
	if err != nil {
		return err
	}
	format, err := c.format.parseFormat(flags)
	if err != nil {
		return err
	}
	inputs, err := std.checkInputs(flags.Args(), c.output.path)
	if err != nil {
		return err
	}
	if err := c.output.checkPath(std); err != nil {
		return err
	}

	start := time.Now()
	status.setStage("reading")
	stopProgress := func() {}
	isInteractive := readsStandardInput(flags.Args()) && isTerminal(std.in)
	if !c.quiet && !isInteractive && isTerminal(std.err) {
		stopProgress = status.startDisplay(std.err, progressDelay)
	}
	result, counts, err := buildFilter(builder, format, inputs, &status)
	if err == nil {
		status.setStage("saving")
		err = std.runWithLock(c.output.path, func(ctx context.Context) error {
			return c.output.saveFilter(ctx, std, result.filter, result.keyCount)
		})
	}
	stopProgress()
	if err == nil && !c.quiet {
		fmt.Fprint(std.err, formatBuildSummary(plan, result, counts, time.Since(start)))
	}
	return err
}

// newPlan validates the flags before any input is read.
func (c *buildCommand) newPlan(std streams, flags *pflag.FlagSet, status *progress) (p buildPlan, err error) {
	p = buildPlan{rate: float64(c.rate), memory: int64(c.memory), tempDir: c.tempDir, status: status}
	if flags.Changed("seed") {
		p.seed = []filters.Option{filters.WithSeed(c.seed)}
	}
	if c.tempDir != "" {
		if err := checkWritable(c.tempDir); err != nil {
			return p, fmt.Errorf("--temp-dir %w", newFileError(c.tempDir, err))
		}
	}
	if flags.Changed("like") {
		return c.applyLikeFlag(std, flags, p)
	}
	p.kind, err = findKind(c.kind)
	switch {
	case err != nil:
	case c.capacity == 0:
		_, err = p.kind.sizeFor(0, p.rate)
	case p.kind.isStatic():
		err = usageError(fmt.Sprintf("--capacity does not apply to --kind %s, which is static: got %v",
			c.kind, c.capacity))
	default:
		p.capacity = int(c.capacity)
		p.filter, err = p.kind.newFilter(p.capacity, p.rate, p.seed...)
	}
	return p, err
}

// applyLikeFlag sets p's filter to an empty filter with the parameters of the --like file.
func (c *buildCommand) applyLikeFlag(std streams, flags *pflag.FlagSet, p buildPlan) (buildPlan, error) {
	if c.like == standardStream && readsStandardInput(flags.Args()) {
		return p, usageError("--like FILTER and the input cannot both come from standard input")
	}
	stored, err := std.readFilter(c.like)
	if err != nil {
		return p, fmt.Errorf("--like %w", err)
	}
	stats := stored.Stats()
	kind, err := findKind(stats.Kind)
	filter, canReset := stored.(interface {
		filters.Adder
		Reset()
	})
	if err != nil || !kind.isMergeable || !canReset {
		return p, fmt.Errorf("--like %w", newUnmergeableError(c.like, stored))
	}
	filter.Reset()
	p.kind, p.filter, p.capacity, p.rate = kind, filter, stats.Capacity, stats.TargetRate

	for _, setting := range []struct{ flag, value string }{
		{"kind", kind.name}, {"capacity", count(p.capacity).String()}, {"rate", rate(p.rate).String()},
	} {
		if flag := flags.Lookup(setting.flag); flag.Changed && flag.Value.String() != setting.value {
			return p, usageError(fmt.Sprintf("--%s %s conflicts with --like %s, whose %[1]s is %[4]s",
				flag.Name, escapeUnprintable(flag.Value.String()), formatInputName(c.like), setting.value))
		}
	}
	if p.seed == nil {
		return p, nil
	}
	// A stored filter's seed can be checked only by calling Merge.
	seeded, err := kind.newFilter(p.capacity, p.rate, p.seed...)
	if err == nil && fill.Merge(seeded, filter) != nil {
		err = usageError(fmt.Sprintf("--seed %d conflicts with --like %s: the filters would not be mergeable",
			c.seed, formatInputName(c.like)))
	}
	return p, err
}

func buildFilter(
	b builder, format records.Format, inputs []records.Input, status *progress,
) (buildResult, records.Counts, error) {
	counts, err := format.ForEachBatch(context.Background(), inputs, func(batch records.Batch) error {
		status.lineCount.Add(int64(len(batch.Records)))
		return wrapSpillError(b.addBatch(batch.Keys))
	})
	if err != nil {
		return buildResult{}, counts, err
	}
	status.setStage("building")
	result, err := b.buildFilter()
	return result, counts, wrapSpillError(err)
}

// wrapSpillError names --memory and --temp-dir in an error about the temporary file, which is
// the only file that a builder accesses.
func wrapSpillError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("keys that exceed --memory could not be written to --temp-dir: %w",
			quotePathInError(pathErr, pathErr.Path))
	}
	return err
}

func formatBuildSummary(p buildPlan, result buildResult, counts records.Counts, elapsed time.Duration) string {
	stats, estimatePrefix := result.filter.Stats(), ""
	if result.isEstimate {
		estimatePrefix = "about "
	}
	bytes := int64(stats.Bytes)
	return fmt.Sprintf(
		"%s filter of %s%d keys from %s: %d bytes, %s bits per key, expected rate %s, built in %.2f s\n%s",
		stats.Kind, estimatePrefix, result.keyCount, describeCounts(counts), bytes,
		formatBitsPerKey(bytes, result.keyCount), formatPercent(stats.Rate), elapsed.Seconds(),
		suggestKind(bytes, stats.Capacity, rate(p.rate), p.filter != nil))
}
