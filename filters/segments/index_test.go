package segments_test

import (
	"encoding"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/bloom"
	"github.com/winnow/winnow/filters/counting"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/internal/conformance"
	"github.com/winnow/winnow/filters/internal/envelope"
	"github.com/winnow/winnow/filters/quotient"
	"github.com/winnow/winnow/filters/regbloom"
	"github.com/winnow/winnow/filters/ribbon"
	"github.com/winnow/winnow/filters/segments"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/vqf"
	"github.com/winnow/winnow/filters/window"
	"github.com/winnow/winnow/filters/xor"
	"github.com/winnow/winnow/internal/batch"
	"github.com/winnow/winnow/internal/kerneltest"
)

// A filterFactory makes a filter that holds keys.
type filterFactory func(keys []uint64, rate float64, seed filters.Option) filters.Filter

func newStaticFactory[F filters.Filter](build func([]uint64, float64, ...filters.Option) (F, error)) filterFactory {
	return func(keys []uint64, rate float64, seed filters.Option) filters.Filter {
		return conformance.Must(build(keys, rate, seed))
	}
}

func newDynamicFactory[F filters.Adder](newFilter func(int, float64, ...filters.Option) (F, error)) filterFactory {
	return func(keys []uint64, rate float64, seed filters.Option) filters.Filter {
		f := conformance.Must(newFilter(len(keys)+1, rate, seed))
		conformance.Must(f.AddBatch(keys))
		return f
	}
}

// invertingFilter is a user-defined type. It inverts the results of the embedded filter, so the
// index must not bypass it.
type invertingFilter struct{ *blocked.Filter }

func (f invertingFilter) Contains(key uint64) bool { return !f.Filter.Contains(key) }

func (f invertingFilter) ContainsBatch(keys []uint64, found []bool) (hits int) {
	hits = f.Filter.ContainsBatch(keys, found)
	for i := range keys {
		found[i] = !found[i]
	}
	return len(keys) - hits
}

var (
	fastKinds = []filterFactory{
		func(keys []uint64, rate float64, seed filters.Option) filters.Filter {
			return newDynamicFactory(regbloom.New)(keys, max(rate, 0.001), seed)
		},
		newDynamicFactory(blocked.New), newDynamicFactory(cuckoo.New),
		newDynamicFactory(vqf.New), newDynamicFactory(quotient.New),
		newStaticFactory(fuse.Build), newStaticFactory(xor.Build), newStaticFactory(ribbon.Build),
	}
	allKinds = append(slices.Clip(fastKinds),
		newDynamicFactory(bloom.New), newDynamicFactory(counting.New),
		newDynamicFactory(window.New), newDynamicFactory(cuckoo.NewGrowing),
		newDynamicFactory(blocked.NewConcurrent), newDynamicFactory(cuckoo.NewConcurrent),
		newDynamicFactory(vqf.NewConcurrent),
		func(keys []uint64, rate float64, seed filters.Option) filters.Filter {
			return invertingFilter{newDynamicFactory(blocked.New)(keys, rate, seed).(*blocked.Filter)}
		})
)

var keyPool = conformance.MakeRandomKeys(1, 400)

// newRandomFilters returns n filters, some of them views, that each contain a prefix or another
// range of keyPool. They are sampled from 48 distinct filters.
func newRandomFilters(t *testing.T, r *rand.Rand, kinds []filterFactory, n int) (fs []filters.Filter) {
	var distinct []filters.Filter
	for i := range 48 {
		keys := keyPool[r.IntN(2)*r.IntN(100):][:r.IntN(300)*min(i/16, 1)+r.IntN(2)]
		f := kinds[i%len(kinds)](keys, []float64{0.2, 0.004, 1e-4}[r.IntN(3)], filters.WithSeed(r.Uint64()))
		if r.IntN(3) == 0 {
			f = conformance.Must(store.ViewUnchecked(conformance.MustMarshal(t, f)))
		}
		distinct = append(distinct, f)
	}
	for range n {
		fs = append(fs, distinct[r.IntN(len(distinct))])
	}
	return fs
}

// checkQuery compares x.AppendAny and x.AppendAll with a loop that calls Contains on each of fs.
func checkQuery(t *testing.T, x *segments.Index, fs []filters.Filter, keys ...uint64) {
	t.Helper()
	const existingElement = 7
	wantAny, wantAll := []uint32{existingElement}, []uint32{existingElement}
	for i, f := range fs {
		if slices.ContainsFunc(keys, f.Contains) {
			wantAny = append(wantAny, uint32(i))
		}
		if !slices.ContainsFunc(keys, func(key uint64) bool { return !f.Contains(key) }) {
			wantAll = append(wantAll, uint32(i))
		}
	}
	if got := x.AppendAny([]uint32{existingElement}, keys...); !slices.Equal(got, wantAny) {
		t.Fatalf("%d filters, AppendAny of %d keys = %v, want %v", len(fs), len(keys), got, wantAny)
	}
	if got := x.AppendAll([]uint32{existingElement}, keys...); !slices.Equal(got, wantAll) {
		t.Fatalf("%d filters, AppendAll of %d keys = %v, want %v", len(fs), len(keys), got, wantAll)
	}
}

// largeFilters have a total table size above the threshold at which an Index prefetches.
var largeFilters = sync.OnceValue(func() []filters.Filter {
	f := conformance.Must(cuckoo.New(batch.SharedCacheBytes/8, 1e-4))
	return slices.Repeat([]filters.Filter{f}, 5)
})

func TestIndexMatchesContainsLoop(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, kinds := range [][]filterFactory{fastKinds[:1], fastKinds[1:], allKinds} {
		all := slices.Concat(newRandomFilters(t, r, kinds, 2100), largeFilters())
		for range kerneltest.IterateLevels {
			for _, n := range []int{0, 1, 64, 65, 130, 1024, 1025} {
				for _, fs := range [][]filters.Filter{all[:n], all[len(all)-n:]} {
					x := segments.New(fs)
					for _, count := range []int{0, 1, 2, 5, 20, 64, 270}[:7-3*min(n/1000, 1)] {
						checkQuery(t, x, fs, keyPool[r.IntN(len(keyPool)-count):][:count]...)
					}
				}
			}
			checkQuery(t, segments.New(all), all, keyPool[100], keyPool[0])
		}
	}
	checkQuery(t, new(segments.Index), nil, 1)
}

// Incorrect offsets would only reduce performance, so no other test would detect them. Members must still be
// found after clearing all but the cache lines at the offsets.
func TestPrefetchOffsetsCoverLookupReads(t *testing.T) {
	keys := conformance.MakeRandomKeys(1, 5000)
	for _, newFilter := range fastKinds[2:] { // The first two kinds have specialized lookups.
		f := newFilter(keys, 0.004, filters.WithSeed(3))
		data := conformance.MustMarshal(t, f)
		table, hitCount := envelope.FindFastPath(conformance.Must(store.View(data))).Table, 0
		for _, key := range keys[:200] {
			bytes, a, b, c, d := table.GetPrefetchOffsets(key)
			original := slices.Clone(bytes)
			clear(bytes)
			for _, offset := range []uintptr{a, b, c, d} {
				copy(bytes[offset&^63:min(offset|63+1, uintptr(len(bytes)))], original[offset&^63:])
			}
			if table.Contains(key) {
				hitCount++
			}
			copy(bytes, original)
		}
		if hitCount < 170 {
			t.Errorf("%T: hitCount = %d of 200 members, want at least 170", f, hitCount)
		}
	}
}

func TestIndexReflectsFilterUpdates(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	shrunkFilter, loaded := conformance.Must(blocked.New(100_000, 0.01)), new(fuse.Filter)
	fs := []filters.Filter{shrunkFilter, loaded}
	for _, newFilter := range fastKinds {
		fs = append(fs, newFilter(keyPool[:10], 0.01, filters.WithSeed(1)))
	}
	x := segments.New(slices.Concat(fs, largeFilters()))

	conformance.Must(shrunkFilter.AddBatch(keyPool[:100]))
	if err := shrunkFilter.Shrink(0.01); err != nil {
		t.Fatal(err)
	}
	replaceContents(t, loaded, newStaticFactory(fuse.Build)(keyPool[50:], 0.01, filters.WithSeed(2)))
	for i, newFilter := range fastKinds {
		replaceContents(t, fs[2+i], newFilter(keyPool[200:], 0.001, filters.WithSeed(r.Uint64())))
	}
	for _, key := range keyPool {
		checkQuery(t, x, fs, key)
	}
}

func replaceContents(t *testing.T, f, src filters.Filter) {
	t.Helper()
	if err := f.(encoding.BinaryUnmarshaler).UnmarshalBinary(conformance.MustMarshal(t, src)); err != nil {
		t.Fatal(err)
	}
}

func capturePanicMessage(call func()) (message string) {
	defer func() { message, _ = recover().(string) }()
	call()
	return ""
}

func TestIndexOfReplacedAndClosedFiles(t *testing.T) {
	for _, open := range []func(string) (*store.File, error){store.Open, store.Map} {
		var fs []filters.Filter
		for i, newFilter := range allKinds[:8] {
			path := filepath.Join(t.TempDir(), "filter")
			if err := store.Save(path, newFilter(keyPool[10*i:][:50], 0.01, filters.WithSeed(1))); err != nil {
				t.Fatal(err)
			}
			fs = append(fs, conformance.Must(open(path)))
		}
		x := segments.New(fs)
		replaceContents(t, fs[0], newStaticFactory(xor.Build)(keyPool[300:], 0.01, filters.WithSeed(1)))
		runtime.GC() // The index must keep the old mapping, which it still reads.
		for i := range keyPool[1:] {
			checkQuery(t, x, fs, keyPool[i:i+1+i%2]...)
		}

		started, stopped := make(chan struct{}), make(chan string)
		go func() {
			stopped <- capturePanicMessage(func() {
				close(started)
				for slices.Contains(x.AppendAny(nil, keyPool[50]), 4) {
					runtime.Gosched()
				}
			})
		}()
		<-started
		for _, f := range fs[1:5] {
			if err := f.(*store.File).Close(); err != nil {
				t.Error(err)
			}
		}
		if message := <-stopped; !strings.Contains(message, "closed File") {
			t.Errorf("AppendAny during Close: panic message = %q, want one that contains %q", message, "closed File")
		}
		for _, f := range fs[5:] {
			f.(*store.File).Close()
		}
	}
}

func TestZeroValueAndNilFiltersPanic(t *testing.T) {
	for _, zero := range []filters.Filter{
		new(blocked.Filter), new(regbloom.Filter), new(cuckoo.Filter), new(vqf.Filter), new(quotient.Filter),
		new(fuse.Filter), new(xor.Filter), new(ribbon.Filter), new(store.File),
	} {
		x := segments.New([]filters.Filter{zero})
		conformance.MustPanicAsZeroValue(t, func() { x.AppendAny(nil, 1) })
	}
	for _, f := range []filters.Filter{
		nil, (*blocked.Filter)(nil), (*fuse.Filter)(nil), (*store.File)(nil), (*window.Filter)(nil),
	} {
		message := capturePanicMessage(func() { segments.New([]filters.Filter{invertingFilter{}, f}) })
		if want := "segments: New: fs[1] is nil, expected a non-nil filter"; message != want {
			t.Errorf("New with a nil %T: panic message = %q, want %q", f, message, want)
		}
	}
}

func TestQueriesDoNotAllocate(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector a sync.Pool discards items at random")
	}
	x := segments.New(slices.Concat(newRandomFilters(t, rand.New(rand.NewPCG(1, 2)), allKinds, 200), largeFilters()))
	for level := range kerneltest.IterateLevels {
		if n := testing.AllocsPerRun(2, func() {
			var dst [205]uint32
			keys := [100]uint64(keyPool)
			x.AppendAny(dst[:0], 1, 2)
			x.AppendAny(dst[:0], keys[:]...)
			x.AppendAll(dst[:0], keys[:]...)
		}); n != 0 {
			t.Errorf("level %v: AllocsPerRun of AppendAny and AppendAll = %v, want 0", level, n)
		}
	}
}
