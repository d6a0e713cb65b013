// Package compiler holds the workarounds that make the Go compiler emit the code that a hot loop
// needs. None of them changes what a program computes.
package compiler

import "unsafe"

// BoolToInt is 1 for true and 0 for false. It compiles without a branch.
func BoolToInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// BoolsAsBytes reinterprets results as bytes, so that a loop can store a computed 0 or 1 directly. Converting that
// value to a bool would take two more instructions.
func BoolsAsBytes(results []bool) []uint8 {
	return unsafe.Slice((*uint8)(unsafe.Pointer(unsafe.SliceData(results))), len(results))
}

// KeepLoads makes the compiler retain the loads on which sum depends. Go has no prefetch instruction,
// but a tight loop of such loads overlaps their cache misses.
//
//go:noinline
func KeepLoads(sum byte) {}

// InlineLeaf lets a function be inlined into its callers although it makes two calls: the compiler does not
// count a function literal's body against the inlining budget, and inlines a literal that is called only once.
// A key then costs one call, not two. It is for hashing, kernels and fallbacks.
//
// The compiler treats a call site within its own expansion as recursion, even across generic instances. So each
// package layer that inlines a lower layer needs a separate copy of this function, with a distinct call site.
func InlineLeaf[T any](body func() T) T { return body() }

// InlineDispatch is InlineLeaf for package dispatch, and for other functions that are inlined into InlineFilter.
func InlineDispatch[T any](body func() T) T { return body() }

// InlineFilter is InlineLeaf for the filter packages.
func InlineFilter[T any](body func() T) T { return body() }

// AllowPreemption lets the runtime preempt the goroutine for a garbage collection, which it cannot
// do inside assembly. Since this function makes a call it has a stack check, which is a preemption
// point.
//
//go:noinline
func AllowPreemption() { KeepLoads(0) }

// NoEscape hides a slice from escape analysis, which assumes that any argument of an interface
// method escapes, and so moves a caller's array to the heap. Use it only for calls into this module
// that are known not to retain the slice.
func NoEscape[T bool | uint8 | uint32 | uint64](values []T) []T {
	return unsafe.Slice(NoEscapePointer(unsafe.SliceData(values)), len(values))
}

// NoEscapePointer is NoEscape for a pointer.
func NoEscapePointer[T any](p *T) *T {
	address := uintptr(unsafe.Pointer(p))
	return *(**T)(unsafe.Pointer(&address))
}
