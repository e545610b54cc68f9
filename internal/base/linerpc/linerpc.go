// Package linerpc carries requests and their answers in both directions, as one JSON object on each line.
// It is the wire format of docs/bridges.md.
package linerpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// MaxLine is the most bytes in a line, with its line break.
const MaxLine = 1 << 20

// MethodCancel names the notice that a caller sends when it no longer waits for an answer. Its params are a [Cancel].
const MethodCancel = "cancel"

// A Cancel names the request that was given up.
type Cancel struct {
	Request int64 `json:"request"`
}

var (
	// ErrClosed is the failure of a call that the other side can no longer answer.
	ErrClosed = errors.New("the connection has ended")
	// ErrTooLong is the failure to read or write a line of more than [MaxLine] bytes.
	ErrTooLong = errors.New("a line is longer than 1 MiB")
)

// An Error is the answer to a request that failed.
type Error struct {
	Kind       string  `json:"kind,omitempty"`
	Message    string  `json:"message"`
	RetryAfter float64 `json:"retryAfter,omitempty"` // in seconds
}

func (e *Error) Error() string { return e.Message }

// VersionMismatch words the refusal of whichever side finds that the other has another version of the protocol.
func VersionMismatch(bridge, chela int) string {
	return fmt.Sprintf("the bridge speaks version %d of the protocol, and chela version %d; update the older of the two", bridge, chela)
}

// A Request is a call from the other side. One without an ID is a notice, which gets no answer.
type Request struct {
	ID     int64
	Method string
	Params json.RawMessage
}

// Decode reads the request's params, if it has any.
func (r Request) Decode(params any) error {
	if err := decode(r.Params, params); err != nil {
		return fmt.Errorf("the params of %s cannot be read: %w", r.Method, err)
	}
	return nil
}

type line struct {
	ID     int64           `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// A Conn is one end of a connection. It is safe for concurrent use.
type Conn struct {
	in     io.Reader
	out    io.Writer
	turn   chan struct{} // holds a value while a line is being written
	closed chan struct{}

	mu      sync.Mutex
	lastID  int64
	waiting map[int64]chan line
}

// New returns a connection, which gets no answers until [Conn.Run] is called.
func New(in io.Reader, out io.Writer) *Conn {
	return &Conn{in: in, out: out, turn: make(chan struct{}, 1), closed: make(chan struct{}), waiting: map[int64]chan line{}}
}

// Run reads until the input ends, a line is malformed or handle fails, and then fails all calls. It returns nil at the
// end of the input, where it drops an unfinished line. No answer is read while handle runs.
func (c *Conn) Run(handle func(Request) error) error {
	defer close(c.closed)
	lines := bufio.NewScanner(c.in)
	lines.Buffer(nil, MaxLine)
	lines.Split(scanWholeLines)
	for lines.Scan() {
		if err := c.dispatch(bytes.TrimSpace(lines.Bytes()), handle); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return ErrTooLong
	}
	return lines.Err()
}

func scanWholeLines(data []byte, _ bool) (advance int, token []byte, err error) {
	return bufio.ScanLines(data, false)
}

func (c *Conn) dispatch(text []byte, handle func(Request) error) error {
	if len(text) == 0 {
		return nil
	}
	var l line
	if err := json.Unmarshal(text, &l); err != nil || l.ID == 0 && l.Method == "" {
		return fmt.Errorf("a line is neither a request nor an answer: %.80q", text)
	}
	if l.Method != "" {
		return handle(Request{l.ID, l.Method, l.Params})
	}
	if answer := c.forget(l.ID); answer != nil { // An answer may come after its request was given up.
		answer <- l
	}
	return nil
}

// Call sends a request and reads its result, unless result is nil. It fails with an [*Error] if the other side does.
func (c *Conn) Call(ctx context.Context, method string, params, result any) error {
	answer := make(chan line, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answer
	c.mu.Unlock()
	defer c.forget(id)

	if err := c.request(ctx, id, method, params); err != nil {
		return err
	}
	select {
	case l := <-answer:
		return l.outcome(method, result)
	case <-ctx.Done():
		go c.Notify(context.WithoutCancel(ctx), MethodCancel, Cancel{id}) //nolint:errcheck // nobody waits for the outcome
		return context.Cause(ctx)
	case <-c.closed:
		if len(answer) > 0 { // It was among the last lines.
			return (<-answer).outcome(method, result)
		}
		return ErrClosed
	}
}

func (l line) outcome(method string, result any) error {
	if l.Error != nil {
		return l.Error
	}
	if err := decode(l.Result, result); err != nil {
		return fmt.Errorf("the result of %s cannot be read: %w", method, err)
	}
	return nil
}

func (c *Conn) forget(id int64) chan line {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.waiting[id]
	delete(c.waiting, id)
	return answer
}

// Notify sends a request that gets no answer.
func (c *Conn) Notify(ctx context.Context, method string, params any) error {
	return c.request(ctx, 0, method, params)
}

func (c *Conn) request(ctx context.Context, id int64, method string, params any) error {
	encoded, err := encode(params)
	if err != nil {
		return err
	}
	return c.write(ctx, line{ID: id, Method: method, Params: encoded})
}

// Reply answers a request with its failure or, if that is nil, with its result. It does nothing for a notice.
func (c *Conn) Reply(ctx context.Context, r Request, result any, failure *Error) error {
	switch {
	case r.ID == 0:
		return nil
	case failure != nil:
		return c.write(ctx, line{ID: r.ID, Error: failure})
	}
	encoded, err := encode(result)
	if err != nil {
		return err
	}
	return c.write(ctx, line{ID: r.ID, Result: encoded})
}

// write returns when ctx ends, even if the other side has stopped reading. A line that was begun is still written whole.
func (c *Conn) write(ctx context.Context, l line) error {
	text, err := json.Marshal(l)
	switch {
	case err != nil:
		return err
	case len(text) >= MaxLine:
		return ErrTooLong
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.closed:
		return ErrClosed
	}
	written := make(chan error, 1)
	go func() {
		_, err := c.out.Write(append(text, '\n'))
		<-c.turn
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return ErrClosed
		}
	case <-ctx.Done():
	case <-c.closed:
	}
	return nil
}

func encode(value any) (json.RawMessage, error) {
	if value == nil {
		return json.RawMessage("{}"), nil
	}
	return json.Marshal(value)
}

func decode(text json.RawMessage, value any) error {
	if len(text) == 0 || value == nil {
		return nil
	}
	return json.Unmarshal(text, value)
}
