package ribbon

import (
	"github.com/winnow/winnow/filters/internal/extsort"
)

// getStartsPerPartition returns the number of starts in a partition of a large layer. A partition has about 131,072
// keys, which fit in a core's cache. Partitions share no threshold byte.
func getStartsPerPartition() uint64 { return max(uint64(extsort.MaxSmallBuildKeys)>>9, 4*bucketBlocks) }

// solveLargeSet solves each layer's partitions on all workers. The hashes that they bump form the set of the next
// layer.
func (f *Filter) solveLargeSet(keys *extsort.Set, request extsort.Request) error {
	f.keyCount, f.layout = keys.Len(), seededRows
	var c chain
	if err := c.reset(f.keyCount, f.rate); err != nil {
		return err
	}
	systems, rowSeed := make([]system, keys.WorkerCount()), request.DeriveSeed(keys.Digest())
	for set, phase := keys, extsort.PhaseSolving; set.Len() > 0; phase = "" {
		layer, bytes, err := c.addLayer(set.Len())
		if err != nil {
			return err
		}
		bumped, size := set.NewSibling(), getStartsPerPartition()
		err = set.RunTasks(phase, int((layer.Starts+size-1)/size), func(w *extsort.Worker, partition int) error {
			s, first := &systems[w.Index], uint64(partition)*size
			end := min(first+size, layer.Starts)
			chunks, err := set.ReadPartition(w, layer.StartBlock, first, end)
			if err != nil {
				return err
			}
			if err := s.reset(extsort.CountKeys(chunks)); err != nil {
				return err
			}
			hashes := s.rows[:0]
			for _, chunk := range chunks {
				hashes = append(hashes, chunk...)
			}
			return bumped.Add(w, s.solveRange(bytes, startRange{layer, first, end}, hashes, rowSeed), rowSeed)
		})
		if err == nil {
			err = bumped.Sort("")
		}
		if set != keys { // The builder keeps its keys, in case the build fails.
			set.Free()
		}
		if err != nil {
			bumped.Free()
			return err
		}
		set = bumped
	}
	f.table.Init(c.table(), c.first, extsort.BaseSortSeed, rowSeed)
	return nil
}
