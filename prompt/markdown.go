package prompt

import (
	"iter"
	"strings"
)

// A markdownLine is as much of Markdown's structure as a cut needs. A full
// parser would spend milliseconds and memory on text that is about to be dropped.
type markdownLine struct {
	start       int
	startsBlock bool   // never just after a heading, which belongs with its text
	heading     string // the title, if the line is one
}

// markdownLines yields the lines that are neither blank nor inside a code fence.
func markdownLines(text string) iter.Seq[markdownLine] {
	return func(yield func(markdownLine) bool) {
		var fence string
		var afterBreak, afterHeading bool
		next := 0
		for raw := range strings.Lines(text) {
			start, body := next, strings.TrimSpace(raw)
			next += len(raw)
			if fence != "" && strings.HasPrefix(body, fence) && fenceOf(body) == body {
				fence, afterBreak = "", true
				continue
			}
			if fence != "" || body == "" {
				afterBreak = true
				continue
			}
			fence = fenceOf(body)
			line := markdownLine{start: start, heading: headingOf(raw)}
			opens := afterBreak || fence != "" || line.heading != "" || isListItem(body)
			line.startsBlock = opens && !afterHeading && raw[0] == body[0]
			afterBreak, afterHeading = false, line.heading != ""
			if !yield(line) {
				return
			}
		}
	}
}

// fenceOf returns the run of backticks or tildes with which a line opens or closes a fence.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(rest, "`") {
		return "" // This is inline code.
	}
	return line[:len(line)-len(rest)]
}

func headingOf(line string) string {
	if line[0] != '#' {
		return ""
	}
	title := strings.TrimLeft(line, "#")
	if len(line)-len(title) > 6 || !strings.HasPrefix(title, " ") {
		return ""
	}
	return strings.TrimSpace(title)
}

func isListItem(line string) bool {
	marker, _, found := strings.Cut(line[:min(len(line), 6)], " ")
	after := strings.TrimLeft(marker, "0123456789")
	if after != marker {
		return found && (after == "." || after == ")")
	}
	return found && (marker == "-" || marker == "*" || marker == "+")
}
