package window

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// A renderer turns entries into what the model is sent. Its positions are those of the same names in [State].
type renderer struct {
	withheld withheldList
	images   bool // the model takes them

	rebuilt, stripped, tidied int64
	skills                    int64 // see [FoldState.Skills]
	// mixed says that the stable prefix has a lifetime of its own. It ends at tidied, and ended at anchor before it last grew.
	mixed  bool
	anchor int64
}

func (w *Window) renderer() renderer {
	s := &w.State
	return renderer{
		withheld: w.Head.Withheld, images: w.Head.Images,
		rebuilt: s.Rebuilt, stripped: s.Stripped, tidied: s.Tidied, skills: s.Fold.Skills,
		mixed: s.Cache.StableTTL > 0, anchor: s.Cache.Anchor,
	}
}

// message returns an entry as the model sees it.
func (r renderer) message(e Entry) llm.Message {
	e = r.withheld.sendable(e)
	m := e.Message
	m.Breakpoint = r.endsStablePrefix(e.Seq)
	if e.Seq <= max(r.rebuilt, r.stripped) {
		m.Replay = nil // Providers tie thinking to the exact prefix that came before it.
	}
	if e.Seq <= r.rebuilt && !e.Steers { // A steering message's notice is about that message, so no new head stands in for it.
		e.Notice = ""
	}
	if r.stubbed(e) {
		m.Images, m.Text = nil, e.Stub
		if m.Role == llm.User {
			m.Text = e.Text + "\n" + e.Stub
		}
	}
	if len(m.Images) > 0 && !r.images {
		m.Images, m.Text = nil, m.Text+"\n[an image was left out, as this model takes only text]"
	}
	m.Text = prompt.Escape(m.Text)
	if e.Tag != "" {
		m.Text = prompt.Tag(e.Tag, m.Text)
	}
	if e.Stamp != "" {
		m.Text = "[" + e.Stamp + "] " + m.Text
	}
	if e.News != "" {
		m.Text = prompt.Tag("notice", prompt.Escape(e.News)) + "\n" + m.Text
	}
	if e.Notice != "" {
		m.Text = prompt.Tag("notice", e.Notice) + "\n" + m.Text
	}
	return m
}

// stubbed reports whether an entry is sent as its stub.
func (r renderer) stubbed(e Entry) bool {
	return e.Seq <= r.tidied && e.Stub != "" && !e.holdsSkillFrom(r.skills)
}

// endsStablePrefix reports whether a request has a breakpoint after the entry with that number. A provider looks back only a
// few messages from each, so the prefix's earlier end keeps its own.
func (r renderer) endsStablePrefix(seq int64) bool {
	return r.mixed && (seq == r.tidied || seq == r.anchor)
}

// size returns the estimated tokens of some entries, as they are sent.
func (r renderer) size(entries ...Entry) (size int) {
	for _, e := range entries {
		size += messageSize(r.message(e), tokens.Estimate)
	}
	return size
}

// showsForeign reports whether the model is sent the words of others than the user with some entries. A result's stub has none.
func (r renderer) showsForeign(d Draft, entries []Entry) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return d.foreign(e) && (e.Role != llm.ToolResult || !r.stubbed(e)) })
}

// flatten writes entries as plain text, with at most limit tokens of each call and result.
func (r renderer) flatten(entries []Entry, limit int) string {
	var out strings.Builder
	for _, e := range entries {
		e = r.withheld.sendable(e)
		if e.News != "" {
			fmt.Fprintf(&out, "Meanwhile: %s\n", prompt.Escape(e.News))
		}
		text := r.message(e).Text
		switch {
		case e.Tag != "":
			fmt.Fprintf(&out, "Another agent: %s\n", quote(e))
		case e.Role == llm.User:
			fmt.Fprintf(&out, "User: %s\n", quote(e))
		case e.Role == llm.ToolResult:
			if short := excerpt(text, limit); short != text {
				text = short + " " + e.Stub
			}
			fmt.Fprintf(&out, "Tool result: %s\n", text)
		case text != "":
			fmt.Fprintf(&out, "Assistant: %s\n", text)
		}
		for _, call := range e.Calls {
			fmt.Fprintf(&out, "Assistant calls %s %s\n", call.Name, excerpt(call.Arguments, limit))
		}
	}
	return out.String()
}
