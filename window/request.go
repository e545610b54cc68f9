package window

import (
	"iter"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// Request returns the conversation as the model is to see it, whatever its size. Unlike
// [Window.Next], it makes no room, and leaves out the settings that have no bearing on the prefix.
func (w *Window) Request() llm.Request { return w.requestFor(w.Entries) }

func (w *Window) requestFor(entries []Entry) llm.Request {
	messages := make([]llm.Message, 0, len(entries)+1)
	if summary := w.summaryText(); summary != "" {
		messages = append(messages, llm.Message{Role: llm.User, Text: summary, Breakpoint: w.endsStablePrefix(w.State.Start - 1)})
	}
	var unanswered []llm.ToolCall
	for _, e := range entries {
		if e.Role == llm.ToolResult {
			unanswered = unanswered[min(1, len(unanswered)):] // Results are stored in the order of their calls.
		} else {
			messages, unanswered = appendInterrupted(messages, unanswered), e.Calls
		}
		messages = append(messages, w.message(e))
	}
	return llm.Request{
		System:   w.Head.System(),
		Tools:    w.Head.Tools,
		Messages: appendInterrupted(messages, unanswered),
		Cache:    llm.Cache{TTL: w.State.Cache.TTL, StableTTL: w.State.Cache.StableTTL},
	}
}

func appendInterrupted(messages []llm.Message, calls []llm.ToolCall) []llm.Message {
	for _, call := range calls {
		messages = append(messages, Interrupted(call))
	}
	return messages
}

// Interrupted answers a call whose process ended before its result was stored.
func Interrupted(call llm.ToolCall) llm.Message {
	const text = "Interrupted. This call may or may not have taken effect."
	return llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: text, Failed: true}
}

// message returns an entry as the model sees it.
func (w *Window) message(e Entry) llm.Message {
	e = w.sendable(e)
	m := e.Message
	m.Breakpoint = w.endsStablePrefix(e.Seq)
	if e.Seq <= max(w.State.Rebuilt, w.State.Stripped) {
		m.Replay = nil // Providers tie thinking to the exact prefix that came before it.
	}
	if e.Seq <= w.State.Rebuilt && !e.Steers { // A steering message's notice is about that message, so no new head stands in for it.
		e.Notice = ""
	}
	if w.stubbed(e) {
		m.Images, m.Text = nil, e.Stub
		if m.Role == llm.User {
			m.Text = e.Text + "\n" + e.Stub
		}
	}
	if len(m.Images) > 0 && !w.Head.Images {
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
func (w *Window) stubbed(e Entry) bool {
	return e.Seq <= w.State.Tidied && e.Stub != "" && !w.State.InUse(e)
}

// Carried yields the entries that a request holds from the model's first message
// on, and whether each is there only as its stub. The request must be the
// window's latest, which may have been through [Window.Trim].
func (w *Window) Carried(r llm.Request) iter.Seq2[Entry, bool] {
	answers := 0
	for _, m := range r.Messages {
		if m.Role == llm.Assistant {
			answers++
		}
	}
	start := len(w.Entries)
	for start > 0 && answers > 0 {
		start--
		if w.Entries[start].Role == llm.Assistant {
			answers--
		}
	}
	return func(yield func(Entry, bool) bool) {
		for _, e := range w.Entries[start:] {
			if !yield(e, w.stubbed(e) || w.Withholds(e)) {
				return
			}
		}
	}
}

// Notices returns the notices that the model is still being sent.
func (w *Window) Notices() (notices []string) {
	for _, e := range w.Entries {
		if e.Notice != "" && e.Seq > w.State.Rebuilt {
			notices = append(notices, e.Notice)
		}
	}
	return notices
}

// What a request costs beyond its text, in tokens.
const (
	messageTokens = 4
	imageTokens   = 1600 // providers scale pictures down to about this
)

// Size measures a request with count, which returns the number of tokens in a text.
func Size(r llm.Request, count func(string) int) int {
	size := count(r.System)
	for _, t := range r.Tools {
		size += count(SchemaText(t))
	}
	for _, m := range r.Messages {
		size += messageSize(m, count)
	}
	return size
}

func messageSize(m llm.Message, count func(string) int) int {
	size := messageTokens + count(m.Text) + len(m.Images)*imageTokens
	for _, call := range m.Calls {
		size += messageTokens + count(call.Name) + count(call.Arguments)
	}
	return size
}

// SchemaText is a tool's definition as a model reads it.
func SchemaText(t llm.Tool) string {
	return strings.Join([]string{`{"name":"`, t.Name, `","description":"`, t.Description, `","parameters":`, string(t.Schema), "}"}, "")
}

// SideRequest returns a request that puts an instruction from the runtime after the
// finished turns, for work that leaves no transcript. Old turns are left out as
// far as they must be for it to fit in limit tokens.
func (w *Window) SideRequest(instruction string, limit int) llm.Request {
	entries := w.Entries
	if n := len(entries); n > 0 && entries[n-1].Role == llm.User {
		instruction = strings.TrimSpace(w.unsent(entries[n-1]) + "\n" + instruction)
		entries = entries[:n-1]
	}
	r := w.requestFor(entries)
	r.Messages = append(r.Messages, llm.Message{Role: llm.User, Text: prompt.Tag("notice", instruction)})

	return w.Trim(r, limit)
}

// Trim leaves out a request's oldest turns, as far as it takes to fit in limit tokens. The summary
// has the standing instructions, and so is the last to go. The latest turn stays, whatever its size.
func (w *Window) Trim(r llm.Request, limit int) llm.Request {
	excess := Estimate(r) - w.uncorrected(limit)
	if excess <= 0 {
		return r
	}
	summary, turns := r.Messages[:0], r.Messages
	if text := w.summaryText(); text != "" && len(turns) > 1 && turns[0].Text == text {
		summary, turns = turns[:1], turns[1:]
	}
	start, fits := 0, false
	for i, m := range turns {
		if m.Role == llm.User {
			start, fits = i, excess <= 0
		}
		if fits {
			break
		}
		excess -= messageSize(m, tokens.Estimate)
	}
	if !fits {
		summary = nil
	}
	if kept := slices.Concat(summary, turns[start:]); len(kept) < len(r.Messages) {
		for i := range kept {
			kept[i].Replay = nil
		}
		r.Messages = kept
	}
	return r
}

// unsent returns the notice that an entry still has to deliver.
func (w *Window) unsent(e Entry) string {
	if e.Seq <= w.State.Rebuilt {
		return ""
	}
	return e.Notice
}
