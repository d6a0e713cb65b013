package main

import (
	"fmt"
	"strconv"

	"github.com/winnow/winnow/filters"
)

// newOverfillError returns the error for an overfilled filter, which is saved only with --force.
func newOverfillError(stats filters.Stats) error {
	return fmt.Errorf("the filter was not saved: it would exceed its target rate of %s (%s)\n"+
		"Build with a larger --capacity, or save it with --force", formatPercent(stats.TargetRate), describeLoad(stats))
}

func describeLoad(stats filters.Stats) string {
	return fmt.Sprintf("%s filter of about %d keys, capacity %d, expected rate %s",
		stats.Kind, stats.Keys, stats.Capacity, formatPercent(stats.Rate))
}

func formatBitsPerKey(bytes int64, keyCount int) string {
	if keyCount == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", 8*float64(bytes)/float64(keyCount))
}

// formatPercent formats a percentage with three significant digits, without an exponent.
func formatPercent(fraction float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", 100*fraction), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}
