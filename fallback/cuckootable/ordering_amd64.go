//go:build !race

package cuckootable

// HasOrderedAccess reports whether non-atomic loads of a shared table can replace atomic ones, and so can
// non-atomic stores if it has one writer. They keep their order on amd64, at any alignment, but the race
// detector would report them.
const HasOrderedAccess = true
