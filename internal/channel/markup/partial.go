package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Complete makes Markdown that is still being written fit to show. It closes open code and emphasis, shows only the label
// of a link whose address is unfinished, and leaves out marks that have no content yet.
func Complete(partial string) string {
	text := strings.TrimRightFunc(strings.ToValidUTF8(partial, ""), unicode.IsSpace)
	start, open := lastBlock(text)
	if open != nil {
		return closeFence(text, start, *open)
	}
	block := dropUnfinishedLines(text[start:])
	return strings.TrimRightFunc(text[:start]+closeSpans(block), unicode.IsSpace)
}

// lastBlock returns where the last paragraph, list item or block of code starts, and the fence if that is still open.
func lastBlock(text string) (start int, open *fence) {
	offset, listed := 0, false
	for whole := range strings.Lines(text) {
		line, next := strings.TrimSuffix(whole, "\n"), offset+len(whole)
		isItem := listMarker(line[indent(line):]) > 0
		opening, opens := openingFence(line, listed)
		switch {
		case open != nil && open.isClosedBy(line):
			start, open = next, nil
		case open != nil && !open.isLeftBy(line, listed):
		case opens:
			start, open = offset, &opening
		case isBlank(line):
			start, open = next, nil
		case isItem || open != nil:
			start, open = offset, nil
		}
		if open == nil && !isBlank(line) {
			listed = isItem || listed && indent(line) > 0
		}
		offset = next
	}
	return start, open
}

// closeFence ends the code that begins at start, or leaves it out if it has no content yet.
func closeFence(text string, start int, f fence) string {
	lastLine := strings.LastIndexByte(text, '\n') + 1
	if lastLine > start && strings.Trim(text[lastLine:], " >"+f.marks[:1]) == "" { // It is half of the closing fence.
		text = text[:lastLine-1]
	}
	if !strings.Contains(text[start:], "\n") {
		return strings.TrimRightFunc(text[:start], unicode.IsSpace)
	}
	return text + "\n" + f.margin + f.marks
}

// dropUnfinishedLines removes a last line that has only marks, and then the header of a table that has no row yet.
func dropUnfinishedLines(block string) string {
	lines := strings.Split(block, "\n")
	if strings.Trim(lines[len(lines)-1], " \t#>*_~`|:=+-") == "" {
		lines = lines[:len(lines)-1]
	}
	isHeader := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "|") }
	if len(lines) > 0 && slices.IndexFunc(lines, isHeader) == len(lines)-1 {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "\n")
}

// closeSpans ends the code span, link and emphasis that are open at the end of a paragraph.
func closeSpans(text string) string {
	var open []string // the marks that have opened emphasis
	for i := 0; i < len(text); {
		rest := text[i:]
		run := rest[:len(rest)-len(strings.TrimLeft(rest, rest[:1]))]
		switch rest[0] {
		case '\\':
			i += 2
		case '`':
			end := strings.Index(rest[len(run):], run)
			if end < 0 {
				return withClosers(text[:i]+closeCode(rest, run), open)
			}
			i += end + 2*len(run)
		case '[':
			if label, unfinished := unfinishedLink(rest); unfinished {
				return closeSpans(strings.TrimSuffix(text[:i], "!") + label)
			}
			i++
		case '*', '_', '~':
			before, _ := utf8.DecodeLastRuneInString(" " + text[max(0, i-utf8.UTFMax):i])
			if run == rest {
				return withClosers(text[:i], open)
			}
			open = noteMark(open, before, run, rest[len(run):])
			i += len(run)
		default:
			i++
		}
	}
	return withClosers(text, open)
}

// closeCode ends a code span that starts with some backticks, or leaves it out if it is empty.
func closeCode(span, ticks string) string {
	code := strings.TrimRight(span[len(ticks):], "`")
	if isBlank(code) {
		return ""
	}
	return ticks + code + ticks
}

// unfinishedLink returns the label of a link at the start of text, if the text ends inside its address.
func unfinishedLink(text string) (label string, unfinished bool) {
	end := strings.IndexAny(text[1:], "[]\n") + 1
	address, isLink := strings.CutPrefix(text[end:], "](")
	if !isLink || strings.ContainsAny(address, ")\n") {
		return "", false
	}
	return text[1:end], true
}

// noteMark returns the open emphasis after a run of marks. Like the parser, it takes none in a name, a sum or a file pattern.
func noteMark(open []string, before rune, run, rest string) []string {
	after, _ := utf8.DecodeRuneInString(rest)
	if i := slices.Index(open, run); i >= 0 && !unicode.IsSpace(before) && (run[0] != '_' || !isASCIIWord(after)) {
		return open[:i]
	}
	isPattern := before == '/' || after == '/' || after == '.'
	if isASCIIWord(before) || isPattern || unicode.IsSpace(after) || len(run) > 3 || run[0] == '~' && len(run) != 2 {
		return open
	}
	return append(open, run)
}

func withClosers(text string, open []string) string {
	var out strings.Builder
	out.WriteString(strings.TrimRightFunc(text, unicode.IsSpace))
	for _, mark := range slices.Backward(open) {
		out.WriteString(mark)
	}
	return out.String()
}
