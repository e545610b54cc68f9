package reply

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/tool/repair"
)

// calls is what a filter knows of the tool calls in its text.
type calls struct {
	// begun says that one has begun. What it is can only be told from the whole, so the later pieces gather in rest.
	begun bool
	rest  strings.Builder
	// spokenOf says that a sentence has held markup that is no call. Later ones are not parsed, which keeps the time linear.
	spokenOf bool
	// introduced says that the text so far ends in a colon, but for white space.
	introduced bool

	block    *repair.Block
	withheld int // the number of bytes from the start of the block to the end of the text
}

// SplitCalls separates the text of a message from the calls that were written at its end, just as a [Filter] with that finder does.
// The block is nil if there are none, or if the finder is.
func SplitCalls(finder *repair.Finder, text string) (before string, block *repair.Block) {
	f := Filter{Finder: finder}
	f.scan(text, true)
	if f.calls.block == nil {
		return text, nil
	}
	return strings.TrimSpace(text[:len(text)-f.calls.withheld]), f.calls.block
}

// mayBeginCall reports whether a call could start here with that byte. None does in reasoning, code or a block quote.
func (f *Filter) mayBeginCall(first byte) bool {
	if f.code.open() || f.message.Unfinished || f.line.quoted || f.line.indent >= codeIndent || f.calls.spokenOf && f.line.inSentence() {
		return false
	}
	startsLine := !f.line.begun && !f.line.gap
	return isIn(first, "<[]{") || startsLine && f.Finder != nil && (isLower(first) || first == '`')
}

// call handles calls that are written as text.
func (f *Filter) call(c *cursor) bool {
	var finder repair.Finder
	if f.Finder != nil {
		finder = *f.Finder
	}
	opens, wait := finder.Opens(c.text, c.last)
	if !opens || !c.last {
		f.calls.begun, c.needsMore = opens, opens || wait
		return c.needsMore
	}
	block, inSentence := finder.Read(c.text), f.line.inSentence()
	switch {
	case inSentence && (block.Flaw == repair.Malformed || block.Calls[0].Name == ""):
		f.calls.spokenOf = true
		return false
	case block.Flaw == repair.AmidProse && (inSentence || continuesSentence(c.text[len(block.Text):])),
		f.calls.introduced && finder.IsExample(block):
		f.pass(c.take(len(block.Text)))
	case f.Finder == nil:
		c.take(len(block.Text))
	default:
		if inSentence && block.Flaw == repair.Sound {
			block.Flaw = repair.AmidProse
		}
		f.calls.block, f.calls.withheld = &block, len(c.take(len(c.text)))
	}
	return true
}

// continuesSentence reports whether the text after a call makes that part of a sentence.
func continuesSentence(after string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, blanks))
	return unicode.IsLower(next) || unicode.IsPunct(next) && !strings.ContainsRune("[]{}", next)
}

// controlToken leaves out a token of the model's chat template, and follows those that mark reasoning.
func (f *Filter) controlToken(c *cursor) bool {
	token, wait := repair.ReadToken(c.text, c.last)
	if wait || token.Length == 0 {
		c.needsMore = wait
		return wait || f.strayEnding(c)
	}
	written := c.take(token.Length)
	isText := f.speaksOfToken(c, written) || token.Effect == repair.StartsThought && written[0] == '[' && !f.body.isEmpty()
	joinsWords := !f.line.gap && (isWord(f.line.last) || isIn(f.line.last, ".!?")) && isWord(c.peek())
	if f.line.gap {
		c.skip(blanks, maxGap)
	}
	switch {
	case c.needsMore:
	case isText:
		return c.stepIsOver(false)
	case token.Effect == repair.StartsThought:
		f.message.Unfinished, f.inChannel = true, true
	case token.Effect == repair.EndsThought && f.inChannel:
		f.endThought()
	case joinsWords:
		f.pass(" ")
	}
	return true
}

// speaksOfToken reports whether the token that the cursor has just passed is what a sentence is about. Where it has bars, as in
// <|end|>, nothing else looks like it, and so that takes more than a place in a sentence.
func (f *Filter) speaksOfToken(c *cursor, token string) bool {
	if !f.line.inSentence() {
		return false
	}
	if !strings.ContainsAny(token, "|｜") {
		return isIn(c.peek(), ` .,;:)"'?!`)
	}
	end := c.at
	named := slices.ContainsFunc([]string{" token", " tag", " marker"}, c.skipExact)
	c.at = end
	return named || !f.line.gap && isIn(f.line.last, `"'`) && c.peek() == f.line.last
}

// strayEnding leaves out closing tags at the very end that nothing opened.
func (f *Filter) strayEnding(c *cursor) bool {
	stray, wait := repair.StrayEnding(f.body.text.String(), c.text, c.last)
	c.needsMore = wait
	if stray && (!f.line.inSentence() || strings.HasPrefix(c.text, "</s>")) {
		c.take(len(c.text))
		return true
	}
	return wait
}
