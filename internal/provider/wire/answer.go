package wire

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/chela-agent/chela/llm"
)

// flexTier is the service tier that [llm.Request.Flex] asks for.
const flexTier = "flex"

// Tier returns the service tier to ask for, or "" for the usual one.
func Tier(req llm.Request) string {
	if req.Flex {
		return flexTier
	}
	return ""
}

// A Delta is a piece of a streamed answer. One field is set.
type Delta struct {
	Text     string
	Thinking string
}

// An Answer gathers a model's output as it streams.
type Answer struct {
	Stop  llm.Stop
	Usage llm.Usage
	// Refusal is the reason that the server gave for [llm.Refused].
	Refusal string
	// Tier is the service tier that gave the answer, as far as is known.
	Tier string
	// Cost becomes [llm.Response.Cost].
	Cost *float64

	emit  func(Delta)
	text  strings.Builder
	calls []llm.ToolCall
}

// NewAnswer returns an answer that passes its pieces to emit, which may be nil.
func NewAnswer(emit func(Delta)) *Answer {
	if emit == nil {
		emit = func(Delta) {}
	}
	return &Answer{emit: emit}
}

// AddText adds text.
func (a *Answer) AddText(text string) {
	if text != "" {
		a.text.WriteString(text)
		a.emit(Delta{Text: text})
	}
}

// ShowThinking passes on thinking, which is no part of the text.
func (a *Answer) ShowThinking(text string) {
	if text != "" {
		a.emit(Delta{Thinking: text})
	}
}

// Len returns the length in bytes of the text so far.
func (a *Answer) Len() int { return a.text.Len() }

// Call adds a tool call, with the id and the empty arguments that some servers leave out.
func (a *Answer) Call(call llm.ToolCall) {
	if call.ID == "" {
		call.ID = rand.Text()[:madeIDLength]
	}
	if Blank(call.Arguments) {
		call.Arguments = "{}"
	}
	a.calls = append(a.calls, call)
}

// Partial returns what a caller may keep of an answer that failed.
func (a *Answer) Partial() llm.Response {
	return llm.Response{Message: llm.Message{Role: llm.Assistant, Text: a.text.String()}, Usage: a.Usage}
}

// Response returns the whole answer, with replay stored for model unless it is nil.
func (a *Answer) Response(model llm.Model, replay any) (llm.Response, error) {
	res := a.Partial()
	res.Stop, res.Flex, res.Cost = a.Stop, a.Tier == flexTier, a.Cost
	if a.Stop == llm.Refused {
		res.Refusal = a.Refusal
	} else {
		res.Message.Calls = a.calls
	}
	if replay != nil {
		data, err := json.Marshal(replay)
		if err != nil {
			return a.Partial(), &llm.Error{Kind: llm.Transient, Message: model.Ref() + " sent thinking that cannot be stored; try again"}
		}
		res.Message.Replay = &llm.Replay{Model: model.Ref(), Data: data}
	}
	return res, nil
}

// Arguments returns the text of arguments that came as a JSON value. Null stands for none.
func Arguments(value json.RawMessage) string {
	if string(value) == "null" {
		return ""
	}
	return string(value)
}
