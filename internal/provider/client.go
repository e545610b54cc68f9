package provider

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/chela-agent/chela/internal/provider/anthropic"
	"github.com/chela-agent/chela/internal/provider/bedrock"
	"github.com/chela-agent/chela/internal/provider/gemini"
	"github.com/chela-agent/chela/internal/provider/ollama"
	"github.com/chela-agent/chela/internal/provider/openai"
	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A Client calls one model.
type Client interface {
	// Stream makes one attempt, passing output to emit as it arrives. It repeats only
	// a request whose form the server rejected, in the form that was asked for. A failure
	// is an [*llm.Error], or the context's error; the response then holds the text
	// and usage seen so far, and no tool call.
	Stream(ctx context.Context, req llm.Request, emit func(Delta)) (llm.Response, error)
}

// A Renewer is a [Client] that can tell whether it may be sent an [llm.Request.Renewal].
type Renewer interface {
	// Renews reports whether the server takes one at a thinking level, and bills it by the token and not against a quota.
	Renews(llm.Thinking) bool
}

// A Preconnector is a [Client] that can connect to its server while its first request is still being built.
type Preconnector interface {
	// Preconnect returns at once. A failure is reported by the next request.
	Preconnect()
}

// A client adds to a wire format's adapter what is the same for all.
type client struct {
	target  wire.Target
	adapter func(wire.Target) Client
	quirks  *Quirks
	// flexFailed keeps the client's later requests from the flex tier, so that a turn waits for that only once.
	flexFailed atomic.Bool
}

func newClient(t wire.Target, quirks *Quirks) Client {
	return &client{target: t, adapter: newAdapter, quirks: cmp.Or(quirks, new(Quirks))}
}

func newAdapter(t wire.Target) Client {
	switch t.Model.API {
	case llm.AnthropicMessages:
		return anthropic.Client{Target: t}
	case llm.BedrockConverse:
		return bedrock.Client{Target: t}
	case llm.GoogleGenerativeAI:
		return gemini.Client{Target: t}
	case llm.Ollama:
		return ollama.Client{Target: t}
	case llm.OpenAIResponses:
		return openai.Responses{Target: t}
	}
	return openai.Chat{Target: t}
}

func (c *client) Stream(ctx context.Context, req llm.Request, emit func(Delta)) (llm.Response, error) {
	if req.Flex && offersFlex(c.target) && !c.flexFailed.Load() {
		answer, err := streamFlex(ctx, c.adapter(c.quirks.apply(c.target)), req, emit)
		if err == nil || ctx.Err() != nil {
			return answer, err
		}
		c.flexFailed.Store(true)
	}
	req.Flex = false
	for { // It ends, since a target is never found to have a trait that it has already.
		answer, err := c.adapter(c.quirks.apply(c.target)).Stream(ctx, req, emit)
		quirk, found := errors.AsType[*wire.QuirkError](err)
		if !found {
			return answer, err
		}
		c.quirks.learn(c.target, quirk.Trait)
	}
}

func (c *client) Preconnect() { c.target.Preconnect() }

func (c *client) Renews(thinking llm.Thinking) bool {
	switch t := c.target; {
	case hasQuota(t):
		return false
	case t.Model.API == llm.AnthropicMessages:
		return anthropic.Renews(t, thinking)
	default:
		return t.Model.API == llm.OpenAIResponses && t.Service == wire.OpenAI && t.Has(wire.Breakpoints)
	}
}

// These types are defined in package wire, which the adapters share. Other packages use these names.
type (
	// A Delta is a piece of a streamed answer.
	Delta = wire.Delta
	// An Authorizer supplies the credential for each request, and refreshes one that is refused.
	Authorizer = wire.Authorizer
	// A Credential is the secret that one request is sent with.
	Credential = wire.Credential
	// A StaticKey is an [Authorizer] whose credential never changes.
	StaticKey = wire.StaticKey
)
