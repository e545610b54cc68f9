package driver

import (
	"context"
	"time"

	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/tool/browser/cdp"
)

// A command is a call whose result is not needed.
type command struct {
	method string
	params any
}

// send sends all the commands before it waits for any, as a target that is waiting may answer none until the last.
func send(ctx context.Context, s cdp.Session, commands ...command) error {
	var replies []cdp.Reply
	var first error
	for _, c := range commands {
		reply, err := s.Start(ctx, c.method, c.params)
		if err != nil {
			first = err
			break
		}
		replies = append(replies, reply)
	}
	for _, reply := range replies {
		if err := reply.Wait(ctx, nil); first == nil {
			first = err
		}
	}
	return first
}

// sendLater is [send] for the handler of an event, which cannot wait. A target that has gone meanwhile needs nothing more.
func sendLater(s cdp.Session, commands ...command) (done <-chan struct{}) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	go func() {
		defer cancel()
		_ = send(ctx, s, commands...)
	}()
	return ctx.Done()
}

// poll calls holds until that returns true or limit has passed, and returns its last result.
func poll(ctx context.Context, s cdp.Session, limit time.Duration, holds func() bool) (held bool, err error) {
	const interval = 25 * time.Millisecond
	deadline := time.Now().Add(limit)
	for !holds() {
		if time.Now().After(deadline) {
			return false, nil
		}
		if err := pause(ctx, s, interval); err != nil {
			return false, err
		}
	}
	return true, nil
}

// pause waits for a while. It fails if ctx has ended or the browser has stopped by then.
func pause(ctx context.Context, s cdp.Session, d time.Duration) error {
	timespan.Wait(ctx, d)
	select {
	case <-s.Done():
		return cdp.ErrClosed
	default:
		return context.Cause(ctx)
	}
}
