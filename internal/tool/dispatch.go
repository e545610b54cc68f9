package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/tool/repair"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
)

// dispatchSchema is written out because no Go type gives an object that takes any keys without also listing null as its type.
const dispatchSchema = `{"type":"object","properties":{"name":{"type":"string"},` +
	`"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`

// JSONText is JSON in a string. It accepts the bare JSON too, which is what models often send.
type JSONText string

// UnmarshalJSON accepts a string, or keeps any other JSON as its text.
func (j *JSONText) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(j)) != nil {
		*j = JSONText(data)
	}
	return nil
}

// dispatcher defines the tool that describes and calls those whose schemas are not sent, so that
// adding one leaves the request's tools, and so the cache, as they were.
func dispatcher() llm.Tool {
	return llm.Tool{
		Name:        prompt.DispatchTool,
		Description: "Call a listed tool by its signature. Omit arguments only to see all its parameters.",
		Schema:      json.RawMessage(dispatchSchema),
	}
}

// describe answers a call of the dispatcher that [Unwrap] left as it was.
func (s *Set) describe(ctx context.Context, arguments string, maxTokens int) (Result, error) {
	inner, err := readDispatch(arguments)
	if err != nil {
		return Result{}, fmt.Errorf(`%w; the form is {"name":"a tool","arguments":{that tool's own arguments}}`, err)
	}
	t, err := s.permitted(ctx, inner.Name)
	switch {
	case err != nil:
		return Result{}, err
	case t.members != nil:
		return t.run(ctx, "", maxTokens)
	}
	description := Clip(t.Description, maxTokens/2) // however long, it leaves room for the schema
	return Result{Text: Clip(fmt.Sprintf("%s\nParameters: %s", description, t.definition().Schema), maxTokens)}, nil
}

// readDispatch returns the call that the dispatcher's arguments ask for. It has no arguments if a description is wanted.
// They may be an object or a JSON string, or stand beside the name.
func readDispatch(arguments string) (llm.ToolCall, error) {
	object, err := parseArguments(arguments)
	if err != nil {
		return llm.ToolCall{}, err
	}
	name, inner, named := repair.Unpack(repair.Members(object), false)
	if !named {
		return llm.ToolCall{}, errors.New("name is missing")
	}
	var text JSONText
	_ = text.UnmarshalJSON(inner) // It cannot fail.
	return llm.ToolCall{Name: name, Arguments: string(text)}, nil
}

// Unwrap turns a call through the dispatcher into a direct one. Any other stays as it is.
func Unwrap(call llm.ToolCall) llm.ToolCall {
	if call.Name != prompt.DispatchTool {
		return call
	}
	inner, err := readDispatch(call.Arguments)
	if err == nil && inner.Arguments != "" && inner.Name != prompt.DispatchTool {
		call.Name, call.Arguments = inner.Name, inner.Arguments
	}
	return call
}
