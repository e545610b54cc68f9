package bridge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	protocol "github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/linerpc"
)

// maxWaiting is how many of a bridge's calls about one topic are held. Beyond that, its output is not read.
const maxWaiting = 32

// A topic is one of chela's requests, during which the bridge calls back.
type topic struct {
	method   string
	transfer int64 // of a fetch
}

// A handler answers one of a bridge's calls.
type handler func(context.Context, linerpc.Request) (result any, err error)

// callbacks passes each of a bridge's calls to the request that it belongs to.
type callbacks struct {
	conn *linerpc.Conn

	mu     sync.Mutex
	queues map[topic]*queue
}

type queue struct {
	requests chan linerpc.Request
	answered chan struct{} // closed when chela's request has been answered
}

func newCallbacks(conn *linerpc.Conn) *callbacks {
	return &callbacks{conn: conn, queues: map[topic]*queue{}}
}

func (c *callbacks) subscribe(t topic) (q *queue, unsubscribe func()) {
	q = &queue{requests: make(chan linerpc.Request, maxWaiting), answered: make(chan struct{})}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queues[t] = q
	return q, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.queues, t)
	}
}

// take queues a call, or refuses it.
func (c *callbacks) take(r linerpc.Request) error {
	t, known := topicOf(r)
	c.mu.Lock()
	q := c.queues[t]
	c.mu.Unlock()
	if q != nil {
		select {
		case q.requests <- r:
			return nil
		case <-q.answered:
		}
	}
	// A message that comes just after listen has ended is not to be skipped, so that refusal is transient.
	refusal := fmt.Errorf("chela takes %s only during a %s", r.Method, t.method)
	if !known {
		refusal = refuse("chela does not take the request %.40q", r.Method)
	}
	_ = c.conn.Reply(context.Background(), r, nil, toWire(refusal)) // A bridge that does not read fails its next ping.
	return nil
}

func topicOf(r linerpc.Request) (t topic, known bool) {
	switch r.Method {
	case protocol.MethodMessage, protocol.MethodStatus, protocol.MethodAdmits:
		return topic{method: protocol.MethodListen}, true
	case protocol.MethodShow, protocol.MethodAsk:
		return topic{method: protocol.MethodSignIn}, true
	case protocol.MethodChunk:
		var chunk struct{ Transfer int64 }
		err := r.Decode(&chunk)
		return topic{protocol.MethodFetch, chunk.Transfer}, err == nil
	}
	return topic{}, false
}

// all yields the calls in order, up to the last that came before the answer.
func (q *queue) all() iter.Seq[linerpc.Request] {
	return func(yield func(linerpc.Request) bool) {
		for {
			select {
			case r := <-q.requests:
				if !yield(r) {
					return
				}
			case <-q.answered:
				for range len(q.requests) {
					if !yield(<-q.requests) {
						return
					}
				}
				return
			}
		}
	}
}

// refuse returns the failure of a call that would fail again.
func refuse(format string, args ...any) error {
	return &linerpc.Error{Kind: string(protocol.Permanent), Message: fmt.Sprintf(format, args...)}
}

// decode reads a call's params, or refuses the call.
func decode[Params any](r linerpc.Request) (params Params, err error) {
	if err := r.Decode(&params); err != nil {
		return params, refuse("%v", err)
	}
	return params, nil
}

func toWire(err error) *linerpc.Error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*linerpc.Error](err); ok {
		return refusal
	}
	return &linerpc.Error{Kind: string(protocol.Transient), Message: err.Error()}
}
