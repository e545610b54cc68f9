package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

const defaultMaxTokens = 8192 // the API insists on a limit

type request struct {
	Model       string   `json:"model"`
	Stream      bool     `json:"stream,omitempty"`
	MaxTokens   int      `json:"max_tokens"`
	Temperature *float64 `json:"temperature,omitempty"`
	ThinkingFields
	Tools    []tool    `json:"tools,omitempty"`
	System   []block   `json:"system,omitempty"`
	Messages []message `json:"messages"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// A block is any kind of content; Type says which fields apply.
type block struct {
	Type      string             `json:"type"`
	Text      string             `json:"text,omitempty"`
	Source    *imageSource       `json:"source,omitempty"`
	Thinking  *string            `json:"thinking,omitempty"` // sent even when empty
	Signature *string            `json:"signature,omitempty"`
	Data      string             `json:"data,omitempty"`
	ID        string             `json:"id,omitempty"`
	Name      string             `json:"name,omitempty"`
	Input     json.RawMessage    `json:"input,omitempty"`
	ToolUseID string             `json:"tool_use_id,omitempty"`
	Content   []block            `json:"content,omitempty"`
	IsError   bool               `json:"is_error,omitempty"`
	Mark      *wire.CacheControl `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func newRequest(t wire.Target, req llm.Request) *request {
	r := &request{
		Model:     t.Model.ID,
		Stream:    true,
		MaxTokens: cmp.Or(t.MaxTokens(req), defaultMaxTokens),
		Messages:  messages(t.History(req.Messages), wire.Mark(req.Cache.StableTTL)),
	}
	for _, each := range t.Tools(req.Tools) {
		r.Tools = append(r.Tools, tool{each.Name, each.Description, each.Schema})
	}
	// The first mark lets other conversations, and this one after tidying, reuse the head.
	if !wire.Blank(req.System) {
		r.System = []block{{Type: "text", Text: req.System, Mark: wire.Mark(cmp.Or(req.Cache.StableTTL, req.Cache.TTL))}}
	}
	if n := len(r.Messages); n > 0 {
		last := r.Messages[n-1].Content
		last[len(last)-1].Mark = cmp.Or(last[len(last)-1].Mark, wire.Mark(req.Cache.TTL))
	}
	r.ThinkingFields = Think(t, req, r.MaxTokens, inRoundWithoutThinking(r.Messages))
	if req.Renewal { // The API refuses to stream an answer of no tokens.
		r.MaxTokens, r.Stream = 0, false
	}
	if temperature := t.Temperature(req); temperature != nil && !r.Thinks() {
		r.Temperature = new(min(*temperature, 1))
	}
	return r
}

// messages merges neighbours of one role, which puts a round's results into one turn, ahead of any text.
// Each breakpoint gets the mark.
func messages(history []llm.Message, mark *wire.CacheControl) []message {
	out := make([]message, 0, len(history))
	for _, m := range history {
		next := message{Role: llm.User}
		switch m.Role {
		case llm.Assistant:
			next = message{llm.Assistant, assistantContent(m)}
		case llm.ToolResult:
			failed := m.Failed && len(m.Images) == 0 // The API allows only text in an error.
			next.Content = []block{{Type: "tool_result", ToolUseID: m.CallID, Content: content(m), IsError: failed}}
		default:
			next.Content = content(m)
		}
		if n := len(next.Content); m.Breakpoint && n > 0 {
			next.Content[n-1].Mark = mark
		}
		switch n := len(out); {
		case len(next.Content) == 0:
		case n > 0 && out[n-1].Role == next.Role:
			out[n-1].Content = append(out[n-1].Content, next.Content...)
		default:
			out = append(out, next)
		}
	}
	return out
}

func content(m llm.Message) []block {
	var blocks []block
	if m.Text != "" {
		blocks = append(blocks, block{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{"base64", image.MediaType, image.Data}})
	}
	return blocks
}

func assistantContent(m llm.Message) []block {
	var blocks []block
	for _, part := range wire.Parts[thought](m) {
		switch call := part.ToolCall; {
		case part.Thinking != nil:
			blocks = append(blocks, part.Thinking.blocks()...)
		case part.Call:
			blocks = append(blocks, block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
		default:
			blocks = append(blocks, block{Type: "text", Text: part.Text})
		}
	}
	return blocks
}
