package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"

	"github.com/chela-agent/chela/bridge"
	"github.com/chela-agent/chela/internal/base/recent"
)

const (
	// maxUnread bounds what is kept for a chat that is never answered.
	maxUnread = 20
	nameLife  = time.Hour
)

// chats has what is good to know of the latest chats, and what no message needs in order to arrive. It is kept in memory alone.
type chats struct {
	mu     sync.Mutex // guards changes to unread
	unread recent.Map[[]types.MessageInfo]
	// timers has the seconds after which a chat's messages disappear, or zero.
	timers recent.Map[uint32]
	// quotable has the text of messages, by chat and id, since a reply must carry a copy of what it quotes.
	quotable recent.Map[string]
	names    recent.Map[groupName]
}

type groupName struct {
	name string
	at   time.Time
}

// note takes in a new message.
func (c *chats) note(m bridge.Message, info types.MessageInfo, body content) {
	c.timers.Put(m.Chat.ID, body.context.GetExpiration())
	c.quotable.Put(m.Chat.ID+" "+m.ID, body.excerpt())
	if info.IsFromMe || m.Chat.Kind == bridge.Group && !m.Addressed {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	unread, _ := c.unread.Get(m.Chat.ID)
	c.unread.Put(m.Chat.ID, append(slices.Clone(unread[max(0, len(unread)-maxUnread+1):]), info))
}

// takeUnread returns a chat's messages that have had no read receipt, and forgets them.
func (c *chats) takeUnread(chat bridge.Chat) []types.MessageInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	unread, _ := c.unread.Get(chat.ID)
	c.unread.Put(chat.ID, nil)
	return unread
}

// contextFor returns what an outgoing message must carry to disappear as its chat's others do, and to quote original. It may be nil.
func (c *chats) contextFor(out bridge.Outgoing, original record) *waE2E.ContextInfo {
	info := new(waE2E.ContextInfo)
	if seconds, _ := c.timers.Get(out.Chat.ID); seconds > 0 {
		info.Expiration = &seconds
	}
	if text, found := c.quotable.Get(out.Chat.ID + " " + out.ReplyTo); found && !original.Address.IsEmpty() {
		info.StanzaID, info.Participant = &out.ReplyTo, new(original.Address.String())
		info.QuotedMessage = &waE2E.Message{Conversation: &text}
	}
	if info.Expiration == nil && info.StanzaID == nil {
		return nil
	}
	return info
}

// groupName returns "" if WhatsApp does not say. It remembers that too, or each message would wait for the same failure.
func (c *chats) groupName(ctx context.Context, s *session, chat bridge.Chat) string {
	known, _ := c.names.Get(chat.ID)
	address, err := addressOf(chat)
	if err != nil || time.Since(known.at) < nameLife {
		return known.name
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if group, err := s.client.GetGroupInfo(ctx, address); err == nil {
		known.name = group.Name
	}
	c.names.Put(chat.ID, groupName{known.name, time.Now()})
	return known.name
}
