// Package patch reads and applies the format of the apply_patch tool:
//
//	*** Begin Patch
//	*** Add File: hello.txt
//	+Hello
//	*** Update File: app.py
//	*** Move to: main.py
//	@@ def greet():
//	     name = ask()
//	-    print("Hi")
//	+    print("Hi", name)
//	*** Delete File: old.txt
//	*** End Patch
//
// It touches no file. Its errors are worded for the model that wrote the patch.
package patch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An Op is what a change does to its file.
type Op int

// The operations.
const (
	Add Op = iota + 1
	Delete
	Update
)

// A Change is the part of a patch that concerns one file. Its paths are as the patch has them, unchecked.
type Change struct {
	Op     Op
	Path   string
	MoveTo string // the new path of an Update, if it has one

	hunks []hunk // an Add has at most one
}

// A hunk is a run of lines to find, and the edits to make there.
type hunk struct {
	line    int      // in the patch
	anchors []string // the text of its @@ lines, outermost first
	old     []string // the kept and the removed lines
	edits   []edit   // counting from the first of old
	atEnd   bool
}

// An edit replaces the lines from start up to end.
type edit struct {
	start, end int
	lines      []string
	hunk       int // its line in the patch
}

// Apply returns the file's new text. Lines that the patch does not remove stay as
// they are, and so does a missing final newline. Add and Delete ignore old.
func (c Change) Apply(old string) (string, error) {
	if c.Op != Update {
		old = ""
	}
	text, hasBOM := strings.CutPrefix(old, "\ufeff")
	f := newFile(text)
	edits, err := f.place(c.hunks)
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.Path, err)
	}
	var lines []string
	next := 0
	for _, e := range edits {
		lines = append(append(lines, f.lines[next:e.start]...), e.lines...)
		next = e.end
	}
	lines = append(lines, f.lines[next:]...)
	if text == "" || strings.HasSuffix(text, "\n") {
		lines = append(lines, "")
	}
	if hasBOM {
		return "\ufeff" + strings.Join(lines, "\n"), nil
	}
	return strings.Join(lines, "\n"), nil
}

// place returns the hunks' edits in the file's order, counting from its first line.
func (f *file) place(hunks []hunk) (edits []edit, err error) {
	previous := 0
	for _, h := range hunks {
		start, err := f.locate(h, previous)
		if err != nil {
			return nil, fmt.Errorf("the hunk at patch line %d %w", h.line, err)
		}
		previous = start + len(h.old)
		for _, e := range h.edits {
			edits = append(edits, edit{start + e.start, start + e.end, e.lines, h.line})
			previous = start + e.end // the next hunk may share the context that follows
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(edits); i++ {
		if a, b := edits[i-1], edits[i]; b.start < a.end {
			return nil, fmt.Errorf("the hunks at patch lines %d and %d both change line %d; merge them", a.hunk, b.hunk, b.start+1)
		}
	}
	return edits, nil
}
