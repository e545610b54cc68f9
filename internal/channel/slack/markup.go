package slack

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/channel/markup"
)

// toMrkdwn renders a piece as mrkdwn. Every < in the text is escaped, so it notifies nobody.
func toMrkdwn(markdown string) string { return markup.Render(markdown, mrkdwn{}) }

// mrkdwn has no escape for its marks, which count only at the edge of a word. An
// invisible character beside a mark makes such an edge, or takes it away.
const (
	marks  = "*_~`"
	edge   = "\u200b" // zero-width space
	noEdge = "\u00ad" // soft hyphen
)

// mrkdwn is Slack's markup.
type mrkdwn struct{ markup.Plain }

// LinksDomains makes it a [markup.Autolinker].
func (mrkdwn) LinksDomains() {}

// Text disarms only a mark that could open a span and has a partner, so that
// snake_case and *.go can be copied as they are. It leaves a bare address alone, which
// Slack makes a link of before it looks for marks, and which would lead elsewhere with a character more.
func (mrkdwn) Text(s string, isLabel bool) string {
	var out strings.Builder
	for line := range strings.Lines(markup.Escape(s)) {
		var last [len(marks)]int
		for i := range last {
			last[i] = strings.LastIndexByte(line, marks[i])
		}
		before, inAddress := ' ', false
		for i, r := range line {
			inAddress = inAddress && !unicode.IsSpace(r) || !isLabel && startsAddress(line[i:])
			mark := strings.IndexRune(marks, r)
			if mark >= 0 && !inAddress && i < last[mark] && !isWord(before) && before != '/' && before != r && line[i+1] != ' ' {
				out.WriteString(noEdge)
			}
			out.WriteRune(r)
			before = r
		}
	}
	return out.String()
}

func (mrkdwn) Style(s markup.Style, inner string) string { return markup.MarkLines(s, inner) }

func (d mrkdwn) Code(s string) string {
	if strings.Contains(s, "`") {
		return d.Text(s, false)
	}
	return "`" + markup.Escape(s) + "`"
}

func (mrkdwn) CodeBlock(s, _ string) string {
	for strings.Contains(s, "```") {
		s = strings.ReplaceAll(s, "```", "``"+edge+"`")
	}
	return "```\n" + markup.Escape(s) + "\n```"
}

func (mrkdwn) Link(url, inner string) string {
	url = strings.NewReplacer("|", "%7C", " ", "%20").Replace(markup.Escape(url))
	return "<" + url + "|" + strings.ReplaceAll(inner, "\n", " ") + ">"
}

// Join makes an edge where a span touches a word, as it does in Chinese or in "`id`s".
func (mrkdwn) Join(inner []string) string {
	var out strings.Builder
	before := ' '
	for _, part := range inner {
		if part == "" {
			continue
		}
		after, _ := utf8.DecodeRuneInString(part)
		if touches(before, after) || touches(after, before) {
			out.WriteString(edge)
		}
		out.WriteString(part)
		before, _ = utf8.DecodeLastRuneInString(part)
	}
	return out.String()
}

func startsAddress(s string) bool {
	return strings.HasPrefix(s, "https://") || strings.HasPrefix(s, "http://")
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func touches(mark, other rune) bool {
	return strings.ContainsRune(marks, mark) && (isWord(other) || other >= utf8.RuneSelf && !unicode.IsSpace(other))
}
