package provider

import (
	"context"

	"github.com/chela-agent/chela/internal/provider/wire"
	"github.com/chela-agent/chela/llm"
)

// A Client calls one model.
type Client interface {
	// Stream makes one attempt, passing output to emit as it arrives. A failure
	// is an [*llm.Error], or the context's error; the response then holds the text
	// and usage seen so far, and no tool call.
	Stream(ctx context.Context, req llm.Request, emit func(Delta)) (llm.Response, error)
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
