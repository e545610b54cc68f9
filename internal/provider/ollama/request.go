package ollama

import (
	"cmp"
	"encoding/json"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type request struct {
	Model  string `json:"model"`
	Stream bool   `json:"stream"`
	Think  any    `json:"think,omitempty"` // a boolean or a level
	// Unless these are false, a request that is too long loses its oldest messages in silence.
	Truncate *bool     `json:"truncate,omitempty"`
	Shift    *bool     `json:"shift,omitempty"`
	Options  options   `json:"options"`
	Tools    []tool    `json:"tools,omitempty"`
	Messages []message `json:"messages"`
}

type options struct {
	ContextSize int      `json:"num_ctx,omitempty"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type tool struct {
	Type     string   `json:"type"`
	Function llm.Tool `json:"function"`
}

type message struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   [][]byte `json:"images,omitempty"`
	Calls    []call   `json:"tool_calls,omitempty"`
	ToolName string   `json:"tool_name,omitempty"`
	CallID   string   `json:"tool_call_id,omitempty"`
}

type call struct {
	ID       string `json:"id,omitempty"`
	Function struct {
		Index     int             `json:"index"`
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	} `json:"function"`
}

// replay is stored in users' databases. It has the form in which thinking from
// Ollama's Chat Completions is stored, so that a conversation can move between the two.
type replay struct {
	Thinking string `json:"reasoning"`
	// Proxied is the same, under the name that a proxy in front of Chat Completions may have given it.
	Proxied string `json:"reasoning_content,omitempty"`
}

func newRequest(t wire.Target, req llm.Request) *request {
	r := &request{
		Model:   t.Model.ID,
		Stream:  true,
		Think:   think(t, req.Thinking),
		Options: options{MaxTokens: t.MaxTokens(req), Temperature: t.Temperature(req)},
	}
	if !IsCloud(t.Model.ID, t.URL.String()) {
		r.Options.ContextSize, r.Truncate, r.Shift = t.Model.ContextWindow, new(false), new(false)
	}
	for _, each := range t.Tools(req.Tools) {
		r.Tools = append(r.Tools, tool{"function", each})
	}
	if !wire.Blank(req.System) {
		r.Messages = append(r.Messages, message{Role: "system", Content: req.System})
	}
	r.addHistory(t.History(req.Messages))
	return r
}

// think returns the setting for a level. A model that can think does so unless it is told not to.
func think(t wire.Target, asked llm.Thinking) any {
	switch level := t.Level(asked); {
	case !t.Model.Reasoning || level == llm.ThinkOff:
		return false
	case level == "":
		return nil
	case level == llm.ThinkAdaptive || t.Has(wire.NoEffort):
		return true
	default:
		return cmp.Or(t.Efforts[level], string(level))
	}
}

func (r *request) addHistory(history []llm.Message) {
	names := wire.CallNames(history)
	var shown [][]byte // a round's images, which most templates render only in a user's message
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			r.Messages = append(r.Messages, assistantMessage(m))
		case llm.ToolResult:
			text := cmp.Or(wire.ResultText(m), wire.ImagesFollow)
			r.Messages = append(r.Messages, message{Role: "tool", Content: text, ToolName: names[m.CallID], CallID: m.CallID})
			shown = append(shown, images(m)...)
		default:
			r.Messages = append(r.Messages, message{Role: "user", Content: m.Text, Images: images(m)})
		}
		if len(shown) > 0 && wire.EndsRound(history, i) {
			r.Messages, shown = append(r.Messages, message{Role: "user", Content: "[Images from the tool calls above.]", Images: shown}), nil
		}
	}
}

func assistantMessage(m llm.Message) message {
	var stored replay
	if m.Replay != nil {
		_ = json.Unmarshal(m.Replay.Data, &stored) // Thinking in another wire format's form is left out.
	}
	out := message{Role: "assistant", Content: m.Text, Thinking: cmp.Or(stored.Thinking, stored.Proxied)}
	for i, each := range m.Calls {
		c := call{ID: each.ID}
		c.Function.Index, c.Function.Name, c.Function.Arguments = i, each.Name, json.RawMessage(each.Arguments)
		out.Calls = append(out.Calls, c)
	}
	return out
}

func images(m llm.Message) (all [][]byte) {
	for _, image := range m.Images {
		all = append(all, image.Data)
	}
	return all
}
