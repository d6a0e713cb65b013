// Package docs_test checks the manual: its Go snippets and its links.
package docs_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	preludePath = "testdata/prelude.go"
	// snippetGroup is the index, in a match of snippetPattern, of the offset at which the code starts.
	snippetGroup = 2
)

var (
	snippetPattern     = regexp.MustCompile("(?ms)^```go\n(.*?)^```")
	declarationPattern = regexp.MustCompile(`(?m)^(func|type) `)
	// compiledPaths are the files, in other modules, that contain the snippets that need those modules.
	compiledPaths = []string{
		"../bench/arrow_test.go", "../interop/docs_test.go", "../filters/pebblefilter/example_test.go",
	}
)

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func listPages(t *testing.T) (paths []string) {
	for _, pattern := range []string{"../*.md", "*.md", "format/*.md"} {
		matches, err := filepath.Glob(pattern)
		if len(matches) == 0 {
			t.Fatalf("filepath.Glob(%q) returned 0 pages (error %v), want at least 1", pattern, err)
		}
		paths = append(paths, matches...)
	}
	return paths
}

func collapseSpaces(code string) string { return strings.Join(strings.Fields(code), " ") }

// assembleFiles returns the source files of a page. A snippet with a package clause is a file by itself. The others
// follow the prelude in one file: declarations as they are, and statements as the body of a function.
func assembleFiles(path, page, prelude, compiledCode string) (sources []string) {
	fragments := ""
	for _, match := range snippetPattern.FindAllStringSubmatchIndex(page, -1) {
		start, end := match[snippetGroup], match[snippetGroup+1]
		code := page[start:end]
		located := fmt.Sprintf("//line %s:%d\n%s", path, strings.Count(page[:start], "\n")+1, code)
		switch {
		case strings.Contains(compiledCode, collapseSpaces(code)):
		case strings.HasPrefix(code, "package "):
			sources = append(sources, located)
		case declarationPattern.MatchString(code):
			fragments += located
		default:
			fragments += "func _() error {\n" + located + "return nil\n}\n"
		}
	}
	if fragments != "" {
		sources = append(sources, prelude+fragments)
	}
	return sources
}

// newImporter compiles the packages that files import, and returns an importer of their export data.
func newImporter(t *testing.T, positions *token.FileSet, files []*ast.File) types.Importer {
	var importPaths []string
	for _, file := range files {
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value) // The parser has validated it.
			importPaths = append(importPaths, importPath)
		}
	}
	arguments := slices.Concat([]string{"list", "-export", "-f", "{{.ImportPath}}={{.Export}}"}, importPaths)
	command := exec.Command("go", arguments...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	exportPaths := map[string]string{}
	for line := range strings.Lines(string(output)) {
		importPath, exportPath, _ := strings.Cut(strings.TrimSpace(line), "=")
		exportPaths[importPath] = exportPath
	}
	return importer.ForCompiler(positions, "gc", func(importPath string) (io.ReadCloser, error) {
		return os.Open(exportPaths[importPath])
	})
}

func TestSnippetsCompile(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped under -short: runs the go command")
	}
	prelude, compiledCode := readText(t, preludePath), ""
	for _, path := range compiledPaths {
		compiledCode += collapseSpaces(readText(t, path))
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range listPages(t) {
		for _, source := range assembleFiles(path, readText(t, path), prelude, compiledCode) {
			file, err := parser.ParseFile(positions, filepath.Base(preludePath), source, 0)
			if err != nil {
				t.Error(err)
				continue
			}
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		t.Fatal("parsed 0 Go snippet files from the manual, want at least 1")
	}
	config := types.Config{Importer: newImporter(t, positions, files)}
	for _, file := range files {
		isFragment := file.Name.Name == "prelude"
		config.Error = func(err error) {
			// A fragment leaves its results, and most of the prelude's imports, unused.
			typeError, _ := errors.AsType[types.Error](err)
			if !isFragment || !strings.Contains(typeError.Msg, "and not used") {
				t.Errorf("type check of a snippet (isFragment = %t): %v, want no error", isFragment, err)
			}
		}
		_, _ = config.Check(file.Name.Name, positions, []*ast.File{file}, nil) // config.Error receives each error.
	}
}
