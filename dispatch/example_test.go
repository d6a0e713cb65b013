package dispatch_test

import (
	"fmt"

	"github.com/winnow/winnow/dispatch"
)

func ExampleActive() {
	fmt.Println("filters run on", dispatch.Active()) // go, avx2 or avx512
}
