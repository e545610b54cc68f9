package httpapi

import (
	"fmt"
	"net/http"
	"sync"
	"time"
)

// pulse keeps proxies and clients from giving up on a stream while tools work.
const pulse = 15 * time.Second

// A stream sends server-sent events, from any goroutine. It writes no header
// until it must, so that an early failure can still have a status of its own.
type stream struct {
	mu             sync.Mutex
	w              http.ResponseWriter
	timer          *time.Timer
	opened, closed bool
}

func newStream(w http.ResponseWriter) *stream {
	s := &stream{w: w}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timer = time.AfterFunc(pulse, func() { s.write(":", nil) })
	return s
}

func (s *stream) send(value any) { s.write("data: ", encode(value)) }

// write ignores a failure, as that ends the request's context and with it the turn.
func (s *stream) write(field string, data []byte) {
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
	_ = control.SetWriteDeadline(time.Now().Add(patience))
	_, _ = fmt.Fprintf(s.w, "%s%s\n\n", field, data)
	_ = control.Flush()
	s.timer.Reset(pulse)
}

// abandon closes a stream that has sent nothing, and reports whether it did.
func (s *stream) abandon() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = !s.opened
	return s.closed
}

func (s *stream) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.timer.Stop()
}
