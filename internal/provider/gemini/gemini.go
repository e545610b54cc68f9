// Package gemini speaks the generateContent API of Google's Gemini.
package gemini

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// maxContinuations bounds the requests that one answer may take beyond its first.
const maxContinuations = 16

// A Client calls a target whose URL is that of a model's streamGenerateContent.
type Client struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives. The service
// may hand over a long answer in instalments, each with the token that asks for the next.
func (c Client) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	body := newRequest(c.Target, req)
	d := &decoder{answer: wire.NewAnswer(emit)}
	d.answer.Tier = body.Tier
	for continued := 0; ; continued++ {
		if err := c.Target.Stream(ctx, body, d); err != nil {
			return d.answer.Partial(), err
		}
		if d.continuation == "" || continued == maxContinuations {
			return d.answer.Response(c.Target.Model, d.replay())
		}
		body.Continuation = d.resume()
	}
}
