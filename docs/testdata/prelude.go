// Package prelude declares the identifiers that the manual's snippets use but do not declare.
package prelude

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bitsliced"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/column"
	"github.com/winnow/winnow/filters/fill"
	"github.com/winnow/winnow/filters/fuse"
	"github.com/winnow/winnow/filters/guava"
	"github.com/winnow/winnow/filters/segments"
	"github.com/winnow/winnow/filters/set"
	"github.com/winnow/winnow/filters/spark"
	"github.com/winnow/winnow/filters/store"
	"github.com/winnow/winnow/filters/window"
)

var (
	err                              error
	path                             string
	hosts, names, paths, queue, urls []string
	data, mapped                     []byte
	found                            []bool
	keys                             []uint64
	rows                             []uint32
	customerIDs, orderCustomerIDs    []int64
	totalKeys                        int
	tokensBySegment                  map[uint64][]string
	file, in                         io.Reader
	out                              io.Writer
	lines                            *bufio.Scanner
	seen                             *set.Set[string]
	perSegment, views                []filters.Filter
	buildSide, probeSide             []arrowArray
	e                                event
	search                           func(segment uint32)
)

type event struct {
	id   string
	time time.Time
}

// An arrowArray replaces arrow.Array, which this module does not depend on.
type arrowArray struct{}

func viewArrowColumn(arrowArray) column.Column { return column.Column{} }
