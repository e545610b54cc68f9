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

	name     string
	settings settings
	fault    error
	config   *config.Config
	version  string
	life     context.Context

	gate chan struct{} // a lock on link, which a context can stop waiting for
	link *link
}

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
		l, fresh, err := s.connection(ctx)
		if err != nil {
			return nil, err
		}
		listing, stop := l.bound(ctx, s.settings.requestTimeout(), "requestTimeoutMs")
		tools, err := s.list(listing, l)
		err = explained(listing, err)
		stop()
		if err == nil {
			return s.named(tools, wanted), nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		err = s.failure(err, l)
		if s.drop(l); fresh || retried {
			return nil, err
		}
	}
}

func (s *Server) connection(ctx context.Context) (_ *link, fresh bool, err error) {
	select {
	case s.gate <- struct{}{}:
		defer func() { <-s.gate }()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	switch {
	case s.fault != nil:
		return nil, false, s.failure(s.fault, nil)
	case s.life.Err() != nil:
		return nil, false, context.Cause(s.life)
	case s.link != nil:
		return s.link, false, nil
	}
	s.link, err = s.connect(ctx)
	return s.link, true, err
}

// drop ends a link that failed, unless another use has already replaced it.
func (s *Server) drop(l *link) {
	s.gate <- struct{}{}
	defer func() { <-s.gate }()
	if s.link == l {
		l.close()
		s.link = nil
	}
}

func (s *Server) disconnect() {
	s.gate <- struct{}{}
	l := s.link
	<-s.gate
	if l != nil {
		s.drop(l)
	}
}

// failure adds what the link, if there is one, knows of the cause.
func (s *Server) failure(err error, l *link) error {
	cause := err.Error()
	if l != nil {
		cause = l.channel.explain(err)
	}
	return &Error{s.name, fmt.Sprintf("%.2000s", strings.TrimSpace(cause))}
}

// A tooSlow names the setting that would allow more time.
type tooSlow struct {
	limit   time.Duration
	setting string
}

func (t tooSlow) Error() string {
	return fmt.Sprintf("no answer within %v (%s allows more)", t.limit, t.setting)
}

func isTooSlow(err error) bool {
	_, ok := errors.AsType[tooSlow](err)
	return ok
}

// explained replaces the error of work that was cut short by the reason for that.
func explained(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
