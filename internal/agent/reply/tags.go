package reply

import (
	"path"
	"slices"
	"strings"
)

const (
	maxID  = 128
	maxGap = 8 // of blanks in or after a tag
)

// reasoningTag handles <think>, its synonyms and <final>, open or closed. Models
// reason before they answer, so a tag that opens once the answer has begun is text.
func (f *Filter) reasoningTag(c *cursor) bool {
	c.take(1)
	c.skip(blanks, 1)
	closing := c.exact("/")
	final := c.loose("final", "")
	named := final || c.loose("thinking", "") || c.loose("think", "") || c.loose("thought", "")
	if !named || c.skip(blanks, maxGap) == maxGap || !c.exact(">") {
		return c.settled(false)
	}
	inside := f.message.Unfinished
	isText := f.isText(c, closing, final)
	switch {
	case c.starved:
	case isText:
		f.mentioned = f.mentioned || !inside
		return c.settled(false)
	case final && closing:
		f.inFinal = false
	case final:
		f.inFinal = true
		if inside {
			f.endThought()
		}
	case !closing:
		f.message.Unfinished = true
	case inside:
		f.endThought()
	default:
		f.disown()
	}
	return true
}

// isText reports whether the tag that the cursor has just passed is meant for the reader.
func (f *Filter) isText(c *cursor, closing, final bool) bool {
	next := c.peek()
	spokenOf := f.line.inSentence() && isIn(next, ` .,;:)"'?!`)
	switch {
	case f.message.Unfinished:
		return spokenOf && (final || !closing)
	case f.body.isEmpty():
		return !closing && isSubject(c)
	case !closing:
		return true
	case final && f.inFinal:
		return spokenOf
	}
	// A closing tag that nothing opened would make reasoning of all the text, so any sign to the contrary counts.
	afterWords := f.line.begun && f.line.gap && !isIn(f.line.last, ".!?") && !isWord(next)
	return spokenOf || afterWords || f.mentioned || f.body.endsWithColon() || f.thinking.Len() > 0 && !final
}

// isSubject reports whether the words after a tag speak of it, as in "<think> tags hold reasoning".
func isSubject(c *cursor) bool {
	end := c.at
	found := slices.ContainsFunc([]string{" tag ", " tags ", " block ", " blocks ", " element ", " is ", " and ", " or ", ", "}, c.exact)
	c.at = end
	return found
}

func (f *Filter) endThought() {
	f.thinking.WriteByte('\n')
	f.message.Unfinished, f.line = false, line{}
}

// disown makes reasoning of all the text so far. Some servers put the opening tag in the prompt.
func (f *Filter) disown() {
	f.body.write("", true)
	f.thinking.WriteString(f.body.text.String())
	f.retract = f.retract || f.textShown > 0
	f.body, f.textShown, f.message = body{}, 0, Message{LateThinking: true}
	f.endThought()
}

// replyTag handles [[reply_to_current]], [[reply_to:ID]] and [[audio_as_voice]],
// with the slips that models make: case, separators and a missing bracket.
func (f *Filter) replyTag(c *cursor) bool {
	opened := c.skip("[", 2)
	c.skip(blanks+"/", maxGap)
	target, named := tagName(c)
	if !named {
		return c.settled(false)
	}
	exact := strings.Contains(c.text[:c.at], "_")
	c.skip(blanks, maxGap)
	closed := c.skip("]}", 2)
	// With less than all its brackets, it could be a link, an index or prose.
	if opened+closed < 4 && (!exact || opened+closed < 2 || c.peek() == '(' || opened == 1 && isWord(f.line.last) && !f.line.gap) {
		return c.settled(false)
	}
	if f.line.gap || !f.line.begun {
		c.skip(blanks, maxGap)
	}
	if !c.starved && target != "" {
		f.message.ReplyTo = target
	}
	return true
}

// tagName passes a tag's name, and returns the message that it replies to.
func tagName(c *cursor) (target string, ok bool) {
	const filler = " _-"
	switch {
	case c.loose("audioasvoice", filler):
		return "", true
	case !c.loose("replyto", filler):
		return "", false
	case c.loose("current", filler+":"):
		return "current", true
	}
	c.skip(blanks, maxGap)
	if c.skip(":=", 1) == 0 && !isIn(c.peek(), "]#0123456789") {
		return "", false
	}
	c.skip(blanks, maxGap)
	return strings.Trim(c.until(spaces+"]}", maxID), `#<>"'`), true
}

// mediaLine handles a line that names an attachment.
func (f *Filter) mediaLine(c *cursor) bool {
	if !c.exact("MEDIA:") {
		return c.settled(false)
	}
	for c.until("\n<[", maxLook); c.peek() == '[' && !strings.HasSuffix(c.text[:c.at], " "); c.until("\n<[", maxLook) {
		c.take(1) // part of a name, where one after a space starts a tag
	}
	written := strings.TrimSpace(c.text[len("MEDIA:"):c.at])
	name := strings.Trim(written, "\"'`")
	isProse := name == written && strings.Contains(name, " ") && (len(path.Ext(name)) < 2 || strings.Contains(path.Ext(name), " "))
	if c.starved || name == "" || isProse || c.at >= maxLook {
		return c.settled(false)
	}
	if name = strings.TrimPrefix(name, "file://"); strings.Contains(name, "://") {
		f.pass(name)
		return true
	}
	c.exact("\n")
	f.message.Media = append(f.message.Media, name)
	return true
}
