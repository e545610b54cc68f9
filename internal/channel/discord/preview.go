package discord

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// searchedMessages is how many of a channel's latest messages are searched for a preview whose id is unknown.
const searchedMessages = 100

// PreviewLimits allows for five edits in five seconds in a channel, and 50 requests a second in all.
func (b *bot) PreviewLimits(channel.Chat) channel.PreviewLimits {
	return channel.PreviewLimits{Chat: 1300 * time.Millisecond, Account: time.Second / 25}
}

func (b *bot) ShowPreview(ctx context.Context, p channel.Preview, markdown string) (string, error) {
	target, err := b.target(ctx, p.Chat)
	if err != nil {
		return "", classify(err)
	}
	out := channel.Outbound{Text: markdown, ReplyTo: p.ReplyTo, Silent: true}
	draft := newMessage(out)
	draft.Content = adapter.WithCursor(draft.Content, maxContent)
	if p.ID == "" {
		m, err := b.post(ctx, target, draft)
		if err != nil {
			return "", err
		}
		return m.ID, nil
	}
	if err := b.checkRateLimit(changeBucket(target)); err != nil {
		return "", err
	}
	edit := &discordgo.MessageEdit{
		Channel: target, ID: p.ID, Content: &draft.Content, AllowedMentions: draft.AllowedMentions, Flags: discordgo.MessageFlagsSuppressEmbeds,
	}
	_, err = b.rest.ChannelMessageEditComplex(edit, discordgo.WithContext(ctx))
	return p.ID, classify(err)
}

// changeBucket names the rate limit against which discordgo counts a channel's edits and deletions.
func changeBucket(channelID string) string { return discordgo.EndpointChannelMessage(channelID, "") }

func (b *bot) RemovePreview(ctx context.Context, p channel.Preview) error {
	target, err := b.target(ctx, p.Chat)
	ids := []string{p.ID}
	if err == nil && p.ID == "" {
		ids, err = b.findPreviews(ctx, target)
	}
	if err != nil {
		return classify(err)
	}
	for _, id := range ids {
		if err := b.checkRateLimit(changeBucket(target)); err != nil {
			return err
		}
		err := b.rest.ChannelMessageDelete(target, id, discordgo.WithContext(ctx))
		if err != nil && !hasCode(err, discordgo.ErrCodeUnknownMessage) {
			return classify(err)
		}
	}
	return nil
}

// findPreviews returns the ids of the bot's previews among a channel's latest messages.
func (b *bot) findPreviews(ctx context.Context, channelID string) (ids []string, err error) {
	self, err := b.rest.User("@me", discordgo.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	latest, err := b.messages(ctx, channelID, url.Values{"limit": {strconv.Itoa(searchedMessages)}})
	for _, m := range latest {
		if m.Author.ID == self.ID && adapter.IsPreview(m.Content) {
			ids = append(ids, m.ID)
		}
	}
	return ids, err
}
