package json5

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ErrEmpty is wrapped by the [SyntaxError] for a text of nothing but white
// space and comments.
var ErrEmpty = errors.New("there is no value")

// SyntaxError says where and why a text is not JSON5. It quotes at most one
// character of the text, which may hold secrets.
type SyntaxError struct {
	Line, Column int // from 1; a column is a code point
	Cause        error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Cause)
}

func (e *SyntaxError) Unwrap() error { return e.Cause }

func (p *parser) errorAt(pos int, format string, args ...any) error {
	before := p.text[:pos]
	return &SyntaxError{
		Line:   1 + strings.Count(before, "\n"),
		Column: 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]),
		Cause:  fmt.Errorf(format, args...),
	}
}

// expected reports that the next character is not the wanted thing, naming
// the usual slips.
func (p *parser) expected(want string) error {
	r, size := p.peekRune()
	switch {
	case size == 0:
		return p.errorAt(p.pos, "expected %s, but the text ends", want)
	case isCurlyQuote(r):
		return p.errorAt(p.pos, `found the curly quote %c; use a straight one, " or '`, r)
	case strings.HasPrefix(p.text[p.pos:], "```"):
		return p.errorAt(p.pos, "found a Markdown code fence; remove its lines")
	case r == '#':
		return p.errorAt(p.pos, "a comment starts with //, not #")
	}
	return p.errorAt(p.pos, "expected %s, found %q", want, r)
}

func isCurlyQuote(r rune) bool { return strings.ContainsRune("“”„‘’‚«»", r) }
