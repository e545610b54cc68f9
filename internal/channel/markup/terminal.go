package markup

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/chela-agent/chela/internal/ui/terminal"
)

// Terminal renders Markdown as rows that fit the look's width. The only escapes in them are its own styles.
func Terminal(markdown string, look terminal.Look) []string { return page{look: look}.layOut(markdown) }

// TerminalPage is [Terminal] for a document, whose paragraphs are filled anew.
func TerminalPage(markdown string, look terminal.Look) []string {
	return page{look: look, refill: true}.layOut(markdown)
}

func (p page) layOut(markdown string) []string {
	markdown = terminal.Printable(markdown)
	if len(markdown) > longestParsed {
		return terminal.Wrap(markdown, p.look.Width)
	}
	p.renderer = renderer{dialect: screen{Look: p.look}, source: []byte(markdown)}
	return p.stack(chatParser().Parse(text.NewReader(p.source)), p.look.Width, true)
}

// Settled returns the length of the blocks at the start of growing Markdown
// that nothing added to it can change. They end before a blank line and an unindented one.
func Settled(markdown string) (length int) {
	o := newOutline(markdown, func(string) bool { return true })
	for i := 1; i < len(o.lines)-1; i++ {
		content := o.line(i)
		if o.lines[i].seam == betweenBlocks && isBlank(o.line(i-1)) && !isBlank(content) && indent(content) == 0 {
			length = o.lines[i].start
		}
	}
	return length
}

// A page lays out blocks, and leaves what is inside a line to its renderer.
type page struct {
	renderer
	look   terminal.Look
	refill bool
}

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
			return terminal.Wrap(strings.Repeat("#", n.Level)+" "+p.inlines(n), width)
		}
		return terminal.Wrap(p.look.Paint(terminal.Bold, p.look.Paint(terminal.Underline, p.inlines(n))), width)
	case *ast.ThematicBreak:
		return []string{p.look.Paint(terminal.Dim, strings.Repeat("─", min(width, 40)))}
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		code := strings.TrimRight(string(n.Lines().Value(p.source)), "\n")
		return terminal.Indent(terminal.Wrap(p.look.Paint(terminal.Cyan, code), width-2), "  ", "  ")
	case *table:
		return p.table(n, width)
	case *ast.Blockquote:
		bar := p.look.Paint(terminal.Dim, "│") + " "
		return p.inset(n, width, true, bar, bar)
	case *ast.List:
		return p.items(n, width)
	}
	if p.refill {
		return terminal.Wrap(strings.ReplaceAll(p.inlines(node), "\n", " "), width)
	}
	return terminal.Wrap(p.inlines(node), width)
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
		rows = append(rows, p.inset(item, width, !list.IsTight, marker, strings.Repeat(" ", terminal.Width(marker)))...)
	}
	return rows
}

func (p page) inset(parent ast.Node, width int, spaced bool, first, others string) []string {
	if width-terminal.Width(first) < narrowest {
		return append(terminal.Wrap(first, width), p.stack(parent, width, spaced)...)
	}
	rows := p.stack(parent, width-terminal.Width(first), spaced)
	if len(rows) == 0 {
		rows = []string{""}
	}
	return terminal.Indent(rows, first, others)
}

// table wraps the cells in their columns or, where those would be too narrow, lists each row's cells under their headings.
func (p page) table(t *table, width int) (rows []string) {
	p.inTable = true
	var cells [][]string
	var widths []int
	for row := t.FirstChild(); row != nil; row = row.NextSibling() {
		var texts []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			i, content := len(texts), strings.ReplaceAll(p.inlines(cell), "\t", " ")
			if texts = append(texts, content); i == len(widths) {
				widths = append(widths, 2)
			}
			widths[i] = max(widths[i], terminal.Width(content))
		}
		cells = append(cells, texts)
	}
	if !squeeze(widths, width) {
		return p.records(cells, width)
	}
	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = p.look.Paint(terminal.Dim, strings.Repeat("─", w))
	}
	for i, heading := range cells[0] {
		cells[0][i] = p.look.Paint(terminal.Bold, heading)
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
		if widths[widest]--; widths[widest] < narrowestColumn {
			return false
		}
	}
	return true
}

func sideBySide(cells []string, widths []int) (rows []string) {
	start := 0
	for i, cell := range cells {
		for j, part := range terminal.Wrap(cell, widths[i]) {
			if j == len(rows) {
				rows = append(rows, "")
			}
			rows[j] = strings.TrimRight(rows[j]+strings.Repeat(" ", max(0, start-terminal.Width(rows[j])))+part, " ")
		}
		start += widths[i] + len(gutter)
	}
	return rows
}

func (p page) records(cells [][]string, width int) (rows []string) {
	if len(cells) == 1 {
		return terminal.Wrap(strings.Join(cells[0], gutter), width)
	}
	for _, record := range cells[1:] {
		if len(rows) > 0 {
			rows = append(rows, "")
		}
		for i, cell := range record {
			if i < len(cells[0]) && cells[0][i] != "" {
				cell = p.look.Paint(terminal.Dim, cells[0][i]+":") + " " + cell
			}
			rows = append(rows, terminal.Indent(terminal.Wrap(cell, width-2), "", "  ")...)
		}
	}
	return rows
}

// screen is the dialect of a terminal. Without colour, code keeps its backquotes.
type screen struct {
	bare
	terminal.Look
}

func (s screen) style(kind style, inner string) string {
	return s.Paint(map[style]terminal.Style{bold: terminal.Bold, italic: terminal.Italic, struck: terminal.Struck}[kind], inner)
}

func (s screen) code(code string) string {
	if !s.Color {
		return "`" + code + "`"
	}
	return s.Paint(terminal.Cyan, code)
}
