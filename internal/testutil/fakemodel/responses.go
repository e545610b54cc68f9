package fakemodel

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strings"
)

// responsesFormat is Responses, at a service that stores nothing.
type responsesFormat struct{ openAI }

type responsesBody struct {
	openAIBody
	Store        bool
	Include      []string
	Instructions string
	MaxTokens    int `json:"max_output_tokens"`
	Tools        []struct {
		Type string
		Tool
		Strict bool
	}
	Input []inputItem
}

type inputItem struct {
	Type, ID, Role, Status, Phase, Name, Arguments string

	Content, Output content
	Summary         []any
	Encrypted       string `json:"encrypted_content"`
	CallID          string `json:"call_id"`
}

func (responsesFormat) overflow(int, int) *refusal {
	return &refusal{http.StatusBadRequest, "Your input exceeds the context window of this model.", "context_length_exceeded"}
}

func (responsesFormat) read(r *Request) error {
	var body responsesBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	r.Model, r.MaxTokens, r.System = body.Model, body.MaxTokens, body.Instructions
	p := &parser{
		Request:    r,
		unanswered: "No tool output found for function call %s.",
		orphan:     "No tool call found for function call output with call_id %s.",
	}
	p.checkSettings(body.openAIBody, body.Reasoning.Effort)
	p.refuseIf(r.MaxTokens > 0 && r.MaxTokens < 16, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.")
	p.refuseIf(len(body.Include) > 0 && r.modelIs("gpt-4"), "Encrypted content is not supported with this model.")
	p.refuseIf(len(body.Input) == 0, "Missing required parameter: 'input'.")
	for _, tool := range body.Tools {
		p.addFunction(tool.Tool)
	}
	for i, it := range body.Input {
		p.addInput(it, body.Input[i+1:])
	}
	p.endRound()
	return p.err
}

func (p *parser) addInput(it inputItem, following []inputItem) {
	switch it.Type {
	case "reasoning":
		p.addReasoning(it, following)
	case "function_call":
		if len(p.Latest()) > 0 {
			p.endRound()
		}
		p.addFunctionCall(it.CallID, it.Name, it.Arguments, 64)
	case "function_call_output":
		p.addResult(it.CallID, it.Output)
	default:
		p.refuseIf(len(it.Content) == 0, "Missing required parameter: 'content'.")
		p.refuseIf(it.Role == "assistant" && len(it.Content) > 0 && it.Content[0].Type == "input_text",
			"Invalid value: 'input_text'. Supported values are: 'output_text' and 'refusal'.")
		p.addMessage(it.Role, it.Content)
	}
}

func (p *parser) addReasoning(it inputItem, following []inputItem) {
	p.endRound()
	p.refuseIf(it.Summary == nil, "Missing required parameter: 'summary'.")
	p.refuseIf(it.Encrypted == "", "Item with id '%s' not found. Items are not persisted when `store` is set to false.", it.ID)
	p.refuseIf(len(following) == 0 || following[0].ID == "",
		"Item '%s' of type 'reasoning' was provided without its required following item.", it.ID)
	_, encoded, _ := strings.Cut(it.Encrypted, ".")
	thinking, err := base64.StdEncoding.DecodeString(encoded)
	p.refuseIf(err != nil || it.Encrypted != p.seal(string(thinking)), "The encrypted content for item %s could not be verified.", it.ID)
	p.add(Thinking, "", string(thinking))
}

// seal stands in for encryption with the model's own key.
func (r Request) seal(thinking string) string {
	return digest(r.Model, thinking) + "." + base64.StdEncoding.EncodeToString([]byte(thinking))
}

func (f responsesFormat) begin(e events, r Request, m Move) {
	e.named("response.created", object{"response": object{"status": "in_progress", "error": nil, "usage": nil}})
	if m.Thinking != "" {
		f.think(e, r, m.Thinking)
	}
	if len(m.Text) > 0 {
		phase := "final_answer"
		if len(m.Calls) > 0 {
			phase = "commentary"
		}
		f.item(e, object{"type": "message", "id": "msg_" + r.binding(), "role": "assistant"}, "response.output_text.delta", m.Text,
			object{"status": "completed", "phase": phase, "content": []object{{"type": "output_text", "text": m.text(), "annotations": []any{}}}})
	}
	for _, c := range m.Calls {
		f.item(e, object{"type": "function_call", "id": "fc_" + c.id, "call_id": c.id, "name": c.Name}, "response.function_call_arguments.delta",
			halves(c.Arguments), object{"status": "completed", "arguments": c.Arguments})
	}
}

// think sends a reasoning item, which can be read only if the request asked for a summary.
func (f responsesFormat) think(e events, r Request, thinking string) {
	var asked openAIBody
	var chunks []string
	summary := []object{}
	if json.Unmarshal(r.Body, &asked) == nil && asked.Reasoning.Summary != "" {
		chunks, summary = halves(thinking), []object{{"type": "summary_text", "text": thinking}}
	}
	f.item(e, object{"type": "reasoning", "id": "rs_" + r.binding()}, "response.reasoning_summary_text.delta", chunks,
		object{"summary": summary, "encrypted_content": r.seal(thinking)})
}

// item announces an item, streams its chunks, and repeats it with the rest of its fields.
func (responsesFormat) item(e events, item object, event string, chunks []string, rest object) {
	e.named("response.output_item.added", object{"item": item})
	for _, chunk := range chunks {
		e.named(event, object{"item_id": item["id"], "delta": chunk})
	}
	maps.Copy(item, rest)
	e.named("response.output_item.done", object{"item": item})
}

func (f responsesFormat) end(e events, _ Request, m Move) {
	status, response := "completed", object{"error": nil, "usage": f.usage(m.Usage, "input_tokens", "output_tokens")}
	if reason := m.stop("", map[End]string{Limit: "max_output_tokens", Refuse: "content_filter"}); reason != "" {
		status, response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	response["status"] = status
	e.named("response."+status, object{"response": response})
}

func (responsesFormat) fail(e events, message string) {
	e.named("response.failed", object{"response": object{"status": "failed", "error": object{"code": "server_error", "message": message}}})
}
