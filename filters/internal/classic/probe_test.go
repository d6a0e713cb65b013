package classic

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/murmur3"

	"github.com/winnow/winnow/internal/batch"
)

// computeReferenceIndex returns the bit index of probe i with the arithmetic of the original libraries. A
// DoubleHash is h[0] and h[1].
func computeReferenceIndex(s Shape, h QuadHash, i uint64) uint64 {
	switch term := int64(h[0] + i*h[1]); s.Scheme {
	case Masked64:
		return uint64(term&math.MaxInt64) % s.BitCount
	case Folded64:
		return uint64(max(term, ^term)) % s.BitCount
	case Folded32:
		term := int32(h[0]>>32) + int32(i)*int32(h[1]>>32)
		return uint64(max(term, ^term)) % s.BitCount
	}
	return (h[i%2] + i*[]uint64{h[2], h[3], h[3], h[2]}[i%4]) % s.BitCount
}

func TestProbesMatchReference(t *testing.T) {
	const uncachedBitCount = 8*batch.CoreCacheBytes + 64
	shapes := []Shape{{Quad, 0, 3, 1}, {Quad, 0, 2, 2}, {Quad, 0, 7, 1001}, {Quad, 0, 5, uncachedBitCount + 1}}
	for _, scheme := range []Scheme{Masked64, Folded64, Folded32, Quad} {
		for _, probeCount := range []uint64{1, 2, 7, 10} {
			shapes = append(shapes, Shape{scheme, 0, probeCount, 192}, Shape{scheme, 0, probeCount, uncachedBitCount})
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	initialWords := make([]byte, uncachedBitCount/8+8)
	for i := range initialWords { // Three quarters of the bits are set, so that lookups end in every round.
		initialWords[i] = byte(random.Uint32() | random.Uint32())
	}
	for _, s := range shapes {
		hashes := make([]QuadHash, 2*groupSize+3)
		for i := range hashes {
			hashes[i] = QuadHash{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}
			if s.Scheme == Folded32 {
				hashes[i] = QuadHash{hashes[i][0] << 32, hashes[i][1] << 32}
			}
		}
		words := initialWords[:8*s.WordCount()]
		if s.Scheme == Quad {
			checkProbes(t, s, words, hashes, func(h QuadHash) QuadHash { return h },
				func(t *Table, h QuadHash) bool { return t.ContainsQuad(&h) },
				func(t *Table, h QuadHash) { t.AddQuad(&h) })
		} else {
			checkProbes(t, s, words, hashes, func(h QuadHash) DoubleHash { return DoubleHash{h[0], h[1]} },
				(*Table).ContainsDouble, (*Table).AddDouble)
		}
	}
}

func checkProbes[H Hash](t *testing.T, s Shape, words []byte, hashes []QuadHash,
	convert func(QuadHash) H, contains func(*Table, H) bool, add func(*Table, H),
) {
	wantFound, wantWords := slices.Repeat([]bool{true}, len(hashes)), slices.Clone(words)
	for i, h := range hashes {
		for probe := range s.ProbeCount {
			index := computeReferenceIndex(s, h, probe)
			offset, mask := index/64*8, uint64(1)<<(index%64)
			wantFound[i] = wantFound[i] && binary.BigEndian.Uint64(words[offset:])&mask != 0
			binary.BigEndian.PutUint64(wantWords[offset:], binary.BigEndian.Uint64(wantWords[offset:])|mask)
		}
	}
	hashGroup := func(group []H, start int) {
		for i := range group {
			group[i] = convert(hashes[start+i])
		}
	}
	var format Format
	single, batched := format.wrapWords(s, slices.Clone(words)), format.wrapWords(s, slices.Clone(words))
	found := make([]bool, len(hashes))
	batched.ContainsBatch(len(hashes), found, nil, hashGroup)
	for i, h := range hashes {
		if got := contains(&batched, convert(h)); got != wantFound[i] || found[i] != wantFound[i] {
			t.Fatalf("shape %+v: contains(hashes[%d]) = %t, ContainsBatch found[%d] = %t; want %t for both",
				s, i, got, i, found[i], wantFound[i])
		}
		add(&single, convert(h))
	}
	batched.AddBatch(len(hashes), nil, hashGroup)
	if !bytes.Equal(single.words, wantWords) || !bytes.Equal(batched.words, wantWords) {
		t.Errorf("shape %+v: words equal wantWords = %t after single adds, %t after AddBatch; want true, true",
			s, bytes.Equal(single.words, wantWords), bytes.Equal(batched.words, wantWords))
	}
}

// The indexes are those that Guava 31.1 set for the long 42 in filters of over 2^32 bits, which are too large
// to allocate in a test.
func TestIndexesInLargeTables(t *testing.T) {
	h1, h2 := murmur3.Sum128(binary.LittleEndian.AppendUint64(nil, 42))
	for scheme, c := range map[Scheme]struct {
		hash DoubleHash
		want []uint64
	}{
		Folded32: {
			NewDoubleHash32(uint32(h1), uint32(h1>>32)),
			[]uint64{148110037, 456282101, 773909617, 1082081681, 1378301756, 1686473820, 2004101336},
		},
		Masked64: {
			DoubleHash{h1, h2},
			[]uint64{253179256, 1188892664, 1230915320, 2766305784, 3659996536, 3702019192, 4637732600},
		},
	} {
		table := new(Format).wrapWords(Shape{scheme, 0, 7, 64 * 77_878_600}, nil)
		var got []uint64
		for i := range table.Shape.ProbeCount {
			got = append(got, table.computeIndex(c.hash.Term+i*c.hash.Step))
		}
		slices.Sort(got)
		if !slices.Equal(got, c.want) {
			t.Errorf("scheme %d: sorted computeIndex results = %v, want %v", scheme, got, c.want)
		}
	}
}
