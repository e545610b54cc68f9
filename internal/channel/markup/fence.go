package markup

import "strings"

// codeIndent is the indentation from which a line is indented code, and cannot be a fence.
const codeIndent = 4

// A fence is the line that opens a block of code.
type fence struct {
	margin   string // the indentation and quote marks of the lines after it
	marks    string
	language string
}

func openingFence(line string, listed bool) (f fence, ok bool) {
	if !listed && indent(line) >= codeIndent {
		return f, false
	}
	var margin strings.Builder
	for {
		rest := strings.TrimLeft(line, " \t>")
		marker := listMarker(rest)
		margin.WriteString(line[:len(line)-len(rest)] + strings.Repeat(" ", marker))
		line = rest[marker:]
		if marker == 0 {
			break
		}
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return f, false
	}
	info := strings.TrimLeft(line, line[:1])
	f.margin, f.marks = margin.String(), line[:len(line)-len(info)]
	f.language, _, _ = strings.Cut(strings.TrimSpace(info), " ")
	return f, line[0] == '~' || !strings.Contains(info, "`")
}

func (f fence) isClosedBy(line string) bool {
	marks := strings.TrimLeft(line, " \t>")
	margin := line[:len(line)-len(marks)]
	return strings.HasPrefix(marks, f.marks) && isBlank(strings.TrimLeft(marks, f.marks[:1])) &&
		len(margin) < len(f.margin)+codeIndent && strings.Count(margin, ">") == strings.Count(f.margin, ">")
}

// isLeftBy reports whether line ends the quote or list that the code is in.
func (f fence) isLeftBy(line string, listed bool) bool {
	if strings.Contains(f.margin, ">") {
		return !strings.HasPrefix(line[indent(line):], ">")
	}
	return listed && indent(line) == 0 && !isBlank(line)
}

// listMarker returns the length of the "- " or "1. " that text starts with, or 0.
func listMarker(text string) int {
	rest, signs := strings.TrimLeft(text, "0123456789"), ".)"
	if len(rest) == len(text) {
		signs = "-*+"
	}
	if len(rest) < 2 || rest[1] != ' ' || !strings.Contains(signs, rest[:1]) {
		return 0
	}
	return len(text) - len(rest) + 2
}
