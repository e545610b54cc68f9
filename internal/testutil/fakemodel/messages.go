package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// messagesFormat is Anthropic's.
type messagesFormat struct{}

type messagesBody struct {
	Model       string
	Stream      bool
	MaxTokens   *int `json:"max_tokens"`
	Temperature *float64
	Thinking    struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	}
	Output struct{ Effort string } `json:"output_config"`
	System content
	Tools  []struct {
		Name, Description string
		Schema            json.RawMessage `json:"input_schema"`
		Mark              *mark           `json:"cache_control"`
	}
	Messages []struct {
		Role    Kind
		Content content
	}
}

func (messagesFormat) authorize(h http.Header) *refusal {
	switch {
	case h.Get("X-Api-Key") != Key && h.Get("Authorization") != "Bearer "+Key:
		return &refusal{status: http.StatusUnauthorized, message: "invalid x-api-key"}
	case h.Get("Anthropic-Version") == "":
		return &refusal{status: http.StatusBadRequest, message: "anthropic-version: header is required"}
	}
	return nil
}

func (messagesFormat) overflow(tokens, window int) *refusal {
	return &refusal{status: http.StatusBadRequest, message: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)}
}

func (messagesFormat) errorBody(r refusal) object {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[r.status]
	return object{"type": "error", "error": object{"type": cmp.Or(kind, "api_error"), "message": r.message}}
}

type messagesParser struct {
	parser
	callIDs       map[string]bool
	roundThinking bool // the latest turn opened with thinking
	inRound       bool // the latest user message holds results
}

func (messagesFormat) read(r *Request) error {
	var body messagesBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	p := &messagesParser{callIDs: map[string]bool{}, parser: parser{
		Request:    r,
		unanswered: "messages: `tool_use` ids were found without `tool_result` blocks immediately after: %s",
		orphan:     "messages: unexpected `tool_use_id` found in `tool_result` blocks: %s",
	}}
	if body.MaxTokens == nil || *body.MaxTokens < 0 {
		return errors.New("max_tokens: Field required")
	}
	r.Renewal = *body.MaxTokens == 0
	p.refuseIf(r.Renewal && body.Stream, "stream: cannot be true when max_tokens is 0")
	p.refuseIf(len(body.Messages) == 0, "messages: at least one message is required")
	for i, tool := range body.Tools {
		p.refuseIf(!isIdentifier(tool.Name) || len(tool.Name) > 128,
			"tools.%d.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'", i)
		p.refuseIf(!strings.HasPrefix(string(tool.Schema), "{"), "tools.%d.custom.input_schema: Field required", i)
		r.Tools = append(r.Tools, Tool{tool.Name, tool.Description, tool.Schema})
		p.note(tool.Mark)
	}
	p.refuseBlank("system", body.System)
	r.Model, r.MaxTokens, r.System = body.Model, *body.MaxTokens, p.text(body.System)
	for i, m := range body.Messages {
		at := fmt.Sprintf("messages.%d", i)
		p.refuseIf(len(m.Content) == 0, "%s: all messages must have non-empty content", at)
		p.refuseBlank(at, m.Content)
		if m.Role == Assistant {
			p.refuseIf(i == len(body.Messages)-1 && !r.resumes,
				"This model does not support assistant message prefill. The conversation must end with a user message.")
			p.assistant(at, m.Content)
		} else {
			p.user(at, m.Content)
		}
	}
	p.endRound()
	p.settings(body)
	return p.err
}

func (p *messagesParser) refuseBlank(at string, c content) {
	for _, b := range c {
		p.refuseIf(b.Type == "text" && strings.TrimSpace(b.Text) == "", "%s: text content blocks must contain non-whitespace text", at)
		p.refuseBlank(at, b.Content)
	}
}

func (p *messagesParser) user(at string, c content) {
	p.inRound = len(c) > 0 && c[0].Type == "tool_result"
	for _, b := range c {
		if b.Type != "tool_result" {
			p.endRound()
			p.addContent(User, content{b})
			continue
		}
		p.refuseIf(b.IsError && len(b.Content) == 0, "%s: content cannot be empty if `is_error` is true", at)
		p.refuseIf(b.IsError && b.Content.hasImage(), "%s: all content must be type `text` if `is_error` is true", at)
		p.addResult(b.ToolUseID, b.Content)
		p.Items[len(p.Items)-1].failed = b.IsError
		p.note(b.Mark)
	}
}

func (p *messagesParser) assistant(message string, c content) {
	p.endRound()
	for i, b := range c {
		at, thinking := fmt.Sprintf("%s.content.%d", message, i), b.Type == "thinking" || b.Type == "redacted_thinking"
		if i == 0 && !p.inRound {
			p.roundThinking = thinking
		}
		switch {
		case thinking:
			p.refuseIf(i == len(c)-1, "%s: The final block in an assistant message cannot be `thinking`.", message)
			p.thinking(at, b)
		case b.Type == "tool_use":
			p.refuseIf(!isIdentifier(b.ID), "%s.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'", at)
			p.refuseIf(p.callIDs[b.ID], "%s: `tool_use` ids must be unique", at)
			p.refuseIf(b.Name == "", "%s.tool_use.name: String should have at least 1 character", at)
			p.refuseIf(!strings.HasPrefix(string(b.Input), "{"), "%s.tool_use.input: Input should be a valid dictionary", at)
			p.callIDs[b.ID] = true
			p.note(b.Mark)
			p.addCall(b.ID, b.Name, string(b.Input))
		default:
			p.addContent(Assistant, content{b})
		}
	}
}

// thinking verifies a block against [Request.sign]. Every model is held to the rule of the newest, which bind it to its prefix.
func (p *messagesParser) thinking(at string, b part) {
	p.refuseIf(b.Mark != nil, "%s.thinking.cache_control: Extra inputs are not permitted", at)
	if b.Type == "redacted_thinking" {
		return
	}
	got, want := strings.Split(b.Signature, "."), strings.Split(p.sign(b.Thinking), ".")
	genuine := len(got) == len(want) && got[0] == want[0]
	p.refuseIf(!genuine, "%s: Invalid `signature` in `thinking` block", at)
	// Thinking may be stripped from the oldest on, but not from the middle.
	p.refuseIf(genuine && (got[1] != want[1] || p.signature != "" && got[2] != want[2]),
		"%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", at)
	p.add(Thinking, "", b.Thinking)
	p.signature = b.Signature
}

// sign binds thinking to all that r holds so far, and to the thinking before it.
func (r Request) sign(thinking string) string {
	return digest(thinking) + "." + r.binding() + "." + digest(r.signature)
}

func (p *messagesParser) settings(body messagesBody) {
	mode, effort := body.Thinking.Type, body.Output.Effort
	alwaysThinks := p.modelIs("claude-opus-5-5", "claude-sonnet-5-5", "claude-opus-5-6", "claude-sonnet-5-6", "claude-fable", "claude-mythos")
	recent := alwaysThinks || p.modelIs("claude-opus-4-7", "claude-opus-4-8", "claude-opus-5", "claude-sonnet-5", "claude-haiku-5")
	adaptive := recent || p.modelIs("claude-opus-4-6", "claude-sonnet-4-6", "MiniMax-M3")
	p.refuseIf(mode == "enabled" && recent || mode == "disabled" && alwaysThinks || mode == "adaptive" && !adaptive,
		`"thinking.type.%s" is not supported for this model.`, mode)
	p.refuseIf(!slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, effort) ||
		effort == "xhigh" && !recent && !p.modelIs("MiniMax-M3"),
		"This model does not support effort level '%s'.", effort)
	p.refuseIf(body.Thinking.Display == "updates" &&
		!slices.Contains(p.Header.Values("Anthropic-Beta"), "thinking-display-updates-2026-08-18"),
		"thinking.adaptive.display: Input should be 'summarized' or 'omitted'")
	if t := body.Temperature; t != nil && *t != 1 {
		p.refuseIf(*t > 1, "temperature: range: 0..1")
		p.refuseIf(recent, "`temperature` is deprecated for this model.")
		p.refuseIf(mode == "enabled" || mode == "adaptive", "`temperature` may only be set to 1 when thinking is enabled.")
	}
	if mode == "enabled" {
		p.refuseIf(body.Thinking.Budget < 1024, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024")
		p.refuseIf(body.Thinking.Budget >= *body.MaxTokens, "`max_tokens` must be greater than `thinking.budget_tokens`.")
		p.refuseIf(p.inRound && !p.roundThinking, "Expected `thinking` or `redacted_thinking`, but found `tool_use`. "+
			"When `thinking` is enabled, a final `assistant` message must start with a thinking block.")
	}
}

// wholeMessage is the answer to a request that is not streamed.
func wholeMessage(r Request, m Move) object {
	blocks := []object{}
	if len(m.Text) > 0 {
		blocks = append(blocks, object{"type": "text", "text": m.text()})
	}
	return object{"type": "message", "role": "assistant", "model": r.Model, "content": blocks, "stop_reason": "max_tokens", "usage": object{
		"input_tokens": m.Usage.Input, "cache_read_input_tokens": m.Usage.CacheRead,
		"cache_creation_input_tokens": m.Usage.CacheWrite, "output_tokens": m.Usage.Output,
	}}
}

func (messagesFormat) begin(e events, r Request, m Move) {
	e.named("message_start", object{"message": object{"role": "assistant", "model": r.Model, "content": []any{}, "usage": object{
		"input_tokens": m.Usage.Input, "cache_read_input_tokens": m.Usage.CacheRead,
		"cache_creation_input_tokens": m.Usage.CacheWrite, "output_tokens": 1,
	}}})
	e.named("ping", object{})
	index := 0
	block := func(start object, deltas ...object) {
		e.named("content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			e.named("content_block_delta", object{"index": index, "delta": delta})
		}
		e.named("content_block_stop", object{"index": index})
		index++
	}
	think := func(text string) {
		r.signature = r.sign(text)
		signature := deltas("signature_delta", "signature", []string{r.signature})
		block(object{"type": "thinking", "thinking": "", "signature": ""},
			append(deltas("thinking_delta", "thinking", halves(text)), signature...)...)
	}
	var asked messagesBody
	_ = json.Unmarshal(r.Body, &asked) // It has been decoded before.
	switch {
	case m.Thinking != "" && asked.Thinking.Display == "updates":
		think("")
	case m.Thinking != "":
		think(m.Thinking)
	}
	if m.Update != "" && asked.Thinking.Display != "" {
		think(m.Update)
	}
	if len(m.Text) > 0 {
		block(object{"type": "text", "text": ""}, deltas("text_delta", "text", m.Text)...)
	}
	for _, c := range m.Calls {
		block(object{"type": "tool_use", "id": c.id, "name": c.Name, "input": object{}},
			deltas("input_json_delta", "partial_json", halves(c.Arguments))...)
	}
}

func deltas(kind, field string, chunks []string) []object {
	all := make([]object, len(chunks))
	for i, chunk := range chunks {
		all[i] = object{"type": kind, field: chunk}
	}
	return all
}

func (messagesFormat) end(e events, _ Request, m Move) {
	reason := m.stop("tool_use", map[End]string{Finish: "end_turn", Limit: "max_tokens", Refuse: "refusal", Pause: "pause_turn"})
	e.named("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": m.Usage.Output}})
	e.named("message_stop", object{})
}

func (f messagesFormat) fail(e events, message string) {
	e.named("error", f.errorBody(refusal{status: 529, message: message}))
}
