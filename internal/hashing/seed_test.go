package hashing

import (
	"math/rand/v2"
	"testing"
)

func TestSeedWeaknessCountsEqualAdjacentBits(t *testing.T) {
	for product, want := range map[uint64]int{
		0:                  MaxSeedWeakness,
		0x7fffffff:         MaxSeedWeakness,
		0x0000ffff:         MaxSeedWeakness - 1,
		0x33333333:         15,
		0x55555555:         0,
		0xffffffffd5555555: 0,
	} {
		shifted := product * firstInverse
		if got := ComputeSeedWeakness(shifted ^ shifted>>33); got != want {
			t.Errorf("first product %#x: ComputeSeedWeakness = %d, want %d", product, got, want)
		}
	}
}

func TestStrengthenedSeedsAreStrongAndDistinct(t *testing.T) {
	const seedCount = 20_000
	source := rand.NewPCG(1, 2)
	seeds, zValues := make(map[uint64]bool), make(map[uint64]bool)
	for range seedCount {
		seed := StrengthenSeed(source.Uint64())
		if weakness := ComputeSeedWeakness(seed); weakness > 2 {
			t.Fatalf("ComputeSeedWeakness(%#x) = %d after StrengthenSeed, want at most 2", seed, weakness)
		}
		seeds[seed], zValues[computeFirstProduct(seed)&zMask] = true, true
	}
	// Each unordered pair of distinct indexes gives one z, and all equal pairs give one more.
	const wantZCount = 32*31/2 + 1
	if len(seeds) != seedCount || len(zValues) != wantZCount {
		t.Errorf("StrengthenSeed: len(seeds) = %d, len(zValues) = %d; want %d, %d",
			len(seeds), len(zValues), seedCount, wantZCount)
	}
}
