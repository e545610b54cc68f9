package prompt

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// tagPrefix starts the name of every tag that the runtime writes. No ordinary
// document has it, so [Escape] leaves nearly all text as it was.
const tagPrefix = "chela:"

// Tag wraps text in one of the runtime's own tags, such as "notice". Whatever
// part of the text came from elsewhere must have been through [Escape].
func Tag(name, text string) string {
	return "<" + tagPrefix + name + ">\n" + text + "\n</" + tagPrefix + name + ">"
}

// Escape makes text unable to open or close one of the runtime's tags, by
// writing that tag's "<" as "&lt;". All else is unchanged. Pass every message
// and tool result through it, or their authors can pose as the runtime.
func Escape(text string) string {
	var out strings.Builder
	copied := 0
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '<')
		if next < 0 {
			break
		}
		at += next
		if readsAsTag(text[at+1:]) {
			out.WriteString(text[copied:at])
			out.WriteString("&lt;")
			copied = at + 1
		}
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// readsAsTag is as lenient as a model: case, spaces, slashes and invisible
// characters do not hide the prefix.
func readsAsTag(text string) bool {
	matched := 0
	for _, r := range text {
		switch {
		case unicode.ToLower(r) == rune(tagPrefix[matched]):
			matched++
			if matched == len(tagPrefix) {
				return true
			}
		case r != '/' && !unicode.IsSpace(r) && !unicode.In(r, unicode.Cf, unicode.Mn, unicode.Cc):
			return false
		}
	}
	return false
}

// oneLine makes a value safe inside a line of the prompt, where a line break
// would let it start a heading.
func oneLine(text string) string { return Escape(unbroken(text)) }

// unbroken replaces each line break, with the space around it, by one space.
func unbroken(text string) string {
	if !strings.ContainsFunc(text, isLineBreak) {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}

func isLineBreak(r rune) bool {
	return r <= '\r' && r >= '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}

func chars(text string) int { return utf8.RuneCountInString(text) }

// offsetAfter returns the offset of the end of text's first n characters.
func offsetAfter(text string, n int) int {
	for i := range text {
		if n <= 0 {
			return i
		}
		n--
	}
	return len(text)
}

// offsetBefore returns the offset of the start of text's last n characters.
func offsetBefore(text string, n int) int {
	at := len(text)
	for ; n > 0 && at > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(text[:at])
		at -= size
	}
	return at
}

// graphemeAround returns the nearest grapheme boundaries at or before, and at or after, an offset.
func graphemeAround(text string, at int) (before, after int) {
	// An ASCII letter after a space or a line end always starts a grapheme, so
	// the search need not begin at the start of a long text.
	start := at
	for start > 0 && (start == len(text) || text[start-1] > ' ' || text[start] < 'A' || text[start] > 'z') {
		start--
	}
	before, after = start, start
	for each := graphemes.FromString(text[start:]); after < at && each.Next(); {
		before, after = after, start+each.End()
	}
	if after == at {
		return at, at
	}
	return before, after
}

// shorten cuts text to at most limit characters, at a word if one is near, and ends it with "…".
func shorten(text string, limit int) string {
	if offsetAfter(text, limit) == len(text) {
		return text
	}
	end := offsetAfter(text, limit-1)
	if space := strings.LastIndexByte(text[:end+1], ' '); space > end*3/4 {
		end = space
	}
	end, _ = graphemeAround(text, end)
	return text[:end] + "…"
}
