// Package ollama speaks Ollama's own API, which, unlike its copy of OpenAI's, takes the size of the context.
package ollama

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A Client calls a target whose URL is that of /api/chat.
type Client struct{ Target wire.Target }

// Stream makes one attempt, and passes the output to emit as it arrives.
func (c Client) Stream(ctx context.Context, req llm.Request, emit func(wire.Delta)) (llm.Response, error) {
	body := newRequest(c.Target, req)
	if c.Target.Has(wire.AnyContextSize) && body.Options.ContextSize > 0 {
		// Another size would make the server load the model again.
		body.Options.ContextSize = max(body.Options.ContextSize, loadedSize(ctx, c.Target))
	}
	d := &decoder{answer: wire.NewAnswer(emit)}
	if err := c.Target.Stream(ctx, body, d); err != nil {
		return d.answer.Partial(), c.explain(err, body.Options.ContextSize)
	}
	return d.answer.Response(c.Target.Model, d.replay())
}

// IsCloud reports whether a model runs at ollama.com, where the size of its context is fixed.
func IsCloud(id, address string) bool {
	return strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud") || strings.HasPrefix(address+"/", "https://ollama.com/")
}

// explain adds the fix to a failure that a setting mends. No retry would help with it, but another model may.
func (c Client) explain(err error, contextSize int) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	m := c.Target.Model
	entry := "its entry in models.providers." + m.Provider + ".models"
	switch {
	case strings.Contains(failure.Message, "requires more system memory"):
		return &llm.Error{Kind: llm.Denied, Message: fmt.Sprintf(
			"%s does not fit in memory with a context of %d tokens; use a smaller model, or set a lower contextTokens in %s",
			m.Ref(), contextSize, entry)}
	case strings.Contains(failure.Message, "does not support tools"):
		return &llm.Error{Kind: llm.Denied, Message: fmt.Sprintf(
			"%s cannot call tools; use a model that can, or set compat.supportsTools to false in %s", m.Ref(), entry)}
	}
	return err
}
