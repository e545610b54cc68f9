package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/config"
)

// A Server is one entry of mcp.servers, and its connection while it has one.
type Server struct {
	// Prefix starts the name of each of its tools, and of no other server's.
	Prefix string

	name      string
	settings  settings
	configErr error
	config    *config.Config
	version   string
	lifetime  context.Context

	lock       chan struct{} // guards connection; unlike a mutex, a context can stop the wait for it
	connection *connection
}

// Name returns the server's key in mcp.servers.
func (s *Server) Name() string { return s.name }

// An Error says that a server is broken, rather than that a call to it was wrong.
type Error struct {
	Server string
	Cause  string
}

func (e *Error) Error() string { return fmt.Sprintf("MCP server %q: %s", e.Server, e.Cause) }

// Tools connects if need be, and returns the tools that toolFilter lets through.
//
// It asks the server every time. That keeps the list current, and finds a dead
// connection with a request that, unlike a call, is safe to send again.
func (s *Server) Tools(ctx context.Context) ([]Tool, error) {
	wanted, err := s.settings.filter()
	if err != nil {
		return nil, s.failure(err, nil)
	}
	for retried := false; ; retried = true {
		conn, fresh, err := s.ensureConnected(ctx)
		if err != nil {
			return nil, err
		}
		listing, stop := conn.withTimeout(ctx, s.settings.requestTimeout(), "requestTimeoutMs")
		tools, err := s.list(listing, conn)
		err = withCause(listing, err)
		stop()
		if err == nil {
			return s.assignNames(tools, wanted), nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err = s.failure(err, conn)
		s.drop(conn)
		if fresh || retried {
			return nil, err
		}
	}
}

func (s *Server) ensureConnected(ctx context.Context) (_ *connection, fresh bool, err error) {
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	switch {
	case s.configErr != nil:
		return nil, false, s.failure(s.configErr, nil)
	case s.lifetime.Err() != nil:
		return nil, false, context.Cause(s.lifetime)
	case s.connection != nil:
		return s.connection, false, nil
	}
	s.connection, err = s.connect(ctx)
	return s.connection, true, err
}

// drop closes a connection that failed, unless another call has already replaced it.
func (s *Server) drop(conn *connection) {
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	if s.connection == conn {
		conn.close()
		s.connection = nil
	}
}

func (s *Server) disconnect() {
	s.lock <- struct{}{}
	conn := s.connection
	<-s.lock
	if conn != nil {
		s.drop(conn)
	}
}

// failure returns err as an [*Error], with what the connection, if there is one, knows of the cause.
func (s *Server) failure(err error, conn *connection) error {
	cause := err.Error()
	if conn != nil {
		cause = conn.transport.explain(err)
	}
	return &Error{s.name, fmt.Sprintf("%.2000s", strings.TrimSpace(cause))}
}

// A timeoutError names the setting that would allow more time.
type timeoutError struct {
	limit   time.Duration
	setting string
}

func (t timeoutError) Error() string {
	return fmt.Sprintf("no answer within %v (%s allows more)", t.limit, t.setting)
}

func isTimeout(err error) bool {
	_, ok := errors.AsType[timeoutError](err)
	return ok
}

// withCause replaces the error of work that was cut short by the reason for that.
func withCause(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
