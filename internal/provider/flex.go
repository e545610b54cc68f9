package provider

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// flexTimeout is how long the flex tier may be silent before the usual one is asked.
const flexTimeout = 2 * time.Minute

// offersFlex reports whether a target has a slower tier at half the price.
func offersFlex(t wire.Target) bool {
	hasTiers := t.Service == wire.OpenAI && !t.Has(wire.ChatGPTPlan) || t.Service == wire.Google
	return hasTiers && factsOf(t.Model.Provider, t.Model.ID).Flex
}

// streamFlex tries the flex tier, and leaves most of the context's time for the usual one. It holds
// the output back until the answer is whole, so that nothing has been shown if it fails.
func streamFlex(ctx context.Context, adapter Client, req llm.Request, emit func(Delta)) (llm.Response, error) {
	timeout := flexTimeout
	if deadline, limited := ctx.Deadline(); limited {
		timeout = min(timeout, time.Until(deadline)/3)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(timeout, cancel)
	defer silence.Stop()

	var held []Delta
	answer, err := adapter.Stream(ctx, req, func(d Delta) {
		silence.Reset(timeout)
		held = append(held, d)
	})
	if err != nil || emit == nil {
		return answer, err
	}
	for _, d := range held {
		emit(d)
	}
	return answer, nil
}
