package office

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// maxRepeats bounds the text, in bytes, that the repeat counts of one OpenDocument file may add.
const maxRepeats = 8 << 20

// An odf converts an OpenDocument text, spreadsheet or presentation, which share their elements.
type odf struct {
	*archive
	isSheet  bool
	repeated int
}

func openDocument(a *archive) content.Document {
	if a.tree("META-INF/manifest.xml").first("encryption-data").exists() {
		a.fail(errEncrypted)
	}
	body := a.tree("content.xml").child("body")
	o := &odf{archive: a, isSheet: body.child("spreadsheet").exists()}
	slides := slices.Collect(body.child("presentation").all("page"))
	if len(slides) == 0 {
		return content.Lines("OpenDocument file", o.blocks(body, ""))
	}
	part := func(number int) (content.Part, error) {
		return content.Part{Text: fmt.Sprintf("--- slide %d ---\n%s", number, o.blocks(slides[number-1], ""))}, a.err
	}
	return content.Document{Kind: "OpenDocument presentation", Unit: "slide", Count: len(slides), Part: part}
}

// blocks converts the paragraphs, lists and tables below n. Inside a list, each paragraph starts with bullet.
func (o *odf) blocks(n *node, bullet string) string {
	var text strings.Builder
	for _, c := range n.children {
		switch c.name {
		case "p":
			text.WriteString(enclose(bullet, strings.TrimSpace(o.inline(c)), "\n"))
		case "h":
			level := min(max(c.number("outline-level", 1), 1), 6)
			text.WriteString(enclose("\n"+strings.Repeat("#", level)+" ", whitespace.Collapse(o.inline(c)), "\n"))
		case "list":
			text.WriteString(o.blocks(c, cmp.Or(enclose("  ", bullet, ""), "- ")))
		case "table":
			text.WriteString("\n" + o.table(c) + "\n")
		case "notes":
			text.WriteString(enclose("[speaker's notes: ", whitespace.Collapse(o.blocks(c, "")), "]\n"))
		case "annotation":
			text.WriteString(enclose("[comment: ", whitespace.Collapse(o.blocks(c, "")), "]\n"))
		case "image":
			text.WriteString(pictureMark(n.child("desc").text()) + "\n")
		case "tracked-changes":
		default:
			text.WriteString(o.blocks(c, bullet))
		}
	}
	return text.String()
}

func (o *odf) inline(n *node) string {
	var text strings.Builder
	for _, c := range n.children {
		switch c.name {
		case "":
			text.WriteString(strings.ReplaceAll(c.data, "\n", " "))
		case "s":
			text.WriteString(" ")
		case "tab":
			text.WriteString("\t")
		case "line-break":
			text.WriteString("\n")
		case "a":
			text.WriteString(link(o.inline(c), c.attr("href")))
		case "note", "annotation":
			text.WriteString(enclose(" [note: ", whitespace.Collapse(o.blocks(c, "")), "]"))
		case "frame", "custom-shape":
			text.WriteString(enclose("\n", o.blocks(c, ""), ""))
		default:
			text.WriteString(o.inline(c))
		}
	}
	return text.String()
}

func (o *odf) table(table *node) string {
	var rows [][]string
	var sheet strings.Builder
	number := 1
	for row := range table.all("table-row") {
		cells, count := o.cells(row), max(row.number("number-rows-repeated", 1), 1)
		line := content.Row(cells)
		for i := 0; len(cells) > 0 && i < count && (i == 0 || o.mayRepeat(len(line))); i++ {
			if o.isSheet {
				fmt.Fprintf(&sheet, "%d %s", number+i, line)
			} else {
				rows = append(rows, cells)
			}
		}
		number += count
	}
	if o.isSheet {
		return fmt.Sprintf("## Sheet %q (each row starts with its number, then column A)\n%s", table.attr("name"), &sheet)
	}
	return content.Table(rows)
}

// cells leaves out the empty ones at the end, which a spreadsheet repeats up to its last column.
func (o *odf) cells(row *node) (cells []string) {
	empty := 0
	for _, cell := range row.children {
		if !strings.HasSuffix(cell.name, "table-cell") {
			continue
		}
		value, count := o.cellValue(cell), min(max(cell.number("number-columns-repeated", 1), 1), maxRepeats)
		if value == "" {
			empty += count
			continue
		}
		if !o.mayRepeat(empty + (count-1)*len(value)) {
			return nil
		}
		cells, empty = append(append(cells, make([]string, empty)...), slices.Repeat([]string{value}, count)...), 0
	}
	return cells
}

// cellValue prefers the stored date or number to the text, whose form depends on the author's locale.
func (o *odf) cellValue(cell *node) string {
	switch cell.attr("value-type") {
	case "date":
		return strings.Replace(cell.attr("date-value"), "T", " ", 1)
	case "float", "currency", "percentage":
		format := numberFormat{currency: cell.attr("currency"), percent: cell.attr("value-type") == "percentage"}
		return format.apply(cell.attr("value"), false)
	}
	return strings.TrimSpace(o.blocks(cell, ""))
}

func (o *odf) mayRepeat(size int) bool {
	o.repeated += size
	if o.repeated > maxRepeats {
		o.fail(errExpands)
	}
	return o.err == nil
}
