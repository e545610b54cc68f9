package main

import (
	"context"
	"slices"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"
)

const (
	// maxMissed bounds what is read of one room after a long absence.
	maxMissed, pageSize = 2000, 100
	// startGrace lets in a message that came with an invitation just before the first start, and allows for the two clocks.
	startGrace = 5 * time.Minute
)

// A timeline finds the events of a room that chela has yet to see.
type timeline struct {
	*connection
	room     id.RoomID
	position position
}

// unread returns them oldest first. A sync has only a room's latest events, so it fetches those before them.
// In a room that the account has just joined, they start at its invitation, since people write without waiting for it to join.
func (t timeline) unread(ctx context.Context, synced *mautrix.SyncJoinedRoom) ([]*event.Event, error) {
	events := slices.Clone(synced.Timeline.Events)
	slices.Reverse(events)
	for _, evt := range events {
		parse(evt, t.room)
	}
	from := synced.Timeline.PrevBatch
	if synced.Timeline.Limited {
		var err error
		events, from, err = t.readBack(ctx, events, from, t.position.Since)
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(events, t.isJoin) {
		var err error
		events, _, err = t.readBack(ctx, events, from, "")
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(events, t.isArrival); i >= 0 {
			events = events[:i]
		} else { // The invitation cannot be seen.
			events = events[:slices.IndexFunc(events, t.isJoin)]
		}
		earliest := t.position.Began.Add(-startGrace).UnixMilli()
		events = slices.DeleteFunc(events, func(evt *event.Event) bool { return evt.Timestamp < earliest })
	}
	slices.Reverse(events)
	return events, nil
}

// readBack adds earlier events to a list that has the newest first, until it has the account's arrival or reaches the token to.
// It also returns the token from which to read further.
func (t timeline) readBack(ctx context.Context, events []*event.Event, from, to string) ([]*event.Event, string, error) {
	for from != "" && !slices.ContainsFunc(events, t.isArrival) {
		if len(events) >= maxMissed {
			t.log.Warn("a room has too many unread events, so the oldest are left out", "room", t.room, "read", len(events))
			break
		}
		page, err := t.client.Messages(ctx, t.room, from, to, mautrix.DirectionBackward, nil, pageSize)
		if isPermanent(err) {
			t.log.Warn("a room's earlier events cannot be read", "room", t.room, "error", err)
			break
		} else if err != nil {
			return nil, "", err
		}
		for _, evt := range page.Chunk {
			parse(evt, t.room)
		}
		events = append(events, page.Chunk...)
		if page.End == "" || page.End == from {
			break
		}
		from = page.End
	}
	return events, from, nil
}

// change returns the account's membership before and after an event, or nothing if the event is about something else.
func (t timeline) change(evt *event.Event) (before, after event.Membership) {
	if evt.Type != event.StateMember || evt.GetStateKey() != t.client.UserID.String() {
		return "", ""
	}
	if previous := evt.Unsigned.PrevContent; previous != nil {
		text, _ := previous.Raw["membership"].(string)
		before = event.Membership(text)
	}
	return before, evt.Content.AsMember().Membership
}

// isJoin tells the account's joining from a change of its name or picture.
func (t timeline) isJoin(evt *event.Event) bool {
	before, after := t.change(evt)
	return after == event.MembershipJoin && before != event.MembershipJoin
}

// isArrival reports whether an event is the account's invitation, or its joining without one.
func (t timeline) isArrival(evt *event.Event) bool {
	before, after := t.change(evt)
	return after.IsInviteOrJoin() && !before.IsInviteOrJoin()
}
