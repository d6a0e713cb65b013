package counting_test

import (
	"fmt"
	"log"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/counting"
)

func Example() {
	f, err := counting.New(1000, 0.01)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := f.AddBatch(filters.AppendKeys(nil, []string{"wheat", "rye", "wheat", "wheat"})); err != nil {
		log.Fatal(err)
	}
	wheat, rye := filters.Key("wheat"), filters.Key("rye")
	fmt.Println(f.Count(wheat), f.Count(rye))

	f.Remove(wheat)
	f.Remove(rye)
	fmt.Println(f.Count(wheat), f.Contains(rye))
	// Output:
	// 3 1
	// 2 false
}
