package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// chatFormat is Chat Completions, with thinking as DeepSeek and llama.cpp send it. It is as strict as
// the strictest server: OpenAI, a local chat template and, for models so named, Gemini, DeepSeek and Mistral.
type chatFormat struct{ openAI }

type chatBody struct {
	openAIBody
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Effort              string `json:"reasoning_effort"`
	Thinking            struct{ Type string }
	TopP                *float64       `json:"top_p"`
	Template            map[string]any `json:"chat_template_kwargs"`
	Tools               []struct {
		Type     string
		Function Tool
	}
	Messages []chatMessage
}

type chatMessage struct {
	Role, Name       string
	Content          content
	Reasoning        string
	ReasoningContent string `json:"reasoning_content"`
	Details          []any  `json:"reasoning_details"`
	CallID           string `json:"tool_call_id"`
	Calls            []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		Extra    struct {
			Google struct {
				Signature string `json:"thought_signature"`
			}
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

func (chatFormat) overflow(tokens, window int) *refusal {
	message := fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
	return &refusal{http.StatusBadRequest, message, "context_length_exceeded"}
}

func (chatFormat) read(r *Request) error {
	var body chatBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.MaxTokens = body.Model, cmp.Or(body.MaxTokens, body.MaxCompletionTokens)
	p := &parser{
		Request: r,
		unanswered: "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. " +
			"These had none: %s",
		orphan: "Messages with role 'tool' must be a response to a preceding message with 'tool_calls': %s",
	}
	p.checkSettings(body.openAIBody, cmp.Or(body.Effort, body.Reasoning.Effort))
	p.refuseIf(body.MaxTokens > 0 && r.isReasoningGPT(),
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
	p.refuseIf(len(body.Tools) > 0 && body.Effort != "" && body.Effort != "none" && r.modelIs("gpt-5.4", "gpt-5.5", "gpt-5.6", "gpt-6"),
		"Function tools with reasoning_effort are not supported for %s in /v1/chat/completions.", r.Model)
	p.refuseIf(len(body.Messages) == 0, "Invalid 'messages': empty array. Expected an array with minimum length 1.")
	for _, tool := range body.Tools {
		p.addFunction(tool.Function)
	}
	wantsThinking := r.modelIs("deepseek") && len(r.Tools) > 0 && body.Thinking.Type != "disabled"
	for i, m := range body.Messages {
		p.refuseIf(m.Role != "tool" && i > 0 && m.Role == body.Messages[i-1].Role,
			"Conversation roles must alternate user/assistant/user/assistant/...")
		p.refuseIf(wantsThinking && m.Role == "assistant" && m.ReasoningContent == "",
			"The `reasoning_content` in the thinking mode must be passed back to the API.")
		if r.modelIs("mistral", "devstral", "nemo") {
			p.checkMistralMessage(m, i > 0 && body.Messages[i-1].Role == "tool")
		}
		p.addChatMessage(i, m)
	}
	p.endRound()
	return p.err
}

func (p *parser) checkMistralMessage(m chatMessage, afterResult bool) {
	p.refuseIf(m.Role == "user" && afterResult, "Unexpected role 'user' after role 'tool'")
	for _, call := range m.Calls {
		p.refuseIf(len(call.ID) != 9 || !isIdentifier(call.ID) || strings.ContainsAny(call.ID, "_-"),
			"Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
	}
}

func (p *parser) addChatMessage(i int, m chatMessage) {
	p.refuseIf(m.Content.hasImage() && m.Role != "user",
		"Invalid 'messages[%d]'. Image URLs are only allowed for messages with role 'user'.", i)
	p.refuseIf(len(m.Content)+len(m.Calls) == 0, "Invalid 'messages[%d]': content or tool_calls must be set.", i)
	p.refuseIf(i > 0 && (m.Role == "system" || m.Role == "developer"), "System message must be at the beginning.")
	if m.Role == "tool" {
		p.addResult(m.CallID, m.Content)
		return
	}
	if thinking := cmp.Or(m.ReasoningContent, m.Reasoning); thinking != "" {
		p.add(Thinking, "", thinking)
	}
	p.addMessage(m.Role, m.Content)
	for n, call := range m.Calls {
		signature := call.Extra.Google.Signature
		p.refuseIf(n == 0 && p.modelIs("gemini-3") && signature != digest(call.Function.Name) && signature != "skip_thought_signature_validator",
			"Function call is missing a thought_signature in functionCall parts.")
		p.addFunctionCall(call.ID, call.Function.Name, call.Function.Arguments, 40)
	}
}

func (f chatFormat) begin(e events, r Request, m Move) {
	f.chunk(e, object{"role": "assistant", "content": ""}, nil)
	if m.Thinking != "" {
		for _, chunk := range halves(m.Thinking) {
			f.chunk(e, object{"content": nil, "reasoning_content": chunk}, nil)
		}
	}
	for _, chunk := range m.Text {
		f.chunk(e, object{"content": chunk}, nil)
	}
	for i, c := range m.Calls {
		start := object{"index": i, "id": c.id, "type": "function", "function": object{"name": c.Name, "arguments": ""}}
		if i == 0 && r.modelIs("gemini-3") {
			start["extra_content"] = object{"google": object{"thought_signature": digest(c.Name)}}
		}
		f.chunk(e, object{"tool_calls": []object{start}}, nil)
		for _, chunk := range halves(c.Arguments) {
			f.chunk(e, object{"tool_calls": []object{{"index": i, "function": object{"arguments": chunk}}}}, nil)
		}
	}
}

func (chatFormat) chunk(e events, delta object, finishReason any) {
	e.data(encode(object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": finishReason}}}))
}

func (f chatFormat) end(e events, r Request, m Move) {
	f.chunk(e, object{}, m.stop("tool_calls", map[End]string{Finish: "stop", Limit: "length", Refuse: "content_filter"}))
	var asked chatBody
	if json.Unmarshal(r.Body, &asked) == nil && asked.StreamOptions.IncludeUsage {
		usage := f.usage(m.Usage, "prompt_tokens", "completion_tokens")
		e.data(encode(object{"object": "chat.completion.chunk", "choices": []any{}, "usage": usage}))
	}
	e.data([]byte("[DONE]"))
}

func (f chatFormat) fail(e events, message string) {
	e.data(encode(f.errorBody(refusal{status: http.StatusInternalServerError, message: message})))
}
