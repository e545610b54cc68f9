package slack

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gorilla/websocket"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// slashHint is shown only to whoever used a slash command that the app still has.
const slashHint = "I take commands as messages: put a space, or a mention of me, before the slash."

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
	ready   func() // of the current connection
	receive func(context.Context, channel.Inbound) error
	self    string // the bot's user id
}

// An envelope is anything that Slack sends on the socket.
type envelope struct {
	Type    string          `json:"type"`
	ID      string          `json:"envelope_id"`
	Reason  string          `json:"reason"` // of a disconnect
	Payload json.RawMessage `json:"payload"`
}

type acknowledgement struct {
	ID      string `json:"envelope_id"`
	Payload struct {
		Text string `json:"text"`
	} `json:"payload,omitzero"`
}

// connect serves one connection, and returns why it ended.
func (l *listener) connect(ctx context.Context, ready func()) error {
	l.ready = ready
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	extendDeadline := func() error { return conn.SetReadDeadline(time.Now().Add(l.maxSilence)) }
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error { return errors.Join(extendDeadline(), pong(data)) })
	for {
		if err := extendDeadline(); err != nil {
			return err
		}
		var e envelope
		if err := conn.ReadJSON(&e); err != nil {
			return err
		}
		if err := l.handle(ctx, conn, e); err != nil {
			return err
		}
	}
}

func (l *listener) dial(ctx context.Context) (*websocket.Conn, error) {
	identity, err := l.api.AuthTestContext(ctx)
	if err != nil {
		return nil, classify(err)
	}
	l.self = identity.UserID
	_, address, err := l.api.StartSocketModeContext(ctx)
	switch {
	case isBadToken(err) || codeOf(err) == "missing_scope":
		return nil, adapter.Unauthorized(badAppToken)
	case err != nil:
		return nil, classify(err)
	}
	return adapter.Dial(ctx, address)
}

func (l *listener) handle(ctx context.Context, conn *websocket.Conn, e envelope) error {
	ack := acknowledgement{ID: e.ID}
	switch e.Type {
	case "hello":
		l.ready()
	case "disconnect":
		if e.Reason == "link_disabled" {
			return adapter.Permanent("Socket Mode is off for the Slack app: turn it on in the app's settings, and restart the gateway")
		}
		return errors.New("the connection was ended by Slack: " + e.Reason)
	case "slash_commands":
		ack.Payload.Text = slashHint
	case "interactive":
		if err := l.deliverPress(ctx, e.Payload); err != nil {
			l.log.Warn("a press of a button is left unacknowledged, so Slack shows that it failed", "cause", err)
			return nil
		}
	case "events_api":
		if err := l.deliver(ctx, e.Payload); err != nil {
			l.log.Warn("a message is left for Slack to send again", "cause", err)
			return nil
		}
	}
	if ack.ID == "" {
		return nil
	}
	return conn.WriteJSON(ack)
}

func (l *listener) deliver(ctx context.Context, payload json.RawMessage) error {
	var callback struct {
		Team  string  `json:"team_id"`
		Event message `json:"event"`
	}
	// Other events give the same fields other types, and are of no use here.
	err := json.Unmarshal(payload, &callback)
	m := callback.Event
	if !m.isFromPerson() || m.User == l.self {
		return nil
	}
	if err != nil {
		l.log.Warn("a part of a message is unreadable", "chat", m.Channel, "cause", err)
	}
	chat, err := l.chatOf(ctx, m, callback.Team)
	if err != nil {
		return err
	}
	in := l.inbound(ctx, m, chat)
	if in.IsEmpty() && !in.Addressed {
		return nil
	}
	return l.receive(ctx, in)
}
