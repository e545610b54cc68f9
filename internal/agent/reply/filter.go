// Package reply separates what a model wrote for its reader from what it wrote for
// the runtime: reasoning, reply tags, attachments and the tokens for silence.
//
// It works on a stream. Each decision rests on a bounded look ahead, and waits
// until those bytes have come, so the time is linear and the result does not
// depend on how the text was split.
package reply

import (
	"strings"
	"unicode/utf8"
)

// A Message is one of the model's messages, taken apart.
type Message struct {
	Text     string
	Thinking string   // what stood in reasoning tags
	ReplyTo  string   // the id of a chat message, or "current"
	Media    []string // paths as the model wrote them; a URL stays in Text
	// Quiet says that a token for silence was taken off an edge, or that HEARTBEAT_OK
	// stands at one as part of a sentence. It does not say that Text is empty.
	Quiet bool
	// Unfinished says that it ended inside a reasoning tag.
	Unfinished bool
	// LateThinking says that its reasoning had a closing tag and no opening one.
	LateThinking bool
}

// An Update is what more can be shown of a message.
type Update struct {
	// Retract says that the text of earlier updates has turned out to be reasoning.
	Retract        bool
	Text, Thinking string
}

// A Filter takes one message apart as it arrives. The zero value is ready for use.
type Filter struct {
	held    string // input on which it cannot decide yet
	message Message
	code    code
	line    line
	body    body

	thinking  strings.Builder
	mentioned bool // the text speaks of a reasoning tag
	inFinal   bool // <final> is yet to be closed
	retract   bool

	textShown, thinkingShown int
}

// Parse takes a whole message apart.
func Parse(text string) Message {
	var f Filter
	f.scan(text, true)
	return f.result()
}

// LengthWithoutAck counts the characters of a [Message.Text] other than HEARTBEAT_OK.
func LengthWithoutAck(text string) int {
	return utf8.RuneCountInString(strings.TrimSpace(strings.Replace(text, ackToken, "", 1)))
}

// Write takes the next piece of the message.
func (f *Filter) Write(piece string) Update {
	f.scan(piece, false)
	return f.update()
}

// Close ends the message, and returns what was held back.
func (f *Filter) Close() Update {
	f.scan("", true)
	return f.update()
}

func (f *Filter) result() Message {
	m := f.message
	m.Text, m.Quiet, m.Thinking = f.body.text.String(), f.body.quiet, strings.TrimSpace(f.thinking.String())
	return m
}

func (f *Filter) update() Update {
	u := Update{f.retract, f.body.text.String()[f.textShown:], f.thinking.String()[f.thinkingShown:]}
	f.retract, f.textShown, f.thinkingShown = false, f.body.text.Len(), f.thinking.Len()
	return u
}

func (f *Filter) scan(piece string, last bool) {
	f.held = consume(f.held+piece, last, f.step)
	if last {
		f.body.write("", true)
	}
}

// step handles what stands at the cursor, unless that needs more input.
func (f *Filter) step(c *cursor) {
	switch first := c.text[0]; {
	case first == '<' && !f.code.open() && f.reasoningTag(c):
	case f.message.Unfinished:
		f.pass(c.run("<"))
	case first == '`' || first == '~':
		f.codeMark(c)
	case first == '[' && !f.code.open() && f.replyTag(c):
	case first == 'M' && !f.code.open() && !f.line.begun && f.mediaLine(c):
	case first == '\n':
		f.code.endLine()
		f.pass(c.take(1))
	default:
		f.pass(c.run("<`~[M\n"))
	}
}

// pass hands on text that means nothing to the runtime.
func (f *Filter) pass(text string) {
	f.line.add(text)
	if f.message.Unfinished {
		f.thinking.WriteString(text)
	} else {
		f.body.write(text, false)
	}
}

// A line is what is known of the current line.
type line struct {
	begun bool // it has more than indentation
	last  byte // of its bytes that are not blank
	gap   bool // a blank follows that
}

func (l *line) add(text string) {
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			*l = line{}
		case isIn(b, blanks):
			l.gap = true
		default:
			*l = line{begun: true, last: b}
		}
	}
}

// inSentence reports whether a word here would go on with a sentence.
func (l line) inSentence() bool {
	return l.gap && (isWord(l.last) || l.last == ',') || isIn(l.last, `("'`)
}
