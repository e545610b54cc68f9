package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

type dispatchInput struct {
	Name string `json:"name"`
	// A string, because some providers reject an object with no properties.
	Arguments JSONText `json:"arguments,omitempty" jsonschema:"JSON object"`
}

// JSONText is JSON in a string. It accepts the bare JSON too, which is what models often send.
type JSONText string

// UnmarshalJSON accepts a string, or keeps any other JSON as its text.
func (j *JSONText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(j)) != nil {
		*j = JSONText(data)
	}
	return nil
}

// dispatcher describes and calls the tools whose schemas are not sent, so that
// adding one leaves the request's tools, and so the cache, as they were.
func (s *Set) dispatcher() Tool {
	return Define(Tool{
		Name:        prompt.DispatchTool,
		Description: "Call another listed tool. Omit arguments to see its parameters first.",
	}, func(ctx context.Context, in dispatchInput, maxTokens int) (Result, error) {
		t, err := s.permitted(ctx, in.Name) // a call with arguments was unwrapped before it got here
		switch {
		case err != nil:
			return Result{}, err
		case t.members != nil:
			return t.run(ctx, "", maxTokens)
		}
		description := Clip(t.Description, maxTokens/2) // however long, it leaves room for the schema
		return Result{Text: Clip(fmt.Sprintf("%s\nParameters: %s", description, t.definition().Schema), maxTokens)}, nil
	})
}

// describe answers a call of the dispatcher that [Unwrap] left as it was.
func (s *Set) describe(ctx context.Context, arguments string, maxTokens int) (Result, error) {
	if err := decode(arguments, new(dispatchInput)); err != nil {
		return Result{}, fmt.Errorf(`%w; the form is {"name":"a tool","arguments":{that tool's own arguments}}`, err)
	}
	return s.dispatcher().run(ctx, arguments, maxTokens)
}

// Unwrap turns a call through the dispatcher into a direct one. Any other stays as it is.
func Unwrap(call llm.ToolCall) llm.ToolCall {
	var in dispatchInput
	if call.Name == prompt.DispatchTool && decode(call.Arguments, &in) == nil && in.Arguments != "" && in.Name != prompt.DispatchTool {
		call.Name, call.Arguments = in.Name, string(in.Arguments)
	}
	return call
}
