// Package reply separates what a model wrote for its reader from what it wrote for
// the runtime: reasoning, reply tags, attachments, the tokens for silence, control tokens
// and tool calls that were written as text.
//
// It works on a stream. Each decision rests on a bounded look ahead, and waits
// until those bytes have come, so the time is linear and the result does not
// depend on how the text was split. Once a call has begun, the rest waits for the end.
package reply

import (
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/tool/repair"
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
	// Finder is set if calls in the text will be dealt with, by [SplitCalls]. Nothing is then shown from the first call on, as the
	// model is yet to learn what came of it. Without one, the markup of calls is just left out.
	Finder *repair.Finder

	held    string // input on which it cannot decide yet
	message Message
	code    code
	line    line
	body    body
	calls   calls

	thinking  strings.Builder
	mentioned bool // the text speaks of a reasoning tag
	inFinal   bool // <final> is yet to be closed
	inChannel bool // a control token began the reasoning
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
	if f.calls.begun {
		f.calls.rest.WriteString(piece)
		if !last {
			return
		}
		piece = f.calls.rest.String()
	}
	f.held = consume(f.held+piece, last, f.step)
	if last {
		f.body.write("", true)
	}
}

// step handles what stands at the cursor, unless that needs more input.
func (f *Filter) step(c *cursor) {
	switch first := c.text[0]; {
	case first == '<' && !f.code.open() && f.reasoningTag(c):
	case f.mayBeginCall(first) && f.call(c):
	case isIn(first, "<[]") && !f.code.open() && f.controlToken(c):
	case f.message.Unfinished:
		f.pass(c.run("<[]"))
	case first == '`' || first == '~':
		f.codeMark(c)
	case first == '[' && !f.code.open() && f.replyTag(c):
	case first == 'M' && !f.code.open() && !f.line.begun && f.mediaLine(c):
	case first == '\n':
		f.code.endLine()
		f.pass(c.take(1))
	default:
		f.pass(c.run("<`~[]{M\n"))
	}
}

// pass hands on text that means nothing to the runtime.
func (f *Filter) pass(text string) {
	f.line.add(text)
	if f.line.begun {
		f.calls.introduced = f.line.last == ':'
	}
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
	// indent is the width of its indentation, and quoted says that it starts with ">".
	indent int
	quoted bool
}

func (l *line) add(text string) {
	for _, b := range []byte(text) {
		switch {
		case b == '\n':
			*l = line{}
		case isIn(b, blanks):
			l.gap = true
			if !l.begun {
				l.indent += width(b)
			}
		default:
			l.quoted = l.quoted || !l.begun && b == '>'
			l.begun, l.last, l.gap = true, b, false
		}
	}
}

// codeIndent is the indentation that makes a line code, in Markdown.
const codeIndent = 4

func width(blank byte) int {
	if blank == '\t' {
		return codeIndent
	}
	return 1
}

// inSentence reports whether a word here would go on with a sentence.
func (l line) inSentence() bool {
	return l.gap && (isWord(l.last) || l.last == ',') || isIn(l.last, `("'`)
}
