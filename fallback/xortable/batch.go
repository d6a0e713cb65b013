package xortable

import (
	"runtime"

	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/compiler"
	"github.com/winnow/winnow/internal/hashing"
)

// ContainsGroup is Contains for each key. It returns the number found.
func (t *Table) ContainsGroup(keys []uint64, found []bool) (hitCount int) {
	found = batch.SliceResults(found, len(keys))
	switch isUnsharded8Bit := t.bits == 8 && t.shardCount == 0; {
	case len(t.bytes) > batch.CoreCacheBytes && len(keys) >= batch.GroupKeys/4:
		for start := 0; start < len(keys); start += batch.GroupKeys {
			hitCount += t.probeOverlapped(keys[start:min(start+batch.GroupKeys, len(keys))], found[start:])
		}
	case isUnsharded8Bit && runtime.GOARCH == "arm64":
		return t.probeFromRegisters(keys, found)
	case isUnsharded8Bit:
		for i, key := range keys {
			hash := hashing.Mix(key, t.seed)
			a, b, c := t.shape.locateFrom(0, hash)
			present := t.loadByteSum(a, b, c) == byte(hash)
			found[i] = present
			hitCount += compiler.BoolToInt(present)
		}
	default:
		for i, key := range keys {
			present := t.Contains(key)
			found[i] = present
			hitCount += compiler.BoolToInt(present)
		}
	}
	return hitCount
}

// probeFromRegisters is the lookup loop for an unsharded 8-bit table, on processors with enough registers for all of
// its variables. A decrementing loop index saves one instruction.
func (t *Table) probeFromRegisters(keys []uint64, found []bool) (hitCount int) {
	s, mixer, results := t.shape, hashing.NewMixer(t.seed), compiler.BoolsAsBytes(found[:len(keys)])
	first, second, third := t.bytes, t.bytes[s.Segment:], t.bytes[2*s.Segment:]
	for i := len(keys) - 1; i >= 0; i-- {
		hash := mixer.Mix(keys[i])
		a, b, c := extractDigits(hash, s.Span, s.Segment)
		start := a & s.StartMask
		sum := uint64(loadByte(first, a)) ^ uint64(loadByte(second, start+b)) ^ uint64(loadByte(third, start+c))
		present := compiler.BoolToInt((sum^hash)&0xff == 0)
		results[i] = uint8(present)
		hitCount += present
	}
	return hitCount
}

// probeOverlapped locates every key before it probes any, so that more of their cache
// misses overlap.
func (t *Table) probeOverlapped(keys []uint64, found []bool) (hitCount int) {
	var group [batch.GroupKeys]struct{ a, b, c, hash uint64 }
	probes := group[:len(keys)]
	for i, key := range keys {
		hash := hashing.Mix(key, t.seed)
		var first uint64
		if t.shardCount != 0 {
			first, hash = t.resolveShard(hash)
		}
		p := &probes[i]
		p.a, p.b, p.c = t.shape.locateFrom(first, hash)
		p.hash = hash
	}
	found = found[:len(probes)]
	for i := range probes {
		p := &probes[i]
		a, b, c := p.a, p.b, p.c
		var present bool
		if t.bits == 8 {
			present = t.loadByteSum(a, b, c) == byte(p.hash)
		} else {
			present = t.isCellZero(t.loadCell(a) ^ t.loadCell(b) ^ t.loadCell(c) ^ uint32(p.hash))
		}
		found[i] = present
		hitCount += compiler.BoolToInt(present)
	}
	return hitCount
}
