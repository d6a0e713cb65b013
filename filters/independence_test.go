package filters_test

import (
	"math"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/window"
	"github.com/winnow/winnow/filters/xor"
)

type builder func(keys []uint64, rate float64) filters.Filter

func newDynamicBuilder[F filters.Adder](newFilter func(int, float64, ...filters.Option) (F, error)) builder {
	return func(keys []uint64, rate float64) filters.Filter {
		f := conformance.Must(newFilter(len(keys), rate))
		conformance.Must(f.AddBatch(keys))
		return f
	}
}

func newStaticBuilder[F filters.Filter](build func([]uint64, float64, ...filters.Option) (F, error)) builder {
	return func(keys []uint64, rate float64) filters.Filter { return conformance.Must(build(keys, rate)) }
}

var builders = map[string]builder{
	"blocked": newDynamicBuilder(blocked.New), "bloom": newDynamicBuilder(bloom.New),
	"regbloom": newDynamicBuilder(regbloom.New),
	"counting": newDynamicBuilder(counting.New),
	"cuckoo":   newDynamicBuilder(cuckoo.New), "growing": newDynamicBuilder(cuckoo.NewGrowing),
	"vqf": newDynamicBuilder(vqf.New), "quotient": newDynamicBuilder(quotient.New),
	"xor": newStaticBuilder(xor.Build), "fuse": newStaticBuilder(fuse.Build),
	"ribbon": newStaticBuilder(ribbon.Build), "window": newDynamicBuilder(window.New),
}

// selectHits returns the elements of keys for which f reports a hit.
func selectHits(f filters.Filter, keys []uint64) (hits []uint64) {
	found := make([]bool, len(keys))
	f.ContainsBatch(keys, found)
	for _, i := range filters.AppendIndexes(nil, found) {
		hits = append(hits, keys[i])
	}
	return hits
}

func TestFalsePositivesAreIndependentByDefault(t *testing.T) {
	const rate = 0.02
	members := conformance.MakeRandomKeys(1, 2000)
	nonMembers := conformance.MakeRandomKeys(2, conformance.ScaleForShort(1_000_000))
	for name, build := range builders {
		hits := selectHits(build(members, rate), nonMembers)
		others := map[string]filters.Filter{
			"another rate": build(members, rate*0.99), "one key fewer": build(members[1:], rate),
		}
		for otherName, other := range builders {
			if otherName != name {
				others[otherName] = other(members, rate)
			}
		}
		for otherName, other := range others {
			// A small table's actual rate deviates from the target rate.
			mean := 1.3 * rate * float64(len(hits))
			limit := mean + 4.5*math.Sqrt(mean) + 3
			if commonCount := len(selectHits(other, hits)); float64(commonCount) > limit {
				t.Errorf("%s: ContainsBatch = %d for the %d false positives of %s, want at most %.1f",
					otherName, commonCount, len(hits), name, limit)
			}
		}
	}
}

// A filter's false positives have hashes similar to those of its members, which clustered at the same indexes of the
// next filter when the two shared a seed.
func TestFalsePositivesOfOtherFilterCanBeAdded(t *testing.T) {
	first := builders["blocked"](conformance.MakeRandomKeys(1, 1000), 0.01)
	hits := selectHits(first, conformance.MakeRandomKeys(2, conformance.ScaleForShort(3_000_000)))
	for _, build := range builders {
		conformance.MustContainAll(t, build(hits, 0.01), hits)
	}
	dedup, droppedCount := conformance.Must(blocked.New(len(hits), 0.01)), 0
	for _, key := range hits {
		if !conformance.Must(dedup.AddIfAbsent(key)) {
			droppedCount++
		}
	}
	if droppedCount > len(hits)/100 {
		t.Errorf("AddIfAbsent = false for %d of %d distinct keys at rate 0.01, want at most %d",
			droppedCount, len(hits), len(hits)/100)
	}
}

// Each level of a cascade contains the false positives of the previous level.
func TestCascadesTerminate(t *testing.T) {
	for name, build := range builders {
		included, excluded := conformance.MakeRandomKeys(1, 3000), conformance.MakeRandomKeys(2, 30_000)
		for level := 0; len(included) > 0; level++ {
			if level == 30 {
				t.Fatalf("%s: len(included) = %d at cascade level %d, want 0", name, len(included), level)
			}
			included, excluded = selectHits(build(included, 0.1), excluded), included
		}
	}
}
