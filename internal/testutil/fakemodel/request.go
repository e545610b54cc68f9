package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const imageTokens = 1000

// A Request is what a client sent, as it came and in a form that is the same for every format.
type Request struct {
	Header http.Header
	Body   []byte

	Model     string
	MaxTokens int
	System    string
	Tools     []Tool
	Items     Items
	// Renewal says that it asks the Messages API for no output.
	Renewal bool

	query     url.Values
	resumes   bool   // it follows an answer that paused
	signature string // of its latest thinking block
}

// A Tool is a function that a request declares.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

func (t Tool) String() string { return fmt.Sprintf("%s: %s %s", t.Name, t.Description, t.Parameters) }

// Kind says what an [Item] is.
type Kind string

// The kinds of item.
const (
	User       Kind = "user"
	Image      Kind = "image" // its text is the media type and the size
	ToolResult Kind = "result"
	Assistant  Kind = "assistant"
	Thinking   Kind = "thinking"
	ToolCall   Kind = "call" // its text is the tool's name and the arguments
)

// An Item is one piece of a conversation.
type Item struct {
	Kind Kind
	ID   string // of a call, or of the call that a result answers
	Text string

	data   string // of an image
	failed bool   // of a result
}

func (it Item) byModel() bool {
	return it.Kind == Assistant || it.Kind == Thinking || it.Kind == ToolCall
}

// Items is a conversation, or a part of one.
type Items []Item

// String starts a line for each item, such as "user: Hi" or "result call_1: Done".
func (items Items) String() string {
	var b strings.Builder
	for _, it := range items {
		fmt.Fprintf(&b, "%s: %s\n", strings.TrimSpace(string(it.Kind)+" "+it.ID), strings.TrimSuffix(it.Text, "\n"))
	}
	return b.String()
}

// Latest returns the items after the model's last answer.
func (r Request) Latest() Items {
	i := len(r.Items)
	for i > 0 && !r.Items[i-1].byModel() {
		i--
	}
	return r.Items[i:]
}

// Tokens is the request's size, at a token for every four bytes.
func (r Request) Tokens() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.String())
	}
	images := 0
	for _, it := range r.Items {
		size += len(it.Text)
		if it.Kind == Image {
			images++
		}
	}
	return tokens(size) + images*imageTokens
}

func tokens(bytes int) int { return (bytes + 3) / 4 }

func (r Request) modelIs(prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(r.Model, p) })
}

// binding identifies all that r holds so far. The order of tools, and thinking, may change without changing it.
func (r Request) binding() string {
	tools := slices.SortedFunc(slices.Values(r.Tools), func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return digest(r.System, tools, slices.DeleteFunc(slices.Clone(r.Items), func(it Item) bool { return it.Kind == Thinking }))
}
