package patch

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxPatchBytes = 16 << 20

	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
)

// Parse reads a patch, which may be wrapped in a code fence or a here-document.
// A path can recur, so the changes are to be applied in order.
func Parse(text string) ([]Change, error) {
	if len(text) > maxPatchBytes {
		return nil, fmt.Errorf("the patch is over %d MiB; split it", maxPatchBytes>>20)
	}
	var p parser
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		p.line++
		if err := p.read(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")); err != nil {
			return nil, fmt.Errorf("patch line %d: %w", p.line, err)
		}
	}
	if p.open {
		return nil, fmt.Errorf("patch line %d: the patch stops without %q on a line of its own; "+
			"if it was cut short, send it in parts", p.line, endPatch)
	}
	if len(p.changes) == 0 {
		return nil, fmt.Errorf("the patch names no file; it needs %q, then %s", beginPatch, fileHeaders)
	}
	return p.changes, nil
}

const fileHeaders = `"` + addFile + `", "` + updateFile + `" or "` + deleteFile + `" and a path`

type parser struct {
	changes   []Change
	change    *Change // the one being read
	line      int
	open      bool   // between Begin Patch and End Patch
	delimiter string // of the here-document
	// blanks counts empty lines, which are content that lost its prefix if more
	// content follows, and otherwise just spacing.
	blanks int
}

func (p *parser) read(line string) error {
	switch {
	case !p.open:
		return p.readWrapper(strings.TrimSpace(line))
	case line == "":
		p.blanks++
		return nil
	case strings.HasPrefix(line, "***"):
		return p.readMarker(trimEnd(line))
	case p.change == nil || p.change.Op == Delete:
		if trimEnd(line) == "" {
			return nil
		}
		return fmt.Errorf("expected %s, not %s", fileHeaders, quote(line))
	case p.change.Op == Add && line[0] != '+':
		return fmt.Errorf("each line of a new file must begin with +, unlike %s", quote(line))
	case strings.HasPrefix(line, "@@"):
		p.readAnchor(line)
		return nil
	case strings.IndexByte(" -+", line[0]) < 0:
		return fmt.Errorf("each line of a hunk must begin with a space (keep), - (remove) or + (add), unlike %s", quote(line))
	case p.hunk().atEnd:
		return fmt.Errorf("a hunk cannot go on after %q; begin the next with @@", endOfFile)
	}
	p.addBlanks()
	p.hunk().add(line[0], line[1:])
	return nil
}

// readWrapper reads a line outside the patch. It refuses whatever could change the meaning, such as a cd before the command.
func (p *parser) readWrapper(line string) error {
	command, delimiter, heredoc := strings.Cut(line, "<<")
	switch {
	case line == beginPatch:
		p.open = true
	case heredoc && slices.Contains([]string{"", "apply_patch", "applypatch", "cat"}, strings.TrimSpace(command)):
		p.delimiter = strings.Trim(delimiter, ` -'"`)
	case line == "", line == p.delimiter, line == "apply_patch", strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
	case line == endPatch && len(p.changes) > 0: // The marker is repeated.
	default:
		return fmt.Errorf("%s lies outside the patch; send only %q, the changes and %q", quote(line), beginPatch, endPatch)
	}
	return nil
}

func (p *parser) readMarker(line string) error {
	updating := p.change != nil && p.change.Op == Update
	if line == endOfFile && p.change != nil {
		if updating {
			p.blanks, p.hunk().atEnd = 0, true
		}
		return nil
	}
	p.blanks = 0
	if line == endPatch {
		p.open = false
		return p.finishChange()
	}
	header, path, _ := strings.Cut(line, ":")
	header, path = header+":", strings.TrimSpace(path)
	op := map[string]Op{addFile: Add, deleteFile: Delete, updateFile: Update}[header]
	switch {
	case op == 0 && header != moveTo:
		return fmt.Errorf("expected %s, or %q, not %s", fileHeaders, endPatch, quote(line))
	case path == "":
		return fmt.Errorf("%q needs a path after it", header)
	case header == moveTo && (!updating || p.change.MoveTo != ""):
		return fmt.Errorf("%q belongs once after %q", moveTo, updateFile)
	case header == moveTo:
		p.change.MoveTo = path
		return nil
	}
	err := p.finishChange()
	p.change = &Change{Op: op, Path: path}
	return err
}

func (p *parser) finishChange() error {
	c := p.change
	p.change = nil
	if c == nil {
		return nil
	}
	c.hunks = slices.DeleteFunc(c.hunks, hunk.isEmpty)
	if c.Op == Update && c.MoveTo == "" && !slices.ContainsFunc(c.hunks, func(h hunk) bool { return len(h.edits) > 0 }) {
		return fmt.Errorf("the update of %s above changes nothing; mark lines with - and +", c.Path)
	}
	p.changes = append(p.changes, *c)
	return nil
}

func (p *parser) readAnchor(line string) {
	p.blanks = 0
	if h := p.hunk(); !h.isEmpty() || h.atEnd {
		p.change.hunks = append(p.change.hunks, hunk{line: p.line})
	}
	anchor := strings.TrimSpace(strings.TrimSuffix(trimEnd(line[2:]), "@@"))
	if anchor != "" && !isLineRange(anchor) {
		p.hunk().anchors = append(p.hunk().anchors, anchor)
	}
}

// isLineRange recognises a unified diff's header, as in "-1,3 +1,4 @@ func main() {".
// It is of no use: models miscount its lines, and git shortens its text.
func isLineRange(anchor string) bool {
	ranges, _, _ := strings.Cut(anchor, "@@")
	return strings.HasPrefix(ranges, "-") && strings.Contains(ranges, " +") && strings.Trim(ranges, "-+, 0123456789") == ""
}

// hunk returns the hunk that is being read. A change's first hunk needs no @@.
func (p *parser) hunk() *hunk {
	if len(p.change.hunks) == 0 {
		p.change.hunks = []hunk{{line: p.line}}
	}
	return &p.change.hunks[len(p.change.hunks)-1]
}

func (p *parser) addBlanks() {
	h := p.hunk()
	for ; p.blanks > 0; p.blanks-- {
		if p.change.Op == Add {
			h.add('+', "")
		} else {
			h.add(' ', "")
		}
	}
}

func (h hunk) isEmpty() bool { return len(h.old) == 0 && len(h.edits) == 0 }

func (h *hunk) add(prefix byte, text string) {
	if prefix == ' ' {
		h.old = append(h.old, text)
		return
	}
	if n := len(h.edits); n == 0 || h.edits[n-1].end != len(h.old) {
		h.edits = append(h.edits, edit{start: len(h.old), end: len(h.old)})
	}
	e := &h.edits[len(h.edits)-1]
	if prefix == '+' {
		e.lines = append(e.lines, text)
	} else {
		h.old = append(h.old, text)
		e.end++
	}
}

func trimEnd(line string) string { return strings.TrimRight(line, " \t\r") }

// quote shows a line in an error, shortened.
func quote(line string) string { return fmt.Sprintf("%.120q", line) }
