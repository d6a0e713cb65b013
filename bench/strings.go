package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/winnow/winnow/filters"
)

// wordListPath is the word list that the Debian package wamerican-insane installs.
const wordListPath = "/usr/share/dict/american-english-insane"

var loadWords = sync.OnceValues(func() ([][]byte, error) {
	data, err := os.ReadFile(wordListPath)
	words := bytes.Fields(data)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return words, err
})

// A stringGenerator appends to dst element i of an unbounded sequence of distinct strings.
type stringGenerator func(dst []byte, words [][]byte, i int) []byte

// appendWord appends words[i], or a pair of words if i >= len(words).
func appendWord(dst []byte, words [][]byte, i int) []byte {
	dst = append(dst, words[i%len(words)]...)
	if i >= len(words) {
		dst = append(append(dst, ' '), words[i/len(words)]...)
	}
	return dst
}

func appendURL(dst []byte, words [][]byte, i int) []byte {
	return fmt.Appendf(dst, "https://www.%s.example/%s/%s?id=%d", words[i%5003], words[i*31%len(words)],
		words[i%len(words)], i)
}

// appendUUID appends the 36 characters of a random UUID that depends only on i.
func appendUUID(dst []byte, _ [][]byte, i int) []byte {
	random := rand.NewPCG(uint64(i), 5)
	high, low := random.Uint64(), random.Uint64()
	return fmt.Appendf(dst, "%08x-%04x-%04x-%04x-%012x", high>>32, uint16(high>>16), uint16(high), low>>48, low<<16>>16)
}

var generatorByKeyType = map[string]stringGenerator{"word": appendWord, "uuid": appendUUID, "url": appendURL}

// GenerateStrings returns count strings of a key type: word, uuid or url. String i is element
// getIndex(i) of that type's sequence. They are contiguous in memory, as in a column or a file.
func GenerateStrings(keyType string, count int, getIndex func(int) int) ([]string, error) {
	generate, isKnown := generatorByKeyType[keyType]
	if !isKnown {
		return nil, fmt.Errorf("keyType = %q, expected word, uuid or url", keyType)
	}
	words, err := loadWords()
	if err != nil {
		return nil, err
	}
	values := make([]string, count)
	for i, value := range generateSlices(generate, words, count, getIndex) {
		values[i] = unsafe.String(&value[0], len(value))
	}
	return values, nil
}

func generateSlices(generate stringGenerator, words [][]byte, count int, getIndex func(int) int) [][]byte {
	values, data := make([][]byte, count), make([]byte, 0, 100*count)
	for i := range values {
		start := len(data)
		data = generate(data, words, getIndex(i))
		values[i] = data[start:]
	}
	return values
}

// NewXXH3Loop returns the fastest known string lookup in another Go library: a loop that calls parquet-go's Check on
// each probe's XXH3 hash, in a table of members at a false-positive rate of 1%.
func NewXXH3Loop(members []string) func(probes []string, found []bool) {
	f := newParquetGo(len(members), 0.01)
	for _, member := range members {
		f.Insert(xxh3.HashString(member))
	}
	return func(probes []string, found []bool) {
		for i, probe := range probes {
			found[i] = f.Check(xxh3.HashString(probe))
		}
	}
}

// makeStringLookupPreparer returns a Prepare function that times hashing strings and looking them up.
// Probes are contiguous in memory, as they are in a column or a file.
func makeStringLookupPreparer(generate stringGenerator) func(Subject) (Trial, bool) {
	return func(s Subject) (Trial, bool) {
		words, err := loadWords()
		if err != nil || s.Filter == nil {
			return Trial{}, false
		}
		n, r := len(s.Members), rand.New(rand.NewPCG(3, 4))
		members := generateSlices(generate, words, n, func(i int) int { return i })
		probes := generateSlices(generate, words, len(s.Probes)/4, func(int) int { return r.IntN(2 * n) })

		built, keys := s.Build(filters.AppendKeys(nil, members), s.Comparison.Rate), make([]uint64, 0, defaultBatchSize)
		lookup := func(probes [][]byte, found []bool) {
			built.LookupBatch(filters.AppendKeys(keys, probes), found)
		}
		trial := Trial{KeyCount: len(probes), RunWinnow: MakeLookupLoop(probes, s.Found, defaultBatchSize, lookup)}
		if s.Baseline != nil {
			trial.BaselineName = s.Baseline.Name
			trial.RunBaseline = MakeLookupLoop(probes, s.Found, defaultBatchSize, s.Baseline.BuildStrings(members))
		}
		return trial, true
	}
}
