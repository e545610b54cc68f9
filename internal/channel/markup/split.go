// Package markup fits a reply in Markdown to a chat service: it cuts the reply
// into messages, and renders each in the [Syntax] that the service defines.
package markup

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/clipperhouse/uax29/v2/sentences"
)

// Split cuts Markdown into pieces of Markdown that fits accepts: between blocks
// where it can, else between lines, sentences, words or graphemes. Code that is
// cut has its fence closed and reopened, and a table its header repeated.
//
// Only white space is dropped, and no piece is blank. A character that fits
// refuses even alone is a piece all the same. fits is asked some twenty times a
// piece, about text at most a few times the size of what it accepts.
func Split(markdown string, fits func(piece string) bool) (pieces []string) {
	text := strings.TrimRightFunc(strings.ReplaceAll(markdown, "\r\n", "\n"), unicode.IsSpace)
	s := splitter{outline: newOutline(text, fits), fits: fits}
	for start := s.skipBlank(0); start < len(text); {
		piece, end := s.next(start)
		if !isBlank(text[start:end]) {
			pieces = append(pieces, piece)
		}
		start = s.skipBlank(end)
	}
	return pieces
}

type splitter struct {
	outline
	fits func(string) bool
}

// next returns the piece that begins at start, and where it ends.
func (s splitter) next(start int) (piece string, end int) {
	end = s.furthestEnd(start)
	if end == start {
		_, size := utf8.DecodeRuneInString(s.text[start:])
		return s.text[start : start+size], start + size
	}
	if end < len(s.text) {
		end = s.bestCut(start, end)
	}
	return s.piece(start, end), end
}

// furthestEnd returns how far a piece can go. It finds that by doubling its size and then bisecting.
func (s splitter) furthestEnd(start int) int {
	fitsTo := func(end int) bool { return s.fits(s.piece(start, s.align(end))) }
	good, bad := start, min(start+1024, len(s.text))
	for fitsTo(bad) {
		if bad == len(s.text) {
			return bad
		}
		good, bad = bad, min(2*bad-start, len(s.text))
	}
	for good+1 < bad {
		if middle := (good + bad) / 2; fitsTo(middle) {
			good = middle
		} else {
			bad = middle
		}
	}
	if good == start {
		return start
	}
	return s.align(good)
}

// bestCut returns the end of the largest unit of text that ends by limit. It
// settles for a half-empty piece only to keep the following unit whole.
func (s splitter) bestCut(start, limit int) int {
	room := limit - start
	horizon := s.align(min(limit+2*room, len(s.text)))
	for _, cuts := range []iter.Seq[int]{
		s.lineCuts(start, horizon, betweenBlocks),
		s.lineCuts(start, horizon, betweenLines),
		s.proseCuts(start, horizon),
		s.wordCuts(start, horizon),
		segmentEnds(start, graphemes.FromString(s.text[start:horizon])),
	} {
		before, after := start, horizon
		for cut := range cuts {
			if cut > limit {
				after = cut
				break
			}
			before = cut
		}
		if before == start || !s.canEnd(before) || !s.fits(s.piece(start, before)) {
			continue
		}
		if before-start > room/2 || s.fits(s.piece(before, after)) {
			return before
		}
	}
	return limit
}

// proseCuts yields the ends of sentences, of which code has none.
func (s splitter) proseCuts(start, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for cut := range segmentEnds(start, sentences.FromString(s.text[start:end])) {
			// The "?" of a URL ends a sentence too, by Unicode's rules.
			last := s.text[cut-1]
			if s.lineAt(cut).frame == nil && (last == ' ' || last >= utf8.RuneSelf) && !yield(cut) {
				return
			}
		}
	}
}

func (s splitter) wordCuts(start, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := start + 1; i < end; i++ {
			if (s.text[i-1] == ' ' || s.text[i-1] == '\n') && !yield(i) {
				return
			}
		}
	}
}

type segments interface {
	Next() bool
	End() int
}

func segmentEnds(offset int, all segments) iter.Seq[int] {
	return func(yield func(int) bool) {
		for all.Next() {
			if !yield(offset + all.End()) {
				return
			}
		}
	}
}

// piece returns text[start:end] with what it needs to stand alone.
func (s splitter) piece(start, end int) string {
	piece := strings.TrimRightFunc(s.text[start:end], unicode.IsSpace)
	first := s.lineAt(start)
	if f := first.frame; f != nil && start > first.start {
		piece = f.opening + "\n" + f.margin + piece
	} else if f != nil {
		piece = f.opening + "\n" + piece
	}
	if f := s.lineAt(end).frame; f != nil && f.closing != "" && end < len(s.text) {
		piece += "\n" + f.closing
	}
	if first.listed {
		return outdent(piece)
	}
	return piece
}

// outdent moves the rest of a list item, which would pass for code, to the margin.
func outdent(piece string) string {
	var out strings.Builder
	width := len(piece)
	for line := range strings.Lines(piece) {
		if !isBlank(line) {
			width = min(width, indent(line))
		}
		out.WriteString(line[min(width, indent(line)):])
	}
	return out.String()
}

// skipBlank passes over blank lines, and the spaces after a cut in a line of prose.
func (s splitter) skipBlank(at int) int {
	space := s.text[at : len(s.text)-len(strings.TrimLeftFunc(s.text[at:], unicode.IsSpace))]
	if newline := strings.LastIndexByte(space, '\n'); newline >= 0 {
		return at + newline + 1
	}
	if l := s.lineAt(at); l.frame == nil && at > l.start {
		return at + len(space)
	}
	return at
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
