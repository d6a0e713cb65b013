package filters_test

import (
	"fmt"

	"github.com/winnow/winnow/filters"
)

func ExampleKey() {
	fmt.Printf("%#x %v\n", filters.Key("abc"), filters.Key("abc") == filters.Key([]byte("abc")))
	// Output: 0x44bc2cf5ad770999 true
}

func ExampleAppendIndexes() {
	rows := []string{"oats", "chaff", "rye", "dust"}
	found := []bool{true, false, true, false} // from ContainsBatch
	for _, i := range filters.AppendIndexes(nil, found) {
		fmt.Println(rows[i])
	}
	// Output:
	// oats
	// rye
}
