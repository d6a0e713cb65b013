package conformance

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/store"
)

// ShouldUpdateTestdata controls whether tests write their stored filters before they read them.
var ShouldUpdateTestdata = flag.Bool("update", false,
	"write the stored filters in testdata; never for a released format version")

// The envelope's constants are duplicated from docs/format.md, so that the tests check the code against it.
const (
	versionOffset  = 4
	kindOffset     = 6
	lengthOffset   = 8
	checksumOffset = 60
	headerBytes    = 64
	trailerBytes   = 4
)

// UpdateChecksums recomputes the checksums of the stored filter in data.
func UpdateChecksums(data []byte) []byte {
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	end := len(data) - trailerBytes
	binary.LittleEndian.PutUint32(data[checksumOffset:], crc32.Checksum(data[:checksumOffset], castagnoli))
	binary.LittleEndian.PutUint32(data[end:],
		crc32.Checksum(slices.Concat(data[:checksumOffset], data[headerBytes:end]), castagnoli))
	return data
}

// testStoredFiles checks that files of every format version open with their keys, and that the current
// code gives the current version's bytes on every platform.
func (s suite[T, F]) testStoredFiles(t *testing.T, rate float64) {
	keys := MakeRandomKeys(1, max(s.StoredKeyCount, 100))
	built := MustMarshal(t, s.mustBuild(t, keys, rate, filters.WithSeed(0)))
	newestVersion := int(binary.LittleEndian.Uint16(built[versionOffset:]))
	for version := 1; version <= newestVersion; version++ {
		name := fmt.Sprintf("v%d-%s-%s.winnow",
			version, strings.ToLower(reflect.TypeFor[T]().Name()), formatNumber(rate))
		path := filepath.Join("testdata", name)
		if *ShouldUpdateTestdata && version == newestVersion {
			if err := errors.Join(os.MkdirAll("testdata", 0o777), os.WriteFile(path, built, 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		f, err := store.Read(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		MustContainAll(t, f, keys)
		if s.NeverFull {
			// The sizes of these kinds' small tables are not part of the format, so the keys are added to a
			// table of the stored size.
			f.(interface{ Reset() }).Reset()
			mustAdd(t, f.(filters.Adder), keys)
			built = MustMarshal(t, f)
		}
		if version == newestVersion && !bytes.Equal(built, data) {
			t.Errorf("MarshalBinary of a new build = %.80x, want the contents of %s, %.80x", built, path, data)
		}
	}
}

func (s suite[T, F]) testRoundTrip(t *testing.T, rate float64) {
	members := MakeRandomKeys(1, ScaleForShort(5000))
	f, probes := s.mustBuild(t, members, rate, filters.WithSeed(7)), makeMixedProbes(members)
	data, want := MustMarshal(t, f), lookUpBatch(f, probes)
	checkLoaded := func(operation string, loaded filters.Filter, err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("%s: error = %v, want nil", operation, err)
		}
		MustContainAll(t, loaded, members)
		got, wantStats := loaded.Stats(), f.Stats()
		if _, copied := loaded.(F); !copied && s.Concurrent {
			got.Bytes = wantStats.Bytes // A view has no locks.
		} else if !bytes.Equal(MustMarshal(t, loaded), data) {
			t.Errorf("%s: MarshalBinary = %.80x, want %.80x", operation, MustMarshal(t, loaded), data)
		}
		if !slices.Equal(lookUpBatch(loaded, probes), want) || got != wantStats {
			t.Errorf("%s: ContainsBatch results equal the original's = %t, Stats() = %+v; want true, %+v",
				operation, slices.Equal(lookUpBatch(loaded, probes), want), got, wantStats)
		}
	}

	var stream bytes.Buffer
	if n, err := f.WriteTo(&stream); err != nil || n != int64(len(data)) || !bytes.Equal(stream.Bytes(), data) {
		t.Fatalf("WriteTo = %d, %v, output equals MarshalBinary = %t; want %d, nil, true",
			n, err, bytes.Equal(stream.Bytes(), data), len(data))
	}
	checkAppendBinaryAndString(t, f, data)
	stream.WriteString("next")
	read, err := store.Read(iotest.HalfReader(&stream))
	checkLoaded("Read", read, err)
	if _, ok := read.(F); !ok || stream.String() != "next" {
		t.Errorf("Read returned a %T with %.40q unread, want a %T and \"next\"", read, stream.String(), f)
	}

	path := filepath.Join(t.TempDir(), "filter")
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	read, err = store.ReadFile(path)
	checkLoaded("ReadFile", read, err)
	if _, ok := read.(F); !ok {
		t.Errorf("ReadFile returned a %T, want a %T", read, f)
	}
	callWriteMethods(t, read, probes[:10])
	checkAppendBinaryAndString(t, Must(store.Open(path)), data)

	unmarshalled, scratch := F(new(T)), slices.Clone(data)
	err = unmarshalled.UnmarshalBinary(scratch)
	clear(scratch)
	checkLoaded("UnmarshalBinary", unmarshalled, err)

	for _, offset := range []int{0, 1, 4, 7} {
		view, err := store.View(append(make([]byte, offset, offset+len(data)), data...)[offset:])
		checkLoaded("View", view, err)
		checkAppendBinaryAndString(t, view, data)
		if _, ok := view.(filters.Adder); ok {
			t.Errorf("View returned a %T that implements filters.Adder, want a read-only type", view)
		}
	}

	unchecked, err := store.ViewUnchecked(data)
	checkLoaded("ViewUnchecked", unchecked, err)

	for i, key := range probes {
		if store.MayContain(data, key) != want[i] {
			t.Fatalf("MayContain(data, probes[%d]) = %t, want %t", i, !want[i], want[i])
		}
	}
	checkNoAllocation(t, "MayContain", func() { store.MayContain(data, probes[0]) })

	for _, freeBytes := range []int{0, headerBytes + 1, len(data) - 1} {
		if n, err := f.WriteTo(&limitedWriter{freeBytes}); !errors.Is(err, io.ErrShortWrite) || n != int64(freeBytes) {
			t.Errorf("WriteTo(limitedWriter) = %d, %v; want %d, ErrShortWrite", n, err, freeBytes)
		}
	}
}

func checkAppendBinaryAndString(t *testing.T, f filters.Filter, stored []byte) {
	t.Helper()
	appended, err := f.(encoding.BinaryAppender).AppendBinary([]byte("prefix"))
	if err != nil || !bytes.Equal(appended, append([]byte("prefix"), stored...)) {
		t.Errorf("%T.AppendBinary(\"prefix\") = %.80x, %v; want %.80x, nil",
			f, appended, err, append([]byte("prefix"), stored...))
	}
	stats := f.Stats()
	prefix := fmt.Sprintf("%s filter (%d keys, capacity %d,", stats.Kind, stats.Keys, stats.Capacity)
	if got := fmt.Sprint(f); !strings.HasPrefix(got, prefix) || len(got) > 120 {
		t.Errorf("fmt.Sprint of a %T = %.200q (%d bytes), want prefix %q and at most 120 bytes",
			f, got, len(got), prefix)
	}
}

type limitedWriter struct{ freeBytes int }

func (d *limitedWriter) Write(p []byte) (int, error) {
	n := min(len(p), d.freeBytes)
	d.freeBytes -= n
	if n < len(p) {
		return n, io.ErrShortWrite
	}
	return n, nil
}

func (s suite[T, F]) testCorruptionIsDetected(t *testing.T) {
	keys := MakeRandomKeys(1, 30)
	f := s.mustBuild(t, keys, s.Rates[0])
	data := MustMarshal(t, f)
	checkRejected := func(description string, corrupted []byte, want error) {
		t.Helper()
		_, err := store.Read(bytes.NewReader(corrupted))
		checkErrorIs(t, "Read: "+description, err, want)
		_, err = store.View(corrupted)
		checkErrorIs(t, "View: "+description, err, want)
		checkErrorIs(t, "UnmarshalBinary: "+description, f.UnmarshalBinary(corrupted), want)
	}
	checkUnparsable := func(description string, corrupted []byte, want error) {
		t.Helper()
		checkRejected(description, corrupted, want)
		if !store.MayContain(corrupted, 12345) {
			t.Fatalf("%s: MayContain = false, want true", description)
		}
	}
	cloneAndEdit := func(edit func([]byte)) []byte {
		corrupted := slices.Clone(data)
		edit(corrupted)
		return corrupted
	}

	for i := range data {
		checkUnparsable(fmt.Sprint("truncated at ", i), data[:i:i], filters.ErrCorrupt)
		check := checkRejected
		if i < headerBytes {
			check = checkUnparsable
		}
		check(fmt.Sprint("flipped bit in byte ", i), cloneAndEdit(func(d []byte) {
			d[i] ^= 1 << (i % 8)
		}), filters.ErrCorrupt)
	}
	checkUnparsable("newer version", UpdateChecksums(cloneAndEdit(func(d []byte) {
		d[versionOffset] = 200
	})), filters.ErrIncompatible)
	checkUnparsable("unknown kind", UpdateChecksums(cloneAndEdit(func(d []byte) {
		d[kindOffset] = 200
	})), filters.ErrIncompatible)
	otherKind := UpdateChecksums(cloneAndEdit(func(d []byte) { d[kindOffset] = d[kindOffset]%10 + 1 }))
	checkErrorIs(t, "UnmarshalBinary: another kind", f.UnmarshalBinary(otherKind), filters.ErrIncompatible)
	checkErrorIs(t, "UnmarshalBinary: trailing byte", f.UnmarshalBinary(append(slices.Clone(data), 0)),
		filters.ErrCorrupt)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, claimedBytes := range []uint64{1 << 30, 1 << 35, 1 << 42, 1<<64 - 1} {
		oversized := UpdateChecksums(cloneAndEdit(func(d []byte) {
			binary.LittleEndian.PutUint64(d[lengthOffset:], claimedBytes)
		}))
		checkUnparsable(fmt.Sprint("a table length of ", claimedBytes, " bytes"), oversized, filters.ErrCorrupt)
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("loading headers with oversized table lengths: TotalAlloc increase = %d bytes, want at most 1 MiB",
			after.TotalAlloc-before.TotalAlloc)
	}

	if got := MustMarshal(t, f); !bytes.Equal(got, data) {
		t.Errorf("MarshalBinary after a failed UnmarshalBinary = %.80x, want unchanged %.80x", got, data)
	}
	checkNoAllocation(t, "MayContain on a truncated filter", func() { store.MayContain(data[:len(data)-1], 1) })
}
