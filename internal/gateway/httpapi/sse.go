package httpapi

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// keepAliveInterval is short enough that proxies and clients do not give up on a stream while tools work.
const keepAliveInterval = 15 * time.Second

// An eventStream sends server-sent events, from any goroutine. It writes no header
// until it must, so that an early failure can still have a status of its own.
type eventStream struct {
	mu             sync.Mutex
	w              http.ResponseWriter
	timer          *time.Timer
	opened, closed bool
}

func newEventStream(w http.ResponseWriter) *eventStream {
	s := &eventStream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(keepAliveInterval, s.keepAlive)
	return s
}

func (s *eventStream) send(value any) { s.write("data: ", encode(value)) }

// keepAlive sends a comment, which readers skip.
func (s *eventStream) keepAlive() { s.write(":", nil) }

// write ignores a failure, as that ends the request's context and with it the turn or the subscription.
func (s *eventStream) write(field string, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if !s.opened {
		s.opened = true
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("Cache-Control", "no-cache")
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(clientTimeout))
	_, _ = fmt.Fprintf(s.w, "%s%s\n\n", field, data)
	_ = control.Flush()
	s.timer.Reset(keepAliveInterval)
}

// abandon closes a stream that has sent nothing, and reports whether it did.
func (s *eventStream) abandon() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = !s.opened
	return s.closed
}

func (s *eventStream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.timer.Stop()
}
