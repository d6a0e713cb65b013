package bitsliced

import "github.com/winnow/winnow/filters/internal/sizing"

var limits = sizing.Limits{Kind: "bitsliced", MinRate: 1e-12}

// selectBandCount returns the minimum band count that meets the false-positive rate with at least 30% of bits set.
// That takes up to a tenth more space than a Bloom filter that is half full, and needs 40% fewer rows per key.
func selectBandCount(rate float64) int {
	const minFill = 0.3
	meetsRate := func(bandCount uint64) bool { return sizing.Power(minFill, int(bandCount)) <= rate }
	return int(sizing.FindSmallest(1, maxBandCount, meetsRate))
}

// computeKeysPerBlock returns the highest mean load of a block at which the expected rate is at most rate.
func computeKeysPerBlock(rate float64, bandCount int) int {
	const maxLoad = 16 * bandBits
	exceedsRate := func(load uint64) bool { return estimateRate(int(load)+1, bandCount) > rate }
	return int(sizing.FindSmallest(1, maxLoad, exceedsRate))
}

// estimateRate returns the expected rate of blocks whose loads have a Poisson distribution.
func estimateRate(meanLoad, bandCount int) float64 {
	// The weights are relative to that of the lowest load, so that no exponential function is needed.
	spread := 10 * int(sizing.CeilSqrt(uint64(meanLoad)))
	lowestLoad := max(meanLoad-spread, 0)
	weight, weightSum, rateSum := 1.0, 0.0, 0.0
	clearShare := sizing.Power(1-1.0/bandBits, lowestLoad)
	for load := lowestLoad; load <= meanLoad+spread; load++ {
		weightSum += weight
		rateSum += float64(weight * sizing.Power(1-clearShare, bandCount))
		weight = float64(weight*float64(meanLoad)) / float64(load+1)
		clearShare = float64(clearShare * (1 - 1.0/bandBits))
	}
	return rateSum / weightSum
}

// selectSizeClass returns the smallest class for keyCount keys, or maxSizeClass if all are too small.
func selectSizeClass(keyCount, keysPerBlock int) sizeClass {
	return sizeClass(sizing.FindSmallest(0, maxSizeClass, func(class uint64) bool {
		return int64(sizeClass(class).blockCount())*int64(keysPerBlock) >= int64(keyCount)
	}))
}

const (
	// minRowBits keeps checksums and padding under 1% of every matrix above level 0.
	minRowBits = 8 * 512
	// readCostBits is the minimum saving, in bits read per key, that justifies a second matrix, which doubles reads.
	readCostBits = 8 * 8192
)

// selectLevels returns the levels of the one or two matrices that minimize the bytes read per key, as a
// bit mask. It is zero if no segment has a block.
//
// A matrix of a higher level has more and shorter rows, but holds only segments of at least that level.
func selectLevels(segments []segment) (levelMask uint32) {
	var blocksAtLevel [maxLevel + 1]int
	totalBlocks, lowestLevel := 0, maxLevel
	for _, s := range segments {
		if s.class > 0 {
			blocksAtLevel[s.class.level()] += s.class.blockCount()
			totalBlocks += s.class.blockCount()
			lowestLevel = min(lowestLevel, s.class.level())
		}
	}
	if totalBlocks == 0 {
		return 0
	}
	selectLowLevel := func(blockCount int) int {
		level := lowestLevel
		for level > 0 && blockCount>>level < minRowBits {
			level--
		}
		return level
	}
	low := selectLowLevel(totalBlocks)
	levelMask, bestCost := 1<<low, totalBlocks>>low
	lowBlocks := 0
	for high := lowestLevel + 1; high <= maxLevel; high++ {
		lowBlocks += blocksAtLevel[high-1]
		low = selectLowLevel(lowBlocks)
		highRowBits := (totalBlocks - lowBlocks) >> high
		cost := lowBlocks>>low + highRowBits + readCostBits
		if highRowBits >= minRowBits && cost < bestCost {
			levelMask, bestCost = 1<<low|1<<high, cost
		}
	}
	return levelMask
}
