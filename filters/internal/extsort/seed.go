package extsort

import (
	"fmt"

	"github.com/winnow/winnow/filters"
)

// digestConstants are the fractional bits of pi and of the golden ratio. Declaring a variable keeps them in registers.
var digestConstants = [2]uint64{0x243f6a8885a308d3, 0x9e3779b97f4a7c15}

// digestKeys returns an order-independent digest of keys. The digest of a concatenation is the sum of the digests. It
// takes half the time of summing hashing.Mix.
//
//go:noinline
func digestKeys(keys []uint64) (digest uint64) {
	offset, factor := digestConstants[0], digestConstants[1]
	term := func(key uint64) uint64 {
		// The shift makes the term non-polynomial, so that sets with equal sums have different digests.
		spread := (key ^ offset) * factor
		spread ^= spread >> 32
		return spread * spread
	}
	digest = uint64(len(keys))
	for ; len(keys) >= 4; keys = keys[4:] {
		digest += term(keys[0]) + term(keys[1]) + term(keys[2]) + term(keys[3])
	}
	for _, key := range keys {
		digest += term(key)
	}
	return digest
}

// An Attempt tries to solve a table under seed; isLast is true if no other seed will follow. The first time that it
// detects duplicates it may instead return distinctKeys, which restarts the search.
type Attempt func(seed uint64, isLast bool) (solved bool, distinctKeys []uint64, err error)

// SearchSeeds calls try with up to maxSeeds seeds, and returns the first under which it solves the table.
//
// The first seed is derived from an order-independent digest of the keys. Duplicates change it, but finding them
// requires a sort, so try reports them and the search restarts from the seed of the distinct keys. The result thus
// depends only on the set of distinct keys.
func (c *Collector) SearchSeeds(request *Request, maxSeeds int, try Attempt) (uint64, error) {
	seed := request.deriveSeed(c.chunks...)
	for seedCount := 1; seedCount <= maxSeeds; {
		solved, distinctKeys, err := try(seed, seedCount == maxSeeds)
		switch {
		case solved || err != nil:
			return seed, err
		case distinctKeys != nil:
			seed, seedCount = request.deriveSeed(distinctKeys), 1
		default:
			seed, seedCount = request.NextSeed(seed), seedCount+1
		}
	}
	return 0, fmt.Errorf("%w: construction failed for %d keys under %d seeds; set another seed with WithSeed",
		filters.ErrParameter, c.Len(), maxSeeds)
}

// deriveSeed returns the seed given with WithSeed, or else the default seed for the keys in chunks.
func (r *Request) deriveSeed(chunks ...[]uint64) uint64 {
	var digest uint64
	for i := 0; i < len(chunks) && !r.HasSeed; i++ {
		digest += digestKeys(chunks[i])
	}
	return r.DeriveSeed(digest)
}
