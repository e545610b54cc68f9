package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"github.com/chela-agent/chela/bridge"
)

const (
	connectTimeout = time.Minute
	lookupTimeout  = 10 * time.Second
)

var errHungUp = errors.New("the bridge ended the connection")

// A session is one connection to WhatsApp, from dialling to its end.
type session struct {
	client client
	self   identity
	// ctx ends with the session, and has the reason as its cause.
	ctx context.Context
	end context.CancelCauseFunc
	// ready is closed once WhatsApp has accepted the device, and closed once the socket is gone.
	ready, closed chan struct{}
	markReady     func()
}

// run holds the connection until the session ends.
func (s *session) run() {
	defer close(s.closed)
	if err := s.client.ConnectContext(s.ctx); err != nil {
		s.end(fmt.Errorf("WhatsApp cannot be reached: %w", err))
	}
	<-s.ctx.Done()
	s.client.Disconnect()
}

// hangUp returns once the socket is gone.
func (s *session) hangUp() {
	s.end(errHungUp)
	<-s.closed
}

// announce says whether the device is online. While one is, the phone shows no notifications, so the owner's own never is.
func (s *session) announce() {
	presence := types.PresenceAvailable
	if s.self.personal {
		presence = types.PresenceUnavailable
	}
	_ = s.client.SendPresence(s.ctx, presence) // It fails until the phone has sent the account's name, and is then repeated.
}

// A connection has one session at a time, and starts it for whoever needs it first.
type connection struct {
	lifetime  context.Context
	newClient clientFactory
	settings  settings
	store     *database
	// take stores a message, after which WhatsApp is told that it has arrived.
	take func(*session, *events.Message) error

	mu      sync.Mutex
	current *session
}

// session returns a session that is ready.
func (c *connection) session(ctx context.Context) (*session, error) {
	s, err := c.currentOrNew(ctx)
	if err != nil {
		return nil, err
	}
	select {
	case <-s.ready:
		return s, nil
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(connectTimeout):
		s.end(fmt.Errorf("WhatsApp did not accept the connection within %v", connectTimeout))
		return nil, context.Cause(s.ctx)
	}
}

func (c *connection) currentOrNew(ctx context.Context) (*session, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.current; s != nil {
		switch cause := context.Cause(s.ctx); {
		case cause == nil:
			return s, nil
		case kindOf(cause) == bridge.Permanent: // Dialling again would fail alike, or push another program off.
			return nil, cause
		}
		<-s.closed
	}
	device, self, err := c.usableDevice(ctx)
	if err != nil {
		return nil, err
	}
	c.current = c.newSession(device, self)
	go c.current.run()
	return c.current, nil
}

// usableDevice returns the linked device, or why there is none that may connect.
func (c *connection) usableDevice(ctx context.Context) (*store.Device, identity, error) {
	link, err := c.store.link(ctx)
	if err != nil {
		return nil, identity{}, err
	}
	device, err := c.store.devices.GetFirstDevice(ctx)
	switch {
	case err != nil:
		return nil, identity{}, err
	case device.ID == nil:
		return nil, identity{}, notLinked(link.Ended)
	case time.Now().Before(link.BannedUntil):
		return nil, identity{}, banned(link)
	}
	personal := !link.Dedicated || isOn(c.settings.SelfChatMode)
	return device, identity{phone: *device.ID, lid: device.LID, personal: personal, numbers: c.store.devices.LIDMap}, nil
}

// newSession returns a session that is still to be run.
func (c *connection) newSession(device *store.Device, self identity) *session {
	s := &session{self: self, ready: make(chan struct{}), closed: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(c.lifetime)
	s.markReady = sync.OnceFunc(func() { close(s.ready) })
	s.client = c.newClient(device, func(event any) bool { return c.handle(s, event) })
	return s
}

// handle reports whether an event may be acknowledged. It ignores the history that the phone sends to a new device.
func (c *connection) handle(s *session, event any) bool {
	switch e := event.(type) {
	case *events.Message:
		if err := c.take(s, e); err != nil {
			s.end(fmt.Errorf("a message could not be stored: %w", err)) // WhatsApp sends it again on the next connection.
			return false
		}
	case *events.UndecryptableMessage:
		if e.UnavailableType == events.UnavailableTypeViewOnce {
			return c.handle(s, viewOnceNote(e.Info))
		}
	case *events.Connected:
		s.announce()
		s.markReady()
	case *events.PushNameSetting:
		s.announce()
	default:
		if fault := c.faultOf(s, event); fault != nil {
			s.end(fault)
		}
	}
	return true
}

// faultOf returns why an event ends the session, or nil if it does not. It stores what a later process must know.
func (c *connection) faultOf(s *session, event any) error {
	switch e := event.(type) {
	case *events.LoggedOut:
		reason := logoutReason(e.Reason)
		// The library deletes the keys too, but the end of the session may interrupt that.
		c.logFailure(c.store.devices.DeleteDevice(c.lifetime, &store.Device{ID: &s.self.phone}))
		c.logFailure(c.store.saveLink(c.lifetime, linkState{Ended: reason}))
		return notLinked(reason)
	case *events.TemporaryBan:
		link, err := c.store.link(c.lifetime)
		c.logFailure(err)
		link.Ban, link.BannedUntil = e.Code.String(), time.Now().Add(max(e.Expire, shortestBan))
		c.logFailure(c.store.saveLink(c.lifetime, link))
		return banned(link)
	}
	return connectionFault(event)
}

func (c *connection) logFailure(err error) {
	if err != nil {
		slog.Error("the state of the link was not stored", "error", err)
	}
}

func (c *connection) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.hangUp()
	}
}
