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

// A transport carries messages to a server: a child process, or HTTP.
type transport interface {
	sdk.Transport
	// explain words a failure, with what only the transport knows of it.
	explain(error) string
	close()
}

// A connection is one session with a server.
type connection struct {
	transport transport
	session   *sdk.ClientSession
	lifetime  context.Context
	end       context.CancelCauseFunc
}

// A protocol is one way to talk to a server: a transport and a version. An empty version is the newest.
type protocol struct{ transport, version string }

// protocols returns the protocols to try, in order. The handshake comes first, since some
// servers exit on any other first request. A url with no transport is sse to
// OpenClaw, and streamable HTTP to nearly every server of today.
func (s settings) protocols() []protocol {
	modern, sse := []protocol{{version: handshakeVersion}, {}}, protocol{"sse", handshakeVersion}
	transport := cmp.Or(s.Transport, s.Type)
	switch {
	case s.Command.IsSet():
		return modern
	case transport == "sse":
		return []protocol{sse}
	case transport == "":
		return append(modern, sse)
	}
	return modern
}

// connect tries each protocol in turn. It goes on to the next only if the server refused the last, and reports the first
// failure.
func (s *Server) connect(ctx context.Context) (*connection, error) {
	var first error
	for _, p := range s.settings.protocols() {
		conn, err := s.newConnection(p)
		if err != nil {
			return nil, s.failure(err, nil)
		}
		err = s.handshake(ctx, conn, p)
		if err == nil {
			return conn, nil
		}
		if ctx.Err() != nil {
			conn.close()
			return nil, context.Cause(ctx)
		}
		if first == nil {
			first = s.failure(err, conn)
		}
		conn.close()
		if isTimeout(err) || needsSignIn(err) || s.settings.Command.IsSet() && !isServerError(err) {
			break
		}
	}
	return nil, first
}

func (s *Server) newConnection(p protocol) (conn *connection, err error) {
	conn = &connection{}
	if s.settings.Command.IsSet() {
		conn.transport, err = startChild(s.config, s.settings)
	} else {
		conn.transport, err = newRemote(s, p.transport)
	}
	if err != nil {
		return nil, err
	}
	conn.lifetime, conn.end = context.WithCancelCause(s.lifetime)
	return conn, nil
}

func (s *Server) handshake(ctx context.Context, conn *connection, p protocol) (err error) {
	ctx, stop := conn.withTimeout(ctx, s.settings.connectTimeout(), "connectionTimeoutMs")
	defer stop()
	// An sse stream lasts as long as the context that opened it, so that is the connection's.
	defer context.AfterFunc(ctx, func() { conn.end(context.Cause(ctx)) })()
	client := sdk.NewClient(&sdk.Implementation{Name: "chela", Version: s.version}, &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{},                  // no roots, sampling or questions to the user
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	conn.session, err = client.Connect(conn.lifetime, conn.transport, &sdk.ClientSessionOptions{ProtocolVersion: p.version})
	return withCause(conn.lifetime, err)
}

// withTimeout returns a context that also ends after the limit, or with the connection.
func (conn *connection) withTimeout(ctx context.Context, limit time.Duration, setting string) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	ctx, stopTimer := context.WithTimeoutCause(ctx, limit, timeoutError{limit, setting})
	detach := context.AfterFunc(conn.lifetime, func() { cancel(context.Cause(conn.lifetime)) })
	return ctx, func() { detach(); stopTimer(); cancel(nil) }
}

func (conn *connection) close() {
	conn.end(errors.New("the connection was closed"))
	conn.transport.close()
	if conn.session != nil {
		_ = conn.session.Close() // a server that is gone cannot be told
	}
}

// isServerError reports whether the server itself answered with an error. The SDK
// gives its own failures the same type, with codes from the range for implementations.
func isServerError(err error) bool {
	const closing, rejected = -32003, -32005
	refusal, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (refusal.Code > closing || refusal.Code < rejected)
}
