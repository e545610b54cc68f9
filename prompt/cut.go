package prompt

import (
	"fmt"
	"strings"
	"unicode"
)

const (
	headShare    = 0.75 // of what is kept; rules tend to come first, and news last
	maxHeadings  = 20
	headingChars = 60
	markerGap    = "\n\n"
)

// A cutter drops the middle of a file and leaves a marker there.
type cutter struct {
	text      string
	firstLine int // of text, in the file as saved
	path      string
	cap       Cap
	canRead   bool
}

// to returns at most limit characters, which must be fewer than the text has.
func (c cutter) to(limit int) (string, *Cut) {
	lastLine := c.firstLine + strings.Count(c.text, "\n")
	room := limit - chars(c.marker(Cut{FirstLine: lastLine, LastLine: lastLine}, 0)) - 2*len(markerGap)
	if room < 0 {
		return c.markerAlone(limit)
	}
	room -= min(room/8, maxHeadings*headingChars/3) // The marker lists the lost headings in this room.

	headChars := int(headShare * float64(room))
	headEnd, tailStart := breaksAround(c.text, offsetAfter(c.text, headChars), offsetBefore(c.text, room-headChars))
	cut := c.describe(headEnd, tailStart)
	head, tail := strings.TrimRight(c.text[:headEnd], "\n"), c.text[tailStart:]

	room = limit - chars(head) - chars(tail) - 2*len(markerGap)
	shown := len(cut.Headings)
	for shown > 0 && chars(c.marker(*cut, shown)) > room {
		shown--
	}
	return strings.Trim(head+markerGap+c.marker(*cut, shown)+markerGap+tail, "\n"), cut
}

// markerAlone serves a limit too small for any of the text.
func (c cutter) markerAlone(limit int) (string, *Cut) {
	cut := c.describe(0, len(c.text))
	for _, marker := range []string{fmt.Sprintf("[truncated: lines %d-%d left out]", cut.FirstLine, cut.LastLine), "[truncated]"} {
		if len(marker) <= limit {
			return marker, cut
		}
	}
	return "", cut
}

// describe reports on the loss of text[from:to].
func (c cutter) describe(from, to int) *Cut {
	lost := strings.TrimLeftFunc(c.text[from:to], unicode.IsSpace)
	cut := &Cut{Cap: c.cap, FirstLine: c.firstLine + strings.Count(c.text[:to-len(lost)], "\n")}
	cut.LastLine = cut.FirstLine + strings.Count(strings.TrimRightFunc(lost, unicode.IsSpace), "\n")
	for line := range markdownLines(c.text[:to]) {
		switch {
		case line.start < from || line.heading == "":
		case len(cut.Headings) < maxHeadings:
			cut.Headings = append(cut.Headings, shorten(oneLine(line.heading), headingChars))
		default:
			cut.MoreHeadings++
		}
	}
	return cut
}

// marker names the first shown of the lost headings.
func (c cutter) marker(cut Cut, shown int) string {
	marker := fmt.Sprintf("[truncated by %s: lines %d-%d left out", c.cap, cut.FirstLine, cut.LastLine)
	if shown > 0 {
		marker += " (" + strings.Join(cut.Headings[:shown], "; ")
		if more := len(cut.Headings) - shown + cut.MoreHeadings; more > 0 {
			marker += fmt.Sprintf("; %d more", more)
		}
		marker += ")"
	}
	if c.canRead {
		marker += fmt.Sprintf("; read %s from offset %d", c.path, cut.FirstLine)
	}
	return marker + "]"
}

// breaksAround widens the span from..to to the best places to cut: between
// blocks, else lines, else graphemes. A break that would give up more than half
// of the text kept on its side is too far away.
func breaksAround(text string, from, to int) (headEnd, tailStart int) {
	blockBefore, blockAfter := 0, len(text)
	for line := range markdownLines(text) {
		if line.startsBlock && line.start <= from {
			blockBefore = line.start
		} else if line.startsBlock && line.start >= to {
			blockAfter = line.start
			break
		}
	}

	lineBefore := strings.LastIndexByte(text[:from], '\n') + 1
	switch {
	case blockBefore > from/2:
		headEnd = blockBefore
	case lineBefore > from/2:
		headEnd = lineBefore
	default:
		headEnd, _ = graphemeAround(text, from)
	}

	farthest, lineEnd := (to+len(text))/2, strings.IndexByte(text[to:], '\n')
	switch {
	case blockAfter <= farthest:
		tailStart = blockAfter
	case lineEnd >= 0 && to+lineEnd < farthest:
		tailStart = to + lineEnd + 1
	default:
		_, tailStart = graphemeAround(text, to)
	}
	return headEnd, tailStart
}
