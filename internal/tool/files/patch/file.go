package patch

import (
	"index/suffixarray"
	"slices"
	"strings"
)

// A file is a text, indexed so that finding a hunk does not take a pass over it.
// Lines count from 0, and are compared without their trailing white space.
type file struct {
	lines   []string
	offsets []int // in index, of the newline before each line
	index   *suffixarray.Index

	runs      map[string][]int // the answers of find
	byContent map[string][]int // lines without their indentation; made on first use
	blockEnds map[int]int      // the answers of blockEnd
}

func newFile(text string) *file {
	f := &file{runs: map[string][]int{}, blockEnds: map[int]int{}}
	offset := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		f.lines, f.offsets = append(f.lines, line), append(f.offsets, offset)
		offset += 1 + len(trimEnd(line))
	}
	f.index = suffixarray.New(searchForm(f.lines))
	return f
}

func searchForm(lines []string) []byte {
	form := []byte{'\n'}
	for _, line := range lines {
		form = append(append(form, trimEnd(line)...), '\n')
	}
	return form
}

// find returns the lines, in order, at which a run of one or more lines begins.
func (f *file) find(run []string) []int {
	form := searchForm(run)
	starts, known := f.runs[string(form)]
	if !known {
		starts = f.index.Lookup(form, -1)
		slices.Sort(starts)
		for i, offset := range starts {
			starts[i], _ = slices.BinarySearch(f.offsets, offset)
		}
		f.runs[string(form)] = starts
	}
	return starts
}

// findLine returns the lines, in order, that have a text at any indentation.
func (f *file) findLine(text string) []int {
	if f.byContent == nil {
		f.byContent = make(map[string][]int, len(f.lines))
		for i, line := range f.lines {
			content := strings.TrimSpace(line)
			f.byContent[content] = append(f.byContent[content], i)
		}
	}
	return f.byContent[strings.TrimSpace(text)]
}

// blockEnd returns the line after the Markdown section or indented block that a
// line opens. For a line that opens neither, it is the end of the file.
func (f *file) blockEnd(opener int) int {
	end, known := f.blockEnds[opener]
	if !known {
		if level := headingLevel(f.lines[opener]); level > 0 {
			end = f.sectionEnd(opener, level)
		} else {
			end = f.indentedEnd(opener)
		}
		f.blockEnds[opener] = end
	}
	return end
}

func (f *file) sectionEnd(heading, level int) int {
	for i := heading + 1; i < len(f.lines); i++ {
		if other := headingLevel(f.lines[i]); 0 < other && other <= level {
			return i
		}
	}
	return len(f.lines)
}

func (f *file) indentedEnd(opener int) int {
	depth, ok := indentation(f.lines[opener])
	opened := false
	for i := opener + 1; ok && i < len(f.lines); i++ {
		other, counts := indentation(f.lines[i])
		switch {
		case !counts:
		case other > depth:
			opened = true
		case opened:
			return i
		default:
			return len(f.lines)
		}
	}
	return len(f.lines)
}

func headingLevel(line string) int {
	if title := strings.TrimLeft(line, "#"); strings.HasPrefix(title, " ") {
		return len(line) - len(title)
	}
	return 0
}

// indentation returns a line's depth. It does not count for an empty line, or for a bracket that belongs to the line before.
func indentation(line string) (depth int, counts bool) {
	content := strings.TrimLeft(line, " \t\r")
	return len(line) - len(content), content != "" && strings.IndexByte("{})]", content[0]) < 0
}
