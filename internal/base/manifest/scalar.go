package manifest

import (
	"strings"
	"unicode"
)

// text reads f as prose, on one line. Unquoted text is taken as it stands,
// since whoever writes ":", "#" or "[" in a description means just that.
func (f field) text() string {
	first, rest, _ := strings.Cut(f.raw, "\n")
	if isBlockHeader(first) {
		return OneLine(continuation(rest, func(string) bool { return false }))
	}
	if text, ok := unquote(strings.TrimSpace(f.raw)); ok {
		return OneLine(text)
	}
	text := OneLine(first + " " + continuation(rest, isComment))
	if text == "~" || text == "null" {
		return ""
	}
	return trimQuotes(text)
}

// word reads f as a name or a switch, of which neither a trailing comment nor a
// stray next line is a part.
func (f field) word() string {
	if isPlain(f.raw) {
		f.raw, _, _ = strings.Cut(strings.TrimSpace(f.raw), "\n")
		f.raw, _, _ = strings.Cut(strings.ReplaceAll(f.raw, "\t", " "), " #")
	}
	return f.text()
}

// continuation returns the lines that carry on a value. Those at the margin do
// so only before any gap: after one they are the body of a file whose front
// matter was never closed, and which has a rule further down.
func continuation(lines string, skip func(line string) bool) string {
	var text strings.Builder
	gap := false
	for line := range strings.Lines(lines) {
		switch {
		case line == "\n" || line[0] == '#':
			gap = true
		case gap && indent(line) == 0:
			return text.String()
		case !skip(line):
			text.WriteString(line)
		}
	}
	return text.String()
}

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "# ") }

// isBlockHeader reports whether line opens a block scalar, as "|" and ">-" do.
// Once white space is folded, the kinds do not differ.
func isBlockHeader(line string) bool {
	line, _, _ = strings.Cut(line, " #")
	line = strings.TrimRight(strings.TrimSpace(line), "+-123456789")
	return line == "|" || line == ">"
}

// unquote reads value if it is a well-formed quoted string.
func unquote(value string) (text string, ok bool) {
	if !opensQuote(value) {
		return "", false
	}
	if inner, closed := strings.CutSuffix(value[1:], value[:1]); closed && !strings.ContainsAny(inner, value[:1]+`\`) {
		return inner, true
	}
	return yamlString(value)
}

// trimQuotes drops the quotes round text that YAML rejects, such as 'It's here'.
// It keeps those that belong to the first and last words, as in "Buy" or "sell".
func trimQuotes(text string) string {
	if !opensQuote(text) {
		return text
	}
	inner, closed := strings.CutSuffix(text[1:], text[:1])
	before, after, _ := strings.Cut(inner, text[:1])
	if !closed || strings.IndexAny(after, " ,") == 0 && !strings.HasSuffix(before, " ") {
		return text
	}
	return strings.TrimSpace(inner)
}

func opensQuote(text string) bool { return text != "" && (text[0] == '"' || text[0] == '\'') }

// isOn reads a switch. A word that is not a plain no is taken for a yes.
func isOn(word string) bool {
	switch strings.ToLower(word) {
	case "", "false", "no", "off", "0":
		return false
	}
	return true
}

// OneLine folds each run of white space and control characters to one space, and
// trims the ends. The result is a copy, so that it keeps no file in memory.
func OneLine(text string) string {
	var line strings.Builder
	line.Grow(len(text))
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return line.String()
}
