package window

import (
	"time"

	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/llm"
)

// AppendResult is [Window.Append] for a tool's result, with the text of files that the call showed or wrote.
func (w *Window) AppendResult(m llm.Message, spans []seen.Span, now time.Time) {
	w.Append(m, now)
	w.Entries[len(w.Entries)-1].Files = spans
}

// FileSpans returns the text of files that the tool calls and results of a request hold, oldest
// first. The request must be the window's latest, which may have been through [Window.Trim].
func (w *Window) FileSpans(r llm.Request) []seen.Span {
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
	var spans []seen.Span
	for _, e := range w.Entries[start:] {
		for _, span := range e.Files {
			if span.Source != seen.Shown || !w.stubbed(e) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// stubbed reports whether an entry is sent as its stub.
func (w *Window) stubbed(e Entry) bool { return e.Seq <= w.State.Tidied && e.Stub != "" }
