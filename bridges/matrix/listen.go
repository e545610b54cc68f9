package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/timespan"
)

const (
	positionKey = "position"
	// syncFilter leaves out all that the bridge does not read.
	syncFilter = `{"presence":{"types":[]},"account_data":{"types":[]},"room":{"account_data":{"types":[]},"ephemeral":{"types":[]},` +
		`"state":{"lazy_load_members":true},"timeline":{"limit":50}}}`
	// longPoll is how long the homeserver may hold a sync, and syncGrace how much longer its answer may take.
	longPoll, syncGrace = 30 * time.Second, 90 * time.Second
	// roundTimeout ends the work on a sync if a request of it hangs. The work is then done again.
	roundTimeout             = 10 * time.Minute
	firstRetry, slowestRetry = time.Second, 30 * time.Second
)

// A position says how far chela has taken what the homeserver has.
type position struct {
	Since string    `json:"since"`
	Began time.Time `json:"began"` // when the account first listened
}

// listen syncs until ctx ends or the account is signed out.
func listen(ctx context.Context, a *account, inbox bridge.Inbox) error {
	for retry := firstRetry; ; retry = min(2*retry, slowestRetry) {
		listening := false
		err := a.do(ctx, func(c *connection) error {
			listening = true
			l := &listener{translator: translator{connection: c, settings: a.dialer.settings}, inbox: inbox}
			return l.run(ctx, func() { retry = firstRetry })
		})
		failure := classify(err)
		switch {
		case ctx.Err() != nil:
			return nil
		case failure.Kind == bridge.SignedOut, failure.Kind == bridge.Permanent && !listening:
			return failure
		}
		inbox.Disconnected(failure)
		if !timespan.Wait(ctx, max(retry, failure.RetryAfter)) {
			return nil
		}
	}
}

// A listener passes on what happens in the account's rooms, for as long as nothing fails.
type listener struct {
	translator
	inbox    bridge.Inbox
	position position
}

// run calls progress after each sync that it has dealt with, and returns only with an error.
func (l *listener) run(ctx context.Context, progress func()) (err error) {
	defer l.rooms.stopCaching()
	l.position, err = load[position](ctx, l.store, facts, positionKey)
	if err != nil {
		return err
	}
	if err := l.prepare(ctx); err != nil {
		return err
	}
	joiner, locked := &autoJoiner{listener: l}, &lockedEvents{listener: l}
	if l.position.Since == "" {
		if err := l.skipHistory(ctx, joiner); err != nil {
			return err
		}
	}
	for wait, connected := time.Duration(0), false; ; connected = true {
		sync, err := l.sync(ctx, wait)
		if err != nil {
			return err
		}
		if !connected {
			l.inbox.Connected(l.identity())
		}
		if err := l.round(ctx, sync, joiner, locked); err != nil {
			return err
		}
		progress()
		wait = min(longPoll, locked.nextReport())
	}
}

// skipHistory makes the account's first sync, of which it keeps only the keys and the invitations.
func (l *listener) skipHistory(ctx context.Context, joiner *autoJoiner) error {
	l.position.Began = time.Now()
	sync, err := l.sync(ctx, 0)
	if err == nil && l.e2ee != nil {
		err = l.e2ee.takeKeys(ctx, sync)
	}
	if err != nil {
		return err
	}
	return l.advance(ctx, sync, joiner)
}

// advance records a sync's invitations, and moves the position past it.
func (l *listener) advance(ctx context.Context, sync *mautrix.RespSync, joiner *autoJoiner) error {
	if err := joiner.note(ctx, sync.Rooms); err != nil {
		return err
	}
	l.position.Since = sync.NextBatch
	return save(ctx, l.store, facts, positionKey, l.position)
}

// prepare does what is needed once for each connection.
func (l *listener) prepare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	if l.e2ee == nil {
		l.log.Warn("encrypted rooms cannot be used", "cause", l.e2eeErr)
	} else if err := l.e2ee.crossSign(ctx, l.settings.RecoveryKey); err != nil {
		if _, unreached := errors.AsType[*url.Error](err); unreached {
			return err
		}
		l.log.Warn("the device could not be verified", "cause", err)
	}
	l.aliases = map[id.RoomID]string{}
	for _, alias := range l.settings.Groups {
		if strings.HasPrefix(alias, "#") {
			roomID, err := l.resolve(ctx, alias)
			if err != nil {
				return err
			}
			l.aliases[roomID] = alias
		}
	}
	return nil
}

// resolve returns the room that an alias names, or "". While the alias's server is away, that is the room that it last named.
func (l *listener) resolve(ctx context.Context, alias string) (id.RoomID, error) {
	found, err := l.client.ResolveAlias(ctx, id.RoomAlias(alias))
	if err == nil {
		return found.RoomID, save(ctx, l.store, aliases, alias, found.RoomID)
	}
	l.log.Warn("an alias in the config could not be looked up", "alias", alias, "error", err)
	if errors.Is(err, mautrix.MNotFound) {
		return "", nil
	}
	return load[id.RoomID](ctx, l.store, aliases, alias)
}

func (l *listener) sync(ctx context.Context, wait time.Duration) (*mautrix.RespSync, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+syncGrace)
	defer cancel()
	return l.client.FullSyncRequest(ctx, mautrix.ReqSync{Since: l.position.Since, Timeout: int(wait.Milliseconds()), FilterID: syncFilter})
}

// round deals with one sync, and only then moves the position past it. Until it has moved, the homeserver sends
// the same again, keys included, so every step here can be repeated.
func (l *listener) round(ctx context.Context, sync *mautrix.RespSync, joiner *autoJoiner, locked *lockedEvents) error {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	l.rooms.update(sync)
	if l.e2ee != nil {
		if err := l.e2ee.takeKeys(ctx, sync); err != nil {
			return fmt.Errorf("taking in keys: %w", err)
		}
		if err := locked.retry(ctx, len(sync.ToDevice.Events) > 0); err != nil {
			return err
		}
	}
	for _, roomID := range slices.Sorted(maps.Keys(sync.Rooms.Join)) {
		if err := l.takeRoom(ctx, roomID, sync.Rooms.Join[roomID], locked); err != nil {
			return err
		}
	}
	if err := l.advance(ctx, sync, joiner); err != nil {
		return err
	}
	return joiner.answer(ctx, len(sync.Rooms.Invite) > 0)
}

func (l *listener) takeRoom(ctx context.Context, roomID id.RoomID, synced *mautrix.SyncJoinedRoom, locked *lockedEvents) error {
	events, err := timeline{connection: l.connection, room: roomID, position: l.position}.unread(ctx, synced)
	if err != nil {
		return err
	}
	for _, evt := range events {
		switch {
		case evt.Sender == l.client.UserID || evt.StateKey != nil || evt.Unsigned.RedactedBecause != nil:
		case evt.Type == event.EventEncrypted:
			err = locked.take(ctx, evt)
		default:
			err = l.pass(ctx, evt, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// pass gives chela a decrypted event, with a note before its text if one is given.
func (l *listener) pass(ctx context.Context, evt *event.Event, note string) error {
	return l.inRoom(ctx, evt, func(r *room) error {
		m, err := l.translate(ctx, r, evt)
		if m == nil {
			return err
		}
		if note != "" && m.Reaction == "" {
			m.Text = strings.TrimSpace(note + "\n" + m.Text)
		}
		return l.deliver(ctx, r, evt, *m)
	})
}

// inRoom runs work on an event's room. It skips an event that can never be taken, since that would hold up all others.
func (l *listener) inRoom(ctx context.Context, evt *event.Event, work func(*room) error) error {
	r, err := l.rooms.get(ctx, evt.RoomID)
	if err == nil {
		err = work(r)
	}
	if isPermanent(err) {
		l.log.Warn("an event was skipped", "room", evt.RoomID, "event", evt.ID, "error", err)
		return nil
	}
	return err
}

func (l *listener) deliver(ctx context.Context, r *room, evt *event.Event, m bridge.Message) (err error) {
	if m.Chat.Kind == bridge.Direct {
		err = directs{l.connection}.remember(ctx, r.id, evt.Sender)
	} else {
		err = l.explainSilence(ctx, r, m)
	}
	if err != nil {
		return err
	}
	l.presence.heard(r.id, evt.ID)
	return l.inbox.Deliver(ctx, m)
}

// explainSilence tells somebody who may talk to the assistant why it does not answer them in a room that the config lacks.
// It does so once, if they address it there or the room used to be their direct chat.
func (l *listener) explainSilence(ctx context.Context, r *room, m bridge.Message) error {
	peer, err := load[string](ctx, l.store, peers, r.id)
	if err != nil || l.isListed(r.id) || peer != m.Sender.ID && !m.Addressed {
		return err
	}
	here, err := l.inbox.Admits(ctx, m.Chat, m.Sender)
	if err != nil || here.Admitted {
		return err
	}
	alone, err := l.inbox.Admits(ctx, bridge.Chat{Kind: bridge.Direct, ID: m.Chat.ID}, m.Sender)
	if err != nil || !alone.Admitted {
		return err
	}
	const format = "Others can read this room, so it is a group to me, and I am not set up to answer in it. " +
		"Write to me in a direct chat, or add `%s` to `channels.matrix.groups`."
	return sender{l.connection}.warn(ctx, r, fmt.Sprintf(format, r.id))
}
