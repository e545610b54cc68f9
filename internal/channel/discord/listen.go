package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent |
	discordgo.IntentGuildMessageReactions | discordgo.IntentDirectMessageReactions

// Listen keeps the gateway session itself. discordgo's would hide close codes,
// ignore resume_gateway_url, end the session after a missed heartbeat, and count
// an event as seen before it is stored.
//
// Discord has no acknowledgements. A message that receive refuses is asked for
// again, by resuming the session from just before it.
func (b *bot) Listen(ctx context.Context, report func(error), receive func(context.Context, channel.Inbound) error) error {
	l := &listener{bot: b, receive: receive, guilds: map[string]guild{}, bookmarks: bookmarks{memo: b.memo}}
	defer l.bookmarks.save(context.WithoutCancel(ctx))
	return adapter.KeepConnected(ctx, b.log, report, l.connect)
}

// A listener is the state that outlasts a connection.
type listener struct {
	*bot
	ready   func() // of the current connection
	receive func(context.Context, channel.Inbound) error

	session   session // zero if there is none to resume
	seq       atomic.Int64
	guilds    map[string]guild
	bookmarks bookmarks
}

// A session is the data of READY.
type session struct {
	ID        string         `json:"session_id"`
	ResumeURL string         `json:"resume_gateway_url"`
	Self      discordgo.User `json:"user"`
}

// connect serves one connection, and returns why it ended.
func (l *listener) connect(ctx context.Context, ready func()) error {
	l.ready = ready
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	s := &socket{conn: conn, seq: &l.seq}
	alive, end := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() {
		<-alive.Done()
		s.close(ctx.Err() != nil)
	})
	interval, err := s.hello()
	if err == nil {
		background.Go(func() { end(s.keepAlive(alive, interval)) })
		err = l.serve(ctx, s)
	}
	end(err)
	return l.handleClose(context.Cause(alive))
}

func (l *listener) dial(ctx context.Context) (*websocket.Conn, error) {
	const query = "/?v=9&encoding=json"
	if l.session.ResumeURL != "" {
		if conn, err := adapter.Dial(ctx, strings.TrimSuffix(l.session.ResumeURL, "/")+query); err == nil {
			return conn, nil
		}
		// That server may be gone for good. The main one resumes the session, or says that it cannot.
	}
	address, err := l.rest.Gateway(discordgo.WithContext(ctx))
	if err != nil {
		return nil, classify(err)
	}
	return adapter.Dial(ctx, strings.TrimSuffix(address, "/")+query)
}

func (l *listener) serve(ctx context.Context, s *socket) error {
	if err := l.logIn(s); err != nil {
		return err
	}
	for {
		f, err := s.next()
		if err != nil {
			return err
		}
		if err := l.handle(ctx, f); err != nil {
			return err
		}
	}
}

func (l *listener) logIn(s *socket) error {
	if l.session.ID != "" {
		return s.send(opResume, struct {
			Token   string `json:"token"`
			Session string `json:"session_id"`
			Seq     int64  `json:"seq"`
		}{l.rest.Token, l.session.ID, l.seq.Load()})
	}
	type properties struct {
		OS      string `json:"os"`
		Browser string `json:"browser"`
		Device  string `json:"device"`
	}
	return s.send(opIdentify, struct {
		Token      string           `json:"token"`
		Intents    discordgo.Intent `json:"intents"`
		Properties properties       `json:"properties"`
	}{l.rest.Token, intents, properties{runtime.GOOS, "chela", "chela"}})
}

func (l *listener) handle(ctx context.Context, f frame) error {
	switch f.Op {
	case opDispatch:
		if err := l.dispatch(ctx, f); err != nil {
			return err
		}
		l.seq.Store(f.Seq)
	case opInvalidSession:
		if string(f.Data) != "true" {
			l.forgetSession()
		}
		return errors.New("the session was invalidated")
	case opReconnect:
		return errors.New("the gateway asked for a new connection")
	}
	return nil
}

func (l *listener) dispatch(ctx context.Context, f frame) error {
	switch f.Type {
	case "READY":
		return l.begin(ctx, f)
	case "RESUMED":
		l.ready()
	case "GUILD_CREATE", "GUILD_UPDATE":
		var g guild
		if l.decode(f, &g) {
			l.guilds[g.ID] = g
			return l.catchUpGuild(ctx, g)
		}
	case "MESSAGE_CREATE":
		var m message
		if l.decode(f, &m) {
			return l.deliverNew(ctx, m)
		}
	case "MESSAGE_UPDATE": // It also comes when Discord adds a link's preview, which is no edit.
		var m message
		if l.decode(f, &m) && !m.Edited.IsZero() {
			return l.deliver(ctx, m, m.Edited.UTC())
		}
	case "MESSAGE_REACTION_ADD":
		var r reaction
		if l.decode(f, &r) {
			return l.deliverReaction(ctx, r)
		}
	case "INTERACTION_CREATE":
		var i interaction
		if l.decode(f, &i) {
			return l.deliverInteraction(ctx, i)
		}
	}
	return nil
}

// begin starts a session. If it cannot catch up, it gives the session up, since resuming would not bring READY again.
func (l *listener) begin(ctx context.Context, f frame) error {
	err := json.Unmarshal(f.Data, &l.session)
	if err == nil {
		err = l.catchUpDirect(ctx)
	}
	if err != nil {
		l.forgetSession()
		return err
	}
	l.ready()
	return nil
}

// decode reports whether it could read an event. One that it cannot read is skipped, since resuming would only bring it again.
func (l *listener) decode(f frame, into any) bool {
	err := json.Unmarshal(f.Data, into)
	if err != nil {
		l.log.Warn("skipped an unreadable event", "event", f.Type, "cause", err)
	}
	return err == nil
}

// findChat returns the chat of a channel. One that can never be looked up is not found, and no error, so that its events are skipped.
func (l *listener) findChat(ctx context.Context, channelID, guildID string) (chat channel.Chat, found bool, err error) {
	chat, err = l.chatOf(ctx, channelID, guildID)
	if err == nil {
		return chat, true, nil
	}
	if isRefusal(err) {
		l.log.Warn("skipped a message from a channel that cannot be looked up", "chat", channelID, "cause", err)
		return chat, false, nil
	}
	return chat, false, err
}

func (l *listener) deliverNew(ctx context.Context, m message) error {
	err := l.deliver(ctx, m, time.Time{})
	if err == nil {
		l.bookmarks.advance(ctx, m)
	}
	return err
}

// deliver passes on a message or, with the time of its edit, the new version of one.
func (l *listener) deliver(ctx context.Context, m message, edited time.Time) error {
	if !m.isFromPerson() {
		return nil
	}
	chat, found, err := l.findChat(ctx, m.ChannelID, m.GuildID)
	if !found {
		return err
	}
	in := m.inbound(chat, l.session.Self.ID, l.guilds[m.GuildID])
	if in.IsEmpty() && !in.Addressed {
		return nil
	}
	in.Edited = edited
	return l.pass(ctx, in)
}

func (l *listener) pass(ctx context.Context, in channel.Inbound) error {
	if err := l.receive(ctx, in); err != nil {
		return &channel.Error{Message: "a message was not stored: " + err.Error()}
	}
	return nil
}

func (l *listener) forgetSession() {
	l.session = session{}
	l.seq.Store(0)
}

// handleClose classifies the code with which the gateway closed a connection, and drops a session that cannot be resumed.
func (l *listener) handleClose(err error) error {
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return err
	}
	switch closed.Code {
	case 4004: // authentication failed
		return adapter.Unauthorized(badToken)
	case 4014: // an intent is not allowed
		return adapter.Permanent(noContentIntent)
	case 4010, 4011, 4012, 4013: // invalid shard, version or intents
		reason := cmp.Or(closed.Text, "it does not accept this client's shards, version or intents")
		return adapter.Permanent(fmt.Sprintf("Discord closed the connection with code %d: %s", closed.Code, reason))
	case 4003, 4007, 4009: // not authenticated, invalid sequence, or session timed out
		l.forgetSession()
	}
	return err
}
