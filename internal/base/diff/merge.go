package diff

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// The lines that enclose and divide the two versions of a conflict.
const (
	mineMarker   = "<<<<<<< yours\n"
	middleMarker = "=======\n"
	theirsMarker = ">>>>>>> on disk\n"
)

// Merge combines two edits of one text, line by line. Where both have changed the same lines in different ways, it keeps
// both versions between markers, and counts a conflict. Where both have only added lines in one place, theirs come first.
func Merge(base, mine, theirs string) (merged string, conflicts int) {
	wantsEnd := endsLine(mine)
	if endsLine(mine) == endsLine(base) {
		wantsEnd = endsLine(theirs)
	}
	base = withLineEnd(base)
	sides := [2][]udiff.Edit{udiff.Lines(base, withLineEnd(mine)), udiff.Lines(base, withLineEnd(theirs))}
	var out strings.Builder
	done := 0
	for len(sides[0])+len(sides[1]) > 0 {
		r := nextRegion(&sides)
		out.WriteString(base[done:r.start])
		text, isConflict := r.resolve(base)
		out.WriteString(text)
		if isConflict {
			conflicts++
		}
		done = r.end
	}
	merged = out.String() + base[done:]
	if !wantsEnd {
		merged = strings.TrimSuffix(merged, "\n")
	}
	return merged, conflicts
}

func endsLine(text string) bool { return text == "" || strings.HasSuffix(text, "\n") }

// withLineEnd ends a text's last line, so that adding lines after it does not count as changing it.
func withLineEnd(text string) string {
	if endsLine(text) {
		return text
	}
	return text + "\n"
}

// A region is a span of the base, with the edits that each side has made in it.
type region struct {
	start, end int
	edits      [2][]udiff.Edit
}

// nextRegion takes the first of the sides' edits, and all that overlap it or each other.
func nextRegion(sides *[2][]udiff.Edit) region {
	first := firstSide(sides)
	r := region{start: sides[first][0].Start, end: sides[first][0].End}
	for len(sides[0])+len(sides[1]) > 0 {
		side := firstSide(sides)
		edit := sides[side][0]
		if edit.Start >= r.end && (edit.Start != r.start || edit.End != r.end) {
			break
		}
		r.end = max(r.end, edit.End)
		r.edits[side], sides[side] = append(r.edits[side], edit), sides[side][1:]
	}
	return r
}

// firstSide returns the side whose next edit comes first. An insertion comes before a change that starts at the same place.
func firstSide(sides *[2][]udiff.Edit) int {
	switch {
	case len(sides[0]) == 0:
		return 1
	case len(sides[1]) == 0:
		return 0
	}
	mine, theirs := sides[0][0], sides[1][0]
	if theirs.Start < mine.Start || theirs.Start == mine.Start && theirs.End < mine.End {
		return 1
	}
	return 0
}

func (r region) resolve(base string) (text string, isConflict bool) {
	mine, theirs := r.version(base, 0), r.version(base, 1)
	switch {
	case len(r.edits[1]) == 0 || mine == theirs:
		return mine, false
	case len(r.edits[0]) == 0:
		return theirs, false
	case r.start == r.end:
		return theirs + mine, false
	}
	return mineMarker + mine + middleMarker + theirs + theirsMarker, true
}

// version returns the region as one side has it.
func (r region) version(base string, side int) string {
	var out strings.Builder
	done := r.start
	for _, edit := range r.edits[side] {
		out.WriteString(base[done:edit.Start] + edit.New)
		done = edit.End
	}
	return out.String() + base[done:r.end]
}
