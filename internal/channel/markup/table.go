package markup

import (
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"golang.org/x/text/width"
)

// widestColumn bounds padding, so that one long cell does not swell every row.
const widestColumn = 40

// A Table is a node whose children are its rows. Their children are the cells.
type Table struct {
	ast.TextBlock
	start, stop int // in the source, without the margin of its first line
}

// FenceTables turns each table into aligned text in a code fence, and leaves the rest as it is.
// It is for a service that shows Markdown, but has no tables.
func FenceTables(markdown string) string {
	if !isRow(markdown) {
		return markdown
	}
	doc, ok := Parse(markdown)
	if !ok {
		return markdown
	}
	var out strings.Builder
	done := 0
	_ = ast.Walk(doc.Root, func(n ast.Node, entering bool) (ast.WalkStatus, error) { // The walker returns no error.
		if t, isTable := n.(*Table); isTable && entering {
			rows := strings.ReplaceAll(alignColumns(doc.Cells(t, Plain{})), "``", "`\u200b`\u200b")
			margin := marginBefore(markdown[:t.start])
			out.WriteString(markdown[done:t.start])
			out.WriteString(strings.ReplaceAll("```\n"+rows+"\n```", "\n", "\n"+margin))
			done = t.stop
		}
		return ast.WalkContinue, nil
	})
	return out.String() + markdown[done:]
}

// marginBefore returns what keeps a further line inside the quotes and lists that the last line of text has opened.
func marginBefore(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '>' {
			return r
		}
		return ' '
	}, text[strings.LastIndexByte(text, '\n')+1:])
}

func isRow(line string) bool { return strings.Contains(line, "|") }

func startsTable(header, rule string) bool {
	return isRow(header) && isRow(rule) && strings.Contains(rule, "-") && strings.Trim(rule, "|:- \t\r\n") == ""
}

// tableFinder takes the tables out of a paragraph.
type tableFinder struct{}

func (tableFinder) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	lines := paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	line := func(i int) string { return string(lines[i].Value(reader.Source())) }
	parent, taken := paragraph.Parent(), 0
	for i := 0; i+1 < len(lines); i++ {
		if !startsTable(line(i), line(i+1)) {
			continue
		}
		if i > taken {
			parent.InsertBefore(parent, paragraph, textBlock(reader.Source(), lines[taken:i]...))
		}
		t := &Table{}
		t.AppendChild(t, tableRow(lines[i], reader.Source()))
		for taken = i + 2; taken < len(lines) && isRow(line(taken)); taken++ {
			t.AppendChild(t, tableRow(lines[taken], reader.Source()))
		}
		t.start, t.stop = lines[i].Start, lines[taken-1].TrimRightSpace(reader.Source()).Stop
		parent.InsertBefore(parent, paragraph, t)
		i = taken - 1
	}
	paragraph.Lines().SetSliced(taken, len(lines))
	if taken == len(lines) {
		parent.RemoveChild(parent, paragraph)
	}
}

func tableRow(line text.Segment, source []byte) ast.Node {
	line = line.TrimLeftSpace(source)
	line = line.TrimRightSpace(source)
	row, start := ast.NewTextBlock(), line.Start
	for i := start; i < line.Stop; i++ {
		switch source[i] {
		case '\\':
			i++
		case '|':
			if i > line.Start {
				row.AppendChild(row, textBlock(source, text.NewSegment(start, i)))
			}
			start = i + 1
		}
	}
	if start < line.Stop {
		row.AppendChild(row, textBlock(source, text.NewSegment(start, line.Stop)))
	}
	return row
}

func textBlock(source []byte, lines ...text.Segment) ast.Node {
	block := ast.NewTextBlock()
	for i, line := range lines {
		line = line.TrimLeftSpace(source)
		if i == len(lines)-1 {
			line = line.TrimRightSpace(source)
		}
		block.Lines().Append(line)
	}
	return block
}

// alignColumns lines the cells up for a fixed-width font, with a rule under the first row.
func alignColumns(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], min(columns(cell), widestColumn))
		}
	}
	var lines []string
	for _, row := range rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			padded[i] = cell + strings.Repeat(" ", max(0, widths[i]-columns(cell)))
		}
		lines = append(lines, strings.TrimRight(strings.Join(padded, " | "), " "))
		if len(lines) == 1 {
			lines = append(lines, rule(widths))
		}
	}
	return strings.Join(lines, "\n")
}

func rule(widths []int) string {
	dashes := make([]string, len(widths))
	for i, w := range widths {
		dashes[i] = strings.Repeat("-", w)
	}
	return strings.Join(dashes, "-|-")
}

// columns is the width of a cell in a fixed-width font.
func columns(cell string) (n int) {
	for all := graphemes.FromString(cell); all.Next(); n++ {
		if p, _ := width.LookupString(all.Value()); p.Kind() == width.EastAsianWide || p.Kind() == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
