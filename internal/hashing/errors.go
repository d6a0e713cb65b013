package hashing

import "fmt"

// These types are panic values. They are formatted lazily, so that the range checks are inlinable.
type (
	rangeError struct{ start, end, count int }
	rowError   struct {
		row   uint32
		count int
	}
	widthError int
)

func (e rangeError) Error() string {
	return fmt.Sprintf("hashing: start = %d and end = %d must satisfy 0 <= start < end <= Len() = %d",
		e.start, e.end, e.count)
}

func (e rowError) Error() string {
	return fmt.Sprintf("hashing: Gather: rows contains %d, must be less than Len() = %d", e.row, e.count)
}

func (e widthError) Error() string {
	return fmt.Sprintf("hashing: width = %d, must be positive", int(e))
}
