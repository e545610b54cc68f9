package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// errDeadlock ends a wait that could last until the turn's time limit.
var errDeadlock = errors.New("that session is itself waiting for another, perhaps this one, so it did not get the message; " +
	"give your reply, and ask it later")

// lockFor takes the lock of the conversation wanted for a turn that holds that of own.
// While it waits it shows so by a further lock, and it gives up on a conversation
// that shows the same. Turns in any process therefore cannot wait in a circle.
func lockFor(ctx context.Context, s *store.Store, own, wanted string) (unlock func(), err error) {
	const look = 100 * time.Millisecond
	try := func(name string) (func(), error) {
		briefly, cancel := context.WithTimeout(ctx, look)
		defer cancel()
		return s.Lock(briefly, name)
	}
	var hide func()
	defer func() {
		if hide != nil {
			hide()
		}
	}()
	for {
		unlock, err = try(wanted)
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return unlock, err
		}
		if waits, err := s.Locked(ctx, waitingLock(wanted)); err != nil || waits {
			return nil, cmp.Or(err, errDeadlock)
		}
		if hide == nil {
			hide, _ = try(waitingLock(own)) // another of the turn's waits may be showing it
		}
	}
}

func waitingLock(key string) string { return "waiting " + key }
