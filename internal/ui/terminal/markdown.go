package terminal

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/chela-agent/chela/internal/channel/markup"
)

// Markdown renders Markdown as rows that fit the look's width. The only escapes in them are its own styles.
func (l Look) Markdown(markdown string) []string { return page{look: l}.layOut(markdown) }

// Document is [Look.Markdown] for a document, whose paragraphs are filled anew.
func (l Look) Document(markdown string) []string { return page{look: l, refill: true}.layOut(markdown) }

// A page lays out the blocks of a document.
type page struct {
	doc    markup.Document
	look   Look
	refill bool
}

func (p page) layOut(markdown string) []string {
	markdown = Printable(markdown)
	doc, ok := markup.Parse(markdown)
	if !ok {
		return Wrap(markdown, p.look.Width)
	}
	p.doc = doc
	return p.stack(doc.Root, p.look.Width, true)
}

func (p page) inlines(block ast.Node) string { return p.doc.Inline(block, ansiSyntax{look: p.look}) }

// narrowest is the width at which lists and quotes stop indenting.
const narrowest = 12

func (p page) stack(parent ast.Node, width int, spaced bool) (rows []string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if spaced && len(rows) > 0 {
			rows = append(rows, "")
		}
		rows = append(rows, p.rows(n, width)...)
	}
	return rows
}

func (p page) rows(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		if !p.look.Color {
			return Wrap(strings.Repeat("#", n.Level)+" "+p.inlines(n), width)
		}
		return Wrap(p.look.Paint(Bold, p.look.Paint(Underline, p.inlines(n))), width)
	case *ast.ThematicBreak:
		return []string{p.look.Paint(Dim, strings.Repeat("─", min(width, 40)))}
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		code := strings.TrimRight(string(n.Lines().Value(p.doc.Source)), "\n")
		return indent(Wrap(p.look.Paint(Cyan, code), width-2), "  ", "  ")
	case *markup.Table:
		return p.table(n, width)
	case *ast.Blockquote:
		bar := p.look.Paint(Dim, "│") + " "
		return p.inset(n, width, true, bar, bar)
	case *ast.List:
		return p.items(n, width)
	}
	if p.refill {
		return Wrap(strings.ReplaceAll(p.inlines(node), "\n", " "), width)
	}
	return Wrap(p.inlines(node), width)
}

func (p page) items(list *ast.List, width int) (rows []string) {
	for item, number := list.FirstChild(), list.Start; item != nil; item, number = item.NextSibling(), number+1 {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
		}
		if !list.IsTight && len(rows) > 0 {
			rows = append(rows, "")
		}
		rows = append(rows, p.inset(item, width, !list.IsTight, marker, strings.Repeat(" ", Width(marker)))...)
	}
	return rows
}

func (p page) inset(parent ast.Node, width int, spaced bool, first, others string) []string {
	if width-Width(first) < narrowest {
		return append(Wrap(first, width), p.stack(parent, width, spaced)...)
	}
	rows := p.stack(parent, width-Width(first), spaced)
	if len(rows) == 0 {
		rows = []string{""}
	}
	return indent(rows, first, others)
}

// table wraps the cells in their columns or, where those would be too narrow, lists each row's cells under their headings.
func (p page) table(t *markup.Table, width int) (rows []string) {
	cells := p.doc.Cells(t, ansiSyntax{look: p.look})
	var widths []int
	for _, row := range cells {
		for i := range row {
			if i == len(widths) {
				widths = append(widths, 2)
			}
			row[i] = strings.ReplaceAll(row[i], "\t", " ")
			widths[i] = max(widths[i], Width(row[i]))
		}
	}
	if !squeeze(widths, width) {
		return p.records(cells, width)
	}
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = p.look.Paint(Dim, strings.Repeat("─", w))
	}
	for i, heading := range cells[0] {
		cells[0][i] = p.look.Paint(Bold, heading)
	}
	for _, row := range slices.Insert(cells, 1, rules) {
		rows = append(rows, sideBySide(row, widths)...)
	}
	return rows
}

const gutter = "  "

// squeeze narrows the widest columns until all fit, and reports whether they are still fit to read.
func squeeze(widths []int, room int) bool {
	const narrowestColumn = 22
	excess := len(gutter)*(len(widths)-1) - room
	for _, w := range widths {
		excess += w
	}
	for ; excess > 0; excess-- {
		widest := slices.Index(widths, slices.Max(widths))
		widths[widest]--
		if widths[widest] < narrowestColumn {
			return false
		}
	}
	return true
}

func sideBySide(cells []string, widths []int) (rows []string) {
	start := 0
	for i, cell := range cells {
		for j, part := range Wrap(cell, widths[i]) {
			if j == len(rows) {
				rows = append(rows, "")
			}
			rows[j] = strings.TrimRight(rows[j]+strings.Repeat(" ", max(0, start-Width(rows[j])))+part, " ")
		}
		start += widths[i] + len(gutter)
	}
	return rows
}

func (p page) records(cells [][]string, width int) (rows []string) {
	if len(cells) == 1 {
		return Wrap(strings.Join(cells[0], gutter), width)
	}
	for _, record := range cells[1:] {
		if len(rows) > 0 {
			rows = append(rows, "")
		}
		for i, cell := range record {
			if i < len(cells[0]) && cells[0][i] != "" {
				cell = p.look.Paint(Dim, cells[0][i]+":") + " " + cell
			}
			rows = append(rows, indent(Wrap(cell, width-2), "", "  ")...)
		}
	}
	return rows
}

// ansiSyntax marks up text with a terminal's styles. Without colour, code keeps its backquotes.
type ansiSyntax struct {
	markup.Plain
	look Look
}

func (s ansiSyntax) Style(style markup.Style, inner string) string {
	switch style {
	case markup.Bold:
		return s.look.Paint(Bold, inner)
	case markup.Italic:
		return s.look.Paint(Italic, inner)
	}
	return s.look.Paint(Struck, inner)
}

func (s ansiSyntax) Code(code string) string {
	if !s.look.Color {
		return "`" + code + "`"
	}
	return s.look.Paint(Cyan, code)
}
