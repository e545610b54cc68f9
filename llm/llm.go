// Package llm holds the provider-neutral form of a model call. A subpackage
// per wire format translates it, and classifies that provider's errors.
package llm

import (
	"context"
	"encoding/json"
	"time"

	"github.com/chela-agent/chela/internal/base/blob"
)

// A Client calls one model.
type Client interface {
	// Stream makes one attempt, passing output to emit as it arrives. A failure
	// is an [*Error], or the context's error; the response then holds the text
	// and usage seen so far, and no tool call.
	Stream(ctx context.Context, req Request, emit func(Delta)) (Response, error)
}

// A Request is everything that a model is sent. Equal requests give equal
// bytes on the wire, and appending a message leaves the earlier ones as they
// were: provider caches depend on both.
type Request struct {
	System      string
	Tools       []Tool
	Messages    []Message
	MaxTokens   int      // of output, thinking included
	Temperature *float64 // nil sends none
	Thinking    Thinking // empty sends no setting
	Cache       Cache
	// ShowThinking asks for a summary of the thinking where a provider sends none
	// unasked. OpenAI may refuse that to an organisation that it has not verified.
	ShowThinking bool
}

// Cache asks the provider to keep the request's prefix. The zero value does not.
type Cache struct {
	TTL time.Duration // [ShortTTL] or [LongTTL]; an adapter picks the nearest that it has
	Key string        // the same for requests that share a prefix, where that steers routing
}

// The lifetimes that a request can ask for.
const (
	ShortTTL = 5 * time.Minute
	LongTTL  = time.Hour
)

// A Tool is a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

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
// The JSON form of this type and its parts is stored in users' databases.
type Message struct {
	Role   Role       `json:"-"`
	Text   string     `json:"-"`
	Images []Image    `json:"images,omitempty"` // of a user or a tool result
	Calls  []ToolCall `json:"calls,omitempty"`
	Replay *Replay    `json:"replay,omitempty"`
	CallID string     `json:"callId,omitempty"` // the call that a tool result answers
	Failed bool       `json:"failed,omitempty"` // that call failed
}

// An Image is a PNG, JPEG, GIF or WebP picture.
type Image struct {
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data,omitempty"`
	// Blob stands for Data in a stored row. A model is only ever sent Data.
	Blob blob.ID `json:"blob,omitempty"`
}

// A ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"` // never empty: adapters supply one where a server gives none
	Name string `json:"name"`
	// Arguments is the text that the model wrote, which should be a JSON object
	// but may be anything.
	Arguments string `json:"arguments"`
}

// Replay is an assistant message's thinking, with its signatures, in the form
// that its provider wants back. Setting it to nil is always safe outside a tool
// round; an adapter ignores one that another model wrote.
type Replay struct {
	Model string          `json:"model"` // [Model.Ref]
	Data  json.RawMessage `json:"data"`
}

// A Delta is a piece of output; one field is set.
type Delta struct {
	Text     string
	Thinking string
}

// A Response is the model's whole answer to one request.
type Response struct {
	Message Message
	Stop    Stop
	Usage   Usage
}

// Stop says why the model stopped.
type Stop int

// The reasons to stop.
const (
	Finished Stop = iota // with or without tool calls
	Cut                  // by MaxTokens or the window; the last call may be incomplete
	Paused               // the provider wants the request again, with this message appended
	Refused              // never with tool calls: those made before the provider stepped in must not run
)

// Usage counts tokens as the provider billed them. The three kinds of input do
// not overlap, whatever the provider's own convention. All are zero if it sent none.
type Usage struct {
	Fresh      int `json:"input"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	Output     int `json:"output"`
}

// Input is the size of the request.
func (u Usage) Input() int { return u.Fresh + u.CacheRead + u.CacheWrite }

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Fresh + v.Fresh, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output}
}
