// Package bedrock speaks the ConverseStream API of Amazon Bedrock. It sends an API key, and signs no request.
package bedrock

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A Client calls a target whose URL is that of a model's converse-stream.
type Client struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives.
func (c Client) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	d := &decoder{answer: wire.NewAnswer(emit), cache: req.Cache, byIndex: map[int]*openBlock{}}
	if err := c.Target.Stream(ctx, newRequest(c.Target, req), d); err != nil {
		return d.answer.Partial(), err
	}
	d.finish()
	return d.answer.Response(c.Target.Model, d.layout.Replay())
}
