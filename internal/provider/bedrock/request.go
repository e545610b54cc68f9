package bedrock

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/anthropic"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type request struct {
	Config struct {
		MaxTokens   int      `json:"maxTokens,omitempty"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"inferenceConfig"`
	Claude     anthropic.ThinkingFields `json:"additionalModelRequestFields,omitzero"`
	ToolConfig struct {
		Tools []tool `json:"tools"`
	} `json:"toolConfig,omitzero"`
	System   []block   `json:"system,omitempty"`
	Messages []message `json:"messages"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitempty"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec"`
}

type message struct {
	Role    llm.Role `json:"role"`
	Content []block  `json:"content"`
}

// A block has one field set.
type block struct {
	Text       string      `json:"text,omitempty"`
	Image      *image      `json:"image,omitempty"`
	Thought    *thought    `json:"reasoningContent,omitempty"`
	Call       *call       `json:"toolUse,omitempty"`
	Result     *result     `json:"toolResult,omitempty"`
	CachePoint *cachePoint `json:"cachePoint,omitempty"`
}

type image struct {
	Format string `json:"format"`
	Source struct {
		Bytes []byte `json:"bytes"`
	} `json:"source"`
}

// A thought is a block of reasoning, as it is sent and as it is stored for replay.
type thought struct {
	Text     *signedText `json:"reasoningText,omitempty"`
	Redacted []byte      `json:"redactedContent,omitempty"`
}

type signedText struct {
	Text      string `json:"text"`
	Signature string `json:"signature,omitempty"`
}

type call struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input,omitempty"`
}

// A result says in its text that a call failed, since only some models take a status.
type result struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
}

type cachePoint struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

func newRequest(t wire.Target, req llm.Request) *request {
	r := &request{}
	for _, each := range t.Tools(req.Tools) {
		var declared tool
		declared.Spec.Name, declared.Spec.Description, declared.Spec.Schema.JSON = each.Name, each.Description, each.Schema
		r.ToolConfig.Tools = append(r.ToolConfig.Tools, declared)
	}
	t.Model.NoTools = len(r.ToolConfig.Tools) == 0 // The service rejects calls in the history of a request without tools.
	if !t.Has(wire.Claude) {
		req.Cache = llm.Cache{} // Most other models reject a cache point.
	}
	if !wire.Blank(req.System) {
		r.System = withCachePoint([]block{{Text: req.System}}, cmp.Or(req.Cache.StableTTL, req.Cache.TTL))
	}
	r.Messages = messages(t.History(req.Messages), req.Cache)
	r.Config.MaxTokens = t.MaxTokens(req)
	if t.Has(wire.Claude) {
		r.Claude = anthropic.Think(t, req, r.Config.MaxTokens, inRoundWithoutThinking(r.Messages))
	}
	if temperature := t.Temperature(req); temperature != nil && !r.Claude.Thinks() {
		r.Config.Temperature = new(min(*temperature, 1))
	}
	return r
}

// messages merges neighbours of one role, since the roles must alternate.
func messages(history []llm.Message, cache llm.Cache) (out []message) {
	for i, m := range history {
		next := message{Role: llm.User}
		switch m.Role {
		case llm.Assistant:
			next = message{llm.Assistant, assistantContent(m)}
		case llm.ToolResult:
			next.Content = []block{{Result: &result{m.CallID, content(wire.ResultText(m), m.Images)}}}
		default:
			next.Content = content(m.Text, m.Images)
		}
		switch {
		case m.Breakpoint && cache.StableTTL > 0:
			next.Content = withCachePoint(next.Content, cache.StableTTL)
		case i == len(history)-1:
			next.Content = withCachePoint(next.Content, cache.TTL)
		}
		if n := len(out); n > 0 && out[n-1].Role == next.Role {
			out[n-1].Content = append(out[n-1].Content, next.Content...)
		} else {
			out = append(out, next)
		}
	}
	return out
}

func withCachePoint(blocks []block, ttl time.Duration) []block {
	if mark := wire.Mark(ttl); mark != nil {
		return append(blocks, block{CachePoint: &cachePoint{"default", mark.TTL}})
	}
	return blocks
}

func content(text string, images []llm.Image) (blocks []block) {
	if text != "" {
		blocks = append(blocks, block{Text: text})
	}
	for _, each := range images {
		picture := &image{Format: strings.TrimPrefix(each.MediaType, "image/")}
		picture.Source.Bytes = each.Data
		blocks = append(blocks, block{Image: picture})
	}
	return blocks
}

func assistantContent(m llm.Message) (blocks []block) {
	for _, part := range wire.Parts[thought](m) {
		switch {
		case part.Call:
			blocks = append(blocks, block{Call: &call{part.ToolCall.ID, part.ToolCall.Name, json.RawMessage(part.ToolCall.Arguments)}})
		case part.Thinking == nil:
			blocks = append(blocks, block{Text: part.Text})
		case part.Thinking.replayable():
			blocks = append(blocks, block{Thought: part.Thinking})
		}
	}
	return blocks
}

// replayable reports whether the model wants the thought back. Those that sign none reject their own.
func (t *thought) replayable() bool {
	return len(t.Redacted) > 0 || t.Text != nil && t.Text.Signature != ""
}

// inRoundWithoutThinking reports whether messages end inside a tool round that did not open with thinking.
func inRoundWithoutThinking(messages []message) bool {
	opener := -1
	for i := len(messages) - 1; i > 0 && messages[i].Content[0].Result != nil; i -= 2 {
		opener = i - 1
	}
	return opener >= 0 && messages[opener].Content[0].Thought == nil
}
