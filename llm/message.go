package llm

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// A Message is one entry of a conversation. Each of an assistant's calls is
// answered by one [ToolResult] message, directly after it. Two user messages
// may follow each other, or a tool result; adapters merge them as they must.
//
// The JSON form of this type and its parts is stored in users' databases. It
// leaves out Role and Text, which have columns of their own there.
type Message struct {
	Role   Role       `json:"-"`
	Text   string     `json:"-"`
	Images []Image    `json:"images,omitempty"` // of a user or a tool result
	Calls  []ToolCall `json:"calls,omitempty"`
	Replay *Replay    `json:"replay,omitempty"`
	CallID string     `json:"callId,omitempty"` // the call that a tool result answers
	Failed bool       `json:"failed,omitempty"` // that call failed
	// Breakpoint says that a prefix which is to be cached for [Cache.StableTTL] ends with this message.
	Breakpoint bool `json:"-"`
}

// IsBlank reports whether a model's message has neither text nor calls. Providers reject such a one as history.
func (m Message) IsBlank() bool { return strings.TrimSpace(m.Text) == "" && len(m.Calls) == 0 }

// An Image is a PNG, JPEG, GIF or WebP picture.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data,omitempty"`
	// Blob is the key under which a store keeps Data outside the message. A model is only ever sent Data.
	Blob string `json:"blob,omitempty"`
}

// A ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"` // never empty: adapters supply one where a server gives none
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which should be a JSON object
	// but may be anything.
	Arguments string `json:"arguments"`
	// Fault, if set, is why the call must not run, worded for the model. It is not stored: the call's result keeps it.
	Fault string `json:"-"`
}

// Replay is an assistant message's thinking, with its signatures, in the form
// that its provider wants back. Setting it to nil is always safe outside a tool
// round; an adapter ignores one that another model wrote.
type Replay struct {
	Model string          `json:"model"` // [Model.Ref]
	Data  json.RawMessage `json:"data"`
}
