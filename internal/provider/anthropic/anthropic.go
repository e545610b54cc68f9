// Package anthropic speaks the Messages API, to Anthropic and to servers that copy it.
package anthropic

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Version is the value of the anthropic-version header that this package is written to.
const Version = "2023-06-01"

// A Client is an [llm.Client] for its target.
type Client struct{ Target wire.Target }

// Stream implements [llm.Client].
func (c Client) Stream(ctx context.Context, req llm.Request, emit func(llm.Delta)) (llm.Response, error) {
	d := &decoder{answer: wire.NewAnswer(emit)}
	if err := c.Target.Stream(ctx, newRequest(c.Target, req), d); err != nil {
		return d.answer.Partial(), err
	}
	return d.answer.Response(c.Target.Model, d.layout.Replay())
}
