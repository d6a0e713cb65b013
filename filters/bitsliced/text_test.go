package bitsliced_test

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/internal/conformance"
)

// readSourceFiles returns the contents of some of the Go distribution's files, or of this module's where the
// distribution's sources are not installed.
func readSourceFiles(t *testing.T) (texts []string) {
	paths := conformance.Must(filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "[e-n]*", "*", "*.go")))
	if len(paths) == 0 {
		paths = conformance.Must(filepath.Glob(filepath.Join("..", "*", "*.go")))
	}
	if len(paths) < 100 {
		t.Fatalf("filepath.Glob returned %d Go source files, want at least 100", len(paths))
	}
	for i, path := range paths {
		if i%max(len(paths)/300, 1) == 0 {
			texts = append(texts, string(conformance.Must(os.ReadFile(path))))
		}
	}
	return texts
}

func splitWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func splitTrigrams(text string) (trigrams []string) {
	for i := range len(text) - 2 {
		trigrams = append(trigrams, text[i:i+3])
	}
	return trigrams
}

func TestSearchOverHTTPMatchesScan(t *testing.T) {
	if testing.Short() {
		t.Skip("indexes megabytes of text")
	}
	texts := readSourceFiles(t)
	words := make([][]string, len(texts))
	for id, text := range texts {
		words[id] = slices.Compact(slices.Sorted(slices.Values(splitWords(text))))
	}
	queries := []string{"package", "return nil", "sync.Mutex", "errors.New(", "NoSuchIdentifier", "zqxj jxqz"}
	for id := 0; id < len(texts); id += 8 { // These queries occur in at least one file.
		queries = append(queries, words[id][len(words[id])/2], texts[id][len(texts[id])/2:][:12])
	}

	t.Run("words", func(t *testing.T) {
		checkSearches(t, texts, queries, splitWords, func(id uint64, query string) bool {
			return !slices.ContainsFunc(splitWords(query), func(word string) bool {
				_, found := slices.BinarySearch(words[id], word)
				return !found
			})
		})
	})
	t.Run("trigrams", func(t *testing.T) {
		checkSearches(t, texts, queries, splitTrigrams, func(id uint64, query string) bool {
			return strings.Contains(texts[id], query)
		})
	})
}

// checkSearches checks that, for each query, a scan of the candidates from an index served over HTTP returns
// the same matches as a full scan.
func checkSearches(
	t *testing.T, texts, queries []string, tokenize func(string) []string, isMatch func(id uint64, query string) bool,
) {
	segments := make([]testSegment, len(texts))
	for id, text := range texts {
		segments[id] = testSegment{uint64(id), filters.AppendKeys(nil, tokenize(text))}
	}
	data := buildStored(t, 0.01, segments)
	server, source := serveBytes(data)
	defer server.Close()
	reader := conformance.Must(bitsliced.NewReader(source, int64(len(data))))

	var matchCount, nonMatchCount, falseCandidateCount int
	for _, query := range queries {
		isNonMatch := func(id uint64) bool { return !isMatch(id, query) }
		want := slices.DeleteFunc(listSortedIDs(segments), isNonMatch)
		keys := filters.AppendKeys(nil, tokenize(query))
		candidates := conformance.Must(reader.AppendAll(t.Context(), nil, keys...))
		checkIDs(t, "the search for "+query, slices.DeleteFunc(slices.Clone(candidates), isNonMatch), want)
		matchCount += len(want)
		nonMatchCount += len(texts) - len(want)
		falseCandidateCount += len(candidates) - len(want)
	}
	t.Logf("%d files in %d bytes: %d matches; %d of %d other files were candidates",
		len(texts), len(data), matchCount, falseCandidateCount, nonMatchCount)
	// A file can contain all of a query's trigrams but not the query string, so this limit exceeds the
	// false-positive rate.
	if matchCount < len(queries) || falseCandidateCount > nonMatchCount/10 {
		t.Errorf("matchCount = %d, falseCandidateCount = %d; want at least %d and at most %d",
			matchCount, falseCandidateCount, len(queries), nonMatchCount/10)
	}
}
