package pebblefilter_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/winnow/winnow/filters/pebblefilter"
)

func Example() {
	opts := &pebble.Options{FS: vfs.NewMem()}
	if err := pebblefilter.Configure(opts, 0.01); err != nil {
		log.Fatal(err)
	}
	db, err := pebble.Open("grain", opts)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	err = errors.Join(
		db.Set([]byte("barley"), []byte("12 t"), pebble.NoSync),
		db.Set([]byte("wheat"), []byte("40 t"), pebble.NoSync),
		db.Flush(),
	)
	if err != nil {
		log.Fatal(err)
	}
	_, _, err = db.Get([]byte("oats"))
	fmt.Println(err)
	fmt.Println("table reads avoided:", db.Metrics().Filter.Hits)
	// Output:
	// pebble: not found
	// table reads avoided: 1
}
