package bloom_test

import (
	"fmt"
	"log"

	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/bloom"
)

func Example() {
	seen, err := bloom.New(1000, 1e-9)
	if err != nil {
		log.Fatal(err)
	}
	for _, grain := range []string{"wheat", "rye", "wheat", "oats", "rye"} {
		if first, _ := seen.AddIfAbsent(filters.Key(grain)); first {
			fmt.Println(grain)
		}
	}
	fmt.Println("about", seen.Stats().Keys, "keys")
	// Output:
	// wheat
	// rye
	// oats
	// about 3 keys
}
