package markup

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// longestParsed is far more than a message holds. Longer Markdown is shown as
// written, since parsing can take quadratic time.
const longestParsed = 64 << 10

// A Document is parsed Markdown, for a caller that lays out the blocks itself. Its tree has goldmark's nodes, and [Table].
type Document struct {
	Root   ast.Node
	Source []byte
}

// Parse reads Markdown as chats write it. It reports false for text that is too long to parse.
func Parse(markdown string) (doc Document, ok bool) {
	if len(markdown) > longestParsed {
		return Document{}, false
	}
	source := []byte(markdown)
	return Document{Root: chatParser().Parse(text.NewReader(source)), Source: source}, true
}

// Inline renders the content of a paragraph or a heading.
func (d Document) Inline(block ast.Node, syntax Syntax) string {
	return renderer{Syntax: syntax, source: d.Source}.inlines(block)
}

// Cells renders the cells of a table, row by row.
func (d Document) Cells(t *Table, syntax Syntax) (rows [][]string) {
	r := renderer{Syntax: syntax, source: d.Source, inTable: true}
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, r.inlines(cell))
		}
		rows = append(rows, cells)
	}
	return rows
}

// Settled returns the length of the blocks at the start of growing Markdown
// that nothing added to it can change. They end before a blank line and an unindented one.
func Settled(markdown string) (length int) {
	o := newOutline(markdown, func(string) bool { return true })
	for i := 1; i < len(o.lines)-1; i++ {
		content := o.line(i)
		if o.lines[i].boundary == betweenBlocks && isBlank(o.line(i-1)) && !isBlank(content) && indent(content) == 0 {
			length = o.lines[i].start
		}
	}
	return length
}
