package dispatch_test

import (
	"testing"

	"github.com/winnow/winnow/fallback/vqftable"
)

// Programs can call fallbacks without dispatch's checks. A fallback must not write to
// capacity beyond len(found).
func TestFallbacksPanicOnShortResultSlice(t *testing.T) {
	keys, shape := make([]uint64, 8), newCuckooShape(2, 16, 0)
	for name, lookup := range map[string]func(found []bool){
		"cuckoo": func(found []bool) {
			newCuckooTable(shape, make([]byte, shape.Bytes())).ContainsGroup(keys, found)
		},
		"vqf":      func(found []bool) { newVQFTable(2, vqftable.Narrow).ContainsGroup(keys, found) },
		"quotient": func(found []bool) { newQuotientTable(64, 8, nil).ContainsBatch(keys, found) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Errorf("%s lookup with len(found) = 1, len(keys) = %d: recover() = nil, want a panic",
						name, len(keys))
				}
			}()
			lookup(make([]bool, 1, len(keys)))
		})
	}
}
