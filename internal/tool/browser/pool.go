package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
)

const (
	// idleTime is how long a conversation's tabs stay open unused. It leaves an owner time to find a sign-in code.
	idleTime = 15 * time.Minute
	// handOverTime is how long a browser must have been unused before another process that wants its profile gets it.
	handOverTime = 15 * time.Second
	// restTime is how long after a call the logins are saved, so that a crash does not lose them.
	restTime   = 2 * time.Second
	checkEvery = time.Second
)

// A pool runs one browser for each profile that is in use. The zero value is ready, and runs nothing until it is asked.
type pool struct {
	// These take the place of the constants, if set.
	idleTime, handOverTime time.Duration

	mu      sync.Mutex
	entries map[string]*entry
	closed  bool
}

// An entry is a browser from its start until its end. The pool's lock guards the fields from users on.
type entry struct {
	ready, done chan struct{}
	stop        context.CancelFunc
	// These two are set before ready is closed.
	*instance
	err error

	users    int
	lastUsed time.Time
	savedUse time.Time // the last use whose logins have been saved
	stopping bool
	sessions map[string]*session // by conversation
}

// acquire returns a conversation's session in the browser with a key, which start starts if need be. With a nil start, the
// session is nil if that browser is not running. Otherwise the caller must release it.
func (p *pool) acquire(ctx context.Context, key, conversation string, start func(context.Context) (*instance, error)) (*session, error) {
	for {
		e, joined, err := p.join(key, start)
		if e == nil {
			return nil, err
		}
		wait := e.done // A browser that is on its way out holds the profile until it has gone.
		if joined {
			wait = e.ready
		}
		select {
		case <-wait:
			if joined {
				return p.sessionOf(e, conversation)
			}
		case <-ctx.Done():
			if joined {
				p.leave(e, nil)
			}
			return nil, context.Cause(ctx)
		}
	}
}

func (p *pool) join(key string, start func(context.Context) (*instance, error)) (e *entry, joined bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e = p.entries[key]
	switch {
	case p.closed:
		return nil, false, errors.New("chela is shutting down")
	case e != nil && (e.stopping || e.hasCrashed()):
		return e, false, nil
	case e == nil && start == nil:
		return nil, false, nil
	case e == nil:
		ctx, stop := context.WithCancel(context.Background())
		e = &entry{ready: make(chan struct{}), done: make(chan struct{}), stop: stop, sessions: map[string]*session{}}
		if p.entries == nil {
			p.entries = map[string]*entry{}
		}
		p.entries[key] = e
		go p.run(ctx, key, e, start)
	}
	e.users++
	return e, true, nil
}

func (e *entry) hasCrashed() bool {
	return isClosed(e.ready) && e.err == nil && isClosed(e.browser.Done())
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (p *pool) sessionOf(e *entry, conversation string) (*session, error) {
	if e.err != nil {
		return nil, e.err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	s := e.sessions[conversation]
	if s == nil {
		s = &session{entry: e, conversation: conversation, hosts: localHosts{network: e.network, conversation: conversation}}
		e.sessions[conversation] = s
	}
	s.users++
	return s, nil
}

func (p *pool) release(s *session) { p.leave(s.entry, s) }

func (p *pool) leave(e *entry, s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.users, e.lastUsed = e.users-1, time.Now()
	if s != nil {
		s.users, s.lastUsed = s.users-1, e.lastUsed
	}
}

// dismiss forgets a session that its caller still holds. If no other is left, it stops the browser, and reports that it has.
func (p *pool) dismiss(s *session) (stopped bool) {
	e := s.entry
	p.mu.Lock()
	delete(e.sessions, s.conversation)
	stopped = len(e.sessions) == 0 && e.users == 1
	e.stopping = e.stopping || stopped
	p.mu.Unlock()
	s.close()
	if stopped {
		e.stop()
		<-e.done
	}
	return stopped
}

// run starts a browser, and ends it when it has crashed or is no longer needed.
func (p *pool) run(ctx context.Context, key string, e *entry, start func(context.Context) (*instance, error)) {
	defer close(e.done)
	defer e.stop()
	e.instance, e.err = start(ctx)
	if e.err == nil {
		close(e.ready)
		for timespan.Wait(ctx, checkEvery) && p.sweep(e, e.isWanted(ctx)) {
			p.saveLogins(e)
		}
		p.mu.Lock()
		e.stopping = true
		p.mu.Unlock()
		e.close()
	}
	p.mu.Lock()
	delete(p.entries, key)
	p.mu.Unlock()
	if e.err != nil {
		close(e.ready)
	}
}

// saveLogins saves those of a browser that has been used, once it has come to rest.
func (p *pool) saveLogins(e *entry) {
	p.mu.Lock()
	use := e.lastUsed
	isDue := e.users == 0 && use.After(e.savedUse) && time.Since(use) > restTime
	p.mu.Unlock()
	if isDue {
		e.saveLogins()
		p.mu.Lock()
		e.savedUse = use
		p.mu.Unlock()
	}
}

// sweep closes the sessions that have gone idle, and reports whether the browser is still needed.
func (p *pool) sweep(e *entry, isWanted bool) (isNeeded bool) {
	var idle []*session
	p.mu.Lock()
	for conversation, s := range e.sessions {
		if s.users == 0 && time.Since(s.lastUsed) > cmp.Or(p.idleTime, idleTime) {
			idle = append(idle, s)
			delete(e.sessions, conversation)
		}
	}
	handsOver := isWanted && time.Since(e.lastUsed) > cmp.Or(p.handOverTime, handOverTime)
	e.stopping = e.stopping || e.hasCrashed() || e.users == 0 && (len(e.sessions) == 0 || handsOver)
	isNeeded = !e.stopping
	p.mu.Unlock()
	for _, s := range idle {
		s.close()
	}
	return isNeeded
}

// close stops every browser, and waits until they have gone.
func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	entries := slices.Collect(maps.Values(p.entries))
	p.mu.Unlock()
	for _, e := range entries {
		e.stop()
	}
	for _, e := range entries {
		<-e.done
	}
}
