package mcp

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxMessageBytes bounds one message from a server.
const maxMessageBytes = sdk.DefaultMaxLineLength

// handshakeVersion is the last version of the protocol that opens with initialize.
const handshakeVersion = "2025-11-25"

// A channel carries messages to a server: a child process, or HTTP.
type channel interface {
	sdk.Transport
	// explain words a failure, with what only the channel knows of it.
	explain(error) string
	close()
}

// A link is one session with a server.
type link struct {
	channel channel
	session *sdk.ClientSession
	life    context.Context
	end     context.CancelCauseFunc
}

// A dialect is one way to talk to a server. An empty version is the newest.
type dialect struct{ transport, version string }

// dialects returns those to try, in order. The handshake comes first, since some
// servers exit on any other first request. A url with no transport is sse to
// OpenClaw, and streamable HTTP to nearly every server of today.
func (s settings) dialects() []dialect {
	modern, sse := []dialect{{version: handshakeVersion}, {}}, dialect{"sse", handshakeVersion}
	switch transport := cmp.Or(s.Transport, s.Type); {
	case s.Command.IsSet():
		return modern
	case transport == "sse":
		return []dialect{sse}
	case transport == "":
		return append(modern, sse)
	}
	return modern
}

// connect goes on to the next dialect only if the server refused the last, and reports the first failure.
func (s *Server) connect(ctx context.Context) (*link, error) {
	var first error
	for _, d := range s.settings.dialects() {
		l, err := s.newLink(d)
		if err != nil {
			return nil, s.failure(err, nil)
		}
		if err = s.greet(ctx, l, d); err == nil {
			return l, nil
		}
		if ctx.Err() != nil {
			l.close()
			return nil, context.Cause(ctx)
		}
		first = cmp.Or(first, s.failure(err, l))
		if l.close(); isTooSlow(err) || s.settings.Command.IsSet() && !isRefusal(err) {
			break
		}
	}
	return nil, first
}

func (s *Server) newLink(d dialect) (l *link, err error) {
	l = &link{}
	if s.settings.Command.IsSet() {
		l.channel, err = startChild(s.config, s.settings)
	} else {
		l.channel, err = newRemote(s.settings, d.transport)
	}
	if err != nil {
		return nil, err
	}
	l.life, l.end = context.WithCancelCause(s.life)
	return l, nil
}

func (s *Server) greet(ctx context.Context, l *link, d dialect) (err error) {
	ctx, stop := l.bound(ctx, s.settings.connectTimeout(), "connectionTimeoutMs")
	defer stop()
	// An sse stream lasts as long as the context that opened it, so that is the link's.
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()
	client := sdk.NewClient(&sdk.Implementation{Name: "chela", Version: s.version}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{},                  // no roots, sampling or questions to the user
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	l.session, err = client.Connect(l.life, l.channel, &sdk.ClientSessionOptions{ProtocolVersion: d.version})
	return explained(l.life, err)
}

// bound returns a context that also ends after the limit, or with the link.
func (l *link) bound(ctx context.Context, limit time.Duration, setting string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	ctx, stopTimer := context.WithTimeoutCause(ctx, limit, tooSlow{limit, setting})
	detach := context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })
	return ctx, func() { detach(); stopTimer(); cancel(nil) }
}

func (l *link) close() {
	l.end(errors.New("the connection was closed"))
	l.channel.close()
	if l.session != nil {
		_ = l.session.Close() // a server that is gone cannot be told
	}
}

// isRefusal reports whether the server itself answered with an error. The SDK
// gives its own failures the same type, with codes from the range for implementations.
func isRefusal(err error) bool {
	const closing, rejected = -32003, -32005
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (refusal.Code > closing || refusal.Code < rejected)
}
