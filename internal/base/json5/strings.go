package json5

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// quoted reads a string. One without escapes is a slice of the text.
func (p *parser) quoted() (string, error) {
	start, quote := p.pos, p.peek()
	p.pos++
	var decoded []byte
	for {
		run := p.takeWhile(func(c byte) bool { return c != quote && c != '\\' && c != '\n' && c != '\r' })
		switch {
		case p.peek() == quote && decoded == nil:
			p.pos++
			return run, nil
		case p.peek() == quote:
			p.pos++
			return string(append(decoded, run...)), nil
		case !p.take(`\`):
			return "", p.unclosedString(start)
		}
		var err error
		decoded, err = p.appendEscape(append(decoded, run...))
		if err != nil {
			return "", err
		}
	}
}

func (p *parser) unclosedString(start int) error {
	if strings.ContainsFunc(p.text[start:p.pos], isCurlyQuote) {
		return p.errorAt(start, "this string is not closed on its line; a curly quote cannot close it")
	}
	return p.errorAt(start, "this string is not closed on its line")
}

// appendEscape decodes what follows a backslash.
func (p *parser) appendEscape(out []byte) ([]byte, error) {
	const letters, meanings = "bfnrtv0", "\b\f\n\r\t\v\x00"
	backslash := p.pos - 1
	r, size := p.peekRune()
	p.pos += size
	valid := true
	switch letter := strings.IndexRune(letters, r); {
	case size == 0 || isLineEnd(r):
		if r == '\r' {
			p.take("\n")
		}
		return out, nil
	case r == 'x':
		r, valid = p.hexRune(2)
	case r == 'u':
		r, valid = p.unicodeEscape()
	case '1' <= r && r <= '9' || r == '0' && isDigit(p.peek()):
		valid = false
	case letter >= 0:
		r = rune(meanings[letter])
	}
	if !valid {
		return nil, p.errorAt(backslash, `not a valid escape; write a backslash itself as \\`)
	}
	return utf8.AppendRune(out, r), nil
}

// unicodeEscape reads the digits after \u, and the second half of a surrogate
// pair. Half a pair becomes U+FFFD when it is encoded.
func (p *parser) unicodeEscape() (rune, bool) {
	r, valid := p.hexRune(4)
	afterFirst := p.pos
	if utf16.IsSurrogate(r) && p.take(`\u`) {
		low, _ := p.hexRune(4)
		if pair := utf16.DecodeRune(r, low); pair != unicode.ReplacementChar {
			return pair, true
		}
		p.pos = afterFirst
	}
	return r, valid
}

func (p *parser) hexRune(digits int) (rune, bool) {
	if len(p.text)-p.pos < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(p.text[p.pos:p.pos+digits], 16, 16)
	if err != nil {
		return 0, false
	}
	p.pos += digits
	return rune(n), true
}

// key reads a string or an ECMAScript identifier name.
func (p *parser) key() (string, error) {
	if isQuote(p.peek()) {
		return p.quoted()
	}
	name := make([]byte, 0, 32)
	for {
		start := p.pos
		r, size := p.peekRune()
		if p.take(`\u`) {
			r, _ = p.hexRune(4)
		} else {
			p.pos += size
		}
		if !isNameRune(r, len(name) == 0) {
			p.pos = start
			break
		}
		name = utf8.AppendRune(name, r)
	}
	switch {
	case len(name) > 0:
		return string(name), nil
	case isDigit(p.peek()) || p.peek() == '-' || p.peek() == '*':
		return "", p.errorAt(p.pos, "a key that starts with %q needs quotes", p.peek())
	}
	return "", p.expected("a key")
}

func isNameRune(r rune, first bool) bool {
	if r == '$' || r == '_' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r) {
		return true
	}
	const nonJoiner, joiner = '\u200C', '\u200D'
	return !first && (r == nonJoiner || r == joiner || unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc))
}
