package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/provider/gemini"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

type chatMessage struct {
	Role             string          `json:"role"`
	Content          any             `json:"content"` // a string, []chatPart or nil
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	Details          json.RawMessage `json:"reasoning_details,omitempty"`
	Calls            []chatCall      `json:"tool_calls,omitempty"`
	CallID           string          `json:"tool_call_id,omitempty"`
	Name             string          `json:"name,omitempty"` // of the tool that gave a result

	parts []chatPart // become Content once all neighbours are merged
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Thinking   []chatPart         `json:"thinking,omitempty"` // Mistral
	Mark       *wire.CacheControl `json:"cache_control,omitempty"`
	Breakpoint *cacheMode         `json:"prompt_cache_breakpoint,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra extraContent `json:"extra_content,omitzero"`
}

type extraContent struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

// chatReplay is stored in users' databases. Thinking goes back under the name by which it came.
type chatReplay struct {
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	Details          json.RawMessage `json:"reasoning_details,omitempty"`
	Block            string          `json:"block,omitempty"`      // thinking that came as a block of the content
	Signatures       []string        `json:"signatures,omitempty"` // Gemini's, one for each call
}

func chatMessages(t wire.Target, req llm.Request) []chatMessage {
	var out []chatMessage
	var mark, stableMark *wire.CacheControl
	if t.Has(wire.CacheMarks) {
		mark, stableMark = wire.Mark(req.Cache.TTL), wire.Mark(req.Cache.StableTTL)
	}
	if !wire.Blank(req.System) {
		head := chatPart{Type: "text", Text: req.System, Mark: cmp.Or(stableMark, mark), Breakpoint: headBreakpoint(t, req.Cache)}
		out = append(out, chatMessage{Role: systemRole(t), parts: []chatPart{head}})
	}
	history := t.History(req.Messages)
	out = appendHistory(out, t, history, stableMark)
	if t.Has(wire.NamedResults) {
		nameResults(out, wire.CallNames(history))
	}
	if t.Has(wire.AlternatingRoles) {
		out = alternate(out, t)
	}
	for i := range out {
		m := &out[i]
		if n := len(m.parts); i == len(out)-1 && n > 0 {
			m.parts[n-1].Mark = cmp.Or(m.parts[n-1].Mark, mark)
		}
		// Where marks are used, a message keeps its form when the mark moves on.
		m.Content = chatContent(t, m.parts, stableMark != nil || mark != nil && m.Role != "assistant")
	}
	return out
}

func nameResults(messages []chatMessage, names map[string]string) {
	for i := range messages {
		messages[i].Name = names[messages[i].CallID]
	}
}

// alternate puts an answer between a tool's result and a user's message. Those meet after a turn that failed or was
// steered, and where a tool gave an image.
func alternate(messages []chatMessage, t wire.Target) []chatMessage {
	out := make([]chatMessage, 0, len(messages))
	for i, m := range messages {
		if m.Role == "user" && i > 0 && messages[i-1].Role == "tool" {
			out = append(out, assistantMessage(t, llm.Message{Text: "(I have the results.)"}))
		}
		out = append(out, m)
	}
	return out
}

// appendHistory gives each breakpoint the mark.
func appendHistory(out []chatMessage, t wire.Target, history []llm.Message, mark *wire.CacheControl) []chatMessage {
	var shown []chatPart // a round's images: a tool message takes none, and nothing may come between results
	for i, m := range history {
		switch m.Role {
		case llm.Assistant:
			out = merge(out, assistantMessage(t, m))
		case llm.ToolResult:
			text := wire.ResultText(m)
			if len(m.Images) > 0 {
				text = wire.Join(text, wire.ImagesFollow)
				shown = append(shown, chatParts("[Images from tool call "+m.CallID+":]", m.Images)...)
			}
			out = append(out, chatMessage{Role: "tool", CallID: m.CallID, parts: chatParts(text, nil)})
		default:
			out = merge(out, chatMessage{Role: "user", parts: chatParts(m.Text, m.Images)})
		}
		if last := out[len(out)-1].parts; m.Breakpoint && len(last) > 0 {
			last[len(last)-1].Mark = mark
		}
		if len(shown) > 0 && wire.EndsRound(history, i) {
			out, shown = append(out, chatMessage{Role: "user", parts: shown}), nil
		}
	}
	return out
}

// merge appends m, joining it to a neighbour of its role: many chat templates insist that roles alternate.
func merge(out []chatMessage, m chatMessage) []chatMessage {
	n := len(out)
	if n == 0 || out[n-1].Role != m.Role || len(out[n-1].Calls) > 0 {
		return append(out, m)
	}
	last := &out[n-1]
	last.parts, last.Calls = append(last.parts, m.parts...), m.Calls
	return out
}

func chatParts(text string, images []llm.Image) []chatPart {
	var parts []chatPart
	if !wire.Blank(text) {
		parts = append(parts, chatPart{Type: "text", Text: text})
	}
	for _, image := range images {
		part := chatPart{Type: "image_url"}
		part.Image.URL = dataURL(image)
		parts = append(parts, part)
	}
	return parts
}

// chatContent prefers a plain string, which every server takes.
func chatContent(t wire.Target, parts []chatPart, keepParts bool) any {
	needsParts := slices.ContainsFunc(parts, func(p chatPart) bool { return p.Type != "text" || p.Breakpoint != nil })
	switch {
	case t.Has(wire.StringContent):
	case len(parts) == 0 && (t.Service == wire.OpenAI || t.Service == wire.OpenRouter || t.Service == wire.Google):
		return nil // Beside calls, these services expect null; chat templates expect a string.
	case len(parts) > 0 && (keepParts || needsParts):
		return parts
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = cmp.Or(part.Text, "[an image was left out, as this server takes only text]")
	}
	return strings.Join(texts, "\n\n")
}

func assistantMessage(t wire.Target, m llm.Message) chatMessage {
	var replay chatReplay
	if m.Replay != nil && json.Unmarshal(m.Replay.Data, &replay) != nil {
		replay = chatReplay{} // the model was then served in another wire format
	}
	out := chatMessage{Role: "assistant", parts: chatParts(m.Text, nil)}
	out.addThinking(t, replay)
	for i, call := range m.Calls {
		c := chatCall{ID: call.ID, Type: "function"}
		c.Function.Name, c.Function.Arguments = call.Name, call.Arguments
		if i < len(replay.Signatures) {
			c.Extra.Google.Signature = replay.Signatures[i]
		}
		if i == 0 && t.Service == wire.Google && c.Extra.Google.Signature == "" {
			c.Extra.Google.Signature = gemini.Unsigned
		}
		out.Calls = append(out.Calls, c)
	}
	return out
}

// addThinking gives an answer its thinking back, in the form that the server takes.
func (m *chatMessage) addThinking(t wire.Target, replay chatReplay) {
	thinking := cmp.Or(replay.ReasoningContent, replay.Reasoning, replay.Block)
	switch {
	case t.Has(wire.ThinkingAsText) && thinking != "":
		m.parts = append(chatParts("<thinking>\n"+thinking+"\n</thinking>", nil), m.parts...)
	case t.Has(wire.BareMessages):
		return
	case t.Service == wire.Mistral && !wire.Blank(replay.Block) && !t.Has(wire.StringContent):
		m.parts = slices.Insert(m.parts, 0, chatPart{Type: "thinking", Thinking: chatParts(replay.Block, nil)})
	default:
		m.ReasoningContent, m.Reasoning, m.Details = replay.ReasoningContent, replay.Reasoning, replay.Details
	}
	if m.ReasoningContent == "" && t.Has(wire.ThinkingRequired) {
		m.ReasoningContent = " "
	}
}
