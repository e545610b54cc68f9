package meter

import (
	"fmt"
	"io"
)

type anthropicMessage struct {
	ID         string           `json:"id"`
	Type       string           `json:"type"`
	Role       string           `json:"role"`
	Model      string           `json:"model"`
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason,omitempty"`
	Usage      anthropicUsage   `json:"usage"`
}

type anthropicBlock struct {
	Type  string   `json:"type"`
	Text  *string  `json:"text,omitempty"`
	ID    string   `json:"id,omitempty"`
	Name  string   `json:"name,omitempty"`
	Input freeJSON `json:"input,omitempty"`
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type anthropicEvent struct {
	Type    string            `json:"type"`
	Index   *int              `json:"index,omitempty"`
	Message *anthropicMessage `json:"message,omitempty"`
	Block   anthropicBlock    `json:"content_block,omitzero"`
	Delta   anthropicDelta    `json:"delta,omitzero"`
	Usage   anthropicUsage    `json:"usage,omitzero"`
}

type anthropicDelta struct {
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`
	PartialJSON string `json:"partial_json,omitempty"`
	StopReason  string `json:"stop_reason,omitempty"`
}

func writeAnthropic(w io.Writer, a answer, stream bool) {
	stop := "end_turn"
	whole := anthropicBlock{Type: "text", Text: &a.text}
	start := anthropicBlock{Type: "text", Text: new("")}
	delta := anthropicDelta{Type: "text_delta", Text: a.text}
	if a.tool != "" {
		stop = "tool_use"
		whole = anthropicBlock{Type: "tool_use", ID: a.id, Name: a.tool, Input: a.input}
		start = anthropicBlock{Type: "tool_use", ID: a.id, Name: a.tool, Input: struct{}{}}
		delta = anthropicDelta{Type: "input_json_delta", PartialJSON: compactJSON(a.input)}
	}
	used := anthropicUsage{
		Input: a.usage.fresh, CacheRead: a.usage.read, CacheWrite: a.usage.shortWrite + a.usage.longWrite, Output: a.output,
	}
	message := anthropicMessage{
		ID: "msg_" + a.id, Type: "message", Role: "assistant", Model: "meter", Content: []anthropicBlock{}, Usage: used,
	}
	if !stream {
		message.Content, message.StopReason = []anthropicBlock{whole}, stop
		fmt.Fprintln(w, compactJSON(message))
		return
	}
	for _, event := range []anthropicEvent{
		{Type: "message_start", Message: &message},
		{Type: "content_block_start", Index: new(0), Block: start},
		{Type: "content_block_delta", Index: new(0), Delta: delta},
		{Type: "content_block_stop", Index: new(0)},
		{Type: "message_delta", Delta: anthropicDelta{StopReason: stop}, Usage: used},
		{Type: "message_stop"},
	} {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, compactJSON(event))
	}
}
