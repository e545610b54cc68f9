package telegram

import (
	"regexp"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/channel/markup"
)

// renderHTML renders a piece for Telegram's HTML parse mode. An @name is set as
// code, since Telegram would otherwise notify its owner.
func renderHTML(markdown string) string { return markup.Render(markdown, htmlSyntax{}) }

// renderPlain renders a piece without markup. It shows all that [renderHTML]
// shows, so that if it fits in a message, both do.
func renderPlain(markdown string) string {
	return breakMentions(markup.Render(markdown, plainSyntax{}))
}

const wordJoiner = "\u2060"

// mention matches an @name that is not part of a mail or web address.
var mention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\pL\pN/])@(\w+(?:@\w+)*)`) })

// breakMentions keeps each @name from notifying anyone, in a place where it cannot be set as code.
func breakMentions(s string) string { return replaceMentions(s, "$1@"+wordJoiner+"$2") }

func replaceMentions(s, template string) string {
	if !strings.Contains(s, "@") {
		return s // This check is far faster than the search.
	}
	return mention().ReplaceAllString(s, template)
}

// plainSyntax is for a message whose HTML was refused.
type plainSyntax struct{ markup.Plain }

// Text keeps a last @ from making a mention of what comes next, as in @**name**.
func (plainSyntax) Text(s string, _ bool) string {
	if strings.HasSuffix(s, "@") {
		return s + wordJoiner
	}
	return s
}

// htmlSyntax is Telegram's HTML parse mode.
type htmlSyntax struct{ plainSyntax }

// LinksDomains makes it a [markup.Autolinker].
func (htmlSyntax) LinksDomains() {}

func (d htmlSyntax) Text(s string, isLabel bool) string {
	s = markup.Escape(d.plainSyntax.Text(s, isLabel))
	if isLabel {
		return breakMentions(s) // Telegram drops a link whose address it dislikes, and keeps the label.
	}
	return replaceMentions(s, "$1<code>@$2</code>")
}

func (htmlSyntax) Style(s markup.Style, inner string) string {
	switch s {
	case markup.Bold:
		return "<b>" + inner + "</b>"
	case markup.Italic:
		return "<i>" + inner + "</i>"
	}
	return "<s>" + inner + "</s>"
}

func (htmlSyntax) Code(s string) string { return "<code>" + markup.Escape(s) + "</code>" }

func (htmlSyntax) CodeBlock(s, language string) string {
	if language == "" {
		return "<pre>" + markup.Escape(s) + "</pre>"
	}
	return "<pre><code class=" + attribute("language-"+language) + ">" + markup.Escape(s) + "</code></pre>"
}

func (htmlSyntax) Link(url, inner string) string {
	return "<a href=" + attribute(url) + ">" + inner + "</a>"
}

func (htmlSyntax) Quote(inner string) string { return "<blockquote>" + inner + "</blockquote>" }

func attribute(value string) string {
	return `"` + strings.ReplaceAll(markup.Escape(value), `"`, "&quot;") + `"`
}
