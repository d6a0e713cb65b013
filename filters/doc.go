// Package filters defines the interfaces, options and errors of winnow's approximate-membership
// filters. Each kind of filter has a package below this one.
//
// A filter represents a set of keys in a few bits per key. It has no false negatives, and reports a small fraction of
// non-members as false positives.
//
//   - A key is a uint64. Any values work, including sequential ones. Strings and
//     bytes become keys through [Key], pairs through [Combine], and whole
//     columns through package column.
//   - The rate is the fraction of absent keys that are found: false positives.
//   - The capacity is the number of distinct keys that fit at the target rate.
//   - A key is accepted when Add returns nil or [ErrOverCapacity], or
//     AddIfAbsent returns true.
//   - A static filter is built from all of its keys at once and never changes.
//
// # Guarantees
//
// An accepted key is found until it is removed or its window has passed, provided that Remove is
// called at most once for each acceptance. A rejected key changes nothing.
//
// At capacity the expected rate is at most the target rate, and over 99 in 100 sets of keys are
// within 1.5 times that, in filters of any size. An add that raises a native filter's rate above 3 times its target
// returns an error. That does not hold for adversarial keys; a secret seed does not make the hash cryptographic.
//
// A batch gives the same results as single-key calls, and the same calls give the same results and
// stored bytes on every platform. Lookups and adds do not allocate, except for growth, and neither
// retain nor modify the caller's keys.
//
// Filters that differ in kind, capacity or rate, and static filters that differ in keys, have
// independent false positives. Equal arguments give equal filters.
//
// Any number of goroutines may read a filter at once. Only the types named
// Concurrent and Growing, and packages set and window, may be used while another
// goroutine writes.
//
// Use a filter through its pointer, and do not copy it. Its zero value is only
// for unmarshalling into: storing one is an error, and other methods panic.
//
// # Limits
//
// A table takes at most 32 GiB, or 1 GiB on 32-bit platforms. Each package documents its minimum rate. An
// argument that exceeds a limit returns [ErrParameter], as does a table that the system cannot allocate.
package filters
