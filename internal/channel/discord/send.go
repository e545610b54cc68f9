package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// Split measures each piece in UTF-16 units, which is safe however Discord counts characters.
func (b *bot) Split(markdown string) []string {
	return markup.Split(markdown, func(piece string) bool { return adapter.Length(markup.FenceTables(piece)) <= b.chunkLimit })
}

// Send passes Markdown on, since that is Discord's markup. Only tables, which Discord lacks, are changed.
func (b *bot) Send(ctx context.Context, out channel.Outbound) error {
	target, err := b.target(ctx, out.Chat)
	if err != nil {
		return classify(err)
	}
	if out.File == nil {
		_, err = b.post(ctx, target, newMessage(out))
		return err
	}
	err = b.upload(ctx, target, out)
	if out.ReplyTo != "" && mayNotReply(err) {
		out.ReplyTo = ""
		return b.Send(ctx, out)
	}
	return classify(err)
}

// post sends a message of text, and returns it or a [*channel.Error].
func (b *bot) post(ctx context.Context, target string, draft *discordgo.MessageSend) (*discordgo.Message, error) {
	if err := b.checkRateLimit(discordgo.EndpointChannelMessages(target)); err != nil {
		return nil, err
	}
	m, err := b.rest.ChannelMessageSendComplex(target, draft, discordgo.WithContext(ctx))
	if draft.Reference != nil && mayNotReply(err) {
		draft.Reference = nil
		return b.post(ctx, target, draft)
	}
	return m, classify(err)
}

func mayNotReply(err error) bool {
	return hasCode(err, discordgo.ErrCodeCannotReplyWithoutPermissionToReadMessageHistory)
}

func newMessage(out channel.Outbound) *discordgo.MessageSend {
	m := &discordgo.MessageSend{
		Content:         markup.FenceTables(out.Text),
		AllowedMentions: &discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		// A preview would make Discord fetch any address that the model was talked into writing.
		Flags: discordgo.MessageFlagsSuppressEmbeds,
	}
	if out.Silent {
		m.Flags |= discordgo.MessageFlagsSuppressNotifications
	}
	if checkID(out.ReplyTo) == nil {
		m.Reference = &discordgo.MessageReference{MessageID: out.ReplyTo, FailIfNotExists: new(false)}
	}
	return m
}

// checkRateLimit fails while a limit lasts that Discord has announced. discordgo would sleep through it and ignore the context.
func (b *bot) checkRateLimit(bucketID string) error {
	bucket := b.rest.Ratelimiter.GetBucket(bucketID)
	bucket.Lock()
	defer bucket.Unlock()
	if wait := b.rest.Ratelimiter.GetWaitTime(bucket, 1); wait > 0 {
		return rateLimited(wait)
	}
	return nil
}

func (b *bot) Typing(ctx context.Context, chat channel.Chat) error {
	target, err := b.target(ctx, chat)
	if err == nil {
		err = b.rest.ChannelTyping(target, discordgo.WithContext(ctx))
	}
	return classify(err)
}

// React takes a Unicode emoji, or a guild's own as "<:name:id>".
func (b *bot) React(ctx context.Context, chat channel.Chat, messageID, emoji string) error {
	target, err := b.target(ctx, chat)
	if err == nil {
		err = checkID(messageID)
	}
	if err != nil {
		return classify(err)
	}
	emoji = strings.Trim(strings.TrimPrefix(emoji, "<a:"), "<:>")
	return classify(b.rest.MessageReactionAdd(target, messageID, url.PathEscape(emoji), discordgo.WithContext(ctx)))
}

// target returns the id of the channel that stands for a chat. A person's id looks
// like a channel's, so only Discord can tell that their DM must be opened.
func (b *bot) target(ctx context.Context, chat channel.Chat) (string, error) {
	id := cmp.Or(chat.Thread, chat.ID)
	if err := checkID(id); err != nil || chat.Kind != channel.Direct {
		return id, err
	}
	return b.directs.Get(id, func() (string, error) {
		dm, err := b.rest.Channel(id, discordgo.WithContext(ctx))
		if hasCode(err, discordgo.ErrCodeUnknownChannel) {
			dm, err = b.rest.UserChannelCreate(id, discordgo.WithContext(ctx))
		}
		if err != nil {
			return "", err
		}
		return dm.ID, nil
	})
}

// checkID keeps what a model gave as an id from becoming part of a request's path.
func checkID(id string) error {
	if _, err := strconv.ParseUint(id, 10, 64); err != nil {
		return adapter.Permanent(fmt.Sprintf("%q is not a Discord id, which is a number", id))
	}
	return nil
}
