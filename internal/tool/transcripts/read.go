package transcripts

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

const (
	// maxPageTokens is the most of a transcript that one call gives, since a fold's address may span months.
	maxPageTokens = 4000
	// markerTokens is the room for the lines before and after a page.
	markerTokens = 100
	// contextEntries is how many entries on either side of a passage the model is pointed to.
	contextEntries = 20
)

// Read returns what an address names. One entry is given as it was stored. For a range, the text is a transcript
// of as many whole entries as fit in maxTokens, though at least one, and ends with the address of the rest.
// The result is marked if it holds outsiders' text.
func (ac Access) Read(ctx context.Context, a Address, maxTokens int) (window.Entry, error) {
	c, err := ac.find(ctx, cmp.Or(a.Conversation, ac.Current.ID()))
	if err != nil {
		return window.Entry{}, err
	}
	if a.Last == 0 {
		e, err := ac.Archive.Entry(ctx, c.ID, a.First)
		if err != nil {
			return window.Entry{}, err
		}
		source := ac.outside(c, e)
		if a.Conversation != 0 { // A stub of this conversation stands for exactly its text.
			e.Text = ac.cautionLine(source) + e.Text
		}
		return marked(e, source), nil
	}
	p := page{access: ac, conversation: c, address: a, room: min(maxTokens, maxPageTokens) - markerTokens}
	if err := ac.each(ctx, memory.Span{Conversation: c.ID, First: a.First, Last: a.Last}, p.add); err != nil {
		return window.Entry{}, err
	}
	if p.last == 0 {
		return window.Entry{}, fmt.Errorf("there are no such entries; the conversation's last is %d", c.Last)
	}
	text := ac.cautionLine(p.outside) + p.text.String() + p.footer()
	return marked(window.Entry{Message: llm.Message{Text: text}}, p.outside), nil
}

func marked(e window.Entry, source string) window.Entry {
	if source != "" {
		e.Outside = &window.Outside{Source: source}
	}
	return e
}

func (ac Access) cautionLine(source string) string {
	if caution := ac.Caution(source); caution != "" {
		return "[" + caution + "]\n"
	}
	return ""
}

// A page is the part of a transcript that one call gives.
type page struct {
	access       Access
	conversation store.Archived
	address      Address
	room         int // in tokens

	text    strings.Builder
	last    int64 // the last entry that it holds
	full    bool
	outside string // the source of the first outsiders' text in it
}

// add reports whether the entry fitted.
func (p *page) add(e window.Entry) bool {
	text := p.render(e)
	p.room -= tokens.Estimate(text)
	p.full = p.last != 0 && p.room < 0
	if p.full {
		return false
	}
	p.text.WriteString(text)
	p.last = e.Seq
	if p.outside == "" && !isSetAside(e) {
		p.outside = p.access.outside(p.conversation, e)
	}
	return true
}

func isSetAside(e window.Entry) bool { return e.Role == llm.ToolResult && e.Stub != "" }

// render indents all lines but the first of each message, so that none can pass for another speaker's.
func (p *page) render(e window.Entry) string {
	var out strings.Builder
	line := func(label, text string) {
		fmt.Fprintf(&out, "%s: %s\n", label, strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  "))
	}
	label, whole := speaker(e), p.address.entries(e.Seq, 0)
	if e.Role == llm.User || p.last == 0 {
		label = "[" + window.Stamp(e.At.In(p.access.Zone), "") + "] " + label
	}
	switch {
	case isSetAside(e):
		line(label, fmt.Sprintf("[set aside; read %s for it]", whole))
	case e.Stub != "":
		line(label, fmt.Sprintf("%s\n[image set aside; read %s to see it]", e.Text, whole))
	case e.Text != "" || len(e.Calls) == 0:
		line(label, e.Text)
	}
	for _, call := range e.Calls {
		line("assistant calls "+call.Name, call.Arguments)
	}
	return out.String()
}

// footer gives the address of the rest of the range or, if there is none, of what was said around it.
func (p *page) footer() string {
	a, end := p.address, p.conversation.Last
	if p.full {
		return fmt.Sprintf("[the rest is %s]", a.entries(p.last+1, min(a.Last, end)))
	}
	if start := p.access.Current.Window.State.Start; p.conversation.ID == p.access.Current.ID() {
		end = start - 1 // The model has what follows.
	}
	var around []string
	if a.First > 1 {
		around = append(around, "before: "+a.entries(max(a.First-contextEntries, 1), a.First-1).String())
	}
	if p.last < end {
		around = append(around, "after: "+a.entries(p.last+1, min(p.last+contextEntries, end)).String())
	}
	if len(around) == 0 {
		return ""
	}
	return "[" + strings.Join(around, "; ") + "]"
}
