package cuckootable

import "fmt"

// These types are panic values. They are formatted lazily, so that the range checks are inlinable.
type (
	keyError    struct{ left, right, bucketIndexCount uint32 }
	bucketError struct {
		bucket           Bucket
		bucketIndexCount uint32
		fold             uint8
	}
	moveError       struct{ source, target, tableBits uint64 }
	tableIndexError int
)

func (e keyError) Error() string {
	return fmt.Sprintf("cuckootable: k.Left = %d and k.Right = %d must be less than BucketIndexCount = %d",
		e.left, e.right, e.bucketIndexCount)
}

func (e bucketError) Error() string {
	return fmt.Sprintf("cuckootable: bucket %d has Row() = %d, must be less than Shape.Rows() = %d",
		e.bucket, e.bucket.Row(), e.bucketIndexCount>>e.fold)
}

func (e moveError) Error() string {
	return fmt.Sprintf("cuckootable: bit offsets m.source = %d and m.target = %d must be less than %d",
		e.source, e.target, int64(e.tableBits)-64)
}

func (e tableIndexError) Error() string {
	return fmt.Sprintf("cuckootable: SetActive: index = %d, must be less than the len(tables) passed to Init", int(e))
}
