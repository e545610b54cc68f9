package fakemodel

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// OllamaContext is the size that each of the fake Ollama's models was trained for, unless it has "tiny" in its name.
const OllamaContext = 131_072

// ollamaFormat is Ollama's own API, behind a key as at ollama.com. A model's name says what it can do: see [ollamaCapabilities].
type ollamaFormat struct{}

type ollamaBody struct {
	Model           string
	Stream          bool
	Think           any
	Truncate, Shift *bool
	KeepAlive       any `json:"keep_alive"`
	Options         map[string]any
	Tools           []struct {
		Type     string
		Function Tool
	}
	Messages []ollamaMessage
}

type ollamaMessage struct {
	Role, Content, Thinking string

	Images   [][]byte
	ToolName string `json:"tool_name"`
	CallID   string `json:"tool_call_id"`
	Calls    []struct {
		ID       string
		Function struct {
			Index     int
			Name      string
			Arguments json.RawMessage
		}
	} `json:"tool_calls"`
}

// ollamaParameters is as much of a schema as the server decodes into types of its own.
type ollamaParameters struct {
	Required   []string
	AnyOf      []ollamaParameters
	Properties map[string]ollamaParameters
}

func ollamaCapabilities(model string) []string {
	switch {
	case strings.HasPrefix(model, "gemma3"):
		return []string{"completion", "vision"}
	case strings.HasPrefix(model, "qwen3"):
		return []string{"completion", "tools", "thinking"}
	}
	return []string{"completion", "tools"}
}

func (s *Server) showOllamaModel(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Model string }
	if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.Model == "" {
		http.Error(w, `{"error":"model is required"}`, http.StatusBadRequest)
		return
	}
	trained, parameters := OllamaContext, "stop                           \"<|im_end|>\""
	switch {
	case strings.Contains(asked.Model, "tiny"):
		trained = 8192
	case strings.Contains(asked.Model, "64k"):
		parameters += "\nnum_ctx                        65536"
	}
	_, _ = w.Write(encode(object{
		"capabilities": ollamaCapabilities(asked.Model), "parameters": parameters,
		"model_info": object{"general.architecture": "llama", "llama.context_length": trained},
	}))
}

// LoadOllamaModel makes the server list a model as being in memory, with a context of that size.
func (s *Server) LoadOllamaModel(name string, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.loaded = append(s.loaded, object{"name": name, "model": name, "context_length": size})
}

func (s *Server) listLoadedModels(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = w.Write(encode(object{"models": s.loaded}))
}

func (ollamaFormat) authorize(h http.Header) *refusal {
	if h.Get("Authorization") != "Bearer "+Key {
		return &refusal{status: http.StatusUnauthorized, message: "unauthorized"}
	}
	return nil
}

func (ollamaFormat) overflow(int, int) *refusal {
	return &refusal{status: http.StatusBadRequest, message: "the input length exceeds the context length"}
}

func (ollamaFormat) errorBody(r refusal) object { return object{"error": r.message} }

func (ollamaFormat) read(r *Request) error {
	var body ollamaBody
	if err := decodeStrictly(r.Body, &body); err != nil {
		return err
	}
	limit, _ := body.Options["num_predict"].(float64)
	r.Model, r.MaxTokens = body.Model, int(limit)
	p := &parser{Request: r, unanswered: "a tool call has no result: %s", orphan: "a tool result has no call: %s"}
	can := ollamaCapabilities(r.Model)
	p.refuseIf(!slices.Contains([]any{nil, true, false, "low", "medium", "high", "max"}, body.Think), "invalid think value: %q", body.Think)
	p.refuseIf(body.Think != nil && body.Think != false && !slices.Contains(can, "thinking"), "%q does not support thinking", r.Model)
	p.refuseIf(len(body.Tools) > 0 && !slices.Contains(can, "tools"), "registry.ollama.ai/library/%s does not support tools", r.Model)
	for _, tool := range body.Tools {
		err := json.Unmarshal(tool.Function.Parameters, new(ollamaParameters))
		p.refuseIf(err != nil, "%v", err)
		r.Tools = append(r.Tools, tool.Function)
	}
	for _, m := range body.Messages {
		p.addOllamaMessage(m)
	}
	p.endRound()
	// The real server gives no sign of this, which a test must not miss.
	size, _ := body.Options["num_ctx"].(float64)
	truncates := (body.Truncate == nil || *body.Truncate) && !strings.HasSuffix(r.Model, "cloud")
	p.refuseIf(truncates && r.Tokens() > cmp.Or(int(size), 4096), "the oldest messages were dropped in silence")
	return p.err
}

func (p *parser) addOllamaMessage(m ollamaMessage) {
	c := content{{Type: "text", Text: m.Content}}
	for _, data := range m.Images {
		image := part{Type: "image"}
		image.Source.MediaType, image.Source.Data = http.DetectContentType(data), base64.StdEncoding.EncodeToString(data)
		c = append(c, image)
	}
	if m.Role == "tool" {
		p.addResult(m.CallID, c)
		return
	}
	if m.Thinking != "" {
		p.add(Thinking, "", m.Thinking)
	}
	p.addMessage(m.Role, c)
	for _, call := range m.Calls {
		p.refuseIf(!strings.HasPrefix(string(call.Function.Arguments), "{"), "Value looks like object, but can't find closing '}' symbol")
		p.addCall(call.ID, call.Function.Name, string(call.Function.Arguments))
	}
}

func (f ollamaFormat) begin(e events, r Request, m Move) {
	e.w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(message object) {
		e.raw(append(encode(object{"model": r.Model, "message": message, "done": false}), '\n'))
	}
	if m.Thinking != "" {
		for _, chunk := range halves(m.Thinking) {
			send(object{"role": "assistant", "content": "", "thinking": chunk})
		}
	}
	for _, chunk := range m.Text {
		send(object{"role": "assistant", "content": chunk})
	}
	for i, c := range m.Calls {
		call := object{"id": c.id, "function": object{"index": i, "name": c.Name, "arguments": c.parsed()}}
		send(object{"role": "assistant", "content": "", "tool_calls": []object{call}})
	}
}

func (ollamaFormat) end(e events, r Request, m Move) {
	e.raw(append(encode(object{
		"model": r.Model, "message": object{"role": "assistant", "content": ""}, "done": true,
		"done_reason":       m.stop("stop", map[End]string{Finish: "stop", Limit: "length", Refuse: "stop"}),
		"prompt_eval_count": m.Usage.input(), "prompt_eval_cached_count": m.Usage.CacheRead, "eval_count": m.Usage.Output,
	}), '\n'))
}

func (f ollamaFormat) fail(e events, message string) {
	e.raw(append(encode(f.errorBody(refusal{message: message})), '\n'))
}
