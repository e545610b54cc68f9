package fakemodel

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"net/http"
	"strings"
)

// bedrockFormat is Amazon Bedrock's ConverseStream.
type bedrockFormat struct{}

type bedrockBody struct {
	InferenceConfig struct {
		MaxTokens   int
		Temperature *float64
	}
	AdditionalModelRequestFields messagesBody
	ToolConfig                   *struct {
		Tools []struct {
			ToolSpec struct {
				Name, Description string
				InputSchema       struct{ JSON json.RawMessage }
			}
		}
	}
	System   []bedrockBlock
	Messages []struct {
		Role    Kind
		Content []bedrockBlock
	}
}

type bedrockBlock struct {
	Text  string
	Image *struct {
		Format string
		Source struct{ Bytes string }
	}
	ReasoningContent *struct {
		ReasoningText struct{ Text, Signature string }
	}
	ToolUse *struct {
		ToolUseID, Name string
		Input           json.RawMessage
	}
	ToolResult *struct {
		ToolUseID string
		Content   []bedrockBlock
	}
	CachePoint *mark
}

func (bedrockFormat) authorize(h http.Header) *refusal {
	if h.Get("Authorization") != "Bearer "+Key {
		return &refusal{status: http.StatusForbidden, message: "Authentication failed: Please make sure your API Key is valid."}
	}
	return nil
}

func (bedrockFormat) overflow(int, int) *refusal {
	return &refusal{status: http.StatusBadRequest, message: "The model returned the following errors: Input is too long for requested model."}
}

func (bedrockFormat) errorBody(r refusal) object { return object{"message": r.message} }

// read holds a request to the rules of Anthropic's own format, in which the service passes it on to Claude.
func (bedrockFormat) read(r *Request) error {
	var body bedrockBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	p := &messagesParser{callIDs: map[string]bool{}, parser: parser{
		Request:    r,
		unanswered: "Expected toolResult blocks for the following Ids: %s",
		orphan:     "The number of toolResult blocks exceeds the number of toolUse blocks of previous turn: %s",
	}}
	_, claude, isClaude := strings.Cut(r.Model, "anthropic.")
	if isClaude {
		r.Model = claude
	}
	if body.ToolConfig != nil {
		for _, tool := range body.ToolConfig.Tools {
			p.addFunction(Tool{tool.ToolSpec.Name, tool.ToolSpec.Description, tool.ToolSpec.InputSchema.JSON})
		}
	}
	r.MaxTokens, r.System = body.InferenceConfig.MaxTokens, p.text(bedrockContent(body.System))
	for i, m := range body.Messages {
		p.refuseIf((m.Role == User) != (i%2 == 0), "A conversation must alternate between user and assistant roles.")
		c := bedrockContent(m.Content)
		p.refuseIf(len(c) == 0, "The content field in the Message object at messages.%d is empty.", i)
		p.refuseBlank("messages", c)
		if m.Role == Assistant {
			p.assistant("messages", c)
		} else {
			p.user("messages", c)
		}
	}
	p.endRound()
	p.refuseIf(len(p.callIDs) > 0 && len(r.Tools) == 0,
		"The toolConfig field must be defined when using toolUse and toolResult content blocks.")
	p.refuseIf(len(p.marks) > 0 && !isClaude, "You invoked an unsupported model or your request did not allow prompt caching.")
	settings := body.AdditionalModelRequestFields
	p.refuseIf(settings.Thinking.Type != "" && !isClaude, "Malformed input request: extraneous key [thinking] is not permitted")
	settings.MaxTokens, settings.Temperature = &r.MaxTokens, body.InferenceConfig.Temperature
	p.settings(settings)
	return p.err
}

func bedrockContent(blocks []bedrockBlock) (c content) {
	for _, b := range blocks {
		switch {
		case b.CachePoint != nil && len(c) > 0:
			c[len(c)-1].Mark = b.CachePoint
		case b.Image != nil:
			image := part{Type: "image"}
			image.Source.MediaType, image.Source.Data = "image/"+b.Image.Format, b.Image.Source.Bytes
			c = append(c, image)
		case b.ReasoningContent != nil:
			thought := b.ReasoningContent.ReasoningText
			c = append(c, part{Type: "thinking", Thinking: thought.Text, Signature: thought.Signature})
		case b.ToolUse != nil:
			c = append(c, part{Type: "tool_use", ID: b.ToolUse.ToolUseID, Name: b.ToolUse.Name, Input: b.ToolUse.Input})
		case b.ToolResult != nil:
			c = append(c, part{Type: "tool_result", ToolUseID: b.ToolResult.ToolUseID, Content: bedrockContent(b.ToolResult.Content)})
		default:
			c = append(c, part{Type: "text", Text: b.Text})
		}
	}
	return c
}

// frame sends one message of AWS's event stream, whose kind is "event" or "exception".
func (bedrockFormat) frame(e events, kind, name string, payload object) {
	var headers []byte
	for _, h := range [][2]string{{":" + kind + "-type", name}, {":content-type", "application/json"}, {":message-type", kind}} {
		headers = append(append(append(headers, byte(len(h[0]))), h[0]...), 7)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(h[1]))), h[1]...)
	}
	body := encode(payload)
	frame := binary.BigEndian.AppendUint32(nil, uint32(len(headers)+len(body)+16))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(headers)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, headers...), body...)
	e.raw(binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame)))
}

func (f bedrockFormat) begin(e events, r Request, m Move) {
	e.w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	f.frame(e, "event", "messageStart", object{"role": "assistant"})
	index := 0
	send := func(delta object) {
		f.frame(e, "event", "contentBlockDelta", object{"contentBlockIndex": index, "delta": delta})
	}
	stop := func() {
		f.frame(e, "event", "contentBlockStop", object{"contentBlockIndex": index})
		index++
	}
	if m.Thinking != "" {
		for _, chunk := range halves(m.Thinking) {
			send(object{"reasoningContent": object{"text": chunk}})
		}
		send(object{"reasoningContent": object{"signature": r.sign(m.Thinking)}})
		stop()
	}
	for _, chunk := range m.Text {
		send(object{"text": chunk})
	}
	if len(m.Text) > 0 {
		stop()
	}
	for _, c := range m.Calls {
		f.frame(e, "event", "contentBlockStart",
			object{"contentBlockIndex": index, "start": object{"toolUse": object{"toolUseId": c.id, "name": c.Name}}})
		for _, chunk := range halves(c.Arguments) {
			send(object{"toolUse": object{"input": chunk}})
		}
		stop()
	}
}

func (f bedrockFormat) end(e events, _ Request, m Move) {
	reason := m.stop("tool_use", map[End]string{Finish: "end_turn", Limit: "max_tokens", Refuse: "content_filtered"})
	f.frame(e, "event", "messageStop", object{"stopReason": reason})
	f.frame(e, "event", "metadata", object{"usage": object{
		"inputTokens": m.Usage.Input, "outputTokens": m.Usage.Output, "totalTokens": m.Usage.input() + m.Usage.Output,
		"cacheReadInputTokens": m.Usage.CacheRead, "cacheWriteInputTokens": m.Usage.CacheWrite,
	}})
}

func (f bedrockFormat) fail(e events, message string) {
	f.frame(e, "exception", "serviceUnavailableException", object{"message": message})
}
