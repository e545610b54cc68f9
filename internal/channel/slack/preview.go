package slack

import (
	"context"
	"time"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// searchedMessages is how many messages are searched for a preview whose id is unknown.
const searchedMessages = 200

// PreviewLimits allows for 50 edits a minute in the whole workspace.
func (b *bot) PreviewLimits(channel.Chat) channel.PreviewLimits {
	return channel.PreviewLimits{Chat: 1400 * time.Millisecond, Account: 1400 * time.Millisecond}
}

// ShowPreview uses edits, since Slack's own streams exist only in threads and cannot take text back.
func (b *bot) ShowPreview(ctx context.Context, p channel.Preview, markdown string) (string, error) {
	text := adapter.WithCursor(toMrkdwn(markdown), maxText)
	if p.ID != "" {
		return p.ID, b.update(ctx, p, text)
	}
	target, err := b.target(ctx, p.Chat)
	if err != nil {
		return "", classify(err)
	}
	id, err := b.postText(ctx, target, threadOf(p.Chat, p.ReplyTo), text)
	return id, classify(err)
}

// FinishPreview is needed since a bot cannot post on Slack without notifying.
func (b *bot) FinishPreview(ctx context.Context, p channel.Preview, markdown string) error {
	return b.update(ctx, p, toMrkdwn(markdown))
}

func (b *bot) update(ctx context.Context, p channel.Preview, text string) error {
	target, err := b.target(ctx, p.Chat)
	if err == nil {
		// Unlike a post, an edit by default has Slack read its text as if a person had typed it.
		_, _, _, err = b.api.UpdateMessageContext(ctx, target, p.ID, web.MsgOptionText(text, false), web.MsgOptionParse(false))
	}
	return classify(err)
}

func (b *bot) RemovePreview(ctx context.Context, p channel.Preview) error {
	target, err := b.target(ctx, p.Chat)
	ids := []string{p.ID}
	if err == nil && p.ID == "" {
		ids, err = b.findPreviews(ctx, target, threadOf(p.Chat, p.ReplyTo))
	}
	if err != nil {
		return classify(err)
	}
	for _, id := range ids {
		_, _, err := b.api.DeleteMessageContext(ctx, target, id)
		if err != nil && codeOf(err) != "message_not_found" {
			return classify(err)
		}
	}
	return nil
}

// findPreviews returns the ids of the bot's previews in a thread, or among a conversation's latest messages.
func (b *bot) findPreviews(ctx context.Context, target, thread string) (ids []string, err error) {
	self, err := b.api.AuthTestContext(ctx)
	if err != nil {
		return nil, err
	}
	messages, err := b.messagesIn(ctx, target, thread)
	for _, m := range messages {
		if m.User == self.UserID && adapter.IsPreview(m.Text) {
			ids = append(ids, m.Timestamp)
		}
	}
	return ids, err
}

func (b *bot) messagesIn(ctx context.Context, target, thread string) ([]web.Message, error) {
	if thread != "" {
		params := &web.GetConversationRepliesParameters{ChannelID: target, Timestamp: thread, Limit: searchedMessages}
		messages, _, _, err := b.api.GetConversationRepliesContext(ctx, params)
		return messages, err
	}
	history, err := b.api.GetConversationHistoryContext(ctx, &web.GetConversationHistoryParameters{ChannelID: target, Limit: searchedMessages})
	if err != nil {
		return nil, err
	}
	return history.Messages, nil
}
