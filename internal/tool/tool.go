// Package tool defines what the model can call, and the [Source] that tools come from; each
// subpackage is one. A tool's schema comes from its input type, so the two cannot drift apart. So do the rules for its
// arguments (see [parameter]): each is understood, or the call fails and names it.
package tool

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/chela-agent/chela/llm"
)

// A Tool is one thing that the model can do.
type Tool struct {
	Name string
	// Summary is the tool's line in the prompt; Description goes with its schema.
	// Both are paid for at every cold start, so neither repeats the other.
	Summary, Description string
	// Everyday tools have their schema in every request. The others are
	// described when the model asks.
	Everyday bool

	// Unlisted parameters are accepted, as models know them from elsewhere, but not worth their tokens.
	Unlisted []string

	schema func() json.RawMessage
	run    func(ctx context.Context, arguments string, room int) (Result, error)

	given json.RawMessage // the schema of a tool that is not chela's own
	// members makes this the entry of an MCP server, whose tools it returns.
	members func(context.Context) ([]Tool, error)
}

// A Result is what a tool gives the model.
type Result struct {
	Text   string
	Images []llm.Image
	// Fault is for the audit record: how a command that ran did not succeed.
	Fault string
	// Pending says that the call's work goes on after it, and may yet fail.
	Pending bool
	// Warning is for the user, who must learn it whatever the model passes on.
	Warning string
}

// Define completes t with a function of typed input. Room is the most tokens
// that the result should have.
func Define[In any](t Tool, run func(ctx context.Context, in In, room int) (Result, error)) Tool {
	t.schema = func() json.RawMessage { return schemaOf[In](t.Unlisted) }
	t.run = func(ctx context.Context, arguments string, room int) (Result, error) {
		var in In
		if err := decode(arguments, &in); err != nil {
			return Result{}, fmt.Errorf("%w; the parameters are %s", err, t.definition().Schema)
		}
		return run(ctx, in, room)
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
