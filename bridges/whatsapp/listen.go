package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/timespan"
)

const (
	firstPause   = time.Second
	longestPause = 2 * time.Minute
	// steadyTime is how long a connection must have lasted for its end to be no sign of trouble.
	steadyTime = time.Minute
	// redeliveryPause is the wait after chela could not store a message.
	redeliveryPause = 2 * time.Second
)

// Listen passes on what the spool holds, for as long as there is a connection, and makes a new one when that ends.
func (a *account) Listen(ctx context.Context, inbox bridge.Inbox) error {
	pause := firstPause
	for {
		s, err := a.conn.session(ctx)
		steady := false
		if err == nil {
			began := time.Now()
			inbox.Connected(s.self.account())
			err = a.forward(ctx, s, inbox)
			steady = time.Since(began) >= steadyTime
		}
		switch {
		case ctx.Err() != nil:
			return nil
		case kindOf(err) != bridge.Transient:
			return err
		case steady: // WhatsApp closes connections as a matter of course, and the next attempt will tell of a fault.
			pause = firstPause
			continue
		}
		inbox.Disconnected(err)
		wait := pause
		if failure, ok := errors.AsType[*bridge.Error](err); ok {
			wait = max(wait, failure.RetryAfter)
		}
		if !timespan.Wait(ctx, wait) {
			return nil
		}
		pause = min(2*pause, longestPause)
	}
}

// forward delivers the spool's messages in order until the session ends, and returns why it did.
func (a *account) forward(ctx context.Context, s *session, inbox bridge.Inbox) error {
	for {
		m, found, err := a.store.oldestSpooled(ctx)
		if err != nil {
			return fmt.Errorf("the waiting messages cannot be read: %w", err)
		}
		var retry <-chan time.Time
		arrived := a.intake.arrived
		if found {
			if a.deliver(ctx, s, inbox, m) {
				continue
			}
			retry, arrived = time.After(redeliveryPause), nil
		}
		select {
		case <-arrived:
		case <-retry:
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// deliver reports whether the oldest message has left the spool.
func (a *account) deliver(ctx context.Context, s *session, inbox bridge.Inbox, m bridge.Message) bool {
	if m.Chat.Kind == bridge.Group {
		m.Chat.Name = a.chats.groupName(ctx, s, m.Chat)
	}
	err := inbox.Deliver(ctx, m)
	if kindOf(err) == bridge.Permanent {
		slog.Error("chela cannot take a message, so it is skipped", "id", m.ID, "error", err)
		err = nil
	}
	if err == nil {
		err = a.store.dropOldestSpooled(ctx)
	}
	if err != nil && ctx.Err() == nil {
		slog.Error("a message stays in the spool", "id", m.ID, "error", err)
	}
	return err == nil
}
