package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codePattern        = regexp.MustCompile("(?ms)^```.*?^```")
	inlineCodePattern  = regexp.MustCompile("`[^`]*`")
	linkPattern        = regexp.MustCompile(`\]\(([^):]+)\)`) // A target with a colon is a URL.
	headingPattern     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuationPattern = regexp.MustCompile(`[^\w -]`)
)

func readProse(t *testing.T, path string) string {
	return codePattern.ReplaceAllString(readText(t, path), "")
}

// listAnchors returns the anchors that GitHub derives from the headings of a page.
func listAnchors(t *testing.T, path string) (anchors []string) {
	for _, match := range headingPattern.FindAllStringSubmatch(readProse(t, path), -1) {
		heading := punctuationPattern.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(heading, " ", "-"))
	}
	return anchors
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range listPages(t) {
		prose := inlineCodePattern.ReplaceAllString(readProse(t, page), "")
		for _, match := range linkPattern.FindAllStringSubmatch(prose, -1) {
			relativePath, anchor, hasAnchor := strings.Cut(match[1], "#")
			target := page
			if relativePath != "" {
				target = filepath.Join(filepath.Dir(page), relativePath)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: link %s: os.Stat(%q) = %v, want nil", page, match[1], target, err)
			} else if hasAnchor && !slices.Contains(listAnchors(t, target), anchor) {
				t.Errorf("%s: link %s: %s has no heading with anchor %q", page, match[1], target, anchor)
			}
		}
	}
}
