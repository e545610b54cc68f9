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
	closing := c.skipExact("/")
	if !c.skipExact("mm:") { // MiniMax and Seed put their name first.
		c.skipExact("seed:")
	}
	final := c.skipFold("final", "")
	named := final || c.skipFold("thinking", "") || c.skipFold("think", "") || c.skipFold("thought", "")
	if !named || c.skip(blanks, maxGap) == maxGap || !c.skipExact(">") {
		return c.stepIsOver(false)
	}
	inside := f.message.Unfinished
	isText := f.isText(c, closing, final)
	switch {
	case c.needsMore:
	case isText:
		f.mentioned = f.mentioned || !inside
		return c.stepIsOver(false)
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
		f.reclassifyAsThinking()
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
	nextWords := []string{" tag ", " tags ", " block ", " blocks ", " element ", " is ", " and ", " or ", ", "}
	found := slices.ContainsFunc(nextWords, c.skipExact)
	c.at = end
	return found
}

func (f *Filter) endThought() {
	f.thinking.WriteByte('\n')
	f.message.Unfinished, f.inChannel, f.line = false, false, line{}
}

// reclassifyAsThinking makes reasoning of all the text so far, at a closing tag that nothing opened. Some servers put the
// opening tag in the prompt.
func (f *Filter) reclassifyAsThinking() {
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
		return c.stepIsOver(false)
	}
	hasUnderscore := strings.Contains(c.text[:c.at], "_")
	c.skip(blanks, maxGap)
	closed := c.skip("]}", 2)
	// With less than all its brackets, it could be a link, an index or prose.
	if opened+closed < 4 && (!hasUnderscore || opened+closed < 2 || c.peek() == '(' || opened == 1 && isWord(f.line.last) && !f.line.gap) {
		return c.stepIsOver(false)
	}
	if f.line.gap || !f.line.begun {
		c.skip(blanks, maxGap)
	}
	if !c.needsMore && target != "" {
		f.message.ReplyTo = target
	}
	return true
}

// tagName consumes a tag's name, and returns the message that it replies to.
func tagName(c *cursor) (target string, ok bool) {
	const filler = " _-"
	switch {
	case c.skipFold("audioasvoice", filler):
		return "", true
	case !c.skipFold("replyto", filler):
		return "", false
	case c.skipFold("current", filler+":"):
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
	if !c.skipExact("MEDIA:") {
		return c.stepIsOver(false)
	}
	c.until("\n<[", maxLookahead)
	for c.peek() == '[' && !strings.HasSuffix(c.text[:c.at], " ") { // A bracket is part of the name, unless it follows a space.
		c.take(1)
		c.until("\n<[", maxLookahead)
	}
	written := strings.TrimSpace(c.text[len("MEDIA:"):c.at])
	name := strings.Trim(written, "\"'`")
	isProse := name == written && strings.Contains(name, " ") && (len(path.Ext(name)) < 2 || strings.Contains(path.Ext(name), " "))
	if c.needsMore || name == "" || isProse || c.at >= maxLookahead {
		return c.stepIsOver(false)
	}
	name = strings.TrimPrefix(name, "file://")
	if strings.Contains(name, "://") {
		f.pass(name)
		return true
	}
	c.skipExact("\n")
	f.message.Media = append(f.message.Media, name)
	return true
}
