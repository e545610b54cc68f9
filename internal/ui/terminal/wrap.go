package terminal

import (
	"iter"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// cells yields each grapheme of painted text with its width, and each style's escape with none.
func cells(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for text != "" {
			cell, width := "", 0
			if text[0] == '\x1b' {
				cell = text[:max(strings.IndexByte(text, 'm')+1, 1)]
			} else {
				cell, _, width, _ = uniseg.FirstGraphemeClusterInString(text, -1)
			}
			text = text[len(cell):]
			if !yield(cell, width) {
				return
			}
		}
	}
}

// Width returns the columns that a line of painted text takes.
func Width(text string) (columns int) {
	for _, width := range cells(text) {
		columns += width
	}
	return columns
}

// Wrap breaks painted text into rows of at most width columns, at spaces where
// it can. Each row ends its own styles, so that it can be drawn alone.
func Wrap(text string, width int) []string {
	w := wrapper{width: max(width, 2)}
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		for word := range strings.SplitAfterSeq(line, " ") {
			w.word(word)
		}
		w.endRow()
	}
	return w.rows
}

// Hang is [Wrap] with a marker before the first row, and as much space before the others.
func Hang(marker, text string, width int) []string {
	return indent(Wrap(text, width-Width(marker)), marker, strings.Repeat(" ", Width(marker)))
}

// indent puts a margin before each of the rows, in place.
func indent(rows []string, first, others string) []string {
	for i, row := range rows {
		rows[i], first = strings.TrimRight(first+row, " "), others
	}
	return rows
}

// Clip shortens plain text to one row.
func Clip(text string, width int) string {
	text = whitespace.Collapse(text)
	end, columns := 0, 0
	for cell, w := range cells(text) {
		columns += w
		if columns > width {
			return text[:end] + "…"
		}
		if columns < width {
			end += len(cell)
		}
	}
	return text
}

type wrapper struct {
	width   int
	rows    []string
	row     strings.Builder
	columns int
	styles  string // the escapes of the styles that are on
}

// word moves a word to the next row, unless it would be broken there too.
func (w *wrapper) word(word string) {
	if width := Width(strings.TrimSuffix(word, " ")); w.columns+width > w.width && width <= w.width {
		w.endRow()
	}
	for cell, width := range cells(word) {
		switch {
		case cell == reset:
			w.styles = ""
		case cell[0] == '\x1b':
			w.styles += cell
		case cell != " " && w.columns+width > w.width:
			w.endRow()
		}
		w.columns += width
		if w.columns <= w.width || width == 0 {
			w.row.WriteString(cell)
		}
	}
}

func (w *wrapper) endRow() {
	row := strings.TrimRight(w.row.String(), " ")
	if w.styles != "" {
		row += reset
	}
	w.rows, w.columns = append(w.rows, row), 0
	w.row.Reset()
	w.row.WriteString(w.styles)
}
