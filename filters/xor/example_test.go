package xor_test

import (
	"fmt"
	"log"

	"github.com/winnow/winnow/filters/xor"
)

func Example() {
	f, err := xor.Build([]uint64{2, 3, 5, 7, 11, 7}, 1e-4)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(f.Contains(7), f.Contains(9), f.Stats().Keys)
	// Output: true false 5
}
