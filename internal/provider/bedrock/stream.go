package bedrock

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// An event is any kind of payload; the frame's headers say which fields apply.
type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct{ ToolUse *call }
	Delta struct {
		Text      string
		ToolUse   struct{ Input string }
		Reasoning *struct {
			Text, Signature string
			RedactedContent []byte
		} `json:"reasoningContent"`
	}
	StopReason string
	Usage      usage
	Message    string // of an exception
}

type usage struct {
	Input      int `json:"inputTokens"` // without the cached tokens
	CacheRead  int `json:"cacheReadInputTokens"`
	CacheWrite int `json:"cacheWriteInputTokens"`
	Output     int `json:"outputTokens"`
	Writes     []struct {
		TTL    string
		Tokens int `json:"inputTokens"`
	} `json:"cacheDetails"`
}

// An openBlock is a thought or a call that is still arriving.
type openBlock struct {
	call            *call
	thought         *thought // its place in the layout
	body, signature strings.Builder
}

type decoder struct {
	answer  *wire.Answer
	cache   llm.Cache
	layout  wire.Layout[thought]
	blocks  []*openBlock
	byIndex map[int]*openBlock
	whole   bool
}

func (d *decoder) Whole() bool { return d.whole }

func (d *decoder) Decode(frame []byte) (bool, error) {
	headers, payload, err := parseFrame(frame)
	if err != nil {
		return false, err
	}
	if headers[":message-type"] == "error" {
		return false, fault(headers[":error-code"], headers[":error-message"])
	}
	var e event
	if err := json.Unmarshal(payload, &e); err != nil {
		return false, err
	}
	if exception := headers[":exception-type"]; exception != "" {
		return false, fault(exception, e.Message)
	}
	switch headers[":event-type"] {
	case "contentBlockStart":
		if e.Start.ToolUse != nil {
			d.open(e.Index, &openBlock{call: e.Start.ToolUse})
		}
	case "contentBlockDelta":
		d.add(e)
	case "messageStop":
		return false, d.stop(e.StopReason)
	case "metadata":
		d.count(e.Usage)
	}
	return false, nil
}

// fault gives an exception inside a stream the status that it has outside one.
func fault(exception, message string) error {
	report := struct {
		Message string `json:"message"`
		Code    int    `json:"code,omitempty"`
	}{Message: cmp.Or(message, exception)}
	switch exception {
	case "validationException":
		report.Code = http.StatusBadRequest
	case "throttlingException":
		report.Code = http.StatusTooManyRequests
	}
	data, _ := json.Marshal(report) // A string and a number always encode.
	return wire.ParseFault(data)
}

func (d *decoder) open(index int, b *openBlock) {
	d.blocks, d.byIndex[index] = append(d.blocks, b), b
	d.layout = append(d.layout, wire.Slot[thought]{Thinking: b.thought, Call: b.call != nil})
}

func (d *decoder) add(e event) {
	d.layout.AddText(d.answer, "", e.Delta.Text)
	reasoning := e.Delta.Reasoning
	if reasoning != nil && d.byIndex[e.Index] == nil { // Only a call has a start.
		d.open(e.Index, &openBlock{thought: &thought{}})
	}
	switch b := d.byIndex[e.Index]; {
	case b == nil:
	case b.call != nil:
		b.body.WriteString(e.Delta.ToolUse.Input)
	case reasoning != nil:
		d.answer.ShowThinking(reasoning.Text)
		b.body.WriteString(reasoning.Text)
		b.signature.WriteString(reasoning.Signature)
		b.thought.Redacted = append(b.thought.Redacted, reasoning.RedactedContent...)
	}
}

func (d *decoder) stop(reason string) error {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		d.answer.Stop = llm.Cut
	case "guardrail_intervened", "content_filtered", "refusal":
		d.answer.Stop, d.answer.Refusal = llm.Refused, reason
	case "malformed_model_output", "malformed_tool_use":
		return fault("", "the answer ended in "+reason)
	}
	d.whole = true
	return nil
}

func (d *decoder) count(u usage) {
	total := llm.Usage{Fresh: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output}
	if len(u.Writes) == 0 {
		total.LongWrite = wire.LongWrite(d.cache, total)
	}
	for _, write := range u.Writes {
		if write.TTL == "1h" {
			total.LongWrite = min(write.Tokens, total.CacheWrite)
		}
	}
	d.answer.Usage = total
}

// finish completes the thoughts in the layout, and adds the calls to the answer.
func (d *decoder) finish() {
	for _, b := range d.blocks {
		switch {
		case b.call != nil:
			d.answer.Call(llm.ToolCall{ID: b.call.ID, Name: b.call.Name, Arguments: b.body.String()})
		case len(b.thought.Redacted) == 0:
			b.thought.Text = &signedText{b.body.String(), b.signature.String()}
		}
	}
}
