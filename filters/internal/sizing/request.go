// Package sizing validates a constructor's arguments, and computes table sizes from them.
//
// Sizes must not depend on the platform, or shards would not merge. So sizing code uses only integers and the
// four basic arithmetic operations, never math.Exp, Pow or Log, and wraps each product in float64() to keep it
// from being fused with a sum.
package sizing

import (
	"fmt"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/config"
	"github.com/winnow/winnow/internal/hashing"
)

// MaxKeys bounds every capacity and key count, far above any table's capacity, so that sizing in uint64 cannot
// overflow.
const MaxKeys = 1 << 40

// Limits describes the arguments that a kind accepts.
type Limits struct {
	Kind          string
	MinRate       float64
	LowerRateKind string // a kind that supports rates below MinRate
	IsGrowable    bool   // whether it takes WithMaxCapacity
	IsPartitioned bool   // whether it takes WithWorkers, WithScratch and WithProgress

	// MaxSeedWeakness is the highest hashing.ComputeSeedWeakness result at which a derived seed is used unchanged.
	// Zero gives the strongest seeds. A higher value keeps more filters mergeable with those that earlier releases
	// stored.
	MaxSeedWeakness int
}

// A Request is a constructor's validated arguments. Unless WithSeed has set its Seed, the seed is derived from the
// kind, the capacities and the rate.
type Request struct {
	config.Config
	// RateBudget is the rate that the table itself may have: the target rate, minus the rate of collisions in
	// filters.Key at the largest capacity.
	RateBudget float64

	kind            string
	rate            float64
	maxSeedWeakness int
}

// Check returns the request, or an error matching filters.ErrParameter.
func (l Limits) Check(capacity int, rate float64, opts []filters.Option) (Request, error) {
	r := Request{kind: l.Kind, rate: rate, maxSeedWeakness: l.MaxSeedWeakness}
	for _, opt := range opts {
		r.Apply(config.Option(opt))
	}
	maxCapacity := max(capacity, r.MaxCapacity)
	r.RateBudget = rate - ComputeKeyCollisionRate(maxCapacity)

	var reason string
	switch {
	case capacity < 0:
		reason = fmt.Sprintf("capacity %d is negative", capacity)
	case !(rate > 0 && rate < 1):
		reason = fmt.Sprintf("rate %v is not between 0 and 1", rate)
	case rate < l.MinRate:
		reason = fmt.Sprintf("rate %v is below this kind's limit of %v", rate, l.MinRate)
		if l.LowerRateKind != "" {
			reason += "; " + l.LowerRateKind + " supports lower rates"
		}
	case r.HasMaxCapacity && !l.IsGrowable:
		reason = fmt.Sprintf("WithMaxCapacity(%d) applies only to growable kinds", r.MaxCapacity)
	case (r.HasWorkers || r.HasScratch || r.Progress != nil) && !l.IsPartitioned:
		reason = "WithWorkers, WithScratch and WithProgress apply only to fuse and ribbon builds"
	case r.HasWorkers && r.Workers < 1:
		reason = fmt.Sprintf("WithWorkers(%d): the worker count must be at least 1", r.Workers)
	case r.Scratch < 0:
		reason = fmt.Sprintf("WithScratch(%d): the byte limit must not be negative", r.Scratch)
	case r.HasMaxCapacity && r.MaxCapacity < capacity:
		reason = fmt.Sprintf("maximum capacity %d is below capacity %d", r.MaxCapacity, capacity)
	case uint64(maxCapacity) > MaxKeys:
		reason = fmt.Sprintf("capacity %d is above the limit of %d", maxCapacity, uint64(MaxKeys))
	case r.RateBudget <= 0:
		reason = fmt.Sprintf("rate %v is not above %.2g, the collision rate of 64-bit keys at capacity %d",
			rate, ComputeKeyCollisionRate(maxCapacity), maxCapacity)
	default:
		r.Seed = r.DeriveSeed(hashing.Mix(uint64(capacity), config.ScrambleSeed(uint64(maxCapacity))))
		return r, nil
	}
	return Request{}, fmt.Errorf("%s: %w: %s", l.Kind, filters.ErrParameter, reason)
}

// CheckOptions is Check for options that are given before the keys and the rate are known.
func (l Limits) CheckOptions(opts []filters.Option) (Request, error) { return l.Check(0, 0.5, opts) }

// ComputeKeyCollisionRate is the probability that filters.Key gives an absent value the key of one of keyCount members.
func ComputeKeyCollisionRate(keyCount int) float64 { return float64(float64(keyCount) * 0x1p-64) }
