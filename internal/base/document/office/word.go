package office

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// maxSpan is the most columns that a cell of Word's can span.
const maxSpan = 64

// A wordPart converts one part of a Word file: its body, its footnotes, a header.
type wordPart struct {
	drawings
	styles    wordStyles
	numbering *numbering
}

func openWord(a *archive, main string, root *node) content.Document {
	related := a.relations(main)
	body := wordPart{drawings{a, related}, readStyles(a.tree(related.ofType("styles"))), readNumbering(a.tree(related.ofType("numbering")))}
	text := body.blocks(root)

	var margins []string
	var notes strings.Builder
	for _, r := range related {
		part := body
		switch r.kind {
		case "header", "footer":
			part.related = a.relations(r.target)
			if line := whitespace.Collapse(part.blocks(a.tree(r.target))); line != "" {
				margins = append(margins, fmt.Sprintf("[page %s: %s]\n", r.kind, line))
			}
		case "footnotes", "endnotes", "comments":
			part.related = a.relations(r.target)
			part.writeNotes(&notes, a.tree(r.target))
		}
	}
	slices.Sort(margins)
	slices.Reverse(margins) // Headers come first.
	return content.Lines("Word document", strings.Join(slices.Compact(margins), "")+text+notes.String())
}

// noteLabels has the prefix of each kind of note's label.
var noteLabels = map[string]string{"footnote": "", "endnote": "e", "comment": "c"}

func noteLabel(kind string, n *node) string { return "[^" + noteLabels[kind] + n.attr("id") + "]" }

func (w wordPart) writeNotes(out *strings.Builder, root *node) {
	for _, note := range root.children {
		text := whitespace.Collapse(w.blocks(note))
		if text == "" {
			continue
		}
		if note.name == "comment" {
			text = fmt.Sprintf("comment by %s: %s", cmp.Or(note.attr("author"), "someone"), text)
		}
		fmt.Fprintf(out, "%s: %s\n", noteLabel(note.name, note), text)
	}
}

// blocks converts the paragraphs and tables below n, a paragraph to a line.
func (w wordPart) blocks(n *node) string {
	var text strings.Builder
	for _, c := range n.children {
		switch c.name {
		case "p":
			text.WriteString(w.paragraph(c))
		case "tbl":
			text.WriteString("\n" + w.table(c) + "\n")
		case "altChunk":
			text.WriteString("[an embedded document, which is not shown]\n")
		case "Fallback": // It repeats the choice before it.
		default:
			text.WriteString(w.blocks(c))
		}
	}
	return text.String()
}

func (w wordPart) paragraph(p *node) string {
	properties := p.child("pPr")
	style := w.styles.resolve(properties)
	label := w.numbering.next(style.list, style.listLevel)
	text := strings.TrimSpace(w.inline(p))
	switch {
	case text == "":
		return ""
	case style.heading > 0:
		return "\n" + strings.Repeat("#", min(style.heading, 6)) + " " + strings.TrimLeft(label, " -") + text + "\n"
	}
	return label + text + "\n"
}

func (w wordPart) inline(n *node) string {
	var text strings.Builder
	for _, c := range n.children {
		text.WriteString(w.inlineElement(c))
	}
	return text.String()
}

func (w wordPart) inlineElement(n *node) string {
	switch n.name {
	case "t", "delText":
		return n.text()
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "sym":
		return map[string]string{"F0FE": "☒", "F0FD": "☒", "F0A8": "☐", "F06F": "☐", "F0FC": "✓"}[n.attr("char")]
	case "checkBox":
		if n.child("checked").isOn() || !n.child("checked").exists() && n.child("default").isOn() {
			return "☒"
		}
		return "☐"
	case "r":
		if n.child("rPr", "strike").isOn() || n.child("rPr", "dstrike").isOn() {
			return enclose("~~", w.inline(n), "~~")
		}
	case "del":
		return enclose("[deleted: ", w.inline(n), "]")
	case "ins":
		return enclose("[inserted: ", w.inline(n), "]")
	case "hyperlink":
		return link(w.inline(n), w.related.withID(n.relationID()))
	case "footnoteReference", "endnoteReference", "commentReference":
		return noteLabel(strings.TrimSuffix(n.name, "Reference"), n)
	case "drawing", "pict", "object":
		return w.drawing(n)
	case "num", "sub", "sup", "den", "rad": // parts of an equation
		return enclose(map[string]string{"sub": "_", "sup": "^", "den": "/", "rad": "√"}[n.name]+"(", w.inline(n), ")")
	case "pPr", "rPr", "sdtPr", "moveFrom", "Fallback", "rt":
		return ""
	}
	return w.inline(n)
}

func (w wordPart) drawing(n *node) string {
	var text strings.Builder
	for box := range n.all("txbxContent") {
		text.WriteString(w.blocks(box))
	}
	text.WriteString(w.graphic(n))
	if text.Len() > 0 {
		return "\n" + text.String()
	}
	if n.first("blip").exists() || n.first("imagedata").exists() {
		return pictureMark(n.first("docPr").attr("descr"))
	}
	return ""
}

func (w wordPart) table(table *node) string {
	var rows [][]string
	for row := range table.all("tr") {
		cells := emptyCells(row.child("trPr", "gridBefore").number("val", 0))
		for cell := range row.all("tc") {
			cells = append(cells, w.blocks(cell))
			cells = append(cells, emptyCells(cell.child("tcPr", "gridSpan").number("val", 1)-1)...)
		}
		rows = append(rows, cells)
	}
	return content.Table(rows)
}

func emptyCells(count int) []string { return make([]string, min(max(count, 0), maxSpan)) }

func enclose(before, text, after string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return before + text + after
}

func link(text, address string) string {
	if address == "" || strings.HasPrefix(address, "#") || strings.TrimPrefix(address, "mailto:") == text {
		return text
	}
	return enclose("[", text, "]("+address+")")
}
