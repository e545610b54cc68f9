package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"

	"github.com/chela-agent/chela/bridge"
)

// messageID returns an id of the form that WhatsApp Web uses. Each attempt at a message has the same, by which a phone knows a repeat.
func messageID(key string) types.MessageID {
	digest := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%s%X", whatsmeow.WebMessageIDPrefix, digest[:9])
}

// sessionFor returns a chat's address, and a session through which to write there.
func (a *account) sessionFor(ctx context.Context, chat bridge.Chat) (*session, types.JID, error) {
	to, err := addressOf(chat)
	if err != nil {
		return nil, to, err
	}
	s, err := a.conn.session(ctx)
	return s, to, whileOffline(err)
}

// Send does not repeat a message that WhatsApp has confirmed.
func (a *account) Send(ctx context.Context, out bridge.Outgoing) (bridge.Sent, error) {
	if out.Key == "" || out.File == nil && strings.TrimSpace(out.Text) == "" {
		return bridge.Sent{}, permanent("a message needs a key, and a text or a file")
	}
	sent := bridge.Sent{ID: messageID(out.Key)}
	before, err := a.store.record(ctx, out.Chat.ID, sent.ID)
	if err != nil || before.Assistant {
		return sent, err
	}
	s, to, err := a.sessionFor(ctx, out.Chat)
	if err != nil {
		return sent, err
	}
	message, err := a.compose(ctx, s, out)
	if err != nil {
		return sent, err
	}
	if _, err := s.client.SendMessage(ctx, to, message, whatsmeow.SendRequestExtra{ID: sent.ID}); err != nil {
		if isUnregistered(ctx, s, to) {
			return sent, permanent("%s is not on WhatsApp", out.Chat.ID)
		}
		return sent, sendFault(err)
	}
	own := record{Sender: s.self.id(), At: time.Now(), Assistant: true, Text: out.Text}
	if err := a.store.remember(context.WithoutCancel(ctx), out.Chat.ID, sent.ID, own); err != nil {
		slog.Error("a reply to a sent message will not be known as one", "id", sent.ID, "error", err)
	}
	return sent, nil
}

func (a *account) compose(ctx context.Context, s *session, out bridge.Outgoing) (*waE2E.Message, error) {
	original, err := a.store.record(ctx, out.Chat.ID, out.ReplyTo)
	if err != nil {
		return nil, err
	}
	info := a.chats.contextFor(out, original)
	if out.File != nil {
		return upload(ctx, s.client, *out.File, info)
	}
	text := withPrefix(a.settings.prefix(s.self), render(out.Text))
	if info == nil {
		return &waE2E.Message{Conversation: &text}, nil
	}
	return &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: &text, ContextInfo: info}}, nil
}

// isUnregistered reports whether WhatsApp says that a number has no account. It asks about none that it has met.
func isUnregistered(ctx context.Context, s *session, to types.JID) bool {
	if !isPhone(to) {
		return false
	}
	if lid, err := s.self.numbers.GetLIDForPN(ctx, to); err != nil || !lid.IsEmpty() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	found, err := s.client.IsOnWhatsApp(ctx, []string{"+" + to.User})
	return err == nil && len(found) == 1 && !found[0].IsIn
}

// React needs a record of the message, since WhatsApp names a message by its sender too.
func (a *account) React(ctx context.Context, r bridge.Reaction) error {
	if a.settings.NoReactions {
		return permanent("reactions are switched off by channels.whatsapp.reactionLevel")
	}
	s, to, err := a.sessionFor(ctx, r.Chat)
	if err != nil {
		return err
	}
	original, err := a.store.record(ctx, r.Chat.ID, r.ID)
	if err != nil {
		return err
	}
	if original.Sender == "" {
		return permanent("no message %.40q of the last 30 days is known in that chat", r.ID)
	}
	if _, err := s.client.SendMessage(ctx, to, s.client.BuildReaction(to, original.Address, r.ID, r.Emoji)); err != nil {
		return sendFault(err)
	}
	return nil
}

// Typing also marks the chat as read, except on the owner's number, where that would hide from them what they have not seen.
func (a *account) Typing(ctx context.Context, chat bridge.Chat) error {
	s, to, err := a.sessionFor(ctx, chat)
	if err != nil || chat.ID == s.self.id() {
		return err
	}
	if !s.self.personal && !isOff(a.settings.SendReadReceipts) {
		for _, m := range a.chats.takeUnread(chat) {
			if err := s.client.MarkRead(ctx, []types.MessageID{m.ID}, time.Now(), m.Chat, m.Sender); err != nil {
				return err
			}
		}
	}
	return s.client.SendChatPresence(ctx, to, types.ChatPresenceComposing, types.ChatPresenceMediaText)
}
