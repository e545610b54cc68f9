package slack

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

// plain undoes Slack's escapes, and shows what it put in angle brackets as readers see it.
func plain(text string, nameOf func(userID string) string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		inner, after, closed := strings.Cut(rest, ">")
		if !closed {
			return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(out.String() + text)
		}
		out.WriteString(before)
		out.WriteString(readBrackets(inner, nameOf))
		text = after
	}
}

func readBrackets(inner string, nameOf func(string) string) string {
	target, label, _ := strings.Cut(inner, "|")
	if target == "" {
		return label
	}
	switch id := target[1:]; target[0] {
	case '@':
		return "@" + cmp.Or(nameOf(id), label, id)
	case '#':
		return "#" + cmp.Or(label, id)
	case '!':
		return cmp.Or(label, "@"+id)
	}
	// Slack makes a link of what was typed, such as notes.md. That is shown as it was typed.
	switch target {
	case label, "http://" + label, "mailto:" + label, "tel:" + label:
		return label
	}
	if label == "" {
		return target
	}
	return label + " (" + target + ")"
}

// codeOrStrike matches code and links, which stay as they are, and words that are struck out.
var codeOrStrike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)```.*?```|`[^`\n]*`|<[^>]*>|~~+|" + `\B~[^~\s](?:[^~\n]*[^~\s])?~\B`)
})

// markStrikes doubles the tildes round words that are struck out, as Markdown has them. A model takes one tilde for "about".
func markStrikes(text string) string {
	return codeOrStrike().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '~' || match[1] == '~' {
			return match
		}
		return "~" + match + "~"
	})
}

// unquoteCommand removes the backquotes from a command that was pasted as code, which is how the bot shows them.
func unquoteCommand(text string) string {
	if strings.HasPrefix(text, "`/") && strings.HasSuffix(text, "`") && strings.Count(text, "`") == 2 {
		return strings.Trim(text, "`")
	}
	return text
}
