package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// geminiFormat is Google's streamGenerateContent.
type geminiFormat struct{}

type geminiBody struct {
	ServiceTier      string
	GenerationConfig struct {
		MaxOutputTokens int
		Temperature     *float64
		ThinkingConfig  struct {
			IncludeThoughts bool
			ThinkingBudget  *int
			ThinkingLevel   string
		}
	}
	Tools []struct {
		FunctionDeclarations []struct {
			Name, Description    string
			ParametersJSONSchema json.RawMessage
		}
	}
	SystemInstruction geminiContent
	Contents          []geminiContent
}

type geminiContent struct {
	Role  string
	Parts []geminiPart
}

type geminiPart struct {
	Text, ThoughtSignature string

	InlineData   *struct{ MIMEType, Data string }
	FunctionCall *struct {
		ID, Name string
		Args     json.RawMessage
	}
	FunctionResponse *struct {
		ID, Name string
		Response struct{ Output, Error string }
	}
}

func (geminiFormat) authorize(h http.Header) *refusal {
	if h.Get("X-Goog-Api-Key") != Key {
		return &refusal{http.StatusBadRequest, "API key not valid. Please pass a valid API key.", "API_KEY_INVALID"}
	}
	return nil
}

func (geminiFormat) overflow(tokens, window int) *refusal {
	message := fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)
	return &refusal{status: http.StatusBadRequest, message: message}
}

func (geminiFormat) errorBody(r refusal) object {
	return object{"error": object{"code": r.status, "message": r.message, "details": []object{{"reason": r.code}}}}
}

func (geminiFormat) read(r *Request) error {
	var body geminiBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	const mismatch = "Please ensure that the number of function response parts is equal to the number of function call parts: %s"
	p := &parser{Request: r, unanswered: mismatch, orphan: mismatch}
	model, streams := strings.CutSuffix(r.Model, ":streamGenerateContent")
	r.Model, r.MaxTokens = model, body.GenerationConfig.MaxOutputTokens
	p.refuseIf(!streams || r.query.Get("alt") != "sse", "the answer would not be a stream of events")
	p.refuseIf(len(body.Contents) == 0, "GenerateContentRequest.contents: contents is not specified")
	p.geminiSettings(body)
	for _, each := range body.SystemInstruction.Parts {
		r.System += each.Text
	}
	for i, c := range body.Contents {
		p.refuseIf(c.Role != "user" && c.Role != "model", "Please use a valid role: user, model.")
		p.refuseIf(len(c.Parts) == 0, "GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
		calls := slices.ContainsFunc(c.Parts, func(p geminiPart) bool { return p.FunctionCall != nil })
		p.refuseIf(calls && (i == 0 || body.Contents[i-1].Role != "user"),
			"Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
		p.addGeminiContent(c)
	}
	p.endRound()
	return p.err
}

func (p *parser) geminiSettings(body geminiBody) {
	thinking := body.GenerationConfig.ThinkingConfig
	level, off := thinking.ThinkingLevel, thinking.ThinkingBudget != nil && *thinking.ThinkingBudget == 0
	p.refuseIf(level != "" && p.modelIs("gemini-2"), "Thinking level is not supported for this model.")
	p.refuseIf(!slices.Contains([]string{"", "MINIMAL", "LOW", "MEDIUM", "HIGH", "XHIGH"}, level) ||
		level == "MINIMAL" && strings.Contains(p.Model, "-pro"), "Thinking level %s is not supported for this model.", level)
	p.refuseIf(off && strings.Contains(p.Model, "-pro"), "Budget 0 is invalid. This model only works in thinking mode.")
	p.refuseIf(off && thinking.IncludeThoughts, "Thinking_config.include_thoughts is only enabled when thinking is enabled.")
	for _, tool := range body.Tools {
		p.refuseIf(len(tool.FunctionDeclarations) == 0, "tools[0].tool_type: required one_of 'tool_type' must have one initialized field")
		for _, f := range tool.FunctionDeclarations {
			p.addFunction(Tool{f.Name, f.Description, f.ParametersJSONSchema})
		}
	}
}

func (p *parser) addGeminiContent(c geminiContent) {
	speaker := User
	if c.Role == "model" {
		speaker = Assistant
		p.endRound()
	}
	for _, each := range c.Parts {
		call, result := each.FunctionCall, each.FunctionResponse
		p.refuseIf((result == nil) != (c.Parts[0].FunctionResponse == nil), p.orphan, "the turn holds other parts")
		switch {
		case call != nil:
			signed := each.ThoughtSignature == digest(call.Name) || each.ThoughtSignature == "skip_thought_signature_validator"
			p.refuseIf(len(p.open) == 0 && p.modelIs("gemini-3") && !signed, "Function call is missing a thought_signature in functionCall parts.")
			p.refuseIf(!strings.HasPrefix(string(call.Args), "{"), "Invalid value at 'function_call.args'")
			p.addCall(call.ID, call.Name, string(call.Args))
		case result != nil:
			p.refuseIf(result.Name == "", "function_response.name: Name cannot be empty.")
			p.addResult(result.ID, content{{Type: "text", Text: result.Response.Output + result.Response.Error}})
		case each.InlineData != nil:
			image := part{Type: "image"}
			image.Source.MediaType, image.Source.Data = each.InlineData.MIMEType, each.InlineData.Data
			p.addImages(content{image})
		default:
			p.refuseIf(each.Text == "", "parts.data: required oneof field 'data' must have one initialized field")
			p.add(speaker, "", each.Text)
		}
	}
	if speaker == User { // All of a round's results are in one turn.
		p.endRound()
	}
}

func (geminiFormat) begin(e events, r Request, m Move) {
	send := func(part object) {
		e.data(encode(object{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}}}}))
	}
	var asked geminiBody
	if m.Thinking != "" && json.Unmarshal(r.Body, &asked) == nil && asked.GenerationConfig.ThinkingConfig.IncludeThoughts {
		for _, chunk := range halves(m.Thinking) {
			send(object{"text": chunk, "thought": true})
		}
	}
	for _, chunk := range m.Text {
		send(object{"text": chunk})
	}
	for i, c := range m.Calls {
		part := object{"functionCall": object{"id": c.id, "name": c.Name, "args": c.parsed()}}
		if i == 0 {
			part["thoughtSignature"] = digest(c.Name)
		}
		send(part)
	}
}

func (geminiFormat) end(e events, _ Request, m Move) {
	last := object{"text": ""}
	if len(m.Calls) == 0 {
		last["thoughtSignature"] = digest(m.text())
	}
	thought := min(tokens(len(m.Thinking)), m.Usage.Output)
	e.data(encode(object{
		"candidates": []object{{
			"content":      object{"role": "model", "parts": []object{last}},
			"finishReason": m.stop("STOP", map[End]string{Finish: "STOP", Limit: "MAX_TOKENS", Refuse: "SAFETY"}),
		}},
		"usageMetadata": object{
			"promptTokenCount": m.Usage.input(), "cachedContentTokenCount": m.Usage.CacheRead,
			"candidatesTokenCount": m.Usage.Output - thought, "thoughtsTokenCount": thought,
		},
	}))
}

func (f geminiFormat) fail(e events, message string) {
	e.data(encode(f.errorBody(refusal{status: http.StatusServiceUnavailable, message: message})))
}
