package emit

import (
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A Hash converts keys into 64-bit hashes. Each round runs one step after the previous one, so that
// no step waits on a long chain of multiplications.
type Hash struct {
	keyBytes int
	// split, on AVX2, splits two vectors of 64-bit keys into Words. Fusing the first operations
	// into it saves shuffles. If it is nil, the keys are only split.
	split WordOp
	// load, for keys of two words, reads a step of them and reduces each key to one word.
	load   func(dst Words, keys Mem)
	rounds [][]WordOp
}

// The multipliers of hashing.Mix.
const (
	mix1 = 0xff51afd7ed558ccd
	mix2 = 0xc4ceb9fe1a85ec53
)

// NewMixHash returns hashing.Mix with the given seed.
func (t Target) NewMixHash(seed GPVirtual) Hash {
	seeds := t.Broadcast64(seed)
	xorSeed := t.xorHalves(seeds, seeds)
	if t == AVX512 {
		return t.newWordsMixHash(xorSeed)
	}
	fold, multiply := unsplitOps{t}.xorShift(33), t.multiplyAndSplit(mix1)
	return Hash{
		keyBytes: 8,
		split: func(dst, src Words) {
			xorSeed(dst, src)
			fold(dst, dst)
			multiply(dst, dst)
		},
		rounds: t.buildMixRounds(),
	}
}

// newWordsMixHash returns hashing.Mix for values that are Words already.
func (t Target) newWordsMixHash(xorSeed WordOp) Hash {
	return Hash{keyBytes: 8, rounds: t.buildMixRounds(xorSeed, t.xorShift(33), t.multiplyAdd(mix1, 0))}
}

// buildMixRounds returns the rounds of hashing.Mix, given start, the operations up to its first multiplication.
func (t Target) buildMixRounds(start ...WordOp) [][]WordOp {
	fold := t.xorShift(33)
	return [][]WordOp{append(start, fold), {t.multiplyAdd(mix2, 0)}, {fold}}
}

// NewIdentityHash returns the Hash for keys that are hashes already.
func (t Target) NewIdentityHash() Hash { return Hash{keyBytes: 8, rounds: [][]WordOp{{}}} }

// The constants of hashing.Combine.
const (
	combineSeed   = 0x6a09e667f3bcc908
	combineFactor = 0x9e3779b97f4a7c15
)

// NewCombiner returns an operation that sets a to hashing.Combine(a, b), and
// overwrites b. Call it before the loop.
func (t Target) NewCombiner() func(a, b Words) {
	mix := composeOps(slices.Concat(t.newWordsMixHash(t.xorConst(combineSeed)).rounds...)...)
	multiply := t.multiplyAdd(combineFactor, 0)
	return func(a, b Words) {
		mix(a, a)
		multiply(b, b)
		t.xorHalves(b.A, b.B)(a, a)
	}
}

// NewScalarMixer returns an operation that finishes hashing.Mix in one register, which
// holds a key xor its seed. Call it before the loop.
func NewScalarMixer() func(hash GPVirtual) {
	first, second := GP64(), GP64()
	MOVQ(U64(mix1), first)
	MOVQ(U64(mix2), second)
	return func(hash GPVirtual) {
		XorShiftScalar(hash, 33)
		IMULQ(first, hash)
		XorShiftScalar(hash, 33)
		IMULQ(second, hash)
		XorShiftScalar(hash, 33)
	}
}

// XorShiftScalar emits hash ^= hash >> shift.
func XorShiftScalar(hash GPVirtual, shift uint8) {
	shifted := GP64()
	MOVQ(hash, shifted)
	SHRQ(U8(shift), shifted)
	XORQ(shifted, hash)
}
