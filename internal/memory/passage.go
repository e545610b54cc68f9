package memory

import (
	"strings"
	"unicode/utf8"
)

// passageBytes is the most that a passage holds: a paragraph, or a few list items.
const passageBytes = 400

// A passage is what a search finds and shows.
type passage struct {
	firstLine, lastLine int
	text                string
	// section is the heading that it stands under, whose words count as its own.
	section string
}

// split divides text, which starts at firstLine of its file, between lines. A
// heading starts a passage; only a line too long for one is itself divided.
func split(text string, firstLine int) []passage {
	s := splitter{text: text}
	offset, number := 0, firstLine
	for line := range strings.Lines(text) {
		s.observe(line)
		for line != "" {
			piece := line[:breakPoint(line)]
			if strings.TrimSpace(piece) != "" {
				s.add(offset, offset+len(strings.TrimRight(piece, " \t\n")), number)
			}
			offset, line = offset+len(piece), line[len(piece):]
		}
		number++
	}
	return s.passages
}

type splitter struct {
	text     string
	passages []passage
	start    int  // of the last passage
	open     bool // the last passage may grow
	hasBody  bool // it holds more than headings
	heading  bool // the current line is one
	fenced   bool
	section  string
}

// observe follows the Markdown structure, before a line is added.
func (s *splitter) observe(line string) {
	if start := strings.TrimLeft(line, " "); strings.HasPrefix(start, "```") || strings.HasPrefix(start, "~~~") {
		s.fenced = !s.fenced
	}
	title := strings.TrimLeft(line, "#")
	level := len(line) - len(title)
	s.heading = !s.fenced && level > 0 && strings.HasPrefix(title, " ")
	if !s.heading {
		return
	}
	s.open, s.section = s.open && !s.hasBody, ""
	if level > 1 { // A title is about the whole note, which has a score of its own.
		s.section = title[:breakPoint(title)]
	}
}

func (s *splitter) add(start, end, line int) {
	if !s.open || end-s.start > passageBytes {
		s.passages = append(s.passages, passage{firstLine: line})
		s.start, s.open, s.hasBody = start, true, false
	}
	last := &s.passages[len(s.passages)-1]
	last.lastLine, last.text, last.section = line, s.text[s.start:end], s.section
	s.hasBody = s.hasBody || !s.heading
}

// breakPoint returns how much of a line fits in a passage: up to the end of a sentence or a word if it can.
func breakPoint(line string) int {
	if len(line) <= passageBytes {
		return len(line)
	}
	const least = passageBytes / 2
	for _, stop := range []string{". ", "。", " ", "，", "、"} {
		if i := strings.LastIndex(line[least:passageBytes], stop); i >= 0 {
			return least + i + len(stop)
		}
	}
	end := passageBytes
	for end > least && !utf8.RuneStart(line[end]) {
		end--
	}
	return end
}
