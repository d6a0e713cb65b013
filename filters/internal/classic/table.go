package classic

import (
	"fmt"
	"io"
	"math"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/internal/sizing"
)

// A Table is a filter without its hash function. The zero value panics in every method but Write and
// String.
type Table struct {
	// Shape is read-only. It is a field because a getter would not be inlined into generic callers.
	Shape Shape

	words  bitArray // at least Shape.BitCount bits, which the probes rely on
	size   modulus  // Shape.BitCount
	format *Format
	// No format stores capacity and rate, so they are zero in a table from ReadTable.
	capacity int
	rate     float64
}

// NewTable returns an empty table. Its capacity and rate are used only by Stats and Merge.
func (f *Format) NewTable(s Shape, capacity int, rate float64) (Table, error) {
	words, err := alloc.New(f.Kind, 8*s.WordCount())
	if err != nil {
		return Table{}, err
	}
	t := f.wrapWords(s, words)
	t.capacity, t.rate = capacity, rate
	return t, nil
}

// minProbeLimit is above the probe count that any library derives from a float64 rate.
const minProbeLimit = 4096

// ReadTable validates a header's s and wordCount, and reads exactly wordCount words from r. Its memory is
// proportional to the bytes actually read.
func (f *Format) ReadTable(r io.Reader, s Shape, wordCount uint64) (Table, error) {
	var problem string
	// No useful filter has more probes than bits, and the limit bounds a lookup's time by the input's size.
	switch probeLimit := max(s.BitCount, minProbeLimit); {
	case s.ProbeCount == 0 || s.BitCount == 0:
		problem = "neither count may be 0"
	case wordCount < s.WordCount():
		problem = fmt.Sprintf("the word count %d is below the required %d", wordCount, s.WordCount())
	case wordCount > alloc.MaxBytes/8:
		problem = fmt.Sprintf("a table of %d words is above this platform's limit of %d GiB",
			wordCount, alloc.MaxBytes>>30)
	case s.ProbeCount > probeLimit:
		problem = fmt.Sprintf("the probe count is above the limit of %d", probeLimit)
	default:
		words, err := alloc.Read(r, int(8*wordCount))
		if err != nil {
			return Table{}, envelope.WrapReadError(f.Kind, fmt.Sprintf("table of %d bytes", 8*wordCount), err)
		}
		return f.wrapWords(s, words), nil
	}
	return Table{}, fmt.Errorf("%s: %w: the header specifies %s, but %s",
		f.Kind, filters.ErrCorrupt, f.DescribeShape(s), problem)
}

func (f *Format) wrapWords(s Shape, words []byte) Table {
	return Table{words: words, Shape: s, size: newModulus(s.BitCount), format: f}
}

func (t *Table) checkInitialized() { alloc.CheckInitialized(t.words != nil) }

// Write writes header and then t's words to w.
func (t *Table) Write(w io.Writer, header []byte) (int64, error) {
	return envelope.WriteRaw(w, header, t.words)
}

// Merge sets the bits of other. It returns filters.ErrIncompatible, with no change, if the shapes differ,
// and filters.ErrOverCapacity as sizing.CheckCapacity does for the result.
func (t *Table) Merge(other *Table) error {
	t.checkInitialized()
	other.checkInitialized()
	if t.Shape != other.Shape {
		return fmt.Errorf("%s: %w: cannot merge a filter with %s into one with %s; "+
			"Create sizes a filter as the original library does, and Clone and Reset match an existing one",
			t.format.Kind, filters.ErrIncompatible,
			t.format.DescribeShape(other.Shape), t.format.DescribeShape(t.Shape))
	}
	alloc.OrBytes(t.addressableWords(), other.addressableWords())
	if t.rate == 0 { // With no target rate to compare with, the table need not be read.
		return nil
	}
	return sizing.CheckCapacity(t.Stats())
}

// addressableWords omits the words after bit Shape.BitCount, which only bits-and-blooms can store.
func (t *Table) addressableWords() []byte { return t.words[:8*t.Shape.WordCount()] }

// Reset clears every bit.
func (t *Table) Reset() {
	t.checkInitialized()
	alloc.Clear(t.words)
}

// Clone returns an independent copy.
func (t *Table) Clone() Table {
	t.checkInitialized()
	clone := *t
	clone.words = alloc.Clone(t.words)
	return clone
}

// Stats reads the whole table to estimate the number of values and the rate.
func (t *Table) Stats() filters.Stats {
	t.checkInitialized()
	size := float64(t.Shape.BitCount)
	setBitCount := min(float64(alloc.CountSetBits(t.addressableWords())), size)
	if t.Shape.Scheme == Folded32 {
		size = max(min(size, maxFolded32Bits), setBitCount)
	}
	// A table with no clear bit would give an infinite estimate.
	valueCount := -size / float64(t.Shape.ProbeCount) * math.Log1p(-min(setBitCount, size-0.5)/size)
	return filters.Stats{
		Kind: t.format.Kind, Keys: int(min(math.Round(valueCount), math.MaxInt)), Capacity: t.capacity,
		Bytes: len(t.words), TargetRate: t.rate,
		Rate: t.format.estimateTotalRate(t.Shape, setBitCount/size, valueCount),
	}
}

// String summarizes Stats in one line.
func (t *Table) String() string { return envelope.FormatSummary(t.words != nil, t.Stats) }
