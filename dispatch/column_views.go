package dispatch

import (
	"fmt"
	"math"
	"slices"

	"github.com/winnow/winnow/internal/hashing"
	"github.com/winnow/winnow/kernels"
)

// maxDecodedViews is the number of views that are decoded before any is hashed. Their strings stay in the
// first-level cache.
const maxDecodedViews = 256

// HashViews sets each key to the hash of a view's string: keys[i] to that of view rows[i], or of view
// i if rows is nil. It stops at a view that is out of range, and returns the number of keys set. It
// panics if a row is out of range.
func HashViews(keys []uint64, views []hashing.View, buffers [][]byte, rows []uint32) (doneCount int) {
	if rows == nil {
		views = views[:len(keys):len(views)]
	} else if HasRowOutOfRange(rows[:len(keys):len(rows)], len(views)) {
		panic(fmt.Sprintf("dispatch: HashViews: rows contains %d, must be less than len(views) = %d",
			slices.Max(rows[:len(keys)]), len(views)))
	}
	// The decoded string headers are on the stack, so a kernel can store pointers without write barriers, and buffers
	// does not escape to the heap.
	var buf [maxDecodedViews]string
	for doneCount < len(keys) {
		values := buf[:min(len(buf), len(keys)-doneCount)]
		decodedCount := decodeViews(values, views, buffers, rows)
		HashStrings(keys[doneCount:], hashing.StringsOf(values[:decodedCount]))
		doneCount += decodedCount
		if decodedCount < len(values) {
			break
		}
		views, rows = skipViews(views, rows, decodedCount)
	}
	return doneCount
}

// decodeViews is hashing.DecodeViews for rows that are in range.
func decodeViews(values []string, views []hashing.View, buffers [][]byte, rows []uint32) (decodedCount int) {
	if len(buffers) == 0 {
		buffers = [][]byte{nil} // The kernel loads a buffer's header for inline views too.
	}
	if Active() != Go {
		indexable := buffers[:min(len(buffers), math.MaxInt32)]
		decodedCount = kernels.DecodeViewsAVX2(values[:len(values)&^1], &views[0][0], indexable, rows)
		views, rows = skipViews(views, rows, decodedCount)
	}
	return decodedCount + hashing.DecodeViews(values[decodedCount:], views, buffers, rows)
}

// skipViews removes the first count views from a selection.
func skipViews(views []hashing.View, rows []uint32, count int) ([]hashing.View, []uint32) {
	if rows == nil {
		return views[count:], nil
	}
	return views, rows[count:]
}
