package readable

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxSpan bounds the empty cells that spanning cells add, across and down.
const maxSpan = 12

// table writes a row to a line. One that only lays the page out is read cell by cell.
func (w *writer) table(n *html.Node) {
	rows := outermost(n, tagged(atom.Tr))
	if w.oneLine || len(rows) < 2 || len(outermost(n, isLayout)) > 0 {
		w.children(n)
		return
	}
	for _, caption := range outermost(n, tagged(atom.Caption)) {
		w.node(caption)
	}
	var covered [maxSpan]int
	for i, row := range rows {
		w.separate(1)
		w.write("|")
		columns := w.row(row, &covered)
		if i == 0 && w.markdown {
			w.separate(1)
			w.write("|" + strings.Repeat("---|", columns))
		}
	}
}

// row keeps each cell in its column. Covered counts, for each column, the rows
// that a cell from above still spans.
func (w *writer) row(row *html.Node, covered *[maxSpan]int) (columns int) {
	endCell := func() {
		w.space = true
		w.write("|")
		columns++
	}
	for _, cell := range outermost(row, isCell) {
		for columns < len(covered) && covered[columns] > 0 {
			endCell()
		}
		for part := range cell.Descendants() {
			if part.Type == html.TextNode {
				part.Data = strings.ReplaceAll(part.Data, "|", `\|`)
			}
		}
		w.space = true
		w.inLine(cell, "", "")
		for range min(span(cell, "colspan"), maxSpan) {
			if columns < len(covered) {
				covered[columns] = span(cell, "rowspan")
			}
			endCell()
		}
	}
	for i := range covered {
		covered[i]--
	}
	return columns
}

func span(cell *html.Node, key string) int {
	value, _ := attribute(cell, key)
	n, _ := strconv.Atoi(value)
	return max(n, 1)
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

func isLayout(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Table, atom.Pre, atom.Blockquote, atom.H1, atom.H2, atom.H3:
		return true
	}
	return false
}
