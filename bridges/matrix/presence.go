package main

import (
	"context"
	"sync"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"
)

const typingTime = 10 * time.Second

// presence shows that the assistant has read a room and is writing in it.
type presence struct {
	client *mautrix.Client

	mu     sync.Mutex
	unread map[id.RoomID]id.EventID // the latest message that chela has taken
	typing map[id.RoomID]bool
}

func newPresence(client *mautrix.Client) *presence {
	return &presence{client: client, unread: map[id.RoomID]id.EventID{}, typing: map[id.RoomID]bool{}}
}

// heard notes a message, which is marked as read only when chela begins to answer in its room.
func (p *presence) heard(roomID id.RoomID, eventID id.EventID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unread[roomID] = eventID
}

func (p *presence) startTyping(ctx context.Context, roomID id.RoomID) error {
	p.mu.Lock()
	unread := p.unread[roomID]
	delete(p.unread, roomID)
	p.typing[roomID] = true
	p.mu.Unlock()
	if _, err := p.client.UserTyping(ctx, roomID, true, typingTime); err != nil || unread == "" {
		return err
	}
	return p.client.MarkRead(ctx, roomID, unread)
}

// stopTyping is needed because a message does not end its sender's typing on Matrix. It does not wait, so that
// chela learns the message's id as soon as can be.
func (p *presence) stopTyping(ctx context.Context, roomID id.RoomID) {
	p.mu.Lock()
	typing := p.typing[roomID]
	delete(p.typing, roomID)
	p.mu.Unlock()
	if !typing {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), typingTime) // By then it has ended by itself.
		defer cancel()
		_, _ = p.client.UserTyping(ctx, roomID, false, 0)
	}()
}
