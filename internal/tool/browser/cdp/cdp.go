// Package cdp is a client of the Chrome DevTools Protocol over a pair of pipes, on which each message is JSON that ends in a NUL.
// It knows no method of the protocol: callers bring the types of those that they use.
package cdp

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxMessageBytes bounds what a page can make chela hold.
const maxMessageBytes = 96 << 20

// ErrClosed is the error of a call once the browser has gone.
var ErrClosed = errors.New("the browser has stopped")

// An Error is the browser's refusal of a call.
type Error struct {
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// An Event is a message that answers no call.
type Event struct {
	Session Session
	Method  string
	Params  json.RawMessage
}

type request struct {
	ID      int64  `json:"id"`
	Session string `json:"sessionId,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params,omitempty"`
}

type message struct {
	ID      int64           `json:"id"`
	Session string          `json:"sessionId"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *Error          `json:"error"`
}

// A Conn is a connection to a browser. It is safe for concurrent use.
type Conn struct {
	outgoing chan []byte
	done     chan struct{}

	mu      sync.Mutex
	lastID  int64
	pending map[int64]chan message
}

// New returns a connection that lasts until r ends. Events are handled one at a time and in order, so handle must not wait for a call.
func New(r io.Reader, w io.Writer, handle func(Event)) *Conn {
	c := &Conn{outgoing: make(chan []byte), done: make(chan struct{}), pending: map[int64]chan message{}}
	go c.read(bufio.NewReaderSize(r, 64<<10), handle)
	go c.write(w)
	return c
}

// Session returns the session with an id, or the browser's own for "".
func (c *Conn) Session(id string) Session { return Session{conn: c, ID: id} }

// write has a goroutine of its own, so that a browser which has stopped reading holds no call past its context.
func (c *Conn) write(w io.Writer) {
	for {
		select {
		case data := <-c.outgoing:
			_, _ = w.Write(data) // The reader notices a browser that has gone.
		case <-c.done:
			return
		}
	}
}

func (c *Conn) read(r *bufio.Reader, handle func(Event)) {
	defer close(c.done)
	for {
		data, whole, err := readMessage(r)
		if err != nil {
			return
		}
		var m message
		if !whole || json.Unmarshal(data, &m) != nil {
			m = message{Error: &Error{"the page's answer is too large or malformed"}}
			_, _ = fmt.Sscanf(string(data[:min(len(data), 32)]), `{"id":%d`, &m.ID) // An event has none, and is dropped.
		}
		if m.Method != "" {
			handle(Event{c.Session(m.Session), m.Method, m.Params})
		} else if answer := c.take(m.ID); answer != nil {
			answer <- m
		}
	}
}

// readMessage returns the next message or, if that is too large, its start.
func readMessage(r *bufio.Reader) (data []byte, whole bool, err error) {
	for {
		chunk, err := r.ReadSlice(0)
		whole = len(data) < maxMessageBytes
		if whole {
			data = append(data, chunk...)
		}
		switch {
		case err == nil:
			return data[:len(data)-1], whole, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, false, err
		}
	}
}

func (c *Conn) expect() (int64, chan message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.pending[c.lastID] = make(chan message, 1)
	return c.lastID, c.pending[c.lastID]
}

func (c *Conn) take(id int64) chan message {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.pending[id]
	delete(c.pending, id)
	return answer
}

// A Session addresses one target, such as a tab, or a frame that has a process of its own.
type Session struct {
	conn *Conn
	ID   string
}

// Done is closed when the session's connection has ended.
func (s Session) Done() <-chan struct{} { return s.conn.done }

// Call calls a method and decodes its result. Params and result may be nil. If ctx ends first, the error is its cause.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	reply, err := s.Start(ctx, method, params)
	if err != nil {
		return err
	}
	return reply.Wait(ctx, result)
}

// A Reply is the answer to a call that has been sent.
type Reply struct {
	conn   *Conn
	id     int64
	answer chan message
}

// Start sends a call. The browser takes calls in the order in which they were started. The caller must wait for the reply.
func (s Session) Start(ctx context.Context, method string, params any) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{}, context.Cause(ctx)
	}
	id, answer := s.conn.expect()
	data, err := json.Marshal(request{id, s.ID, method, params})
	if err == nil {
		select {
		case s.conn.outgoing <- append(data, 0):
			return Reply{s.conn, id, answer}, nil
		case <-s.conn.done:
			err = ErrClosed
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	s.conn.take(id)
	return Reply{}, err
}

// Wait decodes the reply into result, unless that is nil.
func (r Reply) Wait(ctx context.Context, result any) error {
	defer r.conn.take(r.id)
	select {
	case m := <-r.answer:
		if m.Error != nil {
			return m.Error
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	case <-r.conn.done:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
