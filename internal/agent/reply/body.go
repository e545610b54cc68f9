package reply

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	silenceToken = "NO_REPLY"
	ackToken     = "HEARTBEAT_OK"

	emphasis    = `*_"'([`
	maxTrailing = 4  // marks after a token at the end, beyond its emphasis
	maxSpace    = 32 // between those
	maxStamp    = 200
)

// A body is the text for the reader. It trims its edges of space, of the tokens
// for silence, and of an echo of the stamp that begins each user message.
type body struct {
	held  string
	text  strings.Builder
	space []byte // goes in only if more text follows
	line  line
	quiet bool
}

func (b *body) write(text string, last bool) { b.held = consume(b.held+text, last, b.step) }

// isEmpty reports whether the reader would get nothing if the text ended here.
func (b *body) isEmpty() bool {
	if b.text.Len() > 0 {
		return false
	}
	var rest body
	rest.write(b.held, true)
	return rest.text.Len() == 0
}

// endsWithColon reports whether the text announces what comes next, even on another line.
func (b *body) endsWithColon() bool {
	text := strings.TrimRight(b.text.String(), "*_")
	return strings.HasSuffix(text, ":") || strings.HasSuffix(text, "：")
}

func (b *body) step(c *cursor) {
	first, empty := c.text[0], b.text.Len() == 0
	switch {
	case isIn(first, spaces):
		b.line.add(c.take(1))
		if !empty {
			b.space = append(b.space, first)
		}
	case empty && first == '[' && c.stepIsOver(stamp(c)):
	case isIn(first, "NH<"+emphasis) && b.startsWord() && c.stepIsOver(b.token(c)):
	default:
		text := c.run("NH<" + emphasis + spaces)
		b.line.add(text)
		b.text.Write(b.space)
		b.text.WriteString(text)
		b.space = b.space[:0]
	}
}

func (b *body) startsWord() bool {
	return !b.line.begun || b.line.gap || isIn(b.line.last, ".!?") || b.line.last > unicode.MaxASCII
}

// token consumes NO_REPLY or HEARTBEAT_OK, with its markup, and reports whether it is a signal: it is at an edge of the text,
// and no part of a sentence. Otherwise it is a word like any other.
func (b *body) token(c *cursor) bool {
	c.skip(emphasis, 3)
	bold := c.skipExact("<b>")
	wrapping := c.at
	ack := c.skipExact(ackToken)
	if !ack && !c.skipExact(silenceToken) {
		return false
	}
	if bold {
		c.skipExact("</b>")
	}
	c.skip(`*_"')]`, wrapping)
	after := c.at
	var atEdge, signal bool
	switch {
	case trailing(c):
		atEdge, signal = true, b.betweenSentences()
	case b.text.Len() == 0:
		c.at = after
		atEdge, signal = leading(c, ack)
	}
	if !c.needsMore && (signal || ack && atEdge) {
		b.quiet = true
	}
	return signal
}

// betweenSentences reports whether the text is complete without the word that comes next.
func (b *body) betweenSentences() bool {
	if !b.line.begun {
		return !b.endsWithColon()
	}
	text := b.text.String()
	text = strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
	if strings.Trim(text, "0123456789") == "." { // the number of a list's item
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, `*_"')]”’`+"\ufe0f"))
	isEmoji := last != utf8.RuneError && unicode.In(last, unicode.So, unicode.Sk) && last > unicode.MaxASCII
	return isEmoji || last == '…' || unicode.Is(unicode.Sentence_Terminal, last)
}

// leading consumes what separates a token at the start from the text after it. It reports whether the token is a whole word,
// and whether the text is complete without it.
func leading(c *cursor, ack bool) (whole, signal bool) {
	after := c.at
	c.skip(blanks, maxGap)
	stopped := c.skip(".!", 3) > 0
	parted := stopped || c.skip(",:;-", 3) > 0 || c.skipExact("—") || c.skipExact("–")
	c.skip(blanks, maxGap)
	switch {
	case c.peek() == '\n':
		return true, ack || stopped || !parted // but not the heading "NO_REPLY:"
	case c.at == after || !isIn(c.text[c.at-1], blanks):
		return false, false
	}
	return true, stopped || ack && (parted || !isLower(c.peek())) // but not: HEARTBEAT_OK is a token.
}

// trailing consumes spaces and a few marks, and reports whether the text ends with them.
func trailing(c *cursor) bool {
	for range maxTrailing + 1 {
		c.skip(spaces, maxSpace)
		if c.ended() {
			return true
		}
		r, size := c.peekRune()
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '`' || r == '~' {
			break
		}
		c.take(size)
	}
	return false
}

// stamp consumes a timestamp such as [Mon 2027-01-11 07:00 #12].
func stamp(c *cursor) bool {
	for _, kind := range "[Ddd 0000-00-00 00:00" {
		set := string(kind)
		switch kind {
		case 'D':
			set = "MTWFS"
		case 'd':
			set = "adehinortu"
		case '0':
			set = "0123456789"
		}
		if c.skip(set, 1) == 0 {
			return false
		}
	}
	c.until("]\n", maxStamp)
	return c.skipExact("]") && c.peek() != '('
}
