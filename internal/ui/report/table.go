package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A table is plain text in columns. Unlike text/tabwriter, it aligns each column its own way.
type table struct {
	align  string // '<' or '>' for each column
	header []string
	rows   [][]string
	// weights, if any, has one for each row. Bars for them follow the Tokens column, as far as width has room.
	weights []int
	width   int
}

func newTable(align string, header ...string) *table { return &table{align: align, header: header} }

func (t *table) row(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) weighted(weight int, cells ...string) {
	t.row(cells...)
	t.weights = append(t.weights, weight)
}

func (t *table) size(name string, s Size) {
	t.weighted(s.Tokens, name, number(s.Chars), number(s.Tokens))
}

// bars returns a bar for each row, to the scale of the heaviest, or none if used columns leave too little room.
func (t *table) bars(used int) (bars []string) {
	const shortest, longest, forNotes = 4, 30, 12
	length := min(t.width-used-forNotes, longest)
	if length < shortest || len(t.weights) == 0 {
		return nil
	}
	for _, weight := range t.weights {
		most := max(slices.Max(t.weights), 1)
		eighths := (weight*length*8 + most - 1) / most
		bar := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
		bars = append(bars, fmt.Sprintf("%-*s", length, bar))
	}
	return append([]string{strings.Repeat(" ", length)}, bars...)
}

// String returns "" for a table with no rows.
func (t *table) String() string {
	rows := t.rows
	if len(rows) > 0 && t.header != nil {
		rows = append([][]string{t.header}, rows...)
	}
	widths := make([]int, len(t.align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	afterTokens, used := slices.Index(t.header, "Tokens")+1, 0
	for _, width := range widths[:afterTokens] {
		used += width + 2
	}
	bars := t.bars(used)
	var out strings.Builder
	for r, row := range rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			width := widths[i]
			if t.align[i] == '<' {
				width = -width
			}
			padded[i] = fmt.Sprintf("%*s", width, cell)
		}
		if bars != nil {
			padded = slices.Insert(padded, afterTokens, bars[r])
		}
		out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	return out.String()
}

// number groups digits in threes.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func dollars(cost *float64) string {
	if cost == nil {
		return ""
	}
	return fmt.Sprintf("$%.4f", *cost)
}
