package blockcore

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSampleIsSparseAndUnbiased(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, capacity := range []int{100, 1023, 1024, 15_500, 200_000} {
		for _, batchLength := range []int{1, 7, 100} {
			var m SharedMonitor
			m.Init(Table{Capacity: capacity}, true)
			var changeCount, totalWeight, writeCount int
			for ; changeCount < capacity; changeCount += batchLength {
				if weight := m.SampleChanges(batchLength, random.Uint64()); weight != 0 {
					totalWeight, writeCount = totalWeight+int(weight), writeCount+1
				}
			}
			tolerance := 5 / math.Sqrt(minSamples)
			if capacity < 2*minSamples {
				tolerance = 0
			}
			if math.Abs(float64(totalWeight)/float64(changeCount)-1) > tolerance || writeCount > 3*minSamples {
				t.Errorf("capacity %d, batchLength %d: writeCount = %d, totalWeight = %d; want writeCount <= %d, "+
					"totalWeight within %.1f%% of %d",
					capacity, batchLength, writeCount, totalWeight, 3*minSamples, 100*tolerance, changeCount)
			}
		}
	}
}
