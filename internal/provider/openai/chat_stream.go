package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type chunk struct {
	Choices []choice
	Usage   *chatUsage
	Timings *struct { // llama.cpp
		Cached int `json:"cache_n"`
		Fresh  int `json:"prompt_n"`
		Output int `json:"predicted_n"`
	}
	Error  any
	Object string
	Tier   string `json:"service_tier"`
}

type choice struct {
	Delta struct {
		Content            deltaContent
		Refusal, Reasoning string

		ReasoningContent string      `json:"reasoning_content"`
		Details          []detail    `json:"reasoning_details"`
		Calls            []callDelta `json:"tool_calls"`
	}
	FinishReason string `json:"finish_reason"`
	Error        json.RawMessage
	Usage        *chatUsage // Moonshot
}

type chatUsage struct {
	Input   int          `json:"prompt_tokens"`
	Output  int          `json:"completion_tokens"`
	Total   int          `json:"total_tokens"`
	Details inputDetails `json:"prompt_tokens_details"`
	Hits    int          `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached  int          `json:"cached_tokens"`           // Moonshot
}

// bill is OpenRouter's account of a request. Other servers have other things under these names.
type bill struct {
	Usage struct {
		Cost    *float64
		OwnKey  bool `json:"is_byok"`
		Details struct {
			Upstream float64 `json:"upstream_inference_cost"`
		} `json:"cost_details"`
	}
}

type chatDecoder struct {
	target                             wire.Target
	answer                             *wire.Answer
	reasoningContent, reasoning, block strings.Builder
	details                            details
	calls                              callJoiner
	cachedByTimings                    int
	usage                              chatUsage
	whole                              bool
}

func (d *chatDecoder) Whole() bool { return d.whole }

func (d *chatDecoder) Decode(data []byte) (bool, error) {
	if string(data) == "[DONE]" {
		// Not every server gives a finish reason, but one that gave nothing at all has failed.
		d.whole = d.whole || d.answer.Len() > 0 || len(d.calls.all) > 0
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, err
	}
	if c.Error != nil || c.Object == "error" {
		return false, wire.ParseFault(data)
	}
	d.answer.Tier = cmp.Or(c.Tier, d.answer.Tier)
	if t := c.Timings; t != nil {
		d.cachedByTimings = max(t.Cached, 0)
		d.usage = cmp.Or(d.usage, chatUsage{Input: d.cachedByTimings + t.Fresh, Output: t.Output})
	}
	var err error
	if len(c.Choices) > 0 {
		c.Usage = cmp.Or(c.Usage, c.Choices[0].Usage)
		err = d.take(c.Choices[0])
	}
	d.count(c.Usage)
	if c.Usage != nil && d.target.Service == wire.OpenRouter {
		d.readCost(data)
	}
	return false, err
}

func (d *chatDecoder) readCost(data []byte) {
	var b bill
	if json.Unmarshal(data, &b) != nil || b.Usage.Cost == nil || *b.Usage.Cost < 0 {
		return
	}
	d.answer.Cost = b.Usage.Cost
	if b.Usage.OwnKey { // The cost is then only OpenRouter's fee.
		*d.answer.Cost += b.Usage.Details.Upstream
	}
}

func (d *chatDecoder) take(c choice) error {
	delta := c.Delta
	// A server may send the same thinking under two names.
	d.answer.ShowThinking(cmp.Or(delta.ReasoningContent, delta.Reasoning, delta.Content.thinking))
	d.block.WriteString(delta.Content.thinking)
	d.reasoningContent.WriteString(delta.ReasoningContent)
	d.reasoning.WriteString(delta.Reasoning)
	for _, each := range delta.Details {
		d.details.add(each)
	}
	d.answer.AddText(delta.Content.text + delta.Refusal)
	for _, call := range delta.Calls {
		d.calls.add(call)
	}
	if delta.Refusal != "" {
		d.answer.Stop = llm.Refused
	}
	switch reason := c.FinishReason; {
	case len(c.Error) > 0 && string(c.Error) != "null":
		return wire.ParseFault(c.Error)
	case reason == "":
		return nil
	case reason == "length" || reason == "model_length" || reason == "model_context_window_exceeded":
		d.answer.Stop = llm.Cut
	case strings.HasPrefix(reason, "content_filter") || reason == "sensitive": // The second is Z.ai's.
		d.answer.Stop = llm.Refused
	case strings.HasSuffix(reason, "error") || reason == "abort" || reason == "insufficient_system_resource" ||
		strings.HasSuffix(reason, "MALFORMED_FUNCTION_CALL"):
		return wire.ParseFault([]byte("the answer ended in " + reason))
	}
	d.whole = true
	return nil
}

func (d *chatDecoder) count(latest *chatUsage) {
	if latest != nil {
		d.usage = cmp.Or(*latest, d.usage)
	}
	u := d.usage
	u.Details.Read = cmp.Or(u.Details.Read, u.Hits, u.Cached, d.cachedByTimings)
	// Gemini counts thinking in the total alone.
	d.answer.Usage = u.Details.usage(u.Input, max(u.Output, u.Total-u.Input))
}

// finish adds the calls to the answer, and returns what to replay, or nil.
func (d *chatDecoder) finish() any {
	var replay chatReplay
	for _, call := range d.calls.all {
		arguments := call.arguments.String()
		if d.target.Has(wire.EscapedArguments) {
			arguments = unescape(arguments)
		}
		d.answer.Call(llm.ToolCall{ID: call.id, Name: call.name, Arguments: arguments})
		replay.Signatures = append(replay.Signatures, call.signature)
	}
	if !slices.ContainsFunc(replay.Signatures, func(s string) bool { return s != "" }) {
		replay.Signatures = nil
	}
	switch {
	case len(d.details) > 0:
		replay.Details = d.details.encode()
	case d.reasoningContent.Len() > 0:
		replay.ReasoningContent = d.reasoningContent.String()
	case d.reasoning.Len() > 0:
		replay.Reasoning = d.reasoning.String()
	case d.block.Len() > 0:
		replay.Block = d.block.String()
	case replay.Signatures == nil:
		return nil
	}
	return replay
}
