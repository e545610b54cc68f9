package openai

import (
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	Temperature         *float64 `json:"temperature,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
	Reasoning           struct {
		Effort  string `json:"effort,omitempty"`
		Enabled *bool  `json:"enabled,omitempty"`
	} `json:"reasoning,omitzero"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	EnableThinking *bool `json:"enable_thinking,omitempty"`
	Template       struct {
		EnableThinking *bool `json:"enable_thinking"`
	} `json:"chat_template_kwargs,omitzero"`
	caching
	Tier     string        `json:"service_tier,omitempty"`
	Tools    []chatTool    `json:"tools,omitempty"`
	Messages []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

func newChatRequest(t wire.Target, req llm.Request) *chatRequest {
	r := &chatRequest{
		Model:       t.Model.ID,
		Stream:      true,
		Temperature: t.Temperature(req),
		caching:     newCaching(t, req.Cache),
		Tier:        wire.Tier(req),
		Messages:    chatMessages(t, req),
	}
	r.StreamOptions.IncludeUsage = !t.Has(wire.NoStreamUsage)
	if t.Has(wire.CompletionTokens) {
		r.MaxCompletionTokens = t.MaxTokens(req)
	} else {
		r.MaxTokens = t.MaxTokens(req)
	}
	for _, f := range functions(t, req.Tools) {
		r.Tools = append(r.Tools, chatTool{"function", f})
	}
	r.think(t, t.Level(req.Thinking))
	return r
}

// think sets the level, which must be one that the model takes.
func (r *chatRequest) think(t wire.Target, level llm.Thinking) {
	if t.Service == wire.OpenAI && t.Has(wire.NoChatReasoning) && len(r.Tools) > 0 {
		level = llm.ThinkOff
	}
	if level == "" {
		return
	}
	on, word := level != llm.ThinkOff, effort(t, level)
	if on && (t.Has(wire.Claude) || t.Service == wire.Mistral) {
		r.Temperature = nil
	}
	switch t.ThinkingFormat {
	case wire.OpenRouterThinking:
		r.Reasoning.Effort = word
		if word == "" {
			r.Reasoning.Enabled = &on
		}
	case wire.QwenThinking:
		r.EnableThinking = &on
	case wire.TemplateThinking:
		r.Template.EnableThinking = &on
	case wire.ZAIThinking, wire.DeepSeekThinking:
		r.Thinking.Type = "disabled"
		if on {
			r.Thinking.Type = "enabled"
		}
		if on && t.ThinkingFormat == wire.DeepSeekThinking {
			r.ReasoningEffort = word
		}
	case wire.TogetherThinking:
		r.Reasoning.Enabled = &on
		if on {
			r.ReasoningEffort = word
		}
	default:
		r.ReasoningEffort = word
	}
}
