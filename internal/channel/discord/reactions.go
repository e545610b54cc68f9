package discord

import (
	"context"
	"net/url"

	"github.com/chela-agent/chela/internal/channel"
)

// A reaction holds the fields that chela uses of MESSAGE_REACTION_ADD.
type reaction struct {
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`
	GuildID   string `json:"guild_id"`
	MessageID string `json:"message_id"`
	AuthorID  string `json:"message_author_id"` // of the message; it may be absent
	Member    member `json:"member"`
	Emoji     struct {
		ID   string `json:"id"` // only of a guild's own
		Name string `json:"name"`
	} `json:"emoji"`
}

func (l *listener) deliverReaction(ctx context.Context, r reaction) error {
	self, user := l.session.Self.ID, r.Member.User
	if r.UserID == self || user.Bot {
		return nil
	}
	chat, found, err := l.findChat(ctx, r.ChannelID, r.GuildID)
	if !found {
		return err
	}
	user.ID = r.UserID // A reaction in a DM has no member.
	in := channel.Inbound{
		Chat: chat, ID: r.MessageID, Sender: personOf(user, r.Member), Reaction: r.Emoji.Name, Addressed: r.AuthorID == self,
	}
	if r.Emoji.ID != "" || r.Emoji.Name == "" {
		in.Reaction = ":" + r.Emoji.Name + ":"
	}
	if r.AuthorID == self || r.AuthorID == "" {
		l.quoteOwn(ctx, r, &in)
	}
	return l.pass(ctx, in)
}

// quoteOwn adds the text of the message that got a reaction, if that is the bot's. It does without one that cannot be had.
func (l *listener) quoteOwn(ctx context.Context, r reaction, in *channel.Inbound) {
	found, _ := l.messages(ctx, r.ChannelID, url.Values{"around": {r.MessageID}, "limit": {"1"}})
	for _, m := range found {
		if m.ID == r.MessageID && m.Author.ID == l.session.Self.ID {
			in.Quote, in.OwnQuote, in.Addressed = m.Content, true, true
		}
	}
}
