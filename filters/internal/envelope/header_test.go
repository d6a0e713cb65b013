package envelope

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/winnow/winnow/filters"
)

func TestLayoutVersionsArePerKind(t *testing.T) {
	defer func(original registration) { registry[Fuse] = original }(registry[Fuse])
	registry[Fuse] = registration{newestLayout: 1}
	for _, test := range []struct {
		kind   Kind
		layout uint8
		want   error
	}{
		{Fuse, 0, nil}, {Fuse, 1, nil}, {Fuse, 2, filters.ErrIncompatible},
		{Xor, 0, nil}, {Xor, 1, filters.ErrIncompatible},
	} {
		var stored bytes.Buffer
		written := Header{Kind: test.kind, Layout: test.layout, Rate: 0.5}
		if _, err := Write(&stored, written, nil); err != nil || stored.Bytes()[4] != test.layout+1 {
			t.Fatalf("Write(%+v) wrote %x, error = %v; want version %d at offset 4, nil",
				written, stored.Bytes(), err, test.layout+1)
		}
		if read, _, err := CheckStored(stored.Bytes(), test.kind); !errors.Is(err, test.want) ||
			err == nil && read != written {
			t.Errorf("CheckStored of header %+v = %+v, %v; want error %v, and an equal header if that is nil",
				written, read, err, test.want)
		}
	}
}

func TestMergeErrorDescribesCause(t *testing.T) {
	for cause, other := range map[string]Header{
		"for 9 keys":      {Size: 1, Seed: 1, Capacity: 9},
		"layout":          {Layout: 1},
		"different seeds": {Seed: 1},
		"Clone it":        {Seed: 1},
	} {
		if err := (Header{}).CheckMerge(other); !errors.Is(err, filters.ErrIncompatible) ||
			!strings.Contains(err.Error(), cause) {
			t.Errorf("CheckMerge(%+v) = %v, want ErrIncompatible that contains %q", other, err, cause)
		}
	}
}
