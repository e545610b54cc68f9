// Package textedit finds the text that an edit names, and works out what takes its place.
//
// Models do not see white space or typography well. If the exact text is not there, but one place differs from it in nothing else,
// that place is meant. Only the difference between the old text and the new is then made, so that the rest keeps the file's own bytes.
package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNotFound reports that no place in the text is certainly the one that an edit means.
var ErrNotFound = errors.New("oldText was not found")

// An Edit asks for one text in place of another, which is not empty.
type Edit struct {
	Old, New string
	// All says that Old may occur several times, and that each is to be replaced.
	All bool
}

// A Change replaces a range of bytes.
type Change struct {
	Start, End int
	Text       string
	// Inexact says that the range is not the edit's old text to the byte.
	Inexact bool
}

// Locate returns the changes that the edit makes in a text. WithNewlines gives other text the line ends of that one.
func (e Edit) Locate(text string, withNewlines func(string) string) ([]Change, error) {
	old := withNewlines(e.Old)
	if !strings.Contains(text, old) {
		old = e.Old // The file mixes its line ends.
	}
	first := strings.Index(text, old)
	switch {
	case first < 0:
		change, err := e.locateLoosely(text, withNewlines("\n"))
		return []Change{change}, err
	case !e.All && first != strings.LastIndex(text, old):
		return nil, fmt.Errorf("oldText occurs %d times; include more of the text around it", max(2, strings.Count(text, old)))
	}
	var changes []Change
	replacement, at := withNewlines(e.New), 0
	for range strings.Count(text, old) {
		at += strings.Index(text[at:], old) + len(old)
		changes = append(changes, Change{Start: at - len(old), End: at, Text: replacement})
	}
	return changes, nil
}

func (e Edit) locateLoosely(text, newline string) (Change, error) {
	start, end, err := find(text, e.Old)
	if errors.Is(err, ErrNotFound) && strings.HasSuffix(e.Old, "\n") && !strings.HasSuffix(text, "\n") {
		// The old text may end with the line break that the file's last line lacks.
		start, _, err = find(text+"\n", e.Old)
		end, e.Old, e.New = len(text), strings.TrimSuffix(e.Old, "\n"), strings.TrimSuffix(e.New, "\n")
	}
	if err != nil {
		return Change{}, err
	}
	startsLine := start == 0 || isLineEnd(text[start-1])
	merged, ok := merge(splitLines(text[start:end]), splitLines(e.Old), splitLines(e.New), startsLine, newline)
	if !ok {
		return Change{}, fmt.Errorf("%w with that indentation", ErrNotFound)
	}
	return Change{Start: start, End: end, Text: merged, Inexact: true}, nil
}

// Apply makes changes that were located in the text.
func Apply(text string, changes []Change) (string, error) {
	var out strings.Builder
	copied := 0
	for _, c := range slices.SortedFunc(slices.Values(changes), func(a, b Change) int { return cmp.Compare(a.Start, b.Start) }) {
		if c.Start < copied {
			return "", errors.New("nothing was changed, as two of the edits overlap; join them into one")
		}
		out.WriteString(text[copied:c.Start])
		out.WriteString(c.Text)
		copied = c.End
	}
	out.WriteString(text[copied:])
	return out.String(), nil
}
