package main

import (
	"encoding/json"
	"fmt"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"maunium.net/go/mautrix/event"

	"github.com/chela-agent/chela/internal/channel/markup"
)

// maxContent is how much JSON still fits in an event once it is encrypted.
const maxContent = 44 << 10

// render makes a message of Markdown. It mentions nobody, so that no "@room" in a model's words can notify a whole room.
func render(markdown string) *event.MessageEventContent {
	body := markup.Render(markdown, markup.Plain{})
	content := &event.MessageEventContent{MsgType: event.MsgText, Body: body, Mentions: &event.Mentions{}}
	doc, ok := markup.Parse(markup.FenceTables(strings.ToValidUTF8(markdown, "\uFFFD"))) // Most phone apps show no tables.
	if !ok {
		return content
	}
	formatted := blocks(doc, doc.Root)
	if doc.Root.ChildCount() == 1 {
		formatted = strings.TrimSuffix(strings.TrimPrefix(formatted, "<p>"), "</p>")
	}
	encoded, _ := json.Marshal(content.Body + formatted) // A string always has an encoding.
	if formatted != "" && formatted != (inlineHTML{}).Text(content.Body, false) && len(encoded) <= maxContent {
		content.Format, content.FormattedBody = event.FormatHTML, formatted
	}
	return content
}

func blocks(doc markup.Document, parent ast.Node) string {
	var out strings.Builder
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out.WriteString(block(doc, n))
	}
	return out.String()
}

func block(doc markup.Document, node ast.Node) string {
	switch n := node.(type) {
	case *ast.Heading:
		const smallest = 6 // Apps show the first two levels far too large for a chat.
		return element(fmt.Sprint("h", min(n.Level+2, smallest)), doc.Inline(n, inlineHTML{}))
	case *ast.ThematicBreak:
		return "<hr>"
	case *ast.FencedCodeBlock:
		return codeBlock(string(n.Lines().Value(doc.Source)), string(n.Language(doc.Source)))
	case *ast.CodeBlock:
		return codeBlock(string(n.Lines().Value(doc.Source)), "")
	case *ast.Blockquote:
		return element("blockquote", blocks(doc, n))
	case *ast.List:
		if n.IsOrdered() {
			return fmt.Sprintf(`<ol start="%d">%s</ol>`, n.Start, blocks(doc, n))
		}
		return element("ul", blocks(doc, n))
	case *ast.ListItem:
		return element("li", blocks(doc, n))
	case *ast.TextBlock:
		if n.Parent().Kind() == ast.KindListItem {
			return doc.Inline(n, inlineHTML{})
		}
	}
	return element("p", doc.Inline(node, inlineHTML{}))
}

func element(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }

func codeBlock(code, language string) string {
	class := ""
	if language != "" {
		class = ` class="language-` + html.EscapeString(language) + `"`
	}
	return "<pre><code" + class + ">" + markup.Escape(code) + "</code></pre>"
}

// inlineHTML is the syntax of a paragraph's content.
type inlineHTML struct{ markup.Plain }

func (inlineHTML) Text(s string, _ bool) string {
	return strings.ReplaceAll(markup.Escape(s), "\n", "<br>")
}

func (inlineHTML) Style(s markup.Style, inner string) string {
	switch s {
	case markup.Bold:
		return element("strong", inner)
	case markup.Struck:
		return element("del", inner)
	}
	return element("em", inner)
}

func (inlineHTML) Code(s string) string { return element("code", markup.Escape(s)) }

func (inlineHTML) Link(url, inner string) string {
	return `<a href="` + html.EscapeString(url) + `">` + inner + "</a>"
}
