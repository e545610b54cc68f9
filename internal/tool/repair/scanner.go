// Package repair makes sense of the tool calls that real models write: calls in the text of a reply, JSON that is not quite
// JSON, and names and types that do not quite fit the schema.
//
// It changes something only where there is one possible meaning, and it drops no value. Whatever it cannot settle is left
// as it was, for the tool's own checks to report. It runs nothing, and knows tools only by their names and a [Shape].
package repair

import "strings"

// A scanner reads text that may not all have come.
type scanner struct {
	text string
	at   int
	// short says that the scanner has looked past the end, so more text could change what it found.
	short bool
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) ended() bool {
	s.short = s.short || s.at == len(s.text)
	return s.at == len(s.text)
}

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.ended() {
		return 0
	}
	return s.text[s.at]
}

// has reports whether one of the words is next.
func (s *scanner) has(words ...string) bool {
	start := s.at
	found := s.take(words...)
	s.at = start
	return found
}

// take consumes the first of the words that is next.
func (s *scanner) take(words ...string) bool {
	for _, word := range words {
		if strings.HasPrefix(s.rest(), word) {
			s.at += len(word)
			return true
		}
		s.short = s.short || strings.HasPrefix(word, s.rest())
	}
	return false
}

// takeAll consumes any number of the words, in any order.
func (s *scanner) takeAll(words ...string) {
	for more := true; more; {
		more = s.take(words...)
	}
}

func (s *scanner) takeWhile(match func(byte) bool) string {
	start := s.at
	for !s.ended() && match(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at]
}

// takeThrough consumes text up to and including a word, and returns what came before the word.
func (s *scanner) takeThrough(word string) (string, bool) {
	before, _, found := strings.Cut(s.rest(), word)
	if !found {
		s.short = true
		return "", false
	}
	s.at += len(before) + len(word)
	return before, true
}

func (s *scanner) skipSpace() { s.takeWhile(isSpace) }

// takeAfterSpace is take for a word that white space may precede.
func (s *scanner) takeAfterSpace(words ...string) bool {
	return s.try(func() bool {
		s.skipSpace()
		return s.take(words...)
	})
}

// try calls read, and goes back to where it was if that reports false.
func (s *scanner) try(read func() bool) bool {
	start := s.at
	if read() {
		return true
	}
	s.at = start
	return false
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func isLetter(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' }

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' }

// isNameByte accepts what a tool's name may hold, with the prefix and the number that some models add.
func isNameByte(b byte) bool { return isWordByte(b) || strings.IndexByte("-.:*", b) >= 0 }
