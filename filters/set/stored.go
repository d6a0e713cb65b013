package set

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/winnow/winnow/fallback/regbloomtable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/envelope"
)

// The header's identifiers of the hash functions and the primary table kinds. See docs/format/set.md.
const (
	xxh3Hash = 1
	mixHash  = 2

	bloomPrimary  = 1
	cuckooPrimary = 2
)

var hashByClass = map[elementClass]uint8{bytesClass: xxh3Hash, integerClass: mixHash}

const sampleCountBytes = 8

// Read returns the next stored set in r, and consumes exactly its bytes. A set of strings or byte slices can be
// read as any such type, and one of integers as any integer type. Any other type is filters.ErrIncompatible.
func Read[T Element](r io.Reader) (*Set[T], error) {
	h, stored, err := envelope.ReadTable(r, classOf[T]().checkHeader)
	if err != nil {
		return nil, err
	}
	t, err := decodeTables(classOf[T](), h, stored)
	if err != nil {
		return nil, err
	}
	return wrapTables[T](t), nil
}

// Open is Read for a file that holds exactly one set, as store.Save writes it. The set is a private copy, and
// can be added to.
func Open[T Element](path string) (*Set[T], error) {
	return envelope.ReadRegularFile(limits.Kind, path, func(file *os.File, size int64) (*Set[T], error) {
		data, err := envelope.ReadAllIf(file, size, classOf[T]().checkHeader)
		if err != nil {
			return nil, err
		}
		s := new(Set[T])
		if err := s.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		return s, nil
	})
}

// checkHeader returns filters.ErrIncompatible unless h is the header of a set of class c.
func (c elementClass) checkHeader(h envelope.Header) error {
	if err := h.CheckKind(envelope.Set); err != nil {
		return err
	}
	storedClass, hash, primaryKind := elementClass(h.Params.At(0)), h.Params.At(1), h.Params.At(2)
	switch {
	case hashByClass[storedClass] == 0 || hash != hashByClass[storedClass] || h.Params.At(3) != 0 ||
		primaryKind != bloomPrimary && primaryKind != cuckooPrimary:
		return fmt.Errorf("%s: %w: unknown parameters: element class %d, hash %d, primary table %d, reserved %d; "+
			"expected class and hash both 1 or both 2, primary table 1 or 2, reserved 0",
			limits.Kind, filters.ErrIncompatible, storedClass, hash, primaryKind, h.Params.At(3))
	case storedClass != c:
		return fmt.Errorf("%s: %w: the stored element class is %v, expected %v",
			limits.Kind, filters.ErrIncompatible, storedClass, c)
	}
	return nil
}

// decodeTables copies each table, so that the primary one does not keep the bytes of the others alive.
func decodeTables(class elementClass, h envelope.Header, stored []byte) (*tables, error) {
	if err := class.checkHeader(h); err != nil {
		return nil, err
	}
	if len(stored) < sampleCountBytes || h.Size > uint64(len(stored)-sampleCountBytes) {
		return nil, h.NewCorruptError(stored)
	}
	p := plan{class: class, capacity: h.Capacity, maxCapacity: h.KeyCount, rate: h.Rate, seed: h.Seed}
	sampleCount, overflowBytes := binary.LittleEndian.Uint64(stored[h.Size:]), stored[h.Size+sampleCountBytes:]
	if err := p.checkStored(h.Size, sampleCount); err != nil {
		return nil, err
	}
	primary, err := decodePrimary(h, stored[:h.Size])
	if err != nil {
		return nil, err
	}
	var overflow *cuckoo.Growing
	if len(overflowBytes) > 0 {
		overflow = new(cuckoo.Growing)
		if err := overflow.UnmarshalBinary(overflowBytes); err != nil {
			return nil, fmt.Errorf("%s: decoding the overflow table: %w", limits.Kind, err)
		}
	}
	return newTables(p, primary, int64(sampleCount), overflow), nil
}

// checkStored returns filters.ErrCorrupt if a stored plan contradicts itself or its primary table.
func (p *plan) checkStored(primaryBytes, sampleCount uint64) error {
	var reason string
	switch growth := int64(p.maxCapacity) - int64(p.capacity); {
	case uint64(p.capacity) > 8*primaryBytes: // Growth allocates in proportion to the capacity.
		reason = fmt.Sprintf("capacity %d is above the %d bits of the primary table", p.capacity, 8*primaryBytes)
	case p.maxCapacity != 0 && (growth < 0 || growth > maxOverflowKeys):
		reason = fmt.Sprintf("maximum capacity %d is outside [%d, %d], the range for capacity %d",
			p.maxCapacity, p.capacity, int64(p.capacity)+maxOverflowKeys, p.capacity)
	case sampleCount > uint64(p.computeMaxSampleCount()):
		reason = fmt.Sprintf("sample count %d is above the limit of %d", sampleCount, p.computeMaxSampleCount())
	default:
		return nil
	}
	return fmt.Errorf("%s: %w: %s", limits.Kind, filters.ErrCorrupt, reason)
}

func decodePrimary(h envelope.Header, stored []byte) (primaryTable, error) {
	if h.Params.At(2) == cuckooPrimary {
		table := new(cuckoo.Concurrent)
		if err := table.UnmarshalBinary(stored); err != nil {
			return primaryTable{}, fmt.Errorf("%s: decoding the primary table: %w", limits.Kind, err)
		}
		return primaryTable{cuckoo: table}, nil
	}
	words, err := alloc.Allocate[byte](len(stored))
	if err != nil {
		return primaryTable{}, fmt.Errorf("%s: allocating a primary table of %d bytes: %w",
			limits.Kind, len(stored), err)
	}
	alloc.Copy(words, stored)
	table, isValid := regbloomtable.New(words)
	if !isValid {
		return primaryTable{}, h.NewCorruptError(stored)
	}
	return primaryTable{bloom: table.Shared()}, nil
}

// WriteTo writes the set's stored form, with every value added before the call. It first copies any cuckoo table, so
// adds block only during that copy, and never on w. Reset blocks until WriteTo returns, so w must not call the set's
// Reset, Clone or WriteTo.
func (s *Set[T]) WriteTo(w io.Writer) (int64, error) {
	t := s.current.Load()
	if t == nil {
		return envelope.Write(w, envelope.Header{}) // envelope.Write returns the error for a zero value.
	}
	return t.writeTo(w)
}

func (t *tables) writeTo(w io.Writer) (_ int64, err error) {
	t.resetMutex.RLock()
	defer t.resetMutex.RUnlock()
	primaryKind, primaryBytes := uint8(bloomPrimary), t.primary.bloom.Bytes()
	primaryChunks := alloc.SnapshotChunks(primaryBytes)
	if t.primary.cuckoo != nil {
		primaryBytes, err = t.primary.cuckoo.MarshalBinary()
		primaryKind, primaryChunks = cuckooPrimary, alloc.SplitTable(primaryBytes)
	}
	var overflowBytes []byte
	if overflow := t.overflow.Load(); overflow != nil && err == nil {
		overflowBytes, err = overflow.MarshalBinary()
	}
	if err != nil {
		return 0, err
	}
	size, err := alloc.CheckSize(limits.Kind, uint64(len(primaryBytes))+sampleCountBytes+uint64(len(overflowBytes)))
	if err != nil {
		return 0, err
	}
	h := envelope.Header{
		Kind: envelope.Set, Concurrent: true, Size: uint64(len(primaryBytes)),
		Params: envelope.NewParams(uint8(t.class), hashByClass[t.class], primaryKind),
		Seed:   t.seed, Capacity: t.capacity, KeyCount: t.maxCapacity, Rate: t.rate,
	}
	return envelope.WriteChunks(w, h, int(size), func(yield func([]byte) bool) {
		for chunk := range primaryChunks {
			if !yield(chunk) {
				return
			}
		}
		if yield(binary.LittleEndian.AppendUint64(nil, uint64(t.samples.loadTotal()))) {
			alloc.SplitTable(overflowBytes)(yield)
		}
	})
}

// MarshalBinary returns the set's stored form.
func (s *Set[T]) MarshalBinary() ([]byte, error) { return envelope.Marshal(s) }

// AppendBinary appends the result of MarshalBinary to dst.
func (s *Set[T]) AppendBinary(dst []byte) ([]byte, error) { return envelope.Append(dst, s) }

// MarshalText returns the stored form in base64, for text formats such as JSON.
func (s *Set[T]) MarshalText() ([]byte, error) { return envelope.MarshalText(s) }

// UnmarshalBinary replaces the set with a copy of a stored one, which must be of T's class as for Read. If it
// fails, the set is unchanged. A value added while it runs may be discarded with the old contents.
func (s *Set[T]) UnmarshalBinary(data []byte) error {
	h, stored, err := envelope.CheckStored(data, envelope.Set)
	if err != nil {
		return err
	}
	t, err := decodeTables(classOf[T](), h, stored)
	if err != nil {
		return err
	}
	s.current.Store(t)
	return nil
}

// UnmarshalText is UnmarshalBinary for the result of MarshalText.
func (s *Set[T]) UnmarshalText(text []byte) error { return envelope.UnmarshalText(s, text) }

// String summarises Stats in one line.
func (s *Set[T]) String() string { return envelope.FormatSummary(s.current.Load() != nil, s.Stats) }
