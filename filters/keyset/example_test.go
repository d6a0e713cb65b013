package keyset_test

import (
	"fmt"
	"log"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/blocked"
	"github.com/winnow/winnow/filters/keyset"
)

// A blocked filter is sized for the distinct keys of a stream that is read once.
func Example() {
	set, err := keyset.New(filters.WithScratch(256<<20, ""))
	if err != nil {
		log.Fatal(err)
	}
	defer set.Reset()
	for _, batch := range [][]string{{"wheat", "rye"}, {"rye", "barley", "wheat"}} {
		if err := set.AddBatch(filters.AppendKeys(nil, batch)); err != nil {
			log.Fatal(err)
		}
	}
	count, err := set.Count()
	if err != nil {
		log.Fatal(err)
	}
	f, err := blocked.New(count, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	err = set.Each(func(keys []uint64) error {
		_, err := f.AddBatch(keys)
		return err
	})
	fmt.Println(count, f.Contains(filters.Key("barley")), err)
	// Output: 3 true <nil>
}
