// Package tool defines what the model can call, and the [Source] that tools come from; each subpackage is one source.
//
// A tool's schema and the rules for its arguments (see [parameter]) both come from its input type, so they cannot
// drift apart. Each argument is either understood, or named in the call's error.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/chela-agent/chela/internal/tool/repair"
	"github.com/chela-agent/chela/llm"
)

// A Tool is one thing that the model can do.
type Tool struct {
	Name string
	// Summary is the tool's line in the prompt; Description goes with its schema.
	// Both are paid for at every cold start, so neither repeats the other.
	Summary, Description string
	// Signature follows the summary of a tool that is not Everyday, and is enough for its usual calls:
	// "{action:add|list, limit?}". It names every required parameter, and marks the others with "?".
	Signature string
	// Everyday tools have their schema in every request. The others are
	// described when the model asks.
	Everyday bool

	// Unlisted parameters are accepted, as models know them from elsewhere, but not worth their tokens.
	Unlisted []string

	// ReadOnly says that an MCP server marks the tool as one that changes nothing.
	ReadOnly bool

	schema func() json.RawMessage
	shape  func() repair.Shape // of a tool that is chela's own
	run    func(ctx context.Context, arguments string, maxTokens int) (Result, error)

	given json.RawMessage // the schema of a tool that is not chela's own
	// members makes this the entry of an MCP server, whose tools it returns.
	members func(context.Context) ([]Tool, error)
}

// A Result is what a tool gives the model.
type Result struct {
	Text   string
	Images []llm.Image
	// Fault says, for the audit log, how a command that ran has failed.
	Fault string
	// Pending says that the call's work goes on after it, and may yet fail.
	Pending bool
	// Warning is for the user, who must learn it whatever the model passes on.
	Warning string
	// Outside is set if the result holds outsiders' text, and says where that came from,
	// as in "a page of example.com". It counts even if the call returns an error too.
	Outside string
	// Given is [window.Outside.Given], if the text is another run's answer.
	Given []string
	// Value is what Text describes, for a command that wants it as data. Few tools set it.
	Value any
}

// Define completes t with a function of typed input, whose result should have at most maxTokens tokens.
func Define[In any](t Tool, run func(ctx context.Context, in In, maxTokens int) (Result, error)) Tool {
	t.schema = func() json.RawMessage { return schemaOf[In](t.Unlisted) }
	t.shape = func() repair.Shape { return shapeOf(reflect.TypeFor[In]()) }
	t.run = func(ctx context.Context, arguments string, maxTokens int) (Result, error) {
		var in In
		if err := decode(arguments, &in); err != nil {
			return Result{}, fmt.Errorf("%w; the parameters are %s", err, t.definition().Schema)
		}
		return run(ctx, in, maxTokens)
	}
	return t
}

func (t Tool) definition() llm.Tool {
	if t.given != nil {
		return llm.Tool{Name: t.Name, Description: t.Description, Schema: t.given}
	}
	return llm.Tool{Name: t.Name, Description: t.Description, Schema: t.schema()}
}

// An OwnerError is a failure that only the owner can mend, and of which they are therefore warned.
type OwnerError interface {
	error
	ForOwner()
}
