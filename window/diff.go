package window

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffBytes keeps the record of a miss small, even after a large file was replaced.
const maxDiffBytes = 8 << 10

// Diff returns the first hunks of a unified diff, or "" for equal texts.
func Diff(before, after string) string {
	if before == after {
		return ""
	}
	_, hunks, _ := strings.Cut(udiff.Unified("", "", before+"\n", after+"\n"), "\n@@")
	return clipDiff("@@" + hunks)
}

func clipDiff(diff string) string {
	if len(diff) <= maxDiffBytes {
		return diff
	}
	return strings.ToValidUTF8(diff[:maxDiffBytes], "") + "\n@@ the rest is not kept @@\n"
}

// text is all that a provider caches of a head, with a line for each tool.
func (h Head) text() string {
	lines := []string{h.System()}
	for _, t := range h.Tools {
		lines = append(lines, SchemaText(t))
	}
	return strings.Join(lines, "\n")
}
