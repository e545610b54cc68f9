package main

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

// directs finds the rooms in which the account is alone with one person.
type directs struct{ *connection }

// remember records that a room is direct with a person, and is where to write to them.
func (d directs) remember(ctx context.Context, roomID id.RoomID, peer id.UserID) error {
	if err := save(ctx, d.store, peers, roomID, peer); err != nil {
		return err
	}
	return save(ctx, d.store, directRooms, peer, roomID)
}

// ifStillDirect returns a room as it is now, or nil if it is not direct with peer.
func (d directs) ifStillDirect(ctx context.Context, roomID id.RoomID, peer id.UserID) (*room, error) {
	r, err := d.rooms.fetch(ctx, roomID)
	if isPermanent(err) || err == nil && !r.isBetween(d.client.UserID, peer) {
		return nil, nil
	}
	return r, err
}

// privateRoomFor returns a room if it is as private as when chela took it for direct, and otherwise another with the same person.
func (d directs) privateRoomFor(ctx context.Context, roomID id.RoomID) (*room, error) {
	peer, err := load[id.UserID](ctx, d.store, peers, roomID)
	if err != nil {
		return nil, err
	}
	if peer == "" {
		return d.unrecorded(ctx, roomID)
	}
	r, err := d.ifStillDirect(ctx, roomID, peer)
	if r != nil || err != nil {
		return r, err
	}
	return d.with(ctx, peer)
}

// unrecorded returns a room of which the bridge has no record, as after the loss of its database, if it is direct with anyone.
func (d directs) unrecorded(ctx context.Context, roomID id.RoomID) (*room, error) {
	r, err := d.rooms.fetch(ctx, roomID)
	if err != nil {
		return nil, err
	}
	for member := range r.members {
		if r.isBetween(d.client.UserID, member) {
			return r, nil
		}
	}
	return nil, permanent("the message is private, and %s is not a direct chat", roomID)
}

// with returns a direct room with a person, to which it invites them if there is none.
func (d directs) with(ctx context.Context, peer id.UserID) (*room, error) {
	d.opening.Lock()
	defer d.opening.Unlock()
	last, err := load[id.RoomID](ctx, d.store, directRooms, peer)
	if err != nil {
		return nil, err
	}
	if last != "" {
		r, err := d.ifStillDirect(ctx, last, peer)
		if r != nil || err != nil {
			return r, err
		}
	}
	listed, err := d.listed(ctx)
	if err != nil {
		return nil, err
	}
	for _, roomID := range slices.Backward(listed[peer]) {
		r, err := d.ifStillDirect(ctx, roomID, peer)
		if err != nil {
			return nil, err
		} else if r != nil {
			return r, d.remember(ctx, roomID, peer)
		}
	}
	return d.create(ctx, peer)
}

func (d directs) create(ctx context.Context, peer id.UserID) (*room, error) {
	// A homeserver accepts an invitation for a user who does not exist, and the message would seem to be delivered.
	_, err := d.client.GetProfile(ctx, peer)
	if refusal, ok := errors.AsType[mautrix.HTTPError](err); ok && refusal.RespError != nil && refusal.IsStatus(http.StatusNotFound) {
		return nil, permanent("there is no user %s", peer)
	}
	request := &mautrix.ReqCreateRoom{Preset: "trusted_private_chat", IsDirect: true, Invite: []id.UserID{peer}}
	if d.e2ee != nil {
		encryption := &event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}
		request.InitialState = []*event.Event{{Type: event.StateEncryption, StateKey: new(""), Content: event.Content{Parsed: encryption}}}
	}
	created, err := d.client.CreateRoom(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := d.remember(context.WithoutCancel(ctx), created.RoomID, peer); err != nil {
		return nil, err
	}
	if err := d.list(ctx, created.RoomID, peer); err != nil {
		return nil, err
	}
	return d.rooms.fetch(ctx, created.RoomID)
}

// listed returns the account's own list of direct rooms, which other programs that used the account have kept too.
func (d directs) listed(ctx context.Context) (event.DirectChatsEventContent, error) {
	listed := event.DirectChatsEventContent{}
	err := d.client.GetAccountData(ctx, event.AccountDataDirectChats.Type, &listed)
	if errors.Is(err, mautrix.MNotFound) {
		err = nil
	}
	return listed, err
}

// list adds a room to the account's list of direct rooms.
func (d directs) list(ctx context.Context, roomID id.RoomID, peer id.UserID) error {
	listed, err := d.listed(ctx)
	if err != nil || slices.Contains(listed[peer], roomID) {
		return err
	}
	listed[peer] = append(listed[peer], roomID)
	return d.client.SetAccountData(ctx, event.AccountDataDirectChats.Type, listed)
}
