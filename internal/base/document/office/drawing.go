package office

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// drawings converts DrawingML, in which all three programs keep charts and diagrams, and PowerPoint its text.
type drawings struct {
	*archive
	related relations
}

func pictureMark(description string) string {
	return "[picture" + enclose(": ", whitespace.Collapse(description), "") + "]"
}

// graphic returns the data of the chart, or the text of the diagram, that n shows.
func (d drawings) graphic(n *node) string {
	if chart := n.first("chart"); chart.exists() {
		return chartTable(d.tree(d.related.withID(chart.relationID())))
	}
	var text strings.Builder
	for p := range d.tree(d.related.withID(n.first("relIds").attr("dm"))).all("p") {
		text.WriteString(enclose("- ", whitespace.Collapse(p.textOf("t", "")), "\n"))
	}
	return text.String()
}

// chartTable has a row for each category and a column for each series, from the values that the chart keeps with it.
func chartTable(chart *node) string {
	const maxPoints = 500
	rows := [][]string{{""}}
	set := func(row, column int, value string) {
		for len(rows) <= row {
			rows = append(rows, []string{""})
		}
		rows[row] = append(rows[row], make([]string, max(column+1-len(rows[row]), 0))...)
		rows[row][column] = cmp.Or(rows[row][column], value)
	}
	note := ""
	for series := range chart.all("ser") {
		column := len(rows[0])
		set(0, column, series.child("tx").textOf("v", " "))
		for _, data := range series.children {
			target, isData := map[string]int{"cat": 0, "xVal": 0, "val": column, "yVal": column}[data.name]
			format := parseFormat(data.first("formatCode").text())
			for point := range data.all("pt") {
				index := point.number("idx", 0)
				if index >= maxPoints {
					note = fmt.Sprintf(", its first %d points", maxPoints)
				} else if isData && index >= 0 {
					set(index+1, target, format.apply(point.child("v").text(), false))
				}
			}
		}
	}
	title := enclose(": ", whitespace.Collapse(chart.child("chart", "title").textOf("t", "")), "")
	return "[chart" + title + note + "]\n" + content.Table(rows)
}

// paragraphs converts a text body. With bullets, its paragraphs are a list unless they say otherwise.
func (d drawings) paragraphs(body *node, bullets bool) string {
	var text strings.Builder
	number := 0
	for p := range body.all("p") {
		line := strings.TrimSpace(d.runs(p))
		if line == "" {
			continue
		}
		properties := p.child("pPr")
		indent := strings.Repeat("  ", min(max(properties.number("lvl", 0), 0), listLevels))
		switch numbered := properties.child("buAutoNum"); {
		case numbered.exists() && indent == "":
			line = strconv.Itoa(number+numbered.number("startAt", 1)) + ". " + line
			number++
		case numbered.exists() || properties.child("buChar").exists() || bullets && !properties.child("buNone").exists():
			line = "- " + line
		}
		text.WriteString(indent + line + "\n")
	}
	return text.String()
}

func (d drawings) runs(p *node) string {
	var text strings.Builder
	for _, run := range p.children {
		switch run.name {
		case "br":
			text.WriteString("\n")
		case "AlternateContent":
			text.WriteString(run.child("Choice").textOf("t", ""))
		default:
			text.WriteString(link(run.textOf("t", ""), d.address(run.child("rPr", "hlinkClick"))))
		}
	}
	return text.String()
}

// address returns where a link leads, unless that is another slide.
func (d drawings) address(click *node) string {
	if !click.exists() || click.attr("action") != "" {
		return ""
	}
	return d.related.withID(click.relationID())
}

func (d drawings) table(table *node) string {
	var rows [][]string
	for row := range table.all("tr") {
		var cells []string
		for cell := range row.all("tc") {
			cells = append(cells, d.paragraphs(cell, false))
		}
		rows = append(rows, cells)
	}
	return content.Table(rows)
}
