package browser

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/tool"
)

const (
	// defaultChars is how much of a page one result holds, unless the call asks for more.
	defaultChars = 10_000
	// framingTokens is the room for what goes round that.
	framingTokens = 400
)

// A pager quotes a page's lines in parts that fit a report.
type pager struct {
	report *report
	// These are the call's arguments, and zero if it has not given them. The offset counts from 1.
	offset, limit, maxChars int
}

// quotePart quotes as many of the lines from first on as fit, and returns the index of the next.
func (p pager) quotePart(address string, lines []string, first int) (next int) {
	rest := lines[first:]
	if p.limit > 0 && p.limit < len(rest) {
		rest = rest[:p.limit]
	}
	if len(rest) == 0 {
		return first
	}
	text := fmt.Sprintf("%.*s", min(cmp.Or(p.maxChars, defaultChars), 1e6), strings.Join(rest, "\n"))
	text = tool.Fit(text, max(p.report.maxTokens-framingTokens, p.report.maxTokens/2))
	whole, room := 0, len(text)
	for whole < len(rest) && len(rest[whole]) <= room {
		room -= len(rest[whole]) + len("\n")
		whole++
	}
	if whole == 0 { // One line is too long.
		p.report.quote(address, text+"…")
		return first + 1
	}
	p.report.quote(address, rest[:whole]...)
	return first + whole
}

// quoteFrom quotes lines from the call's offset, and says how an action gets the rest.
func (p pager) quoteFrom(address string, lines []string, action string) error {
	first := max(p.offset, 1) - 1
	if first > 0 && first >= len(lines) {
		return fmt.Errorf("offset %d is past the last line, %d", p.offset, len(lines))
	}
	if next := p.quotePart(address, lines, first); next < len(lines) {
		more := ""
		if action == "snapshot" {
			more = ", or a query finds lines"
		}
		p.report.note("[lines %d-%d of %d; action %s with offset %d has the rest%s]", first+1, next, len(lines), action, next+1, more)
	}
	return nil
}
