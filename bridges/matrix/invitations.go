package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

const joinTimeout = time.Minute

// An invitation is kept until it is accepted or withdrawn, since a sync reports it only once and the rules may yet change.
type invitation struct {
	Room   id.RoomID `json:"room"`
	From   id.UserID `json:"from"`
	Direct bool      `json:"direct"` // what the inviter's app claims
}

// A doorman accepts invitations by the rules of autoJoin.
type doorman struct {
	*listener
	lastAnswered time.Time
}

// note records the invitations that a sync brought, and forgets those that it settled.
func (d *doorman) note(ctx context.Context, news mautrix.RespSyncRooms) error {
	for roomID := range news.Leave {
		if err := remove(ctx, d.store, invitations, roomID); err != nil {
			return err
		}
	}
	for roomID, invited := range news.Invite {
		// The inviter's server wrote all but the last of these events, and could have put a false invitation among them.
		var found *invitation
		for _, evt := range invited.State.Events {
			parse(evt, roomID)
			if evt.Type == event.StateMember && evt.GetStateKey() == d.client.UserID.String() {
				found = &invitation{Room: roomID, From: evt.Sender, Direct: evt.Content.AsMember().IsDirect}
			}
		}
		if found == nil {
			continue
		}
		d.log.Info("invited to a room", "room", roomID, "by", found.From)
		if err := save(ctx, d.store, invitations, roomID, found); err != nil {
			return err
		}
	}
	return nil
}

// answer accepts the invitations that the rules allow. Unless there is a new one, it looks at them only now and then.
func (d *doorman) answer(ctx context.Context, isNew bool) error {
	if !isNew && time.Since(d.lastAnswered) < longPoll/2 {
		return nil
	}
	d.lastAnswered = time.Now()
	waiting, err := loadAll[invitation](ctx, d.store, invitations)
	if err != nil {
		return err
	}
	for _, inv := range waiting {
		allowed, err := d.allows(ctx, inv)
		if err == nil && allowed {
			err = d.accept(ctx, inv)
		}
		if err != nil && !isPermanent(err) {
			return err
		}
	}
	return nil
}

// allows applies autoJoin. By default, whoever may talk to the assistant can invite it anywhere,
// and a stranger who could get a pairing code can invite it to a direct chat.
func (d *doorman) allows(ctx context.Context, inv invitation) (bool, error) {
	switch d.settings.AutoJoin {
	case "always":
		return true, nil
	case "allowlist":
		return d.isOnAllowlist(ctx, inv.Room)
	case "off":
		return false, nil
	}
	inviter := bridge.Person{ID: inv.From.String()}
	asDirect, err := d.inbox.Admits(ctx, bridge.Chat{Kind: bridge.Direct, ID: inv.Room.String()}, inviter)
	if err != nil || asDirect.Admitted || asDirect.Pairing && inv.Direct {
		return err == nil, err
	}
	asGroup, err := d.inbox.Admits(ctx, bridge.Chat{Kind: bridge.Group, ID: inv.Room.String(), Name: d.aliases[inv.Room]}, inviter)
	return asGroup.Admitted, err
}

// isOnAllowlist asks the homeserver for each alias, since a room can claim any alias for itself.
func (d *doorman) isOnAllowlist(ctx context.Context, roomID id.RoomID) (bool, error) {
	list := d.settings.AutoJoinAllowlist
	if slices.Contains(list, "*") || slices.Contains(list, roomID.String()) {
		return true, nil
	}
	for _, alias := range list {
		if strings.HasPrefix(alias, "#") {
			named, err := d.resolve(ctx, alias)
			if err != nil || named == roomID {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// accept leaves an invitation for later if the room's server is away, so that it holds up no other room.
func (d *doorman) accept(ctx context.Context, inv invitation) error {
	joining, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	_, err := d.client.JoinRoomByID(joining, inv.Room)
	if err == nil && inv.Direct {
		err = directs{d.connection}.list(joining, inv.Room, inv.From)
	}
	if err != nil {
		d.log.Warn("an invitation could not be accepted", "room", inv.Room, "error", err)
		if !isPermanent(err) {
			return nil
		}
	}
	return remove(ctx, d.store, invitations, inv.Room)
}
