package slack

import (
	"cmp"
	"strings"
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

// unquoteCommand removes the backquotes from a command that was pasted as code, which is how the bot shows them.
func unquoteCommand(text string) string {
	if strings.HasPrefix(text, "`/") && strings.HasSuffix(text, "`") && strings.Count(text, "`") == 2 {
		return strings.Trim(text, "`")
	}
	return text
}
