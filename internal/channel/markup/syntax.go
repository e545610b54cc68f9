package markup

import "strings"

// A Syntax writes one kind of markup. Arguments that are named inner are already in that markup.
type Syntax interface {
	// Text escapes prose. isLabel says that the prose is a link's label, which can hold no code.
	Text(s string, isLabel bool) string
	Style(s Style, inner string) string
	Code(s string) string
	CodeBlock(s, language string) string
	Link(url, inner string) string
	Quote(inner string) string
	// Join puts the parts of a paragraph together.
	Join(inner []string) string
}

// A Style is a kind of emphasis.
type Style int

// The styles. Each is a bit, so that the renderer can keep a set of them.
const (
	Italic Style = 1 << iota
	Bold
	Struck
)

// Plain is the syntax without markup. Another syntax can embed it, for the methods that it does not need to change.
type Plain struct{}

// Text returns s as it is.
func (Plain) Text(s string, _ bool) string { return s }

// Style drops the emphasis.
func (Plain) Style(_ Style, inner string) string { return inner }

// Code returns s as it is.
func (Plain) Code(s string) string { return s }

// CodeBlock returns s as it is.
func (Plain) CodeBlock(s, _ string) string { return s }

// Link puts the address after the label, in parentheses.
func (Plain) Link(url, inner string) string { return spellOut(url, inner) }

// Quote starts each line with "> ".
func (Plain) Quote(inner string) string { return "> " + strings.ReplaceAll(inner, "\n", "\n> ") }

// Join puts nothing between the parts.
func (Plain) Join(inner []string) string { return strings.Join(inner, "") }

// Escape replaces the three characters that HTML reserves in text by their entities.
func Escape(s string) string {
	s = strings.ReplaceAll(s, "&", "&amp;")
	return strings.ReplaceAll(strings.ReplaceAll(s, "<", "&lt;"), ">", "&gt;")
}

// MarkLines is [Syntax.Style] for a service whose marks are *, _ and ~, and whose spans end with their line.
func MarkLines(s Style, inner string) string {
	mark := "~"
	switch s {
	case Bold:
		mark = "*"
	case Italic:
		mark = "_"
	}
	lines := strings.Split(inner, "\n")
	for i, line := range lines {
		if words := strings.TrimSpace(line); words != "" {
			lines[i] = strings.Replace(line, words, mark+words+mark, 1)
		}
	}
	return strings.Join(lines, "\n")
}
