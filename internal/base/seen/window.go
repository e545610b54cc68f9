package seen

import (
	"encoding/json"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

// Encode returns spans as the [window.Entry.Metadata] of the tool result that showed or wrote them.
func Encode(spans []Span) json.RawMessage {
	if len(spans) == 0 {
		return nil
	}
	data, _ := json.Marshal(spans) // Strings and numbers always encode.
	return data
}

// Decode is the inverse of [Encode]. A damaged record gives no spans, so the model must read the file again.
func Decode(metadata json.RawMessage) []Span {
	var spans []Span
	if len(metadata) == 0 || json.Unmarshal(metadata, &spans) != nil {
		return nil
	}
	return spans
}

// InRequest returns the spans that the tool calls and results of a window's latest request hold, oldest first.
func InRequest(w *window.Window, r llm.Request) []Span {
	var known []Span
	for e, stubbed := range w.View().Carried(r) {
		for _, span := range Decode(e.Metadata) {
			if span.Source != Shown || !stubbed {
				known = append(known, span)
			}
		}
	}
	return known
}
