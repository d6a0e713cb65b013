package kernels

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The CPU features that dispatch checks for each level. CMOV and SSE2 are in every
// amd64 CPU, and avo classifies PREFETCHT0 under MMX+.
var (
	featuresAVX2   = []string{"AVX", "AVX2", "BMI", "BMI2", "POPCNT", "CMOV", "MMX+", "SSE2"}
	featuresAVX512 = slices.Concat(featuresAVX2, []string{"AVX512F", "AVX512BW", "AVX512DQ", "AVX512VL"})
)

var (
	avx512Register          = regexp.MustCompile(`\b(Z\d+|K[0-7]|[XY](1[6-9]|[23]\d))\b`)
	legacySSE               = regexp.MustCompile(`(?m)^\t[^V/]\w*\s.*\bX\d+\b`)
	wideRegister            = regexp.MustCompile(`\b[YZ]\d+\b`)
	returnWithoutVZEROUPPER = regexp.MustCompile(`(?m)^(?:[^\t]|\t[^V]|\tV[^Z]).*\n\tRET`)
	framePointer            = regexp.MustCompile(`\bBP\b`)
)

// The assembler and vet accept all the errors that checkKernel detects, and the
// CPU that a kernel is developed on may execute such code without a fault.
func TestKernelsUseOnlyTheirLevelsFeatures(t *testing.T) {
	paths, err := filepath.Glob("*_amd64.s")
	if err != nil || len(paths) == 0 {
		t.Fatalf("Glob(*_amd64.s) returned %d paths, error %v; want at least one path", len(paths), err)
	}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatalf("ReadFile(%q): %v", path, err)
		}
		for _, function := range strings.SplitAfter(string(source), "\n// func ")[1:] {
			checkKernel(t, function)
		}
	}
}

func checkKernel(t *testing.T, source string) {
	name, _, _ := strings.Cut(source, "(")
	allowed := featuresAVX512
	if !strings.HasSuffix(name, "AVX512") {
		allowed = featuresAVX2
		if register := avx512Register.FindString(source); register != "" {
			t.Errorf("%s uses AVX-512 register %s, want only AVX2 registers without the AVX512 name suffix",
				name, register)
		}
	}
	_, requires, ok := strings.Cut(source, "// Requires: ")
	if !ok {
		t.Fatalf(`%s has no "// Requires: " comment, want one that lists the CPU features`, name)
	}
	requires, body, _ := strings.Cut(requires, "\n")
	for feature := range strings.SplitSeq(requires, ", ") {
		if !slices.Contains(allowed, feature) {
			t.Errorf("%s requires CPU feature %s, want only the features that dispatch checks: %v",
				name, feature, allowed)
		}
	}
	if line := legacySSE.FindString(body); line != "" {
		t.Errorf("%s contains legacy SSE instruction %q, want a VEX or EVEX encoding", name, line)
	}
	if wideRegister.MatchString(body) && returnWithoutVZEROUPPER.MatchString(body) {
		t.Errorf("%s uses vector register %q and returns without VZEROUPPER, want VZEROUPPER before each RET",
			name, wideRegister.FindString(body))
	}
	if framePointer.MatchString(body) && strings.Contains(body, ", $0-") {
		t.Errorf("%s clobbers BP with frame size 0, want a nonzero frame size so that the assembler saves BP", name)
	}
	if strings.Count(body, "·") > 1 {
		t.Errorf("%s has %d references to external symbols, want 0: a reference clobbers R15 in a plugin",
			name, strings.Count(body, "·")-1)
	}
}
