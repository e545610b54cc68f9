package markup

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// Render converts Markdown to a syntax. If the result would be blank, it gives
// the Markdown as text instead, since services refuse a blank message.
func Render(markdown string, syntax Syntax) string {
	markdown = normalize(markdown)
	if doc, ok := Parse(markdown); ok {
		out := renderer{Syntax: syntax, source: doc.Source}.blocks(doc.Root, "\n\n")
		if !isBlank(out) {
			return out
		}
	}
	return syntax.Text(markdown, false)
}

// normalize returns valid UTF-8 with LF line ends.
func normalize(markdown string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(markdown, "\r\n", "\n"), "\uFFFD")
}

// A renderer is copied on the way down the tree, to note what a node is inside
// of: no service nests a style, link or quote in itself.
type renderer struct {
	Syntax
	source          []byte
	margin          string // of the list item
	styles          Style
	inLink, inQuote bool
	inTable         bool
}

func (r renderer) blocks(parent ast.Node, gap string) string {
	var parts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if part := r.block(n); !isBlank(part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, gap)
}

func (r renderer) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Heading:
		return r.indented(r.styled(n, Bold))
	case *ast.ThematicBreak:
		return r.indented("———")
	case *ast.FencedCodeBlock:
		return r.preformatted(string(n.Lines().Value(r.source)), string(n.Language(r.source)))
	case *ast.CodeBlock:
		return r.preformatted(string(n.Lines().Value(r.source)), "")
	case *Table:
		return r.preformatted(alignColumns(Document{Source: r.source}.Cells(n, Plain{})), "")
	case *ast.Blockquote:
		return r.quoted(n)
	case *ast.List:
		return r.list(n)
	}
	return r.indented(r.inlines(node))
}

func (r renderer) indented(inner string) string {
	return r.margin + strings.ReplaceAll(inner, "\n", "\n"+r.margin)
}

func (r renderer) preformatted(code, language string) string {
	if isBlank(code) {
		return ""
	}
	return r.CodeBlock(strings.TrimRight(code, "\n"), language)
}

func (r renderer) quoted(n ast.Node) string {
	nested := r.inQuote
	r.inQuote, r.margin = true, ""
	inner := r.blocks(n, "\n\n")
	if nested || inner == "" {
		return inner
	}
	return r.Quote(inner)
}

func (r renderer) list(n *ast.List) string {
	const step, deepest = "    ", 6
	outer, gap := r.margin, "\n\n"
	if len(r.margin) < deepest*len(step) {
		r.margin += step
	}
	if n.IsTight {
		gap = "\n"
	}
	var items []string
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if n.IsOrdered() {
			marker = strconv.Itoa(n.Start+len(items)) + ". "
		}
		content, isProse := strings.CutPrefix(r.blocks(item, gap), r.margin)
		if !isProse && content != "" {
			marker += "\n" // Code and quotes must begin a line.
		}
		items = append(items, outer+marker+content)
	}
	return strings.Join(items, gap)
}

func (r renderer) inlines(parent ast.Node) string {
	return r.Join(mapInlines(parent, r.source, r.prose, func(n ast.Node) []string { return []string{r.inline(n)} }))
}

// mapInlines converts a node's children in order. It gives prose each run of text whole, though the parser leaves it in fragments.
func mapInlines[T any](parent ast.Node, source []byte, prose func(string) []T, other func(ast.Node) []T) (parts []T) {
	var run []byte
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		t, isText := n.(*ast.Text)
		if !isText {
			parts = append(append(parts, prose(string(run))...), other(n)...)
			run = nil
			continue
		}
		run = append(run, util.UnescapePunctuations(t.Value(source))...)
		if t.SoftLineBreak() || t.HardLineBreak() {
			run = append(run, '\n')
		}
	}
	return append(parts, prose(string(run))...)
}

func (r renderer) inline(node ast.Node) string {
	switch n := node.(type) {
	case *styled:
		return r.styled(n, n.style)
	case *ast.CodeSpan:
		return r.codeSpan(n)
	case *ast.Link:
		return r.linked(n, n.Destination)
	case *ast.Image:
		return r.linked(n, n.Destination)
	case *ast.AutoLink:
		return r.Text(string(n.Label(r.source)), r.inLink) // Services make a link of a bare address themselves.
	}
	return r.inlines(node)
}

func (r renderer) styled(n ast.Node, s Style) string {
	nested := r.styles&s != 0
	r.styles |= s
	inner := r.inlines(n)
	if nested || isBlank(inner) {
		return inner
	}
	return r.Style(s, inner)
}

func (r renderer) codeSpan(n ast.Node) string {
	s := r.codeOf(n)
	if r.inLink || isBlank(s) {
		return r.Text(s, r.inLink)
	}
	return r.Code(s)
}

// codeOf returns the content of a code span.
func (r renderer) codeOf(n ast.Node) string {
	var code []byte
	for part := n.FirstChild(); part != nil; part = part.NextSibling() {
		code = append(code, part.(*ast.Text).Value(r.source)...)
	}
	if r.inTable {
		code = bytes.ReplaceAll(code, []byte(`\|`), []byte("|"))
	}
	return strings.ReplaceAll(string(code), "\n", " ")
}

// isLinkable reports whether an address is for the web or for mail.
func isLinkable(url string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(url), ":")
	return found && (scheme == "http" || scheme == "https" || scheme == "mailto")
}

// linked makes a link of a web or mail address, and spells any other out: a file's
// path leads nowhere, and a service's own schemes could notify people.
func (r renderer) linked(n ast.Node, destination []byte) string {
	url := string(util.UnescapePunctuations(destination))
	if r.inLink || !isLinkable(url) {
		return spellOut(r.Text(url, r.inLink), r.inlines(n))
	}
	r.inLink = true
	label := r.inlines(n)
	if isBlank(label) {
		label = r.Text(url, true)
	}
	return r.Link(url, label)
}

func spellOut(url, label string) string {
	switch {
	case url == "" || url == label:
		return label
	case isBlank(label):
		return url
	}
	return label + " (" + url + ")"
}
