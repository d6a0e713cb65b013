package pebblefilter

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2"

	"github.com/winnow/winnow/filters"
)

// Members are the even numbers, so that absent keys are within every table's key range.
func makeMemberKey(i int) []byte { return fmt.Appendf(nil, "key%012d", 2*i) }
func makeAbsentKey(i int) []byte { return fmt.Appendf(nil, "key%012d", 2*i+1) }

func must[T any](value T, err error) T {
	panicOnError(err)
	return value
}

func panicOnError(err error) {
	if err != nil {
		panic(err)
	}
}

func buildTableFilter(w pebble.FilterWriter, keyCount, versionCount int) []byte {
	for i := range keyCount {
		for range versionCount {
			w.AddKey(makeMemberKey(i))
		}
	}
	return w.Finish(nil)
}

func TestWriterReuseAndLookups(t *testing.T) {
	for kind, policy := range map[string]pebble.FilterPolicy{"blocked": must(Blocked(0.01)),
		"ribbon": must(Ribbon(0.01))} {
		t.Run(kind, func(t *testing.T) {
			w := policy.NewWriter(pebble.TableFilter)
			oneKeyFilter := buildTableFilter(w, 1, 1)
			filter := buildTableFilter(w, 1000, 1)
			if !bytes.Equal(buildTableFilter(w, 1000, 20), filter) {
				t.Errorf("buildTableFilter with 20 versions per key = %x, want %x as with one version",
					buildTableFilter(w, 1000, 20), filter)
			}
			buildTableFilter(w, 1, 1)
			w.AddKey(makeMemberKey(0)) // the last key of the previous table
			if got := w.Finish([]byte("before")); string(got) != "before"+string(oneKeyFilter) {
				t.Errorf("Finish on a reused writer = %q, want %q", got, "before"+string(oneKeyFilter))
			}
			if policy.MayContain(pebble.TableFilter, w.Finish(nil), makeMemberKey(0)) {
				t.Errorf("MayContain(%s) = true for an empty filter, want false", makeMemberKey(0))
			}
			for i := range 1000 {
				if !policy.MayContain(pebble.TableFilter, filter, makeMemberKey(i)) {
					t.Fatalf("MayContain(%s) = false for a member, want true", makeMemberKey(i))
				}
			}
			key := makeAbsentKey(0)
			if n := testing.AllocsPerRun(5, func() { policy.MayContain(pebble.TableFilter, filter, key) }); n != 0 {
				t.Errorf("AllocsPerRun of MayContain = %v, want 0", n)
			}
			if !policy.MayContain(pebble.TableFilter, filter[:len(filter)-1], key) {
				t.Errorf("MayContain(%s) = false for a filter truncated to %d bytes, want true", key, len(filter)-1)
			}
		})
	}
}

func TestFailedBuildHasNoFalseNegatives(t *testing.T) {
	for _, failing := range []*policy{newBlockedPolicy(0), newRibbonPolicy(0)} {
		filter := buildTableFilter(failing.NewWriter(pebble.TableFilter), 10, 1)
		if string(filter) != noFilter || !failing.MayContain(pebble.TableFilter, filter, makeMemberKey(3)) {
			t.Errorf("after a failed build, Finish = %q, MayContain = %t; want %q, true",
				filter, failing.MayContain(pebble.TableFilter, filter, makeMemberKey(3)), noFilter)
		}
	}
}

func TestInvalidRateLeavesOptionsUnchanged(t *testing.T) {
	for _, rate := range []float64{0, 1, 10, 1e-9} {
		var opts pebble.Options
		err := Configure(&opts, rate)
		if !errors.Is(err, filters.ErrParameter) || opts.Filters != nil || opts.Levels[1].FilterPolicy != nil {
			t.Errorf("Configure with rate %v = %v, Filters = %v, L1 FilterPolicy = %v; want ErrParameter, nil, nil",
				rate, err, opts.Filters, opts.Levels[1].FilterPolicy)
		}
	}
}
