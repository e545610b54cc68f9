// Package openai speaks Chat Completions and Responses, to OpenAI and to the many servers that copy it.
package openai

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// Chat is a client for a target that serves Chat Completions.
type Chat struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives.
func (c Chat) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	d := &chatDecoder{target: c.Target, answer: wire.NewAnswer(emit)}
	d.answer.Tier = wire.Tier(req)
	if err := routed(c.Target, req.Cache).Stream(ctx, newChatRequest(c.Target, req), d); err != nil {
		return d.answer.Partial(), err
	}
	return d.answer.Response(c.Target.Model, d.finish())
}

// Responses is a client for a target that serves the Responses API. It
// asks the service to store nothing, and sends the whole history each time.
type Responses struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives.
func (c Responses) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	d := &responsesDecoder{answer: wire.NewAnswer(emit)}
	d.answer.Tier = wire.Tier(req)
	if err := routed(c.Target, req.Cache).Stream(ctx, newResponsesRequest(c.Target, req), d); err != nil {
		return d.answer.Partial(), err
	}
	if asksForHalfDay(c.Target, req.Cache) {
		d.answer.Usage.LongWrite = d.answer.Usage.CacheWrite
	}
	return d.answer.Response(c.Target.Model, d.layout.Replay())
}
