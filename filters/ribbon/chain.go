package ribbon

import (
	"fmt"

	"github.com/winnow/winnow/fallback/ribbontable"
	"github.com/winnow/winnow/filters"
	"github.com/winnow/winnow/filters/internal/alloc"
)

// A chain is a table under construction, to which layers are appended.
type chain struct {
	bytes        []byte // the layers added so far
	first, last  ribbontable.Layer
	layerCount   int
	plannedBytes int // the result of SizeFor
}

// reset empties the chain, and reserves memory for the layers of keyCount keys.
func (c *chain) reset(keyCount int, rate float64) error {
	bits, size, err := planTable(keyCount, rate)
	if err == nil {
		c.bytes, err = alloc.ReuseBuffer(c.bytes, size)
	}
	c.bytes, c.first, c.layerCount, c.plannedBytes = c.bytes[:0], ribbontable.Layer{Bits: bits}, 0, size
	return err
}

// addLayer appends a layer for keyCount keys, and returns it with its bytes.
func (c *chain) addLayer(keyCount int) (ribbontable.Layer, []byte, error) {
	layer := ribbontable.Layer{Starts: computeStartCount(keyCount, c.first.Bits), Bits: c.first.Bits}
	c.layerCount++
	if c.layerCount > ribbontable.MaxLayers {
		return layer, nil, fmt.Errorf(
			"%w: layer count %d exceeds the limit of %d with %d keys remaining; set another seed with WithSeed",
			filters.ErrParameter, c.layerCount, ribbontable.MaxLayers, keyCount)
	}
	offset := len(c.bytes)
	if offset == 0 {
		c.first = layer
	} else {
		c.last.WriteNextStarts(c.bytes[uint64(offset)-c.last.Bytes():], layer.Starts)
	}
	// requiredBytes exceeds the reserved capacity only for a rare seed or adversarial keys.
	if requiredBytes := uint64(offset) + layer.Bytes() + ribbontable.Padding; requiredBytes > uint64(cap(c.bytes)) {
		size, err := alloc.CheckBytes(requiredBytes)
		if err != nil {
			return layer, nil, err
		}
		grown, err := alloc.Allocate[byte](size)
		if err != nil {
			return layer, nil, err
		}
		alloc.Copy(grown, c.bytes)
		c.bytes = grown
	}
	c.bytes, c.last = c.bytes[:uint64(offset)+layer.Bytes()], layer
	layer.WriteNextStarts(c.bytes[offset:], 0)
	return layer, c.bytes[offset:], nil
}

// table returns the finished table, in the chain's memory.
func (c *chain) table() []byte {
	if c.layerCount == 0 {
		return nil
	}
	return append(c.bytes, make([]byte, ribbontable.Padding)...)
}
