package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"github.com/winnow/winnow/asm/internal/emit"
)

// The formulas and constants are those of https://github.com/Cyan4973/xxHash/blob/dev/doc/xxhash_spec.md.

const (
	primeMX1 = 0x165667919e3779f9
	primeMX2 = 0x9fb21c651e98df25
)

// secret is the first 128 bytes of the default secret, as little-endian words.
var secret = [16]uint64{
	0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072,
	0x78e5c0cc4ee679cb, 0x2172ffcc7dd05a82, 0x8e2443f7744608b8, 0x4c263a81e69035e0,
	0xcb00c391bb52283c, 0xa32e531b8b65d088, 0x4ef90da297486471, 0xd8acdea946ef1938,
	0x3f349ce33f76faa8, 0x1d4f0bc7c7bbdcf9, 0x3159b4cd4be0518a, 0x647378d9c97e9fc8,
}

// An input holds the registers that describe one string to hash.
type input struct{ data, length GPVirtual }

func (in input) addressFromStart(offset int) Mem { return Mem{Base: in.data, Disp: offset} }

func (in input) addressFromEnd(distance int) Mem {
	return Mem{Base: in.data, Index: in.length, Scale: 1, Disp: -distance}
}

// A hashEmitter emits the hash of one string. It may overwrite the input's registers.
type hashEmitter func(input) (hash GPVirtual)

// A lengthClass is the range of string lengths in (previous class's maxLength, maxLength].
type lengthClass struct {
	maxLength uint32
	// prepare emits the loop invariants. It may overwrite seed.
	prepare func(seed GPVirtual) hashEmitter
}

var lengthClasses = []lengthClass{
	{3, prepareHash1To3}, {8, prepareHash4To8}, {16, prepareHash9To16},
	newMediumClass(1), newMediumClass(2), newMediumClass(3), newMediumClass(4),
}

func prepareHash1To3(seed GPVirtual) hashEmitter {
	key := spillSeededWord(secret[0]>>32^secret[0]&0xffffffff, ADDQ, seed)
	return func(in input) GPVirtual {
		hash, middle := GP64(), copyRegister(in.length)
		SHRQ(Imm(1), middle)
		MOVBQZX(Mem{Base: in.data, Index: middle, Scale: 1}, hash)
		for _, lowByte := range []Op{in.addressFromStart(0), in.length.As8(), in.addressFromEnd(1)} {
			SHLQ(Imm(8), hash)
			ORB(lowByte, hash.As8())
		}
		XORQ(key, hash)
		emit.XorShiftScalar(hash, 33)
		IMULQ(loadConstant(emit.Prime2), hash)
		emit.XorShiftScalar(hash, 29)
		IMULQ(loadConstant(emit.Prime3), hash)
		emit.XorShiftScalar(hash, 32)
		return hash
	}
}

func prepareHash4To8(seed GPVirtual) hashEmitter {
	swapped := GP64()
	MOVL(seed.As32(), swapped.As32())
	BSWAPQ(swapped)
	XORQ(swapped, seed)
	key, multiplier := spillSeededWord(secret[1]^secret[2], SUBQ, seed), loadConstant(primeMX2)
	return func(in input) GPVirtual {
		hash, last := GP64(), GP64()
		MOVL(in.addressFromStart(0), hash.As32())
		MOVL(in.addressFromEnd(4), last.As32())
		SHLQ(Imm(32), hash)
		ORQ(last, hash)
		XORQ(key, hash)
		rotated49, rotated24 := GP64(), GP64()
		RORXQ(Imm(64-49), hash, rotated49)
		RORXQ(Imm(64-24), hash, rotated24)
		XORQ(rotated49, hash)
		XORQ(rotated24, hash)
		IMULQ(multiplier, hash)
		shifted := copyRegister(hash)
		SHRQ(Imm(35), shifted)
		ADDQ(in.length, shifted)
		XORQ(shifted, hash)
		IMULQ(multiplier, hash)
		emit.XorShiftScalar(hash, 28)
		return hash
	}
}

func prepareHash9To16(seed GPVirtual) hashEmitter {
	keys, multiplier := spillKeyPair(secret[3]^secret[4], secret[5]^secret[6], seed), loadConstant(primeMX1)
	return func(in input) GPVirtual {
		low, high := keys.loadKeyedWords(in.addressFromStart(0), in.addressFromEnd(8))
		hash := in.length
		ADDQ(high, hash)
		ADDQ(emitFoldedProduct(high), hash)
		BSWAPQ(low)
		ADDQ(low, hash)
		emitAvalanche(hash, multiplier)
		return hash
	}
}

// newMediumClass returns the class of 17 to 128 bytes in which roundCount chunks of 16 bytes from each end cover
// a string.
func newMediumClass(roundCount int) lengthClass {
	const chunkBytes = 16
	return lengthClass{uint32(2 * chunkBytes * roundCount), func(seed GPVirtual) hashEmitter {
		keys := make([]keyPair, 2*roundCount)
		for i := range keys {
			keys[i] = spillKeyPair(secret[2*i], secret[2*i+1], seed)
		}
		lengthMultiplier, multiplier := emit.SpillScalar(loadConstant(emit.Prime1)), loadConstant(primeMX1)
		return func(in input) GPVirtual {
			hash := copyRegister(in.length)
			IMULQ(lengthMultiplier, hash)
			for round := range roundCount {
				chunks := []Mem{in.addressFromStart(round * chunkBytes), in.addressFromEnd((round + 1) * chunkBytes)}
				for i, chunk := range chunks {
					_, high := keys[2*round+i].loadKeyedWords(chunk, chunk.Offset(8))
					ADDQ(emitFoldedProduct(high), hash)
				}
			}
			emitAvalanche(hash, multiplier)
			return hash
		}
	}}
}

// A keyPair is two words on the stack: a word of secret plus the seed, and another word of secret minus the seed.
type keyPair struct{ low, high Op }

func spillKeyPair(low, high uint64, seed GPVirtual) keyPair {
	return keyPair{spillSeededWord(low, ADDQ, seed), spillSeededWord(high, SUBQ, seed)}
}

func spillSeededWord(word uint64, combine func(source, destination Op), seed GPVirtual) Op {
	key := loadConstant(word)
	combine(seed, key)
	return emit.SpillScalar(key)
}

// loadKeyedWords loads two words and XORs each with its key. low is RDX, the implicit operand of MULX.
func (p keyPair) loadKeyedWords(lowAddress, highAddress Mem) (low GPPhysical, high GPVirtual) {
	low, high = RDX, GP64()
	MOVQ(lowAddress, low)
	MOVQ(highAddress, high)
	XORQ(p.low, low)
	XORQ(p.high, high)
	return low, high
}

// emitFoldedProduct returns the XOR of the halves of the 128-bit product of RDX and factor, which it overwrites.
func emitFoldedProduct(factor GPVirtual) GPVirtual {
	productHigh := GP64()
	MULXQ(factor, factor, productHigh)
	XORQ(productHigh, factor)
	return factor
}

// emitAvalanche emits XXH3's avalanche step on hash. multiplier must hold primeMX1.
func emitAvalanche(hash, multiplier GPVirtual) {
	emit.XorShiftScalar(hash, 37)
	IMULQ(multiplier, hash)
	emit.XorShiftScalar(hash, 32)
}

func loadConstant(value uint64) GPVirtual { return emit.LoadScalar(U64(value)) }
