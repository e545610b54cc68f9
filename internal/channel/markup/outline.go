package markup

import (
	"iter"
	"sort"
	"strings"
	"unicode/utf8"
)

// An outline is what Split needs to know of a text's blocks. It is read line by
// line, since a full parser takes quadratic time on some texts.
type outline struct {
	text  string
	lines []line // the last one is empty, at the end of the text
}

type line struct {
	start    int
	boundary boundary // between it and the line before
	listed   bool     // it is part of a list
	frame    *frame   // what a cut in it or just before it breaks
}

// A boundary says how good a place for a cut is.
type boundary int

const (
	inseparable boundary = iota
	betweenLines
	betweenBlocks
)

// A frame is the fence around code, or the header of a table. A piece that starts inside one must repeat it.
type frame struct {
	opening, closing string
	margin           string // what the lists and quotes around it put before each line
	// text[contentEnd:end] is the closing fence, with the white space before it.
	contentEnd, end int
}

// newOutline reads a text's blocks. It leaves out any frame that would take up half a piece.
func newOutline(text string, fits func(string) bool) outline {
	o := outline{text: text, lines: make([]line, 0, strings.Count(text, "\n")+2)}
	start := 0
	for content := range strings.Lines(text) {
		o.lines = append(o.lines, line{start: start, boundary: betweenLines})
		start += len(content)
	}
	o.lines = append(o.lines, line{start: len(text), boundary: betweenBlocks})

	listed := false
	for i := 0; i < len(o.lines)-1; {
		content := o.line(i)
		if !isBlank(content) {
			listed = listMarker(content[indent(content):]) > 0 || listed && indent(content) > 0
		}
		f, body, end := o.blockAt(i, listed)
		if f != nil && !fits(f.opening+"\n"+f.opening+"\n"+f.closing) {
			f = nil
		}
		o.mark(i, body, end, f, listed)
		i = end
	}
	return o
}

// blockAt reads the code, table or single line at line i. What its frame holds
// are the lines from body up to end.
func (o outline) blockAt(i int, listed bool) (f *frame, body, end int) {
	if opening, ok := openingFence(o.line(i), listed); ok {
		f, end = o.code(i, opening, listed)
		return f, i + 1, end
	}
	if i+2 < len(o.lines) && startsTable(o.line(i), o.line(i+1)) {
		end = i + 2
		for end < len(o.lines)-1 && isRow(o.line(end)) {
			end++
		}
		return &frame{opening: o.line(i) + "\n" + o.line(i+1)}, i + 2, end
	}
	return nil, i + 1, i + 1
}

func (o outline) code(i int, opening fence, listed bool) (f *frame, end int) {
	f = &frame{
		opening: opening.margin + opening.marks + opening.language,
		closing: opening.margin + opening.marks,
		margin:  opening.margin,
	}
	for end = i + 1; end < len(o.lines)-1 && !opening.isLeftBy(o.line(end), listed); end++ {
		if opening.isClosedBy(o.line(end)) {
			f.contentEnd = len(strings.TrimRight(o.text[:o.lines[end].start], " \t\n"))
			f.end = o.lines[end+1].start
			return f, end + 1
		}
	}
	return f, end
}

// mark records a block that [outline.blockAt] found.
func (o outline) mark(i, body, end int, f *frame, listed bool) {
	for j := i; j < end; j++ {
		o.lines[j].listed = listed
		if j >= body {
			o.lines[j].frame = f
		}
		if f != nil && j > i && j <= body {
			o.lines[j].boundary = inseparable
		}
	}
	if f != nil {
		o.lines[i].boundary, o.lines[end].boundary = betweenBlocks, betweenBlocks
	}
	if i > 0 && isBlank(o.line(i-1)) {
		o.lines[i].boundary = betweenBlocks
	}
	if o.followsHeading(i) {
		o.lines[i].boundary = inseparable
	}
}

func (o outline) followsHeading(i int) bool {
	if i > 1 && isBlank(o.line(i-1)) {
		i--
	}
	if i == 0 || o.lines[i-1].frame != nil {
		return false
	}
	above := o.line(i - 1)
	return strings.HasPrefix(above, "#") && strings.HasPrefix(strings.TrimLeft(above, "#"), " ")
}

func (o outline) line(i int) string {
	return strings.TrimSuffix(o.text[o.lines[i].start:o.lines[i+1].start], "\n")
}

func (o outline) indexAt(offset int) int {
	return sort.Search(len(o.lines), func(i int) bool { return o.lines[i].start > offset }) - 1
}

func (o outline) lineAt(offset int) line { return o.lines[o.indexAt(offset)] }

// lineCuts yields the starts of the lines in (start, end] that follow a good enough boundary.
func (o outline) lineCuts(start, end int, least boundary) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, l := range o.lines[o.indexAt(start)+1 : o.indexAt(end)+1] {
			if l.boundary >= least && !yield(l.start) {
				return
			}
		}
	}
}

// align moves an offset forward, out of a character or a closing fence.
func (o outline) align(offset int) int {
	for range utf8.UTFMax - 1 {
		if offset < len(o.text) && !utf8.RuneStart(o.text[offset]) {
			offset++
		}
	}
	if f := o.lineAt(offset).frame; f != nil && f.contentEnd <= offset && offset < f.end {
		return f.end
	}
	return offset
}

// canEnd reports whether a cut at offset leaves something on both sides of a frame.
func (o outline) canEnd(offset int) bool {
	l := o.lineAt(offset)
	return o.align(offset) == offset && (l.start < offset || l.boundary != inseparable)
}
