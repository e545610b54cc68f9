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
func (w *Window) Request() llm.Request { return w.View().requestFor(w.Entries) }

// A View builds requests from a window, and says what they hold. It changes nothing, and does not follow later changes to the window.
type View struct {
	head     Head
	start    int64 // see [State.Start]
	entries  transcript
	renderer renderer
	cache    llm.Cache
	scale    scale
}

// View returns the window as it is now.
func (w *Window) View() View {
	c := &w.State.Cache
	return View{
		head: w.Head, start: w.State.Start, entries: w.Entries, renderer: w.renderer(),
		cache: llm.Cache{TTL: c.TTL, StableTTL: c.StableTTL}, scale: c.scale(),
	}
}

func (v View) requestFor(entries []Entry) llm.Request {
	messages := make([]llm.Message, 0, len(entries)+1)
	if summary := v.head.summaryText(v.start); summary != "" {
		messages = append(messages, llm.Message{Role: llm.User, Text: summary, Breakpoint: v.renderer.endsStablePrefix(v.start - 1)})
	}
	var unanswered []llm.ToolCall
	for _, e := range entries {
		if e.Role == llm.ToolResult {
			unanswered = unanswered[min(1, len(unanswered)):] // Results are stored in the order of their calls.
		} else {
			messages, unanswered = appendInterrupted(messages, unanswered), e.Calls
		}
		messages = append(messages, v.renderer.message(e))
	}
	return llm.Request{
		System:   v.head.System(),
		Tools:    v.head.Tools,
		Messages: appendInterrupted(messages, unanswered),
		Cache:    v.cache,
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

// Carried yields the entries that a request holds from the model's first message
// on, and whether each is there only as its stub. The request must be the
// window's latest, which may have been through [Viev.Trim].
func (v View) Carried(r llm.Request) iter.Seq2[Entry, bool] {
	answers := 0
	for _, m := range r.Messages {
		if m.Role == llm.Assistant {
			answers++
		}
	}
	start := len(v.entries)
	for start > 0 && answers > 0 {
		start--
		if v.entries[start].Role == llm.Assistant {
			answers--
		}
	}
	return func(yield func(Entry, bool) bool) {
		for _, e := range v.entries[start:] {
			if !yield(e, v.renderer.stubbed(e) || v.head.Withholds(e)) {
				return
			}
		}
	}
}

// Notices returns the notices that the model is still being sent.
func (v View) Notices() (notices []string) {
	for _, e := range v.entries {
		if v.hasNotice(e) {
			notices = append(notices, e.Notice)
		}
	}
	return notices
}

// hasNotice reports whether an entry has a notice that no rebuild has outdated.
func (v View) hasNotice(e Entry) bool { return e.Notice != "" && e.Seq > v.renderer.rebuilt }

func noticeMessage(text string) llm.Message {
	return llm.Message{Role: llm.User, Text: prompt.Tag("notice", text)}
}

// SideRequest returns a request that puts an instruction from the runtime after the
// finished turns, for work that leaves no transcript. Old turns are left out as
// far as they must be for it to fit in limit tokens.
func (v View) SideRequest(instruction string, limit int) llm.Request {
	entries := v.entries
	if entries.endsWithMessage() {
		last := len(entries) - 1
		if v.hasNotice(entries[last]) {
			instruction = entries[last].Notice + "\n" + instruction
		}
		entries, instruction = entries[:last], strings.TrimSpace(instruction)
	}
	r := v.requestFor(entries)
	r.Messages = append(r.Messages, noticeMessage(instruction))
	return v.Trim(r, limit)
}

// Trim leaves out a request's oldest turns, as far as it takes to fit in limit tokens. The summary
// has the standing instructions, and so is the last to go. The latest turn stays, whatever its size.
func (v View) Trim(r llm.Request, limit int) llm.Request {
	excess := Estimate(r) - v.scale.uncorrected(limit)
	if excess <= 0 {
		return r
	}
	summary, turns := r.Messages[:0], r.Messages
	if text := v.head.summaryText(v.start); text != "" && len(turns) > 1 && turns[0].Text == text {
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
