package main

import (
	"context"
	"errors"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// botField marks the messages of every chela, so that two of them in one room do not answer each other without end.
const botField = "io.github.chela-agent.bot"

// A sender writes to rooms.
type sender struct{ *connection }

func (s sender) send(ctx context.Context, out bridge.Outgoing) (id.EventID, error) {
	r, err := s.roomFor(ctx, out.Chat)
	if err != nil {
		return "", err
	}
	content := render(out.Text)
	if out.File != nil {
		encrypted, err := s.mustEncrypt(ctx, r)
		if err != nil {
			return "", err
		}
		content, err = upload(ctx, s.client, *out.File, encrypted)
		if err != nil {
			return "", err
		}
	} else if out.Silent {
		content.MsgType = event.MsgNotice
	}
	moved := isRoomID(out.Chat.ID) && out.Chat.ID != r.id.String()
	if !moved {
		content.RelatesTo = relation(id.EventID(out.Chat.Thread), eventOf(out.ReplyTo))
	}
	return s.post(ctx, r, content, out.Key)
}

// relation returns nil for a message that is neither in a thread nor a reply.
func relation(thread, replyTo id.EventID) *event.RelatesTo {
	switch {
	case thread != "" && replyTo != "" && replyTo != thread:
		return new(event.RelatesTo).SetReplyTo(replyTo).SetThread(thread, "")
	case thread != "":
		return new(event.RelatesTo).SetThread(thread, thread)
	case replyTo != "":
		return new(event.RelatesTo).SetReplyTo(replyTo)
	}
	return nil
}

// roomFor returns the room for a message. For a direct chat it asks the homeserver who is there, as a sync may lag.
func (s sender) roomFor(ctx context.Context, chat bridge.Chat) (*room, error) {
	roomID := id.RoomID(chat.ID)
	switch {
	case strings.HasPrefix(chat.ID, "@"):
		return directs(s).with(ctx, id.UserID(chat.ID))
	case strings.HasPrefix(chat.ID, "#"):
		found, err := s.client.ResolveAlias(ctx, id.RoomAlias(chat.ID))
		if err != nil {
			return nil, err
		}
		roomID = found.RoomID
	case !isRoomID(chat.ID):
		return nil, permanent("%.80q is not the id of a Matrix user or room", chat.ID)
	}
	if chat.Kind == bridge.Direct {
		return directs(s).privateRoomFor(ctx, roomID)
	}
	r, err := s.rooms.get(ctx, roomID)
	if errors.Is(err, mautrix.MForbidden) {
		return nil, permanent("%s is not in %s; invite it there", s.client.UserID, chat.ID)
	}
	return r, err
}

// mustEncrypt fails if the room is encrypted and the device cannot do that.
// A room that was encrypted once stays so, whatever the homeserver says later.
func (s sender) mustEncrypt(ctx context.Context, r *room) (bool, error) {
	audience, err := load[string](ctx, s.store, audiences, r.id)
	encrypted := r.encryption != nil || audience != ""
	if err == nil && encrypted && s.e2ee == nil {
		err = permanent("the room is encrypted, but %v", s.e2eeErr)
	}
	return encrypted, err
}

// post sends a message. The homeserver takes a repeat with the same key for the same message, unless the key is "".
func (s sender) post(ctx context.Context, r *room, message *event.MessageEventContent, key string) (id.EventID, error) {
	encrypted, err := s.mustEncrypt(ctx, r)
	if err != nil {
		return "", err
	}
	kind, content := event.EventMessage, &event.Content{Parsed: message, Raw: map[string]any{botField: true}}
	if encrypted {
		sealed, err := s.e2ee.encrypt(ctx, r, content)
		if err != nil {
			return "", err
		}
		kind, content = event.EventEncrypted, &event.Content{Parsed: sealed}
	}
	sent, err := s.client.SendMessageEvent(ctx, r.id, kind, content, mautrix.ReqSendEvent{TransactionID: key})
	if err != nil {
		return "", err
	}
	s.presence.stopTyping(ctx, r.id)
	return sent.EventID, nil
}

// roomOf returns the room that has one of the account's messages, which is another than its chat's if that was no longer private.
func (s sender) roomOf(ctx context.Context, m bridge.MessageRef) (*room, error) {
	r, err := s.roomFor(ctx, m.Chat)
	if err != nil || m.Chat.ID == r.id.String() {
		return r, err
	}
	if _, err := s.client.GetEvent(ctx, r.id, id.EventID(m.ID)); err != nil {
		return nil, err
	}
	return r, nil
}

func (s sender) edit(ctx context.Context, e bridge.Edit) error {
	r, err := s.roomOf(ctx, e.MessageRef)
	if err != nil {
		return err
	}
	content := render(e.Text)
	content.SetEdit(id.EventID(e.ID))
	_, err = s.post(ctx, r, content, "")
	return err
}

// locate returns the id of the room that has a message. It is for what shows no text, and so may go to a room that is no longer private.
func (s sender) locate(ctx context.Context, m bridge.MessageRef) (id.RoomID, error) {
	if isRoomID(m.Chat.ID) {
		return id.RoomID(m.Chat.ID), nil
	}
	r, err := s.roomOf(ctx, m)
	if err != nil {
		return "", err
	}
	return r.id, nil
}

func (s sender) redact(ctx context.Context, m bridge.MessageRef) error {
	roomID, err := s.locate(ctx, m)
	if err == nil {
		_, err = s.client.RedactEvent(ctx, roomID, id.EventID(m.ID), mautrix.ReqRedact{TxnID: "redact-" + m.ID})
	}
	if errors.Is(err, mautrix.MNotFound) {
		return nil
	}
	return err
}

func (s sender) react(ctx context.Context, r bridge.Reaction) error {
	roomID, err := s.locate(ctx, r.MessageRef)
	if err == nil {
		_, err = s.client.SendReaction(ctx, roomID, eventOf(r.ID), r.Emoji)
	}
	if errors.Is(err, mautrix.RespError{ErrCode: "M_DUPLICATE_ANNOTATION"}) {
		return nil
	}
	return err
}

// warn posts a notice of the bridge's own, unless it is the one that the room had last.
// It must hold nothing private, since it is sent in the clear if the device cannot encrypt.
func (s sender) warn(ctx context.Context, r *room, text string) error {
	last, err := load[string](ctx, s.store, warnings, r.id)
	if err != nil || last == text {
		return err
	}
	content := render(text)
	content.MsgType = event.MsgNotice
	if s.e2ee == nil {
		_, err = s.client.SendMessageEvent(ctx, r.id, event.EventMessage, content)
	} else {
		_, err = s.post(ctx, r, content, "")
	}
	if err != nil && !isPermanent(err) {
		return err
	}
	return save(ctx, s.store, warnings, r.id, text)
}
