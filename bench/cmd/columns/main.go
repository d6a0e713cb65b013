// Command columns times package column against ContainsBatch on precomputed keys.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/winnow/winnow/bench"
	"github.com/winnow/winnow/dispatch"
)

var (
	kinds = flag.String("kinds", `^blocked@`,
		"regular expression for the filters, which are named like blocked@0.01")
	types           = flag.String("types", ".", "regular expression for the types of column")
	calls           = flag.String("calls", "select", "any of "+strings.Join(bench.ColumnCalls, ", "))
	memberCount     = flag.Int("members", 990_000, "values in the filter")
	rowCount        = flag.Int("rows", 4<<20, "rows in the column")
	vectorSizes     = flag.String("vectors", "2048", "numbers of rows in one call")
	widths          = flag.String("widths", "16,32,36", "widths of the fixed types")
	nullPercentages = flag.String("nulls", "0", "percentages of rows that are null")
	duration        = flag.Duration("time", 100*time.Millisecond, "duration of each measurement")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	fmt.Printf("ns a row, and that as a multiple of ContainsBatch\n\n%-16s %-14s %-7s %7s %5s",
		"filter", "type", "call", "vector", "nulls")
	for _, level := range bench.ListLevels() {
		fmt.Printf(" %14v", level)
	}
	fmt.Println()
	for _, comparison := range bench.ListComparisons() {
		// The foreign formats hash values themselves, and accept no uint64 keys.
		if !matchesPattern(*kinds, comparison.Name()) || comparison.Build([]uint64{0}, comparison.Rate).Filter == nil {
			continue
		}
		for _, t := range bench.ListColumnTypes(parseIntegers("-widths", *widths, 1, 1<<16)) {
			if matchesPattern(*types, t.Name) {
				printRows(fmt.Sprintf("%-16s %-14s", comparison.Name(), t.Name),
					bench.NewScan(comparison, t, *memberCount, *rowCount))
			}
		}
	}
}

func printRows(title string, scan bench.Scan) {
	for call := range strings.SplitSeq(*calls, ",") {
		if !slices.Contains(bench.ColumnCalls, call) {
			log.Fatalf("-calls: %q is not one of %s", call, strings.Join(bench.ColumnCalls, ", "))
		}
		for _, vectorRows := range parseIntegers("-vectors", *vectorSizes, 1, *rowCount) {
			for _, percent := range parseIntegers("-nulls", *nullPercentages, 0, 100) {
				fmt.Printf("%s %-7s %7d %4d%%", title, call, vectorRows, percent)
				trial := scan.NewTrial(call, vectorRows, float64(percent)/100)
				for _, level := range bench.ListLevels() {
					columnTimes, baselineTime := trial.Measure([]dispatch.Level{level}, *duration)
					fmt.Printf(" %7.2f %5.2fx", columnTimes[0], columnTimes[0]/baselineTime)
				}
				fmt.Println()
			}
		}
	}
}

func matchesPattern(pattern, name string) bool {
	matched, err := regexp.MatchString(pattern, name)
	if err != nil {
		log.Fatal(err)
	}
	return matched
}

func parseIntegers(flagName, list string, minValue, maxValue int) (values []int) {
	for text := range strings.SplitSeq(list, ",") {
		value, err := strconv.Atoi(text)
		if err != nil || value < minValue || value > maxValue {
			log.Fatalf("%s: %q is not an integer from %d to %d", flagName, text, minValue, maxValue)
		}
		values = append(values, value)
	}
	return values
}
