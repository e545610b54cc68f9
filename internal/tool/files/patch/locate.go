package patch

import (
	"errors"
	"fmt"
	"sort"
)

// A scope is the part of a file that a hunk's @@ lines point to.
type scope struct {
	anchor int  // the first line that the last of them matches, or -1
	unique bool // it matches no other
	end    int
}

// locate returns the line at which a hunk begins. Only exact matches count, and of
// several, one must stand out: it alone follows the previous hunk, or it directly
// follows its @@ line. Errors continue the words "the hunk".
func (f *file) locate(h hunk, previous int) (int, error) {
	s, err := f.scopeOf(h.anchors, previous)
	if err != nil {
		return 0, err
	}
	if len(h.old) == 0 {
		return f.insertionPoint(h, s)
	}
	all := f.find(h.old)
	// Context may reach out of the scope, but the first edit must begin in it.
	lead, last := 0, s.end
	if len(h.edits) > 0 {
		lead = h.edits[0].start
		if h.edits[0].end == lead {
			last++ // lines can be added at its very end
		}
	}
	starts := between(all, s.anchor-lead, last-lead)
	if h.atEnd {
		starts = between(starts, len(f.lines)-len(h.old), len(f.lines))
	}
	if len(starts) == 0 {
		return 0, f.explainMiss(h, all)
	}
	if later := between(starts, previous, len(f.lines)); len(later) > 0 {
		starts = later
	}
	if next := between(starts, s.anchor, s.anchor+2); s.unique && len(next) == 1 {
		return next[0], nil
	}
	if len(starts) > 1 {
		return 0, fmt.Errorf("matches in %d places, first at lines %d and %d; "+
			"add unchanged lines round it, or an @@ line that names its function or heading",
			len(starts), starts[0]+1, starts[1]+1)
	}
	return starts[0], nil
}

func (f *file) scopeOf(anchors []string, previous int) (scope, error) {
	s := scope{anchor: -1, end: len(f.lines)}
	for _, anchor := range anchors {
		lines := between(f.findLine(anchor), s.anchor+1, s.end)
		if len(lines) == 0 {
			return s, fmt.Errorf("is to follow %s, but there is no such line; "+
				"after @@, put a whole line of the file or nothing", quote(anchor))
		}
		// The previous hunk may lie in the same block, so the last line before it stays in the running.
		lines = lines[max(0, sort.SearchInts(lines, previous)-1):]
		if len(lines) > 1 && lines[0] < previous && f.blockEnd(lines[0]) <= previous {
			lines = lines[1:]
		}
		s.anchor, s.unique = lines[0], len(lines) == 1
		if s.unique {
			s.end = min(s.end, f.blockEnd(s.anchor))
		}
	}
	return s, nil
}

// insertionPoint places a hunk that has only added lines.
func (f *file) insertionPoint(h hunk, s scope) (int, error) {
	switch {
	case h.atEnd || len(f.lines) == 0:
		return len(f.lines), nil
	case s.unique:
		return s.anchor + 1, nil
	default:
		return 0, errors.New(`does not say where its lines go; add unchanged lines round them, ` +
			`or end it with "` + endOfFile + `" to append`)
	}
}

// explainMiss says how near a hunk came, given where its lines are in the whole file.
func (f *file) explainMiss(h hunk, elsewhere []int) error {
	if len(elsewhere) > 0 {
		where := "under its @@ line"
		if h.atEnd {
			where = "at the end of the file"
		}
		return fmt.Errorf("matches at line %d, which is not %s; correct or drop that marker", elsewhere[0]+1, where)
	}
	const fix = "read the file again and copy its lines exactly"
	matched := sort.Search(len(h.old), func(n int) bool { return len(f.find(h.old[:n+1])) == 0 })
	wanted, at := h.old[matched], -1
	if matched > 0 {
		at = f.find(h.old[:matched])[0] + matched
	} else if similar := f.findLine(wanted); len(similar) > 0 {
		at = similar[0]
	}
	switch at {
	case -1:
		return fmt.Errorf("expects %s, but there is no such line; %s", quote(wanted), fix)
	case len(f.lines):
		return fmt.Errorf("expects %s after the last line; %s", quote(wanted), fix)
	default:
		return fmt.Errorf("expects %s, but line %d is %s; %s", quote(wanted), at+1, quote(f.lines[at]), fix)
	}
}

// between returns the sorted lines from start up to end.
func between(lines []int, start, end int) []int {
	lines = lines[sort.SearchInts(lines, start):]
	return lines[:sort.SearchInts(lines, end)]
}
