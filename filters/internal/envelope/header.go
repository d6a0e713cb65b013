// Package envelope is the stored form that all native kinds share: a header, the table in its
// in-memory layout, and a checksum. See docs/format.md.
package envelope

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
	"github.com/winnow/winnow/filters/internal/sizing"
)

const (
	magic = "WNNW"

	// headerBytes is the size of a cache line, so that a memory-mapped table is aligned.
	headerBytes   = 64
	checksumBytes = 4
	fieldBytes    = headerBytes - checksumBytes

	concurrentFlag = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Kind identifies a table layout. Its numeric values are part of the stored format.
type Kind uint8

// The Kind values of the native formats.
const (
	Blocked Kind = iota + 1
	Bloom
	Counting
	Cuckoo
	GrowingCuckoo
	VQF
	Quotient
	Xor
	Fuse
	Ribbon
	Window
	Regbloom
	Set
	Bitsliced
	kindLimit
)

var kindNames = [kindLimit]string{
	Blocked: "blocked", Bloom: "bloom", Counting: "counting", Cuckoo: "cuckoo", GrowingCuckoo: "growing cuckoo",
	VQF: "vqf", Quotient: "quotient", Xor: "xor", Fuse: "fuse", Ribbon: "ribbon", Window: "window",
	Regbloom: "regbloom", Set: "set", Bitsliced: "bitsliced",
}

func (k Kind) String() string { return kindNames[k] }

// PeekKind returns the kind in data's header, without validation, or zero if data is too short for a
// header.
func PeekKind(data []byte) Kind {
	if len(data) < headerBytes {
		return 0
	}
	return Kind(data[6])
}

// A Header describes a stored table. Parsing checks the range of every field but Size and Params, whose meaning
// depends on the kind.
type Header struct {
	Kind       Kind
	Layout     uint8 // which of the kind's table layouts: 0 is its first, stored as version 1
	Concurrent bool  // saved by the kind's concurrent type
	// Unchecked is not stored. If it is set, a Codec loads the filter without reading its table, so lookups must be
	// memory-safe for any table contents.
	Unchecked bool
	Params    Params
	Size      uint64
	Seed      uint64
	Capacity  int
	KeyCount  int // zero in kinds that do not count keys
	Rate      float64
}

// Params packs four one-byte values, with index 0 in the lowest byte.
type Params uint32

// NewParams packs up to four values. The rest are zero.
func NewParams(values ...uint8) (p Params) {
	for i, value := range values {
		p |= Params(value) << (8 * i)
	}
	return p
}

// At returns the value at index i.
func (p Params) At(i int) uint8 { return uint8(p >> (8 * i)) }

// version is the stored form of Layout.
func (h *Header) version() uint16 { return uint16(h.Layout) + 1 }

func (h *Header) appendTo(dst []byte, tableBytes int) []byte {
	var flags uint8
	if h.Concurrent {
		flags = concurrentFlag
	}
	dst = binary.LittleEndian.AppendUint16(append(dst, magic...), h.version())
	dst = append(dst, uint8(h.Kind), flags)
	for _, field := range [...]uint64{
		uint64(tableBytes), h.Seed, uint64(h.Capacity), math.Float64bits(h.Rate), uint64(h.KeyCount), h.Size,
	} {
		dst = binary.LittleEndian.AppendUint64(dst, field)
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(h.Params))
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[len(dst)-fieldBytes:], castagnoli))
}

// A parseFailure describes why stored bytes are invalid. It is not an error value, because making one
// allocates and MayContain must not. Its four words fit in registers.
type parseFailure struct {
	sentinel *error
	format   string // with one verb, for value
	value    uint64
}

func (d parseFailure) isSet() bool { return d.sentinel != nil }

func (d parseFailure) toError(prefix string) error {
	return fmt.Errorf("%s: %w: %s", prefix, *d.sentinel, fmt.Sprintf(d.format, d.value))
}

// parse sets h from the start of data, and returns the table size in that header.
func (h *Header) parse(data []byte) (tableBytes int, _ parseFailure) {
	if len(data) < headerBytes {
		return 0, parseFailure{&filters.ErrCorrupt, "length %d is less than the header's 64 bytes", uint64(len(data))}
	}
	readField := func(offset int) uint64 { return binary.LittleEndian.Uint64(data[offset:]) }
	storedVersion, kind, flags := binary.LittleEndian.Uint16(data[4:]), Kind(data[6]), data[7]
	size, capacity, rate, keyCount := readField(8), readField(24), math.Float64frombits(readField(32)), readField(40)
	switch {
	case string(data[:len(magic)]) != magic:
		return 0, parseFailure{&filters.ErrCorrupt, "not a winnow filter: the magic number is %#08x, expected WNNW",
			uint64(binary.BigEndian.Uint32(data))}
	case crc32.Checksum(data[:fieldBytes], castagnoli) != getHeaderChecksum(data):
		return 0, parseFailure{&filters.ErrCorrupt, "the header does not match its checksum %#08x",
			uint64(getHeaderChecksum(data))}
	case kind == 0 || kind >= kindLimit:
		return 0, parseFailure{&filters.ErrIncompatible, "kind %d is unknown to this release", uint64(kind)}
	// Every kind supports version 1. For version 0, storedVersion-1 wraps around and exceeds newestLayout.
	case storedVersion != 1 && storedVersion-1 > uint16(registry[kind].newestLayout):
		return 0, parseFailure{&filters.ErrIncompatible, "version %d of this kind's layout is unknown to this release",
			uint64(storedVersion)}
	case flags&^concurrentFlag != 0:
		return 0, parseFailure{&filters.ErrIncompatible, "flags %#x are unknown to this release", uint64(flags)}
	case size > alloc.MaxBytes:
		return 0, parseFailure{&filters.ErrCorrupt, "a table of %d bytes is above this platform's limit", size}
	case max(capacity, keyCount) > min(sizing.MaxKeys, math.MaxInt):
		return 0, parseFailure{&filters.ErrCorrupt, "key count or capacity %d is above this platform's limit",
			max(capacity, keyCount)}
	case !(rate > 0 && rate < 1):
		return 0, parseFailure{&filters.ErrCorrupt, "rate (float64 bits %#x) is not between 0 and 1", readField(32)}
	}
	// The fields are assigned individually, because copying a struct that was just written causes a store-forwarding
	// stall.
	h.Kind, h.Concurrent = kind, flags&concurrentFlag != 0
	h.Params, h.Size = Params(binary.LittleEndian.Uint32(data[56:])), readField(48)
	h.Layout = uint8(storedVersion - 1)
	h.Seed, h.Capacity, h.KeyCount, h.Rate = readField(16), int(capacity), int(keyCount), rate
	return int(size), parseFailure{}
}

// getHeaderChecksum returns the checksum stored in a header. The table's checksum continues from it, which
// binds a table to its header.
func getHeaderChecksum(header []byte) uint32 { return binary.LittleEndian.Uint32(header[fieldBytes:]) }

// NewCorruptError returns the filters.ErrCorrupt for a table that has a valid
// checksum but does not agree with its header.
func (h Header) NewCorruptError(table []byte) error {
	return fmt.Errorf("%v: %w: a table of %d bytes is inconsistent with its header (Size %d, Params %#x, KeyCount %d)",
		h.Kind, filters.ErrCorrupt, len(table), h.Size, h.Params, h.KeyCount)
}

// CheckMerge returns filters.ErrIncompatible unless two filters map each key to the same positions, so
// that their tables can be combined. It reports sizes before seeds, because filters of different sizes
// also have different default seeds.
func (h Header) CheckMerge(other Header) error {
	const advice = "to get a compatible empty filter, load the stored filter, Clone it and Reset the clone"
	switch {
	case h.Size != other.Size || h.Params != other.Params:
		return fmt.Errorf("%v: %w: cannot merge a filter for %d keys at rate %v into one for %d keys at rate %v; %s",
			h.Kind, filters.ErrIncompatible, other.Capacity, other.Rate, h.Capacity, h.Rate, advice)
	case h.Layout != other.Layout:
		return fmt.Errorf("%v: %w: cannot merge a filter of layout version %d into one of version %d",
			h.Kind, filters.ErrIncompatible, other.version(), h.version())
	case h.Seed != other.Seed:
		return fmt.Errorf("%v: %w: cannot merge filters with different seeds: "+
			"create both with the same release, capacity, rate and options, or with the same filters.WithSeed; %s",
			h.Kind, filters.ErrIncompatible, advice)
	}
	return nil
}
