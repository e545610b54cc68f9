// Package content is the form in which the readers of each format hand a document over to be paged.
package content

import (
	"image"
	"strings"
)

// A Document is a sequence of parts, each of which is made only if it is asked for.
type Document struct {
	Kind  string // as in "PDF"
	Unit  string // what a part is: "page", "slide" or "line"
	Count int
	// Part returns a part, counted from 1.
	Part func(number int) (Part, error)
	// Preamble, if not nil, returns what a reader who starts at the given part needs to know first.
	Preamble func(first int) (string, error)
}

// A Part is a page, a slide or a line.
type Part struct {
	Text string // It ends in a newline, unless it is empty.
	// Draw is set if the text does not do the part justice.
	Draw func() (image.Image, error)
	// HasFigures says that the part would be drawn if it were asked for alone.
	HasFigures bool
	// Pause ends the excerpt after this part, as the next would be slow to come.
	Pause bool
}

// Lines returns a document whose parts are the lines of a text.
func Lines(kind, text string) Document {
	var lines []string
	text = strings.Trim(text, "\n")
	if text != "" {
		lines = strings.Split(text, "\n")
	}
	part := func(number int) (Part, error) { return Part{Text: lines[number-1] + "\n"}, nil }
	return Document{Kind: kind, Unit: "line", Count: len(lines), Part: part}
}

// Row returns a line of a Markdown table.
func Row(cells []string) string {
	var row strings.Builder
	for _, cell := range cells {
		row.WriteString("| ")
		cell = strings.ReplaceAll(strings.TrimSpace(cell), "|", `\|`)
		if cell != "" {
			row.WriteString(strings.Join(strings.FieldsFunc(cell, isLineEnd), "<br>") + " ")
		}
	}
	return row.String() + "|\n"
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// Table returns a Markdown table, whose first row is the header.
func Table(rows [][]string) string {
	var table strings.Builder
	for i, cells := range rows {
		table.WriteString(Row(cells))
		if i == 0 && len(rows) > 1 {
			table.WriteString(strings.Repeat("|-", len(cells)) + "|\n")
		}
	}
	return table.String()
}
