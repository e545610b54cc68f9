package main

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

func isRoomID(text string) bool { return strings.HasPrefix(text, "!") }

// A room is what the homeserver said of one at some moment.
type room struct {
	id      id.RoomID
	name    string
	members map[id.UserID]string // the display names of those who have joined or are invited
	// open says that somebody who is not among the members can read the room, or can enter it unasked.
	open bool
	// hadOthers says that somebody has left or was turned away. peer is the person with whom the room was direct, if any.
	hadOthers  bool
	peer       id.UserID
	encryption *event.EncryptionEventContent // nil if it is not encrypted
	history    event.HistoryVisibilityEventContent
	// audience is set by [e2ee.encrypt], under its lock, once it has checked the members' devices.
	audience string
}

func newRoom(roomID id.RoomID, state mautrix.RoomStateMap) *room {
	r := &room{id: roomID, members: map[id.UserID]string{}}
	for user, evt := range state[event.StateMember] {
		if member := evt.Content.AsMember(); member.Membership.IsInviteOrJoin() {
			r.members[id.UserID(user)] = member.Displayname
		} else {
			r.hadOthers = true
		}
	}
	if evt := state[event.StateRoomName][""]; evt != nil {
		r.name = evt.Content.AsRoomName().Name
	}
	if evt := state[event.StateEncryption][""]; evt != nil {
		r.encryption = evt.Content.AsEncryption()
	}
	if evt := state[event.StateHistoryVisibility][""]; evt != nil {
		r.history = *evt.Content.AsHistoryVisibility()
		r.open = r.history.HistoryVisibility == event.HistoryVisibilityWorldReadable
	}
	if evt := state[event.StateJoinRules][""]; evt != nil {
		rule := evt.Content.AsJoinRules().JoinRule
		r.open = r.open || rule != event.JoinRuleInvite && rule != event.JoinRuleKnock
	}
	for _, evt := range state[event.StateThirdPartyInvite] {
		r.open = r.open || len(evt.Content.Raw) > 0 // An invitation by mail is withdrawn by emptying it.
	}
	return r
}

// isBetween reports whether these two, and nobody else, can read the room.
// What an app calls a direct chat counts for nothing, since it keeps that name when more people join.
// A room never becomes direct with a second person, who would get what chela still sends there for the first.
func (r *room) isBetween(self, person id.UserID) bool {
	return !r.open && len(r.members) == 2 && r.has(self) && r.has(person) && self != person && (!r.hadOthers || r.peer == person)
}

func (r *room) has(user id.UserID) bool {
	_, found := r.members[user]
	return found
}

// rooms reads rooms from the homeserver. It caches them only while a listener reports their changes.
type rooms struct {
	client *mautrix.Client
	store  *store

	mu    sync.Mutex
	cache map[id.RoomID]*room // nil while nobody listens
	// changes counts what the listener has reported, so that an answer which a change has overtaken is not cached.
	changes int
}

// get returns a room as it was at the latest sync, or later.
func (rs *rooms) get(ctx context.Context, roomID id.RoomID) (*room, error) {
	rs.mu.Lock()
	r := rs.cache[roomID]
	rs.mu.Unlock()
	if r != nil {
		return r, nil
	}
	return rs.fetch(ctx, roomID)
}

// fetch returns a room as it is now.
func (rs *rooms) fetch(ctx context.Context, roomID id.RoomID) (*room, error) {
	rs.mu.Lock()
	changes := rs.changes
	rs.mu.Unlock()
	state, err := rs.client.State(ctx, roomID)
	if err != nil {
		return nil, err
	}
	r := newRoom(roomID, state)
	r.peer, err = load[id.UserID](ctx, rs.store, peers, roomID)
	if err != nil {
		return nil, err
	}
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.cache != nil && rs.changes == changes {
		rs.cache[roomID] = r
	}
	return r, nil
}

// update forgets the rooms whose state or devices a sync has changed, and starts the caching.
func (rs *rooms) update(sync *mautrix.RespSync) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.changes++
	if rs.cache == nil {
		rs.cache = map[id.RoomID]*room{}
	}
	maps.DeleteFunc(rs.cache, func(_ id.RoomID, r *room) bool {
		return r.encryption != nil && slices.ContainsFunc(sync.DeviceLists.Changed, r.has)
	})
	for roomID := range sync.Rooms.Leave {
		delete(rs.cache, roomID)
	}
	for roomID, synced := range sync.Rooms.Join {
		changed := synced.Timeline.Limited || len(synced.State.Events) > 0
		for _, evt := range synced.Timeline.Events {
			changed = changed || evt.StateKey != nil
		}
		if changed {
			delete(rs.cache, roomID)
		}
	}
}

// stopCaching is for when syncs fail or end.
func (rs *rooms) stopCaching() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.cache = nil
}

// The methods below are those of mautrix's crypto.StateStore.

func (rs *rooms) IsEncrypted(ctx context.Context, roomID id.RoomID) (bool, error) {
	encryption, err := rs.GetEncryptionEvent(ctx, roomID)
	return encryption != nil, err
}

func (rs *rooms) GetEncryptionEvent(ctx context.Context, roomID id.RoomID) (*event.EncryptionEventContent, error) {
	r, err := rs.get(ctx, roomID)
	if isPermanent(err) {
		return nil, nil // A key can come for a room that the account is only invited to.
	} else if err != nil {
		return nil, err
	}
	return r.encryption, nil
}

func (rs *rooms) GetHistoryVisibility(ctx context.Context, roomID id.RoomID) (*event.HistoryVisibilityEventContent, error) {
	r, err := rs.get(ctx, roomID)
	if err != nil {
		return nil, err
	}
	return &r.history, nil
}

// FindSharedRooms serves only mautrix's own rotation of keys, which is off.
func (*rooms) FindSharedRooms(context.Context, id.UserID) ([]id.RoomID, error) { return nil, nil }
