package agent

import (
	"context"
	"errors"
	"time"

	"github.com/chela-agent/chela/internal/store"
)

// errDeadlock ends a wait that could last until the turn's time limit.
var errDeadlock = errors.New("that session is itself waiting for another, perhaps this one, so it did not get the message; " +
	"give your reply, and ask it later")

// lockFor takes the lock of the conversation wanted, for a turn that holds the lock of own. While it waits it holds a further
// lock that marks own as waiting, and it gives up on a conversation that is marked so. Turns in any process therefore cannot
// wait in a circle.
func lockFor(ctx context.Context, s *store.Store, own, wanted string) (unlock func(), err error) {
	const pollInterval = 100 * time.Millisecond
	tryLock := func(name string) (func(), error) {
		briefly, cancel := context.WithTimeout(ctx, pollInterval)
		defer cancel()
		return s.Locks().Lock(briefly, name)
	}
	var stopWaiting func()
	defer func() {
		if stopWaiting != nil {
			stopWaiting()
		}
	}()
	for {
		unlock, err = tryLock(wanted)
		if ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded) {
			return unlock, err
		}
		waits, err := s.Locks().Locked(ctx, waitingLock(wanted))
		if err != nil {
			return nil, err
		}
		if waits {
			return nil, errDeadlock
		}
		if stopWaiting == nil {
			stopWaiting, _ = tryLock(waitingLock(own)) // Another of the turn's waits may hold the mark already.
		}
	}
}

func waitingLock(key string) string { return "waiting " + key }
