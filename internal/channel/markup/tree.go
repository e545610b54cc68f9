package markup

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

// deepestNode bounds a tree's depth. What lies below it is given as text, side by side.
const deepestNode = 24

// A Node is a piece of parsed Markdown, for a reader that builds its own elements. It holds no markup.
type Node struct {
	// Tag is the name of the HTML element that the node stands for. It is "task" for a list item's box, and "" for text.
	Tag string `json:"tag,omitempty"`
	// Text is the content of text, of code and of a pre.
	Text string `json:"text,omitempty"`
	// Href is a link's address, which is for the web or for mail.
	Href     string `json:"href,omitempty"`
	Language string `json:"language,omitempty"` // of a pre
	Start    int    `json:"start,omitempty"`    // of an ol
	Checked  bool   `json:"checked,omitempty"`  // of a task
	Children []Node `json:"children,omitempty"`
}

// Tree returns the blocks of some Markdown. A picture becomes a link, a bare web address does too, and HTML stays text.
func Tree(markdown string) []Node {
	markdown = normalize(markdown)
	doc, ok := Parse(markdown)
	if !ok {
		return []Node{{Tag: "p", Children: []Node{{Text: markdown}}}}
	}
	return treeBuilder{renderer: renderer{Syntax: Plain{}, source: doc.Source}}.blocks(doc.Root)
}

// A treeBuilder is copied on the way down, as its renderer is. That gives the text of what is not taken apart.
type treeBuilder struct {
	renderer renderer
	depth    int
}

func (b treeBuilder) blocks(parent ast.Node) (nodes []Node) {
	b.depth++
	if b.depth > deepestNode {
		return []Node{{Text: b.renderer.blocks(parent, "\n")}}
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		nodes = append(nodes, b.block(n))
	}
	return nodes
}

func (b treeBuilder) block(node ast.Node) Node {
	source := b.renderer.source
	code := func() string { return strings.TrimRight(string(node.Lines().Value(source)), "\n") }
	switch n := node.(type) {
	case *ast.Heading:
		return Node{Tag: "h" + string(rune('0'+n.Level)), Children: b.inlines(n)}
	case *ast.ThematicBreak:
		return Node{Tag: "hr"}
	case *ast.FencedCodeBlock:
		return Node{Tag: "pre", Text: code(), Language: string(n.Language(source))}
	case *ast.CodeBlock:
		return Node{Tag: "pre", Text: code()}
	case *Table:
		return b.table(n)
	case *ast.Blockquote:
		return Node{Tag: "blockquote", Children: b.blocks(n)}
	case *ast.List:
		if n.IsOrdered() {
			return Node{Tag: "ol", Start: n.Start, Children: b.blocks(n)}
		}
		return Node{Tag: "ul", Children: b.blocks(n)}
	case *ast.ListItem:
		return withTask(Node{Tag: "li", Children: b.blocks(n)})
	}
	return Node{Tag: "p", Children: b.inlines(node)}
}

// withTask turns the [ ] or [x] with which a list's item starts into a box.
func withTask(item Node) Node {
	if len(item.Children) == 0 || item.Children[0].Tag != "p" || len(item.Children[0].Children) == 0 {
		return item
	}
	paragraph := &item.Children[0]
	first := paragraph.Children[0]
	for _, box := range []string{"[ ] ", "[x] ", "[X] "} {
		rest, found := strings.CutPrefix(first.Text, box)
		if found && first.Tag == "" {
			paragraph.Children = append([]Node{{Tag: "task", Checked: box != "[ ] "}, {Text: rest}}, paragraph.Children[1:]...)
		}
	}
	return item
}

func (b treeBuilder) table(t *Table) Node {
	b.renderer.inTable = true
	table, tag := Node{Tag: "table"}, "th"
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []Node
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, Node{Tag: tag, Children: b.inlines(cell)})
		}
		table.Children, tag = append(table.Children, Node{Tag: "tr", Children: cells}), "td"
	}
	return table
}

func (b treeBuilder) inlines(parent ast.Node) []Node {
	b.depth++
	if b.depth > deepestNode {
		return []Node{{Text: b.renderer.inlines(parent)}}
	}
	return mapInlines(parent, b.renderer.source, b.prose, b.inline)
}

func (b treeBuilder) inline(node ast.Node) []Node {
	source := b.renderer.source
	switch n := node.(type) {
	case *styled:
		tags := map[Style]string{Bold: "strong", Italic: "em", Struck: "del"}
		return []Node{{Tag: tags[n.style], Children: b.inlines(n)}}
	case *ast.CodeSpan:
		return []Node{{Tag: "code", Text: b.renderer.codeOf(n)}}
	case *ast.Link:
		return b.link(n, n.Destination)
	case *ast.Image:
		return b.link(n, n.Destination)
	case *ast.AutoLink:
		url := string(n.URL(source))
		if n.AutoLinkType == ast.AutoLinkEmail && !bytes.HasPrefix(n.Label(source), []byte("mailto:")) {
			url = "mailto:" + url
		}
		label := []Node{{Text: string(n.Label(source))}}
		if b.renderer.inLink || !isLinkable(url) {
			return label
		}
		return []Node{{Tag: "a", Href: url, Children: label}}
	}
	return b.inlines(node)
}

// link spells out an address that is not for the web or for mail.
func (b treeBuilder) link(n ast.Node, destination []byte) []Node {
	url := string(util.UnescapePunctuations(destination))
	nested := b.renderer.inLink
	b.renderer.inLink = true
	label := b.inlines(n)
	switch {
	case len(label) == 0:
		label = []Node{{Text: url}}
	case url != "" && (nested || !isLinkable(url)):
		label = append(label, Node{Text: " (" + url + ")"})
	}
	if nested || !isLinkable(url) {
		return label
	}
	return []Node{{Tag: "a", Href: url, Children: label}}
}

// prose makes a link of each bare web address in a run of text.
func (b treeBuilder) prose(text string) (nodes []Node) {
	at, done := 0, 0
	for !b.renderer.inLink {
		found := strings.Index(text[at:], "http")
		if found < 0 {
			break
		}
		at += found
		url := addressAt(text[at:])
		if url == "" {
			at += len("http")
			continue
		}
		if at > done {
			nodes = append(nodes, Node{Text: text[done:at]})
		}
		nodes = append(nodes, Node{Tag: "a", Href: url, Children: []Node{{Text: url}}})
		at += len(url)
		done = at
	}
	if done < len(text) {
		nodes = append(nodes, Node{Text: text[done:]})
	}
	return nodes
}

// addressAt returns the web address with which a text starts, or "". The punctuation of the sentence round it is no part of it.
func addressAt(text string) string {
	if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
		return ""
	}
	depth := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0 || unicode.IsSpace(r) || strings.ContainsRune(`<>"`, r) || r > unicode.MaxASCII && unicode.IsPunct(r)
	})
	if end >= 0 {
		text = text[:end]
	}
	url := strings.TrimRight(text, ".,:;!?'*_~")
	if strings.HasSuffix(url, "://") {
		return ""
	}
	return url
}
