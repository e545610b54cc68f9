// Package diff shows how a text has changed, at a size that is fit to store.
package diff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxBytes keeps a diff small, even after a large file was replaced.
const maxBytes = 8 << 10

// Unified returns the first hunks of a unified diff, or "" for equal texts.
func Unified(before, after string) string {
	return Clip(Hunks(before+"\n", after+"\n"))
}

// Hunks returns all the hunks of a unified diff, or "" for equal texts.
func Hunks(before, after string) string {
	_, hunks, found := strings.Cut(udiff.Unified("", "", before, after), "\n@@")
	if !found {
		return ""
	}
	return "@@" + hunks
}

// Clip shortens a diff that is too long to keep, and says so at its end.
func Clip(diff string) string {
	if len(diff) <= maxBytes {
		return diff
	}
	return strings.ToValidUTF8(diff[:maxBytes], "") + "\n@@ the rest is not kept @@\n"
}

// Lines returns every line that a text has lost or gained, after "-" or "+", for a person to read.
func Lines(before, after string) string {
	var changed []string
	for line := range strings.SplitSeq(Hunks(before, after), "\n") {
		if strings.HasPrefix(line, "-") || strings.HasPrefix(line, "+") {
			changed = append(changed, line[:1]+" "+line[1:])
		}
	}
	return strings.Join(changed, "\n")
}
