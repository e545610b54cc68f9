package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/timespan"
)

// A child is one process of a bridge. It is safe for concurrent use.
type child struct {
	job       *process.Job
	conn      *linerpc.Conn
	calls     *callbacks
	stderr    *diagnostics
	transfers atomic.Int64
	greeting  protocol.Welcome // set before the child is shared

	once   sync.Once
	fault  error         // why chela ended it; set before ending is closed
	ending chan struct{} // It is being ended, or has exited.
	cause  error         // why it is gone; set before gone is closed
	gone   chan struct{}
}

func newChild(job *process.Job, output io.Reader, stderr *diagnostics) *child {
	conn := linerpc.New(output, input{job})
	return &child{job: job, conn: conn, calls: newCallbacks(conn), stderr: stderr, ending: make(chan struct{}), gone: make(chan struct{})}
}

// input writes to a job, which closes its input if the bridge does not read.
type input struct{ job *process.Job }

func (in input) Write(line []byte) (int, error) {
	if err := in.job.Write(context.Background(), string(line)); err != nil {
		return 0, err
	}
	return len(line), nil
}

// watch looks after the process until it is gone, and then calls cleanup.
func (c *child) watch(cleanup func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watchers sync.WaitGroup
	watchers.Go(func() { c.keepPinging(ctx) })
	watchers.Go(func() {
		for timespan.Wait(ctx, time.Second) {
			c.stderr.add(c.job.Poll().String())
		}
	})
	watchers.Go(func() {
		c.job.Watch(ctx, 0)
		c.end(nil)
	})
	read := make(chan error, 1)
	go func() { read <- c.read() }()

	<-c.ending
	c.job.CloseStdin()
	if c.fault == nil {
		c.job.Watch(ctx, timing.exit)
	}
	c.job.Kill()
	var breach error
	select {
	case breach = <-read: // Its last answers have been read.
	case <-time.After(time.Second): // Something that it started has got away with its output.
	}
	cancel()
	watchers.Wait()
	c.stderr.add(c.job.Poll().String())
	c.cause = cmp.Or(c.fault, breach)
	if c.cause == nil {
		c.cause = fmt.Errorf("the bridge ended (%s)%s", c.job.Status(), c.stderr.exitReason())
	}
	cleanup()
	close(c.gone)
}

// read takes the process's output until that ends. If the bridge breaks the protocol, read kills it and returns how.
// It does not leave that to [child.end], which a call that failed with the connection may have reached first.
func (c *child) read() error {
	defer c.end(nil)
	if err := c.conn.Run(c.calls.take); err != nil {
		c.job.Kill()
		return fmt.Errorf("the bridge broke the protocol: %w", err)
	}
	return nil
}

func (c *child) keepPinging(ctx context.Context) {
	for timespan.Wait(ctx, timing.ping) {
		_ = c.callSoon(ctx, protocol.MethodPing, nil, nil) // Even a refusal shows that it is alive.
	}
}

// end has the process ended: at once for a fault, and otherwise with time to exit by itself. The first call decides.
func (c *child) end(fault error) {
	c.once.Do(func() {
		c.fault = fault
		close(c.ending)
	})
}

// stop ends the process, and waits until it is gone.
func (c *child) stop() {
	c.end(nil)
	<-c.gone
}

func (c *child) isEnding() bool { return isClosed(c.ending) }
func (c *child) isGone() bool   { return isClosed(c.gone) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (c *child) welcome() protocol.Welcome { return c.greeting }

// call makes a request. If the process goes before it has answered, the error says why it went.
func (c *child) call(ctx context.Context, method string, params, result any) error {
	err := c.conn.Call(ctx, method, params, result)
	if !errors.Is(err, linerpc.ErrClosed) {
		return err
	}
	c.end(nil)
	select {
	case <-c.gone:
		return c.cause
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// callSoon makes a request that a sound bridge answers at once, and ends a bridge that does not.
func (c *child) callSoon(ctx context.Context, method string, params, result any) error {
	limit := timing.answer
	hung := time.AfterFunc(limit, func() {
		c.end(fmt.Errorf("the bridge was ended, since it did not answer %s within %v", method, limit))
	})
	defer hung.Stop()
	return c.call(ctx, method, params, result)
}

// converse makes a request during which the bridge calls back about a topic. It passes those calls to handle one at a
// time, with a context that ends when the request is answered.
func (c *child) converse(ctx context.Context, t topic, params, result any, handle handler) error {
	requests, unsubscribe := c.calls.subscribe(t)
	defer unsubscribe()
	open, answered := context.WithCancel(ctx)
	var err error
	go func() {
		defer answered()
		err = c.call(ctx, t.method, params, result)
		close(requests.answered)
	}()
	for r := range requests.all() {
		result, failure := handle(open, r)
		_ = c.conn.Reply(ctx, r, result, toWire(failure)) // If the bridge has gone, the request fails too.
	}
	return err
}

// fetch ends the transfer as soon as w fails, so that w can limit the size of a file.
func (c *child) fetch(ctx context.Context, ref string, w io.Writer) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	var writeErr error
	write := func(_ context.Context, r linerpc.Request) (any, error) {
		if writeErr != nil {
			return nil, writeErr
		}
		var chunk protocol.Chunk
		chunk, writeErr = decode[protocol.Chunk](r)
		if writeErr == nil {
			_, writeErr = w.Write(chunk.Data)
		}
		if writeErr != nil {
			abort()
		}
		return nil, writeErr
	}
	fetch := protocol.Fetch{Ref: ref, Transfer: c.transfers.Add(1)}
	err := c.converse(ctx, topic{protocol.MethodFetch, fetch.Transfer}, fetch, nil, write)
	return cmp.Or(writeErr, err)
}
