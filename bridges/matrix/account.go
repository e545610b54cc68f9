package main

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sync/semaphore"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// An account is the bridge. It connects on demand, and again when the homeserver no longer takes its token.
type account struct {
	dialer *dialer
	// dialing guards current. It is no mutex, so that a call that is cancelled need not wait for another's sign-in.
	dialing *semaphore.Weighted
	current *connection
}

func newAccount(d *dialer) *account { return &account{dialer: d, dialing: semaphore.NewWeighted(1)} }

// connect returns the current connection, unless there is none or it is stale.
func (a *account) connect(ctx context.Context, stale *connection) (c *connection, err error) {
	if err := a.dialing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer a.dialing.Release(1)
	if a.current == nil || a.current == stale {
		a.current, err = a.dialer.dial(ctx)
	}
	return a.current, err
}

// do runs work on a connection, and once more on a new one if the token was refused. A failure is a [*bridge.Error].
func (a *account) do(ctx context.Context, work func(*connection) error) (err error) {
	var c *connection
	for range 2 {
		c, err = a.connect(ctx, c)
		if err != nil {
			break
		}
		err = work(c)
		if !errors.Is(err, mautrix.MUnknownToken) {
			break
		}
	}
	if err != nil {
		return classify(err)
	}
	return nil
}

// Check implements [bridge.Bridge].
func (a *account) Check(ctx context.Context) (who bridge.Account, err error) {
	err = a.do(ctx, func(c *connection) error {
		who = c.identity()
		_, err := c.client.Whoami(ctx)
		if key := a.dialer.settings.RecoveryKey; err == nil && key != "" && c.e2ee != nil {
			return c.e2ee.checkRecoveryKey(ctx, key)
		}
		return err
	})
	return who, err
}

// Listen implements [bridge.Bridge].
func (a *account) Listen(ctx context.Context, inbox bridge.Inbox) error {
	return listen(ctx, a, inbox)
}

// Send implements [bridge.Bridge].
func (a *account) Send(ctx context.Context, out bridge.Outgoing) (sent bridge.Sent, err error) {
	err = a.do(ctx, func(c *connection) error {
		eventID, err := sender{c}.send(ctx, out)
		sent.ID = eventID.String()
		return err
	})
	return sent, err
}

// Edit implements [bridge.Editor].
func (a *account) Edit(ctx context.Context, e bridge.Edit) error {
	return a.do(ctx, func(c *connection) error { return sender{c}.edit(ctx, e) })
}

// Delete implements [bridge.Editor].
func (a *account) Delete(ctx context.Context, m bridge.MessageRef) error {
	return a.do(ctx, func(c *connection) error { return sender{c}.redact(ctx, m) })
}

// React implements [bridge.Reactor].
func (a *account) React(ctx context.Context, r bridge.Reaction) error {
	return a.do(ctx, func(c *connection) error { return sender{c}.react(ctx, r) })
}

// Typing implements [bridge.Typer].
func (a *account) Typing(ctx context.Context, chat bridge.Chat) error {
	if !isRoomID(chat.ID) {
		return nil // No room is opened only to type in it.
	}
	return a.do(ctx, func(c *connection) error { return c.presence.startTyping(ctx, id.RoomID(chat.ID)) })
}

// Fetch implements [bridge.Fetcher].
func (a *account) Fetch(ctx context.Context, ref string, w io.Writer) error {
	return a.do(ctx, func(c *connection) error { return download(ctx, c.client, ref, w) })
}

// Close closes the database.
func (a *account) Close() error {
	if a.current != nil && a.current.e2ee != nil {
		a.current.e2ee.machine.Destroy()
	}
	return a.dialer.store.db.Close()
}
