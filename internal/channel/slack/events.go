package slack

import (
	"context"
	"encoding/json"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
)

// An event holds the fields that chela uses of a message, an edit and a reaction.
type event struct {
	message
	team string

	// These are of message_changed.
	After  *message `json:"message"`
	Before message  `json:"previous_message"`

	// These are of reaction_added.
	Reaction string `json:"reaction"`
	ItemUser string `json:"item_user"`
	Item     struct {
		Type    string `json:"type"`
		Channel string `json:"channel"`
		TS      string `json:"ts"`
	} `json:"item"`
}

// readEvent returns what it could read even if it fails, since other events give the same fields other types.
func readEvent(payload json.RawMessage) (event, error) {
	var callback struct {
		Team  string `json:"team_id"`
		Event event  `json:"event"`
	}
	err := json.Unmarshal(payload, &callback)
	callback.Event.team = callback.Team
	return callback.Event, err
}

func (e event) isReaction() bool { return e.Type == "reaction_added" && e.Item.Type == "message" }

// isEdit is false where Slack itself changed a message, as when it adds a link's preview or counts a reply.
func (e event) isEdit() bool {
	return e.Subtype == "message_changed" && e.After != nil && e.After.Edited != nil && e.After.Text != e.Before.Text
}

// isWanted reports whether a person wrote, edited or reacted, other than the bot with the id self.
func (e event) isWanted(self string) bool {
	switch {
	case e.isReaction():
		return e.User != "" && e.User != self
	case e.isEdit():
		return e.After.isFromPerson() && e.After.User != self
	}
	return e.isFromPerson() && e.User != self && e.Edited == nil // An edit that mentions the bot also comes as app_mention.
}

func (l *listener) deliverEvent(ctx context.Context, payload json.RawMessage) error {
	e, err := readEvent(payload)
	if err != nil {
		l.log.Warn("a part of a message is unreadable", "chat", e.Channel, "cause", err)
	}
	if e.isReaction() {
		return l.deliverReaction(ctx, e)
	}
	m := e.message
	if e.isEdit() {
		m = *e.After
		m.Channel, m.ChannelType = e.Channel, e.ChannelType
	}
	chat, err := l.chatOf(ctx, m, e.team)
	if err != nil {
		return err
	}
	in := l.inbound(ctx, m, chat)
	if e.isEdit() {
		in.Edited = timeOf(m.Edited.TS)
	}
	if in.IsEmpty() && !in.Addressed {
		return nil
	}
	return l.receive(ctx, in)
}

func (l *listener) deliverReaction(ctx context.Context, e event) error {
	target := messageAt(e.Item.Channel, e.Item.TS)
	lookups, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	in := channel.Inbound{ID: target.TS, Reaction: ":" + e.Reaction + ":", Addressed: e.ItemUser == l.self, Sender: l.person(lookups, e.User)}
	if in.Addressed {
		own := l.findMessage(lookups, target)
		target.Thread, in.Quote, in.OwnQuote = own.ThreadTimestamp, l.plain(lookups, own.Text), true
	}
	var err error
	in.Chat, err = l.chatOf(ctx, target, e.team)
	if err != nil {
		return err
	}
	return l.receive(ctx, in)
}

// findMessage returns the message with m's channel and ts, or an empty one if it cannot be had.
func (l *listener) findMessage(ctx context.Context, m message) web.Message {
	found, _, _, _ := l.api.GetConversationRepliesContext(ctx, &web.GetConversationRepliesParameters{
		ChannelID: m.Channel, Timestamp: m.TS, Limit: 1,
	})
	for _, candidate := range found {
		if candidate.Timestamp == m.TS {
			return candidate
		}
	}
	return web.Message{}
}
