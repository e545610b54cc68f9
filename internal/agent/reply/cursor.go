package reply

import (
	"strings"
	"unicode/utf8"
)

const (
	// maxLookahead is the most that is held back; it has room for the longest path.
	maxLookahead = 4096

	blanks = " \t\r"
	spaces = blanks + "\n"
)

// A cursor looks ahead in text that may not all have come.
type cursor struct {
	text string
	last bool // no more will come
	at   int
	// needsMore says that the cursor looked past the text that has come, so the step must be tried again later.
	needsMore bool
}

// consume calls step until the text is used up, and returns what has to wait for more input. Each step must either advance the
// cursor or set needsMore.
func consume(text string, last bool, step func(*cursor)) (held string) {
	c := new(cursor)
	for text != "" {
		*c = cursor{text: text, last: last}
		step(c)
		if c.needsMore {
			break
		}
		text = text[c.at:]
	}
	return text
}

// peek returns the next byte, or 0 at the end of the text or of the look ahead.
func (c *cursor) peek() byte {
	if c.at >= maxLookahead || c.ended() {
		return 0
	}
	return c.text[c.at]
}

func (c *cursor) ended() bool {
	c.needsMore = c.needsMore || c.at == len(c.text) && !c.last
	return c.at == len(c.text)
}

func (c *cursor) peekRune() (r rune, size int) {
	c.needsMore = c.needsMore || !utf8.FullRuneInString(c.text[c.at:]) && !c.last
	return utf8.DecodeRuneInString(c.text[c.at:])
}

// stepIsOver reports whether the step is over, by a match or for want of input. If not, it rewinds.
func (c *cursor) stepIsOver(matched bool) bool {
	if !matched {
		c.at = 0
	}
	return matched || c.needsMore
}

func (c *cursor) take(n int) string {
	c.at += n
	return c.text[c.at-n : c.at]
}

// run takes a byte, and those after it up to one of stops.
func (c *cursor) run(stops string) string {
	if n := strings.IndexAny(c.text[1:], stops); n >= 0 {
		return c.take(n + 1)
	}
	return c.take(len(c.text))
}

// skip consumes at most limit bytes of a set, and counts them.
func (c *cursor) skip(set string, limit int) (n int) {
	for ; n < limit && isIn(c.peek(), set); n++ {
		c.at++
	}
	return n
}

// until takes at most limit bytes, up to one of stops.
func (c *cursor) until(stops string, limit int) string {
	start := c.at
	for c.at-start < limit && c.peek() != 0 && !isIn(c.peek(), stops) {
		c.at++
	}
	return c.text[start:c.at]
}

// skipExact consumes word, if it is next.
func (c *cursor) skipExact(word string) bool {
	return c.match(word, "", func(b byte) byte { return b })
}

// skipFold consumes a lower-case word in any case, with a byte or two of filler before any letter.
func (c *cursor) skipFold(word, filler string) bool {
	return c.match(word, filler, func(b byte) byte {
		if 'A' <= b && b <= 'Z' {
			return b - 'A' + 'a'
		}
		return b
	})
}

func (c *cursor) match(word, filler string, fold func(byte) byte) bool {
	start := c.at
	for _, want := range []byte(word) {
		c.skip(filler, 2)
		if fold(c.peek()) != want {
			c.at = start
			return false
		}
		c.at++
	}
	return true
}

func isIn(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

func isLower(b byte) bool { return 'a' <= b && b <= 'z' }

func isWord(b byte) bool { return isLower(b) || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' }
