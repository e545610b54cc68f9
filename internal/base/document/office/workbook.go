package office

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
	"github.com/chela-agent/chela/internal/base/whitespace"
)

// maxGap is the most empty cells in a row that are written out. After more, a cell names its column.
const maxGap = 30

// A workbook's lines are, for each sheet, a heading and then its rows. Rows and strings are parsed only when they are shown.
type workbook struct {
	*archive
	sheets   []*sheet
	strings  [][]byte
	formats  []numberFormat // by a cell's style
	from1904 bool
}

type sheet struct {
	title     string
	part      string
	firstLine int // that of its heading
	rows      [][]byte
	comments  map[string]string // by cell; nil until they are needed
}

func openWorkbook(a *archive, main string, root *node) content.Document {
	related := a.relations(main)
	w := &workbook{
		archive:  a,
		strings:  findElements(a.bytes(related.ofType("sharedStrings")), "si"),
		formats:  readFormats(a.tree(related.ofType("styles"))),
		from1904: isTrue(root.child("workbookPr").attr("date1904")),
	}
	lines := 0
	for listed := range root.child("sheets").all("sheet") {
		s := &sheet{title: fmt.Sprintf("Sheet %q", listed.attr("name")), part: related.withID(listed.relationID()), firstLine: lines + 1}
		if strings.HasSuffix(strings.ToLower(listed.attr("state")), "hidden") {
			s.title += " (hidden)"
		}
		if listed.relationID() != "" { // A macro module has none.
			s.rows = w.rowsOf(a.require(s.part))
		}
		w.sheets, lines = append(w.sheets, s), lines+1+len(s.rows)
	}
	return content.Document{Kind: "Excel workbook", Unit: "line", Count: lines, Part: w.line, Preamble: w.preamble}
}

// rowsOf leaves out the rows at the end that have only formatting, of which there can be a million.
func (w *workbook) rowsOf(part string) [][]byte {
	if strings.HasSuffix(part, ".bin") {
		return nil
	}
	rows := findElements(w.bytes(part), "row")
	for after := 0; len(rows) > 0; {
		last := rows[len(rows)-1]
		own := last[:len(last)-after]
		if len(findElements(own, "v"))+len(findElements(own, "is"))+len(findElements(own, "f")) > 0 {
			break
		}
		rows, after = rows[:len(rows)-1], len(last)
	}
	return rows
}

func (w *workbook) sheetAt(line int) (found *sheet) {
	for _, s := range w.sheets {
		if s.firstLine <= line {
			found = s
		}
	}
	return found
}

// preamble lists the sheets at the start. In the middle of one, it repeats the first rows, which are likely to name the columns.
func (w *workbook) preamble(first int) (string, error) {
	const headerRows, searchedRows = 2, 20
	var text strings.Builder
	if first == 1 && len(w.sheets) > 1 {
		for _, s := range w.sheets {
			fmt.Fprintf(&text, "[%s: %d rows, from offset %d]\n", s.title, len(s.rows), s.firstLine)
		}
	}
	s := w.sheetAt(first)
	if first == s.firstLine {
		return text.String(), nil
	}
	fmt.Fprintf(&text, "## %s, continued\n", s.title)
	for index, shown := 0, 0; index < min(first-s.firstLine-1, searchedRows) && shown < headerRows; index++ {
		if row := w.row(s, index); row != "" {
			text.WriteString(row)
			shown++
		}
	}
	return text.String(), w.err
}

func (w *workbook) line(number int) (content.Part, error) {
	s := w.sheetAt(number)
	if number == s.firstLine {
		return content.Part{Text: fmt.Sprintf("\n## %s (each row starts with its number, then column A)\n", s.title)}, nil
	}
	text := w.row(s, number-s.firstLine-1)
	return content.Part{Text: text}, w.err
}

// row returns "" for a row without values.
func (w *workbook) row(s *sheet, index int) string {
	row := w.parse(s.rows[index])
	number := cmp.Or(row.attr("r"), strconv.Itoa(index+1))
	var cells []string
	column, written := 0, 0
	for cell := range row.all("c") {
		column = max(column+1, columnOf(cell.attr("r")))
		value := w.value(cell) + enclose(" [comment: ", w.commentsOf(s)[cell.attr("r")], "]")
		if strings.TrimSpace(value) == "" {
			continue
		}
		if gap := column - written - 1; gap > maxGap {
			value = "[" + cell.attr("r") + "] " + value
		} else {
			cells = append(cells, make([]string, gap)...)
		}
		cells, written = append(cells, value), column
	}
	if len(cells) == 0 {
		return ""
	}
	if isTrue(row.attr("hidden")) {
		number += " (hidden)"
	}
	return number + " " + content.Row(cells)
}

// columnOf returns 28 for "AB7".
func columnOf(reference string) (column int) {
	for _, letter := range reference[:min(len(reference), 3)] {
		if letter < 'A' || letter > 'Z' {
			break
		}
		column = column*26 + int(letter-'A') + 1
	}
	return column
}

func (w *workbook) value(cell *node) string {
	stored := cell.child("v").text()
	switch kind := cell.attr("t"); {
	case kind == "inlineStr" && cell.child("is").exists():
		return richText(cell.child("is"))
	case stored == "" && cell.child("f").exists() && kind != "str": // A program wrote the file, and computed nothing.
		return "=" + cmp.Or(cell.child("f").text(), "(the formula of the cell before)")
	case stored == "":
		return ""
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || index < 0 || index >= len(w.strings) {
			w.fail(errDamaged)
			return ""
		}
		return richText(w.parse(w.strings[index]))
	case kind == "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(stored)))
	case kind != "" && kind != "n":
		return unescape(stored)
	}
	var format numberFormat
	if style := cell.number("s", 0); 0 <= style && style < len(w.formats) {
		format = w.formats[style]
	}
	return format.apply(stored, w.from1904)
}

// richText leaves out the phonetic hints of Japanese.
func richText(n *node) string {
	var text strings.Builder
	text.WriteString(n.child("t").text())
	for run := range n.all("r") {
		text.WriteString(run.child("t").text())
	}
	return unescape(text.String())
}

// unescape undoes Excel's spelling of control characters, as in "_x000D_".
func unescape(text string) string {
	const width = len("_x000D_")
	var plain strings.Builder
	for {
		start := strings.Index(text, "_x")
		if start < 0 || start+width > len(text) {
			return plain.String() + text
		}
		code, err := strconv.ParseUint(text[start+2:start+width-1], 16, 16)
		if err != nil || text[start+width-1] != '_' {
			plain.WriteString(text[:start+1])
			text = text[start+1:]
			continue
		}
		plain.WriteString(text[:start] + string(rune(code)))
		text = text[start+width:]
	}
}

func (w *workbook) commentsOf(s *sheet) map[string]string {
	if s.comments == nil {
		s.comments = map[string]string{}
		for comment := range w.tree(w.relations(s.part).ofType("comments")).all("comment") {
			s.comments[comment.attr("ref")] = whitespace.Collapse(richText(comment.child("text")))
		}
	}
	return s.comments
}
