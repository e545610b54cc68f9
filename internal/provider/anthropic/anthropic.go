// Package anthropic speaks the Messages API, to Anthropic and to servers that copy it.
package anthropic

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Version is the value of the anthropic-version header that this package is written to.
const Version = "2023-06-01"

// A Client calls a target that serves the Messages API.
type Client struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives.
func (c Client) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	t, body := c.Target, newRequest(c.Target, req)
	d := &decoder{answer: wire.NewAnswer(emit), cache: req.Cache, updates: body.Thinking.Display == displayUpdates}
	if d.updates {
		t = t.WithHeader("Anthropic-Beta", updatesBeta)
	}
	send := t.Stream
	if req.Renewal {
		send = t.Fetch
	}
	if err := send(ctx, body, d); err != nil {
		return d.answer.Partial(), err
	}
	return d.answer.Response(c.Target.Model, d.layout.Replay())
}

// Renews reports whether a request at a thinking level may ask for no output. One with a
// thinking budget may not, and the same request without its budget has another prefix.
func Renews(t wire.Target, thinking llm.Thinking) bool {
	level := t.Level(thinking)
	return level == "" || level == llm.ThinkOff || t.Has(wire.Adaptive)
}
