package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/document/content"
)

// writeLines writes lines as paragraphs and tables.
func writeLines(out *strings.Builder, lines []line) {
	for i := 0; i < len(lines); {
		if out.Len() > 0 && (i == 0 || distance(lines[i-1], lines[i]) > 1.6) {
			out.WriteByte('\n')
		}
		if length := tableLength(lines[i:]); length > 0 {
			out.WriteString(content.Table(rowsOf(lines[i : i+length])))
			i += length
			continue
		}
		for n, cell := range lines[i] {
			if n > 0 {
				out.WriteString("  ")
			}
			out.WriteString(shortenLeaders(cell.text))
		}
		out.WriteByte('\n')
		i++
	}
}

// distance returns how far apart two lines are, in lines.
func distance(a, b line) float64 {
	return max(b[0].baseline-a[0].baseline, a[0].baseline-b[0].baseline) / max(a[0].size, b[0].size)
}

// tableLength returns how many of the first lines make a table, which takes two lines of several cells.
// Between those there may be lines of one narrow cell, as where a cell's text wraps.
func tableLength(lines []line) (length int) {
	const maxDistance, maxSingles = 3.5, 3
	if len(lines[0]) < 2 {
		return 0
	}
	width := lines[0][len(lines[0])-1].right - lines[0][0].left
	last := 0
	for i := 1; i < len(lines) && i-last <= maxSingles+1 && distance(lines[i-1], lines[i]) < maxDistance; i++ {
		if len(lines[i]) > 1 {
			last, length = i, i+1
		} else if lines[i][0].right-lines[i][0].left > 0.7*width {
			break
		}
	}
	return length
}

// A column is the span that its cells cover.
type column struct{ left, right float64 }

func (c column) overlap(cell word) float64 { return min(c.right, cell.right) - max(c.left, cell.left) }

// rowsOf puts each cell into its column, so that an empty cell stays visible.
func rowsOf(lines []line) [][]string {
	columns := columnsOf(lines)
	rows := make([][]string, len(lines))
	for i, l := range lines {
		rows[i] = make([]string, len(columns))
		for _, cell := range l {
			best := slices.MaxFunc(columns, func(a, b column) int { return cmp.Compare(a.overlap(cell), b.overlap(cell)) })
			rows[i][slices.Index(columns, best)] += " " + shortenLeaders(cell.text)
		}
	}
	return alignHeadings(rows, columns)
}

// alignHeadings removes each column that holds only headings, by moving them into a neighbour that has none. That mends
// a heading that is centred over figures that are not. Columns of figures are never merged, as debits and credits must not be.
func alignHeadings(rows [][]string, columns []column) [][]string {
	const headingRows = 3
	for c := range slices.Backward(columns) {
		end := 0 // the row after the column's last cell
		for i, row := range rows {
			if row[c] != "" && strings.ContainsFunc(row[c], unicode.IsLetter) {
				end = i + 1
			} else if row[c] != "" {
				end = len(rows)
				break
			}
		}
		if end > headingRows || end >= len(rows)-1 {
			continue
		}
		target := nearestFree(rows[:end], columns, c)
		if target < 0 {
			continue
		}
		for i, row := range rows {
			row[target] += row[c]
			rows[i] = slices.Delete(row, c, c+1)
		}
		columns = slices.Delete(columns, c, c+1)
	}
	return rows
}

// nearestFree returns the nearer of a column's neighbours that are empty wherever the column is not, or -1.
func nearestFree(rows [][]string, columns []column, c int) int {
	nearest, least := -1, math.Inf(1)
	for _, other := range []int{c - 1, c + 1} {
		hasBoth := func(row []string) bool { return row[c] != "" && row[other] != "" }
		if other < 0 || other == len(columns) || slices.ContainsFunc(rows, hasBoth) {
			continue
		}
		if gap := max(columns[other].left-columns[c].right, columns[c].left-columns[other].right); gap < least {
			nearest, least = other, gap
		}
	}
	return nearest
}

// columnsOf starts from the lines with the most cells, so that a heading that spans several columns does not merge them.
func columnsOf(lines []line) (columns []column) {
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b line) int { return len(b) - len(a) })
	for _, cell := range slices.Concat(lines...) {
		touches := func(c column) bool { return c.overlap(cell) >= 0 }
		first := slices.IndexFunc(columns, touches)
		switch {
		case first < 0:
			columns = append(columns, column{cell.left, cell.right})
		case !slices.ContainsFunc(columns[first+1:], touches):
			columns[first] = column{min(columns[first].left, cell.left), max(columns[first].right, cell.right)}
		}
	}
	slices.SortFunc(columns, func(a, b column) int { return cmp.Compare(a.left, b.left) })
	return columns
}

// shortenLeaders cuts down the rows of dots and the like in tables of contents and forms, which cost a token each.
func shortenLeaders(text string) string {
	for _, unit := range []string{". ", ".", "_"} {
		short := strings.Repeat(unit, 3)
		for strings.Contains(text, short+unit+unit) {
			text = strings.ReplaceAll(text, short+unit+unit, short)
		}
	}
	return text
}
