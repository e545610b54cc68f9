package outline

import (
	"fmt"
	"slices"
	"strings"
)

// maxGone is how many lines that have gone are quoted.
const maxGone = 5

// Changes returns the lines of after that are new or changed, and then the start of those of before that have gone.
func Changes(before, after []string) []string {
	var changes []string
	stillThere := map[string]bool{}
	for _, line := range surplus(after, before) {
		changes = append(changes, "+ "+line)
		for _, ref := range refsIn(line) {
			stillThere[ref] = true
		}
	}
	gone := slices.DeleteFunc(surplus(before, after), func(line string) bool {
		refs := refsIn(line)
		return len(refs) > 0 && !slices.ContainsFunc(refs, func(ref string) bool { return !stillThere[ref] })
	})
	for _, line := range gone[:min(len(gone), maxGone)] {
		changes = append(changes, fmt.Sprintf("gone: %.100s", line))
	}
	if len(gone) > maxGone {
		changes = append(changes, fmt.Sprintf("gone: %d more lines", len(gone)-maxGone))
	}
	return changes
}

// surplus returns the lines that a has more often than b.
func surplus(a, b []string) (lines []string) {
	count := make(map[string]int, len(b))
	for _, line := range b {
		count[line]++
	}
	for _, line := range a {
		count[line]--
		if count[line] < 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

func refsIn(line string) (refs []string) {
	for _, rest := range strings.Split(line, "[e")[1:] {
		if digits := len(rest) - len(strings.TrimLeft(rest, "0123456789")); digits > 0 {
			refs = append(refs, rest[:digits])
		}
	}
	return refs
}

// Matching returns the lines that have all the words of a query, in any letter case.
func Matching(lines []string, query string) []string {
	words := strings.Fields(strings.ToLower(query))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		line = strings.ToLower(line)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
	})
}
