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

// An autoJoiner accepts invitations by the rules of autoJoin.
type autoJoiner struct {
	*listener
	lastAnswered time.Time
}

// note records the invitations that a sync brought, and forgets those that it settled.
func (j *autoJoiner) note(ctx context.Context, synced mautrix.RespSyncRooms) error {
	for roomID := range synced.Leave {
		if err := remove(ctx, j.store, invitations, roomID); err != nil {
			return err
		}
	}
	for roomID, invited := range synced.Invite {
		// The inviter's server wrote all but the last of these events, and could have put a false invitation among them.
		var found *invitation
		for _, evt := range invited.State.Events {
			parse(evt, roomID)
			if evt.Type == event.StateMember && evt.GetStateKey() == j.client.UserID.String() {
				found = &invitation{Room: roomID, From: evt.Sender, Direct: evt.Content.AsMember().IsDirect}
			}
		}
		if found == nil {
			continue
		}
		j.log.Info("invited to a room", "room", roomID, "by", found.From)
		if err := save(ctx, j.store, invitations, roomID, found); err != nil {
			return err
		}
	}
	return nil
}

// answer accepts the invitations that the rules allow. Unless there is a new one, it looks at them only now and then.
func (j *autoJoiner) answer(ctx context.Context, isNew bool) error {
	if !isNew && time.Since(j.lastAnswered) < longPoll/2 {
		return nil
	}
	j.lastAnswered = time.Now()
	waiting, err := loadAll[invitation](ctx, j.store, invitations)
	if err != nil {
		return err
	}
	for _, inv := range waiting {
		allowed, err := j.allows(ctx, inv)
		if err == nil && allowed {
			err = j.accept(ctx, inv)
		}
		if err != nil && !isPermanent(err) {
			return err
		}
	}
	return nil
}

// allows applies autoJoin. By default, whoever may talk to the assistant can invite it anywhere,
// and a stranger who could get a pairing code can invite it to a direct chat.
func (j *autoJoiner) allows(ctx context.Context, inv invitation) (bool, error) {
	switch j.settings.AutoJoin {
	case "always":
		return true, nil
	case "allowlist":
		return j.isOnAllowlist(ctx, inv.Room)
	case "off":
		return false, nil
	}
	inviter := bridge.Person{ID: inv.From.String()}
	asDirect, err := j.inbox.Admits(ctx, bridge.Chat{Kind: bridge.Direct, ID: inv.Room.String()}, inviter)
	if err != nil || asDirect.Admitted || asDirect.Pairing && inv.Direct {
		return err == nil, err
	}
	asGroup, err := j.inbox.Admits(ctx, bridge.Chat{Kind: bridge.Group, ID: inv.Room.String(), Name: j.aliases[inv.Room]}, inviter)
	return asGroup.Admitted, err
}

// isOnAllowlist asks the homeserver for each alias, since a room can claim any alias for itself.
func (j *autoJoiner) isOnAllowlist(ctx context.Context, roomID id.RoomID) (bool, error) {
	list := j.settings.AutoJoinAllowlist
	if slices.Contains(list, "*") || slices.Contains(list, roomID.String()) {
		return true, nil
	}
	for _, alias := range list {
		if strings.HasPrefix(alias, "#") {
			named, err := j.resolve(ctx, alias)
			if err != nil || named == roomID {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// accept leaves an invitation for later if the room's server is away, so that it holds up no other room.
func (j *autoJoiner) accept(ctx context.Context, inv invitation) error {
	joining, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	_, err := j.client.JoinRoomByID(joining, inv.Room)
	if err == nil && inv.Direct {
		err = directs{j.connection}.list(joining, inv.Room, inv.From)
	}
	if err != nil {
		j.log.Warn("an invitation could not be accepted", "room", inv.Room, "error", err)
		if !isPermanent(err) {
			return nil
		}
	}
	return remove(ctx, j.store, invitations, inv.Room)
}
