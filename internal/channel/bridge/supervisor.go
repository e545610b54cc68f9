package bridge

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
)

// An endpoint is a running bridge: a [child], or a [remote].
type endpoint interface {
	welcome() protocol.Welcome
	call(ctx context.Context, method string, params, result any) error
	fetch(ctx context.Context, ref string, w io.Writer) error
}

func has(e endpoint, method string) bool { return slices.Contains(e.welcome().Capabilities, method) }

// A supervisor keeps one process of a bridge for as long as anything uses it. It is safe for concurrent use.
type supervisor struct {
	launcher
	starting chan struct{} // holds a value while a process is being started

	mu      sync.Mutex
	current *child // the latest process, which may be gone
	users   int
	idle    *time.Timer
	closed  bool
}

func newSupervisor(l launcher) *supervisor {
	return &supervisor{launcher: l, starting: make(chan struct{}, 1)}
}

// use calls f with the bridge's process, which it starts if there is none. Its error is classified.
func (s *supervisor) use(ctx context.Context, f func(*child) error) error {
	s.enter()
	defer s.leave()
	c, err := s.ensure(ctx)
	if err == nil {
		err = f(c)
	}
	return s.classify(err)
}

func (s *supervisor) enter() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users++
}

// leave has the process ended once nothing has used it for a while. The wait lets the parts of a reply share a process.
func (s *supervisor) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users--
	if s.idle != nil {
		s.idle.Stop()
	}
	if s.users == 0 {
		s.idle = time.AfterFunc(timing.idle, s.endIfUnused)
	}
}

func (s *supervisor) endIfUnused() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users == 0 && s.current != nil {
		s.current.end(nil)
	}
}

func (s *supervisor) ensure(ctx context.Context) (*child, error) {
	select {
	case s.starting <- struct{}{}:
		defer func() { <-s.starting }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	last, closed := s.state()
	switch {
	case closed:
		return nil, errors.New("the account is no longer in use")
	case last == nil:
	case !last.isEnding():
		return last, nil
	default:
		<-last.gone
	}
	c, err := s.launch(ctx)
	if err != nil {
		return nil, err
	}
	go s.serveRelay(c)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = c
	return c, nil
}

func (s *supervisor) state() (current *child, closed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current, s.closed
}

// elsewhere returns the bridge that another of chela's processes runs, or nil.
func (s *supervisor) elsewhere() endpoint {
	c, closed := s.state()
	if closed || len(s.starting) > 0 || c != nil && !c.isGone() || !s.dir.isClaimed() {
		return nil
	}
	return remote{s.dir.relay(), s.dir.load().Welcome}
}

// running returns the bridge if any of chela's processes runs it, and otherwise nil.
func (s *supervisor) running() endpoint {
	if c, _ := s.state(); c != nil && !c.isEnding() {
		return c
	}
	return s.elsewhere()
}

// welcome returns what the bridge last said of itself, to any of chela's processes.
func (s *supervisor) welcome() protocol.Welcome {
	if c, _ := s.state(); c != nil {
		return c.greeting
	}
	return s.dir.load().Welcome
}

// Close ends the process, waits until it is gone, and starts no other.
func (s *supervisor) Close() error {
	s.starting <- struct{}{}
	defer func() { <-s.starting }()
	s.mu.Lock()
	s.closed = true
	c := s.current
	s.mu.Unlock()
	if c != nil {
		c.stop()
	}
	return nil
}
