package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/chela-agent/chela/bridge"
)

// A translator makes chela's messages of events that are decrypted.
type translator struct {
	*connection
	settings settings
	aliases  map[id.RoomID]string // the alias under which the config lists a room
}

// parse completes an event as it came from the homeserver. Its content stays unparsed if that is malformed or of an unknown type.
func parse(evt *event.Event, roomID id.RoomID) {
	evt.RoomID, evt.Type.Class = roomID, event.MessageEventType
	if evt.StateKey != nil {
		evt.Type.Class = event.StateEventType
	}
	if evt.Content.Parsed == nil && evt.Content.ParseRaw(evt.Type) != nil {
		evt.Content.Parsed = nil
	}
}

// isListed reports whether the config has a room among its groups.
func (t translator) isListed(roomID id.RoomID) bool {
	return t.aliases[roomID] != "" || slices.Contains(t.settings.Groups, roomID.String())
}

// chatOf says what a room is to chela, for a message from sender. A room that the config lists is a group even if it has two members.
func (t translator) chatOf(r *room, sender id.UserID) bridge.Chat {
	if !t.isListed(r.id) && r.isBetween(t.client.UserID, sender) {
		return bridge.Chat{Kind: bridge.Direct, ID: r.id.String()}
	}
	// The rules go by a name that starts with "#", so one that a member chose must not.
	return bridge.Chat{Kind: bridge.Group, ID: r.id.String(), Name: cmp.Or(t.aliases[r.id], strings.TrimLeft(r.name, "# "))}
}

// envelope returns a message that has everything of an event but its content.
func (t translator) envelope(r *room, evt *event.Event) bridge.Message {
	m := bridge.Message{
		Chat: t.chatOf(r, evt.Sender), ID: evt.ID.String(), At: time.UnixMilli(evt.Timestamp).UTC(),
		Sender: bridge.Person{ID: evt.Sender.String(), Name: r.members[evt.Sender]},
	}
	m.Chat.Thread = t.threadOf(m.Chat.Kind, evt).String()
	return m
}

// threadOf applies threadReplies.
func (t translator) threadOf(kind bridge.ChatKind, evt *event.Event) id.EventID {
	mode, related := t.settings.ThreadReplies, relationOf(evt)
	if kind == bridge.Direct {
		mode = cmp.Or(t.settings.DMThreadReplies, mode)
	}
	switch {
	case mode == "off":
		return ""
	case mode == "always" && (related == nil || related.Type == ""): // No thread can start at an event that has a relation.
		return evt.ID
	}
	return related.GetThreadParent()
}

// relationOf returns nil if an event has no relation. That of an encrypted event is in the clear.
func relationOf(evt *event.Event) *event.RelatesTo {
	switch content := evt.Content.Parsed.(type) {
	case event.Relatable:
		return content.OptionalGetRelatesTo()
	case *event.EncryptedEventContent:
		return content.RelatesTo
	}
	return nil
}

// translate returns nil for an event that is nothing to chela. By convention a notice is a bot's, and is never answered.
func (t translator) translate(ctx context.Context, r *room, evt *event.Event) (*bridge.Message, error) {
	related, content := relationOf(evt), evt.Content.AsMessage()
	switch {
	case content.MsgType == event.MsgNotice || evt.Content.Raw[botField] == true:
		return nil, nil
	case evt.Type == event.EventReaction:
		return t.reaction(ctx, r, evt, related)
	case related.GetReplaceID() != "":
		return t.edit(ctx, r, evt, related.GetReplaceID())
	}
	return t.message(ctx, r, evt, t.reader().read(evt)), nil
}

func (t translator) reader() reader { return reader{self: t.client.UserID, name: t.name} }

func (t translator) message(ctx context.Context, r *room, evt *event.Event, said reading) *bridge.Message {
	if said.text == "" && len(said.attachments) == 0 {
		return nil
	}
	m := t.envelope(r, evt)
	m.Text, m.Attachments, m.Addressed = said.text, said.attachments, said.mentions

	// Every message in a thread claims to reply to the one before. Only the first gets a quote, which is the thread's root.
	related := relationOf(evt)
	replyTo := related.GetNonFallbackReplyTo()
	if root := related.GetThreadParent(); root != "" && related.GetReplyTo() == root {
		replyTo = root
	}
	if replyTo == "" {
		return &m
	}
	m.ReplyTo = replyTo.String()
	original, err := t.lookUp(ctx, r.id, replyTo)
	if err != nil {
		m.Quote = "[a message that could not be read]"
		return &m
	}
	quoted := t.latest(ctx, original)
	m.Quote, m.OwnQuote = quoted.text, original.Sender == t.client.UserID || original.Sender == evt.Sender
	m.Addressed = m.Addressed || original.Sender == t.client.UserID
	for i := range quoted.attachments {
		quoted.attachments[i].Quoted = true
	}
	m.Attachments = append(quoted.attachments, m.Attachments...)
	return &m
}

// edit takes a new version only from whoever wrote the original, since a homeserver passes on anyone's.
func (t translator) edit(ctx context.Context, r *room, evt *event.Event, originalID id.EventID) (*bridge.Message, error) {
	original, err := t.lookUp(ctx, r.id, originalID)
	content := evt.Content.AsMessage().NewContent
	if err != nil || content == nil || original.Sender != evt.Sender {
		return nil, err
	}
	m := t.message(ctx, r, original, t.reader().readContent(content))
	if m != nil {
		m.Edited = time.UnixMilli(evt.Timestamp).UTC()
	}
	return m, nil
}

func (t translator) reaction(ctx context.Context, r *room, evt *event.Event, related *event.RelatesTo) (*bridge.Message, error) {
	if related.GetAnnotationID() == "" || related.GetAnnotationKey() == "" {
		return nil, nil
	}
	target, err := t.lookUp(ctx, r.id, related.GetAnnotationID())
	if err != nil {
		return nil, err
	}
	m := t.envelope(r, evt)
	m.ID, m.Reaction, m.Chat.Thread = target.ID.String(), related.GetAnnotationKey(), t.threadOf(m.Chat.Kind, target).String()
	if target.Sender == t.client.UserID {
		m.Addressed, m.OwnQuote, m.Quote = true, true, t.latest(ctx, target).text
	}
	return &m, nil
}

// lookUp fetches an earlier event, and decrypts it if it can.
func (t translator) lookUp(ctx context.Context, roomID id.RoomID, eventID id.EventID) (*event.Event, error) {
	evt, err := t.client.GetEvent(ctx, roomID, eventID)
	if err != nil {
		return nil, err
	}
	return t.readable(ctx, roomID, evt), nil
}

// readable parses an event, and decrypts it if it can.
func (t translator) readable(ctx context.Context, roomID id.RoomID, evt *event.Event) *event.Event {
	parse(evt, roomID)
	if evt.Type != event.EventEncrypted || t.e2ee == nil {
		return evt
	}
	plain, err := t.e2ee.decrypt(ctx, evt)
	if err != nil {
		return evt
	}
	return plain
}

// latest reads a message as its last edit left it. A reply that was shown while it was written has its whole text only there.
func (t translator) latest(ctx context.Context, evt *event.Event) reading {
	if edit := evt.Unsigned.Relations.GetLatestEdit(); edit != nil && edit.Sender == evt.Sender {
		if content := t.readable(ctx, evt.RoomID, edit).Content.AsMessage().NewContent; content != nil {
			return t.reader().readContent(content)
		}
	}
	if evt.Type == event.EventEncrypted {
		return reading{text: "[a message that could not be decrypted]"}
	}
	return t.reader().read(evt)
}
