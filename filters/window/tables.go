package window

import (
	"fmt"
	"math"
	"slices"

	"github.com/winnow/winnow/fallback/cuckootable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/cuckoo"
	"github.com/winnow/winnow/filters/internal/alloc"
)

// A fixedTable is a cuckoo filter in a queue's union. Lookups read its table without the mutex.
type fixedTable struct {
	filter *cuckoo.Filter
	table  *cuckootable.Table
	writer cuckootable.SoleWriter
	index  int // the table's index in queue.fixed and queue.union
	isLive bool
}

// initFixedTables makes tables the queue's fixed tables, none of them live. It reports false
// unless they have one shape and seed.
func (q *queue) initFixedTables(tables []*cuckoo.Filter) (ok bool) {
	members := make([]*cuckootable.Table, len(tables))
	q.fixed, q.live = make([]fixedTable, len(tables)), slices.Grow(q.live, liveSteps)
	for i, filter := range tables {
		writer := cuckootable.NewSoleWriter(filter)
		members[i] = writer.Table()
		q.fixed[i] = fixedTable{filter: filter, table: members[i], writer: writer, index: i}
	}
	if !q.isView {
		q.constantBytes = liveSteps * len(members[0].Bytes())
	}
	return q.union.Init(members, !q.isView)
}

// allocateFixedTables allocates the fixed tables that the plan specifies. The queue must have none.
func (q *queue) allocateFixedTables() error {
	if _, err := q.computeTableBytes(); err != nil {
		return err
	}
	tables := make([]*cuckoo.Filter, liveSteps)
	for i := range tables {
		var err error
		if tables[i], err = q.newFixedTable(); err != nil {
			return q.wrapTableError(err)
		}
	}
	q.initFixedTables(tables)
	return nil
}

// appendSpareTables appends empty tables with the parameters of tables[0] until there are liveSteps. They are not
// sized by the plan, since the release that created tables[0] may have sized it differently.
func appendSpareTables(tables []*cuckoo.Filter) ([]*cuckoo.Filter, error) {
	if err := alloc.CheckAvailable(uint64(liveSteps-len(tables)) * uint64(tables[0].Stats().Bytes)); err != nil {
		return nil, fmt.Errorf("%s: allocating %d spare tables of %d bytes: %w",
			limits.Kind, liveSteps-len(tables), tables[0].Stats().Bytes, err)
	}
	for len(tables) < liveSteps {
		spare := tables[0].Clone()
		spare.Reset()
		tables = append(tables, spare)
	}
	return tables, nil
}

// newGeneration returns a generation with a spare fixed table, or else with a new growing one.
func (q *queue) newGeneration() (generation, error) {
	if len(q.fixed) == 0 {
		if err := q.allocateFixedTables(); err != nil {
			return generation{}, newAllocationError("the fixed tables", err)
		}
	}
	for i := range q.fixed {
		if fixed := &q.fixed[i]; !fixed.isLive {
			return generation{table: fixed.filter, fixed: fixed, freeSlots: q.tableCapacity}, nil
		}
	}
	growing, err := q.newGrowingTable()
	if err != nil {
		return generation{}, newAllocationError("a growing table", err)
	}
	return generation{table: growing, freeSlots: math.MaxInt}, nil
}

// newAllocationError returns the error of an add that could not allocate tables.
func newAllocationError(tables string, cause error) error {
	return fmt.Errorf("%s: %w: cannot allocate %s (%v)", limits.Kind, filters.ErrFull, tables, cause)
}

// growingTables returns the tables of the live generations that are not fixed, the oldest first.
func (q *queue) growingTables() []filters.Filter {
	if tables := q.growing.Load(); tables != nil {
		return *tables
	}
	return nil
}

func (q *queue) setGrowingTables(tables []filters.Filter) {
	if len(tables) == 0 {
		q.growing.Store(nil)
	} else {
		q.growing.Store(new(tables))
	}
}

// pushGeneration makes g the newest generation, and includes it in lookups.
func (q *queue) pushGeneration(g generation) {
	q.live = append(q.live, g)
	if g.fixed != nil {
		g.fixed.isLive = true
		q.union.SetActive(g.fixed.index, true)
	} else {
		q.setGrowingTables(append(slices.Clone(q.growingTables()), g.table))
	}
	q.publishDeadline()
}

// dropOldest excludes the oldest generation from lookups, and empties or frees its table.
func (q *queue) dropOldest() {
	// The dropCount increment before the drop invalidates lookups that may miss a renewed key. The increment after the
	// drop invalidates lookups that may have found an expired key.
	q.dropCount.Add(1)
	defer q.dropCount.Add(1)
	if fixed := q.live[0].fixed; fixed != nil {
		fixed.isLive = false
		q.union.SetActive(fixed.index, false)
		if !q.isView {
			fixed.writer.Clear()
		}
	} else {
		q.setGrowingTables(slices.Clone(q.growingTables()[1:]))
	}
	q.live = slices.Delete(q.live, 0, 1)
}

// clone returns a copy of a queue that is not a view.
func (q *queue) clone() *queue {
	c := &queue{plan: q.plan, eventClock: q.eventClock, constantBytes: q.constantBytes}
	c.wallClock.Store(q.wallClock.Load())
	var tables []*cuckoo.Filter
	for _, fixed := range q.fixed {
		tables = append(tables, fixed.filter.Clone())
	}
	if len(tables) > 0 {
		c.initFixedTables(tables)
	}
	for _, g := range q.live {
		if g.fixed != nil {
			g.table, g.fixed = tables[g.fixed.index], &c.fixed[g.fixed.index]
		} else {
			g.table = g.table.(*cuckoo.Growing).Clone()
		}
		c.pushGeneration(g)
	}
	return c
}
