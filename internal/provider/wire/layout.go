package wire

import (
	"encoding/json"
	"slices"

	"github.com/chela-agent/chela/llm"
)

// A Layout records how thinking, text and calls alternated in an answer, for
// the formats that want them back in that order. T is the format's form of
// thinking. A layout is stored in users' databases as [llm.Replay.Data]; it
// points into its message and repeats none of it.
type Layout[T any] []Slot[T]

// A Slot is thinking, a range of the message's text, or the message's next call.
// Thinking has a range too if it was shown as text, and then goes back in place of that text.
type Slot[T any] struct {
	Thinking *T     `json:"thinking,omitempty"`
	From     int    `json:"from,omitempty"`
	To       int    `json:"to,omitempty"`
	Call     bool   `json:"call,omitempty"`
	ID       string `json:"id,omitempty"`    // the provider's name for the item
	Phase    string `json:"phase,omitempty"` // of text, in OpenAI's Responses
}

// AddText adds text to a: to the last slot if that is text with this id, else as a new paragraph.
func (l *Layout[T]) AddText(a *Answer, id, text string) {
	if text == "" {
		return
	}
	if n := len(*l); n == 0 || !(*l)[n-1].isText() || (*l)[n-1].ID != id {
		if a.Len() > 0 {
			a.AddText("\n\n")
		}
		*l = append(*l, Slot[T]{From: a.Len(), ID: id})
	}
	a.AddText(text)
	(*l)[len(*l)-1].To = a.Len()
}

// ShowAsText adds the words of some thinking in l to a, as a paragraph.
func (l Layout[T]) ShowAsText(a *Answer, thinking *T, text string) {
	if a.Len() > 0 {
		a.AddText("\n\n")
	}
	slot := &l[slices.IndexFunc(l, func(s Slot[T]) bool { return s.Thinking == thinking })]
	slot.From = a.Len()
	a.AddText(text)
	slot.To = a.Len()
}

// Replay returns l, or nil if it holds nothing that the provider wants back.
func (l Layout[T]) Replay() any {
	if slices.ContainsFunc(l, func(s Slot[T]) bool { return s.Thinking != nil || s.Phase != "" }) {
		return l
	}
	return nil
}

// A Part is a slot with its content: Thinking, Text or ToolCall.
type Part[T any] struct {
	Slot[T]
	Text     string
	ToolCall llm.ToolCall
}

// Parts returns an assistant's message in the order that its replay recorded;
// without one, its text and then its calls. Text or calls that were edited since
// are sent as they now are. No part is blank, and thinking is never the last.
func Parts[T any](m llm.Message) []Part[T] {
	var parts []Part[T]
	calls := m.Calls
	for _, slot := range layoutOf[T](m) {
		switch {
		case slot.Thinking != nil:
			parts = append(parts, Part[T]{Slot: slot})
		case slot.Call && len(calls) > 0:
			parts, calls = append(parts, Part[T]{Slot: slot, ToolCall: calls[0]}), calls[1:]
		case !slot.Call && !Blank(m.Text[slot.From:slot.To]):
			parts = append(parts, Part[T]{Slot: slot, Text: m.Text[slot.From:slot.To]})
		}
	}
	for _, call := range calls {
		parts = append(parts, Part[T]{Slot: Slot[T]{Call: true}, ToolCall: call})
	}
	for len(parts) > 0 && parts[len(parts)-1].Thinking != nil {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 && !Blank(m.Text) { // All of it was thinking that was shown as text.
		return []Part[T]{{Text: m.Text}}
	}
	return parts
}

// layoutOf returns m's layout, with ranges that cover m's text.
func layoutOf[T any](m llm.Message) Layout[T] {
	var l Layout[T]
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &l) != nil {
		l = nil // the model was then served in another wire format
	}
	end, fits := 0, true
	for _, slot := range l {
		if slot.isText() || slot.To > 0 {
			fits = fits && end <= slot.From && slot.From <= slot.To
			end = slot.To
		}
	}
	if fits && end == len(m.Text) {
		return l
	}
	l = slices.DeleteFunc(l, Slot[T].isText)
	at := slices.IndexFunc(l, func(s Slot[T]) bool { return s.Call })
	if at < 0 {
		at = len(l)
	}
	return slices.Insert(l, at, Slot[T]{To: len(m.Text)})
}

func (s Slot[T]) isText() bool { return s.Thinking == nil && !s.Call }
