package slack

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	// overlap is how long a socket is still read after its successor was opened. Slack closes it sooner.
	overlap = 30 * time.Second
	// maxBacklog is how many envelopes may wait for work before the sockets are left unread.
	maxBacklog = 256
)

// Listen keeps the socket itself. The library's socketmode would hide why Slack
// ended a connection, open the next without a pause, and lose an event that it
// cannot parse whole.
//
// A message that receive refuses is not acknowledged, so Slack sends it again.
func (b *bot) Listen(ctx context.Context, report func(error), receive func(context.Context, channel.Inbound) error) error {
	l := &listener{bot: b, receive: receive}
	return adapter.KeepConnected(ctx, b.log, report, l.connect)
}

type listener struct {
	*bot
	receive func(context.Context, channel.Inbound) error
	self    string // the bot's user id
}

// A link is a socket and those that take over from it. Slack asks for a new one every few hours.
type link struct {
	*listener
	current   *socket
	refreshed time.Time
	arrivals  chan arrival
	readers   sync.WaitGroup
}

// connect serves one link, and returns why it ended.
func (l *listener) connect(ctx context.Context, ready func()) error {
	k := &link{listener: l, arrivals: make(chan arrival, maxBacklog)}
	defer k.readers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err := k.open(ctx)
	for err == nil {
		select {
		case a := <-k.arrivals:
			err = k.handle(ctx, a, ready)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// open makes a new socket the current one.
func (k *link) open(ctx context.Context) error {
	identity, err := k.api.AuthTestContext(ctx)
	if err != nil {
		return classify(err)
	}
	k.self = identity.UserID
	address, err := k.socketAddress(ctx)
	if err != nil {
		return err
	}
	conn, err := adapter.Dial(ctx, address)
	if err != nil {
		return err
	}
	s := &socket{conn: conn, self: k.self, maxSilence: k.maxSilence}
	k.current = s
	k.readers.Go(func() { s.read(ctx, k.arrivals) })
	return nil
}

// handle returns an error if the link is at its end. The failure of an earlier socket does not end it.
func (k *link) handle(ctx context.Context, a arrival, ready func()) error {
	isCurrent := a.from == k.current
	switch {
	case a.err != nil && isCurrent:
		return a.err
	case a.Type == "hello":
		ready()
	case a.Type == "disconnect" && isCurrent:
		return k.refresh(ctx, a.Reason)
	case a.err == nil && a.Type != "disconnect":
		if k.deliver(ctx, a.envelope) {
			_ = a.from.acknowledge(a.envelope) // Its reader reports a socket that is broken, and Slack sends the envelope again.
		}
	}
	return nil
}

// refresh opens the next socket while the current one is still read, so that there is no time without one.
// If Slack asks for that again and again, it fails, which brings pauses.
func (k *link) refresh(ctx context.Context, reason string) error {
	switch {
	case reason == "link_disabled":
		return adapter.Permanent("Socket Mode is off for the Slack app: turn it on in the app's settings, and restart the gateway")
	case reason != "warning" && reason != "refresh_requested", time.Since(k.refreshed) < overlap:
		return errors.New("the connection was ended by Slack: " + reason)
	}
	old := k.current
	k.refreshed = time.Now()
	time.AfterFunc(overlap, func() { _ = old.conn.Close() })
	return k.open(ctx)
}

// deliver reports whether an event or a press is dealt with, and so may be acknowledged.
func (l *listener) deliver(ctx context.Context, e envelope) bool {
	if e.Type == "interactive" {
		err := l.deliverPress(ctx, e.Payload)
		if err != nil {
			l.log.Warn("a press of a button is left unacknowledged, so Slack shows that it failed", "cause", err)
		}
		return err == nil
	}
	err := l.deliverEvent(ctx, e.Payload)
	if err != nil {
		l.log.Warn("a message is left for Slack to send again", "cause", err)
	}
	return err == nil
}
