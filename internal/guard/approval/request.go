package approval

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"

	"github.com/chela-agent/chela/internal/base/whitespace"
	"github.com/chela-agent/chela/internal/guard/grant"
)

// A Request asks a person for grants, or whether something may be done. The model chose much of
// its text, so show it only through [Request.String] or [Request.Markdown].
type Request struct {
	// Question is "" unless the request is for other than a command, which Script then describes.
	// It is the heading of a request without grants, and must then be in chela's own words.
	Question string
	Script   string
	Dir      string
	Env      []string
	Shared   bool
	Reason   string
	// Grants is what a yes gives.
	Grants []grant.Grant `json:",omitempty"`
	// Holder is whose they would be. A [Granter] sets it.
	Holder grant.Holder `json:",omitzero"`
}

const (
	widestRow  = 76 // which fits a terminal of 80 columns
	margin     = 4
	screenRows = 16
	longestGap = 16 // spaces
	// contextChars is how much is shown of a contained command that only explains why something is needed.
	contextChars = 160
)

// String renders the request as plain lines for a fixed-width font. Nothing that a yes
// allows is cut. Whatever the model wrote stands behind a margin, with unseen characters
// spelled out, and a request that may scroll off the screen ends by saying so.
func (r Request) String() string { return r.Within(0) }

// Within is [Request.String] for a terminal of so many columns, which would
// otherwise wrap a row and put the model's text outside the margin. Zero is unknown.
func (r Request) Within(columns int) string {
	rowWidth := min(cmp.Or(columns, widestRow), widestRow) - margin
	var out strings.Builder
	for _, s := range r.paragraphs() {
		out.WriteString(s.title + "\n")
		for _, text := range s.texts {
			writeRows(&out, text, rowWidth)
		}
	}
	if rows := strings.Count(out.String(), "\n"); rows > screenRows {
		fmt.Fprintf(&out, "This request is %d lines long. Read it from the top before you answer.\n", rows)
	}
	return out.String()
}

// A paragraph is a title of chela's own, over texts that the model may have chosen.
type paragraph struct {
	title  string
	texts  []string
	inline bool // The texts only explain, and are not what is allowed.
}

// paragraphs returns what a person must read, starting with what a yes gives.
func (r Request) paragraphs() []paragraph {
	var all []paragraph
	add := func(title string, inline bool, texts ...string) {
		if len(texts) > 0 && texts[0] != "" {
			all = append(all, paragraph{title, texts, inline})
		}
	}
	if len(r.Grants) == 0 {
		all = append(all, paragraph{title: cmp.Or(r.Question, "Run this on the host?"), texts: []string{r.Script}})
		if r.Question == "" {
			add("In the folder:", false, r.Dir)
		}
	} else {
		all = r.grantParagraphs()
	}
	add("With the variables:", false, r.Env...)
	add("Why you are asked:", true, r.Reason)
	if r.Shared {
		all = append(all, paragraph{title: "Others may get to read its output."})
	}
	return all
}

// grantParagraphs shows the grants, and then the script unless they hold it.
func (r Request) grantParagraphs() []paragraph {
	var texts []string
	hostsAt := -1 // Public hosts share a line, as a skill may name dozens.
	for _, g := range r.Grants {
		if g.Kind == grant.Host && !g.Local {
			if hostsAt >= 0 {
				texts[hostsAt] += ", " + g.Target
				continue
			}
			hostsAt = len(texts)
		}
		text := g.String()
		if g.Kind == grant.Action && r.Question != "" { // Its digest stands for the script, which is shown.
			text = regexp.MustCompile(` \[[0-9a-f]{16}\]$`).ReplaceAllString(text, "")
		}
		texts = append(texts, text)
	}
	all := []paragraph{{title: "Allow the assistant to:", texts: texts}}
	switch {
	case r.Script == "" || slices.ContainsFunc(texts, func(text string) bool { return strings.HasSuffix(text, r.Script) }):
		return all
	case r.Question != "" || slices.ContainsFunc(r.Grants, grant.Grant.IsSingleUse): // A yes lets all of it happen, so all of it is shown.
		return append(all, paragraph{title: "For:", texts: []string{r.Script}})
	}
	start := fmt.Sprintf("%.*s", contextChars, whitespace.Collapse(r.Script))
	if utf8.RuneCountInString(start) == contextChars {
		start += "…"
	}
	return append(all, paragraph{title: "For:", texts: []string{start}, inline: true})
}

// writeRows starts each line of text with │, and each row that continues one with ┆.
func writeRows(out *strings.Builder, text string, rowWidth int) {
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString("  │ ")
		width := 0
		for line != "" {
			var shown string
			shown, line = cutVisible(line)
			// Beyond ASCII, a character may take two columns.
			columns := min(len(shown), utf8.RuneCountInString(shown)+1)
			width += columns
			if width > rowWidth {
				out.WriteString("\n  ┆ ")
				width = columns
			}
			out.WriteString(shown)
		}
		out.WriteByte('\n')
	}
}

// cutVisible returns how to show the start of text, and the rest.
func cutVisible(text string) (shown, rest string) {
	rest = strings.TrimLeft(text, " ")
	if spaces := len(text) - len(rest); spaces > longestGap {
		return fmt.Sprintf("‹%d spaces›", spaces), rest
	}
	c, size := utf8.DecodeRuneInString(text)
	switch {
	case c == '\t':
		return "‹tab›", text[size:]
	case isDeceptive(c):
		return fmt.Sprintf("‹U+%04X›", c), text[size:]
	}
	return text[:size], text[size:]
}

// isDeceptive reports whether c is unseen, changes how its neighbours look or
// are ordered, or could pass for a quote or for one of the marks used here.
func isDeceptive(c rune) bool {
	if c < utf8.RuneSelf {
		return !unicode.IsPrint(c)
	}
	class, _ := bidi.LookupRune(c)
	return !unicode.IsPrint(c) || strings.ContainsRune("│┆\u2800\ufffd", c) ||
		unicode.In(c, unicode.Mn, unicode.Me, unicode.Other_Default_Ignorable_Code_Point, unicode.Quotation_Mark) ||
		class.Class() == bidi.R || class.Class() == bidi.AL
}
