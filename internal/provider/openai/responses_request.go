package openai

import (
	"encoding/json"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const minOutputTokens = 16 // the API rejects a lower limit

type responsesRequest struct {
	Model        string   `json:"model"`
	Stream       bool     `json:"stream"`
	Store        *bool    `json:"store,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
	Include      []string `json:"include,omitempty"`
	MaxTokens    int      `json:"max_output_tokens,omitempty"`
	Temperature  *float64 `json:"temperature,omitempty"`
	Reasoning    struct {
		Effort  string `json:"effort,omitempty"`
		Summary string `json:"summary,omitempty"`
	} `json:"reasoning,omitzero"`
	caching
	Tier  string `json:"service_tier,omitempty"`
	Tools []any  `json:"tools,omitempty"` // each a responsesTool or a namespace
	Input []item `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
}

// An item is any kind of input; Type says which fields apply.
type item struct {
	Type      string            `json:"type"`
	ID        string            `json:"id,omitempty"`
	Role      string            `json:"role,omitempty"`
	Status    string            `json:"status,omitempty"`
	Phase     string            `json:"phase,omitempty"`
	Content   any               `json:"content,omitempty"` // a string, []itemPart, or reasoning as it came
	Summary   []json.RawMessage `json:"summary,omitzero"`
	Encrypted string            `json:"encrypted_content,omitempty"`
	CallID    string            `json:"call_id,omitempty"`
	Name      string            `json:"name,omitempty"`
	Namespace string            `json:"namespace,omitempty"`
	Arguments string            `json:"arguments,omitempty"`
	Output    any               `json:"output,omitempty"` // a string or []itemPart
}

type itemPart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Detail      string     `json:"detail,omitempty"`
	Breakpoint  *cacheMode `json:"prompt_cache_breakpoint,omitempty"`
}

// reasoning is a reasoning item, as it is stored for replay.
type reasoning struct {
	Summary   []json.RawMessage `json:"summary,omitempty"`
	Content   []json.RawMessage `json:"content,omitempty"`
	Encrypted string            `json:"encrypted_content,omitempty"`
}

// replayable reports whether a service that stored nothing could use r.
func (r *reasoning) replayable() bool { return r.Encrypted != "" || len(r.Content) > 0 }

func newResponsesRequest(t wire.Target, req llm.Request) *responsesRequest {
	r := &responsesRequest{Model: t.Model.ID, Stream: true, Temperature: t.Temperature(req), caching: newCaching(t, req.Cache)}
	r.Tier, r.CacheOptions.Prewarm = wire.Tier(req), req.Renewal
	if asksForHalfDay(t, req.Cache) {
		r.CacheOptions.TTL = "12h"
	}
	if limit := t.MaxTokens(req); limit > 0 {
		r.MaxTokens = max(limit, minOutputTokens)
	}
	if t.Model.Reasoning {
		r.Include = []string{"reasoning.encrypted_content"}
		if req.ShowThinking {
			r.Reasoning.Summary = "auto"
		}
	}
	r.Reasoning.Effort = effort(t, t.Level(req.Thinking))
	if !t.Has(wire.NoStore) {
		r.Store = new(false)
	}
	for _, f := range functions(t, req.Tools) {
		r.Tools = append(r.Tools, responsesTool{"function", f})
	}
	switch {
	case wire.Blank(req.System):
	case t.Has(wire.Instructions):
		r.Instructions = req.System
	default: // It goes as a message, because instructions take no breakpoint.
		head := itemPart{Type: "input_text", Text: req.System, Breakpoint: headBreakpoint(t, req.Cache)}
		r.Input = append(r.Input, item{Type: "message", Role: systemRole(t), Content: []itemPart{head}})
	}
	for _, m := range t.History(req.Messages) {
		r.add(m)
	}
	if t.Has(wire.ChatGPTPlan) {
		r.groupTools()
	}
	return r
}

func (r *responsesRequest) add(m llm.Message) {
	switch m.Role {
	case llm.Assistant:
		r.Input = append(r.Input, assistantItems(m)...)
	case llm.ToolResult:
		result := item{Type: "function_call_output", CallID: m.CallID, Output: wire.ResultText(m)}
		if len(m.Images) > 0 {
			result.Output = inputParts(wire.ResultText(m), m.Images)
		}
		r.Input = append(r.Input, result)
	default:
		r.Input = append(r.Input, item{Type: "message", Role: "user", Content: inputParts(m.Text, m.Images)})
	}
}

func inputParts(text string, images []llm.Image) []itemPart {
	var parts []itemPart
	if text != "" {
		parts = append(parts, itemPart{Type: "input_text", Text: text})
	}
	for _, image := range images {
		parts = append(parts, itemPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return parts
}

func assistantItems(m llm.Message) []item {
	var items []item
	reasoned := false
	for _, part := range wire.Parts[reasoning](m) {
		// The service pairs reasoning with what followed it by id, and rejects half a pair.
		if part.Thinking != nil {
			reasoned = part.Thinking.replayable()
		}
		if !reasoned {
			part.ID = ""
		}
		switch call := part.ToolCall; {
		case part.Thinking != nil && reasoned:
			items = append(items, part.Thinking.item(part.ID))
		case part.Call:
			items = append(items, item{Type: "function_call", ID: part.ID, CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
		case part.Text != "":
			items = append(items, textItem(part))
		}
	}
	return items
}

func textItem(part wire.Part[reasoning]) item {
	it := item{Type: "message", ID: part.ID, Role: "assistant", Phase: part.Phase, Content: part.Text}
	if it.ID != "" {
		it.Status, it.Content = "completed", []itemPart{{Type: "output_text", Text: part.Text, Annotations: []struct{}{}}}
	}
	return it
}

func (r *reasoning) item(id string) item {
	// The summary is required, even when empty.
	it := item{Type: "reasoning", ID: id, Summary: append([]json.RawMessage{}, r.Summary...), Encrypted: r.Encrypted}
	if len(r.Content) > 0 {
		it.Content = r.Content
	}
	return it
}
