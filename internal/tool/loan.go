package tool

import (
	"context"
	"sync"
)

// A Loan lets a turn's commands call its tools, one call at a time. Tools share the turn's state without locks, so a call
// waits until the turn itself is only waiting for a command, or is over. The zero value is not lent.
type Loan struct {
	once sync.Once
	// offer has the context for a call while the tools are lent and no call has them.
	offer chan context.Context
}

type (
	byCommandKey struct{}
	turnOverKey  struct{}
)

// ByCommand reports whether a tool was called by a command, which waits for the outcome and cannot be told of it later.
func ByCommand(ctx context.Context) bool { return ctx.Value(byCommandKey{}) != nil }

// AfterTurn reports whether a tool was called by a command that has outlived its turn.
func AfterTurn(ctx context.Context) bool { return ctx.Value(turnOverKey{}) != nil }

func (l *Loan) offers() chan context.Context {
	l.once.Do(func() { l.offer = make(chan context.Context, 1) })
	return l.offer
}

// Lend lets calls run in the turn's context until takeBack, which waits for one that is under way.
func (l *Loan) Lend(turn context.Context) (takeBack func()) {
	l.offers() <- turn
	return func() { <-l.offer }
}

// handOver lends the tools for good, to the commands that outlive the turn.
func (l *Loan) handOver() {
	select {
	case l.offers() <- context.WithValue(context.Background(), turnOverKey{}, true):
	default: // They were handed over before.
	}
}

// Borrow runs use once the tools are lent. Its context is the turn's, and also ends with ctx.
func (l *Loan) Borrow(ctx context.Context, use func(context.Context) error) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case turn := <-l.offers():
		defer func() { l.offer <- turn }()
		call, cancel := context.WithCancel(context.WithValue(turn, byCommandKey{}, true))
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		return use(call)
	}
}
