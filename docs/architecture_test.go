package docs_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// architectureSection returns the text under a heading of architecture.md.
func architectureSection(t *testing.T, heading string) string {
	t.Helper()
	page, err := os.ReadFile("architecture.md")
	_, rest, found := strings.Cut(string(page), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("architecture.md has no section %q (%v)", heading, err)
	}
	section, _, _ := strings.Cut(rest, "\n## ")
	return section
}

func TestLayersAreTheFoldersOfInternal(t *testing.T) {
	var listed, folders []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|").FindAllStringSubmatch(architectureSection(t, "Layers"), -1) {
		listed = append(listed, row[1])
	}
	entries, err := os.ReadDir("../internal")
	for _, entry := range entries {
		folders = append(folders, entry.Name())
	}
	if slices.Sort(listed); err != nil || !slices.Equal(listed, folders) {
		t.Errorf("architecture.md lists %q, and internal has %q (%v)", listed, folders, err)
	}
}

func TestTraceNamesCodeThatExists(t *testing.T) {
	paths := regexp.MustCompile("`(\\w+/[\\w/.]+)`").FindAllStringSubmatch(architectureSection(t, "One Telegram message"), -1)
	if len(paths) == 0 {
		t.Error("the trace names no code")
	}
	for _, path := range paths {
		if _, err := os.Stat("../internal/" + path[1]); err != nil {
			t.Error(err)
		}
	}
}
