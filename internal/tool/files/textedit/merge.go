package textedit

import (
	"cmp"
	"slices"
	"strings"
)

// A line is split into the parts that are compared in different ways. A blank one has only an indent.
type line struct{ indent, body, trail, end string }

func (l line) text() string { return l.indent + l.body + l.trail }

// isEmpty reports whether nothing can follow the line's indent. A last line that is only an indent goes on in the file.
func (l line) isEmpty() bool { return l.body == "" && (l.end != "" || l.indent == "") }

// keeping returns the line with the file's form of all, past its indent, that it shares with the old one.
func (l line) keeping(old, file line) line {
	if l.trail == old.trail {
		l.trail = file.trail
	}
	l.body = mergeBody(file.body, old.body, l.body)
	return l
}

// splitLines returns a text's lines, the last of which has no end and may be empty.
func splitLines(text string) (lines []line) {
	for {
		content, end := text, ""
		if at := strings.IndexAny(text, "\r\n"); at >= 0 {
			size, _ := nextUnit(text[at:])
			content, end = text[:at], text[at:at+size]
		}
		text = text[len(content)+len(end):]
		rest := strings.TrimLeftFunc(content, isBlank)
		body := strings.TrimRightFunc(rest, isBlank)
		lines = append(lines, line{content[:len(content)-len(rest)], body, rest[len(body):], end})
		if end == "" {
			return lines
		}
	}
}

// merge makes in the file's lines the changes that lead from old to wanted. It reports false if it cannot tell how to indent one.
func merge(file, old, wanted []line, startsLine bool, newline string) (string, bool) {
	if len(file) != len(old) {
		return "", false
	}
	indents := indentsOf(file, old, startsLine)
	var out strings.Builder
	for i, from := range pairLines(old, wanted) {
		l := wanted[i]
		indent, known := indents.convert(l.indent)
		if l.isEmpty() || i == 0 && !startsLine {
			indent, known = l.indent, true // These blanks indent nothing.
		}
		end := newline
		if from >= 0 {
			was, saved := old[from], file[from]
			// Without indentation, the first line of old says nothing of that of a line which is no longer the first.
			isComparable := (from == 0) == (i == 0) || was.indent != "" && startsLine
			if isComparable && l.indent == was.indent {
				indent, known = saved.indent, true
			}
			l, end = l.keeping(was, saved), cmp.Or(saved.end, newline)
		}
		if !known {
			return "", false
		}
		l.indent = indent
		out.WriteString(l.text())
		if l.end != "" {
			out.WriteString(end)
		}
	}
	return out.String(), true
}

// pairLines returns for each wanted line the old one that it keeps or rewrites, or -1 if it is new.
func pairLines(old, wanted []line) []int {
	from := align(old, wanted, func(a, b line) bool { return a.body == b.body })
	taken := make([]bool, len(old))
	for _, at := range from {
		if at >= 0 {
			taken[at] = true
		}
	}
	next := 0
	for i, at := range from {
		if at < 0 && next < len(old) && !taken[next] && old[next].body != "" && wanted[i].body != "" {
			from[i] = next
		}
		next = max(next, from[i]+1)
	}
	return from
}

// mergeBody returns wanted with the file's own form of each unit that it keeps from old.
func mergeBody(file, old, wanted string) string {
	saved, before, after := texts(file), texts(old), texts(wanted)
	for i, at := range align(before, after, func(a, b string) bool { return a == b }) {
		if at >= 0 && len(saved) == len(before) {
			after[i] = saved[at]
		}
	}
	return strings.Join(after, "")
}

func texts(body string) (all []string) {
	for u := range units(body) {
		all = append(all, body[u.start:u.end])
	}
	return all
}

// maxCells bounds the table of an alignment. Beyond it, all between the common start and end counts as changed.
const maxCells = 1 << 20

// align returns for each item of b the index of the item of a that it keeps, or -1: a longest common subsequence.
func align[T any](a, b []T, same func(T, T) bool) []int {
	from := slices.Repeat([]int{-1}, len(b))
	start, n, m := 0, len(a), len(b)
	for ; start < min(n, m) && same(a[start], b[start]); start++ {
		from[start] = start
	}
	for ; start < min(n, m) && same(a[n-1], b[m-1]); n, m = n-1, m-1 {
		from[m-1] = n - 1
	}
	if (n-start)*(m-start) <= maxCells {
		for i, j := range commonItems(a[start:n], b[start:m], same) {
			from[start+j] = start + i
		}
	}
	return from
}

// commonItems maps the indexes in a of a longest common subsequence to those in b.
func commonItems[T any](a, b []T, same func(T, T) bool) map[int]int {
	width := len(b) + 1
	longest := make([]int32, (len(a)+1)*width) // of a[i:] and b[j:]
	for i, x := range slices.Backward(a) {
		for j, y := range slices.Backward(b) {
			longest[i*width+j] = max(longest[(i+1)*width+j], longest[i*width+j+1])
			if same(x, y) {
				longest[i*width+j] = longest[(i+1)*width+j+1] + 1
			}
		}
	}
	common := map[int]int{}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case same(a[i], b[j]):
			common[i] = j
			i, j = i+1, j+1
		case longest[(i+1)*width+j] >= longest[i*width+j+1]:
			i++
		default:
			j++
		}
	}
	return common
}
