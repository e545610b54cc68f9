package telegram

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"

	tg "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/channel/markup"
)

// Split limits both the text that Telegram shows and its Markdown. The second limit bounds the markup, which Telegram does not count.
func (b *bot) Split(markdown string) []string {
	return markup.Split(markdown, func(piece string) bool {
		return adapter.Length(piece) <= b.chunkLimit && adapter.Length(renderPlain(piece)) <= b.chunkLimit
	})
}

// Send sends a piece or a file. If the group has become a supergroup, it sends there.
func (b *bot) Send(ctx context.Context, out channel.Outbound) error {
	err := b.send(ctx, out)
	if r, ok := errors.AsType[*apiError](err); ok && r.Parameters.MigratedTo != 0 {
		moved := formatID(r.Parameters.MigratedTo)
		b.warnOfMigration(out.Chat.ID, moved)
		out.Chat.ID, out.ReplyTo = moved, "" // A supergroup's messages have new ids.
		err = b.send(ctx, out)
	}
	return b.classify(err)
}

func (b *bot) send(ctx context.Context, out channel.Outbound) error {
	to, err := destinationOf(out.Chat)
	if err != nil {
		return err
	}
	to.replyTo(out.ReplyTo)
	if out.File != nil {
		return b.sendFile(ctx, to, out.File)
	}
	params := b.newMessage(to)
	params.DisableNotification = out.Silent
	_, err = b.sendText(ctx, params, out.Text)
	return err
}

type destination struct {
	chat  string
	topic int
	reply *models.ReplyParameters
}

// replyTo makes what is sent a reply, if it is given a message's id.
func (to *destination) replyTo(messageID string) {
	if id, err := strconv.Atoi(messageID); err == nil {
		to.reply = &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
	}
}

func destinationOf(chat channel.Chat) (destination, error) {
	topic, err := topicOf(chat)
	if topic == generalTopic { // Telegram refuses the general topic's id.
		topic = 0
	}
	return destination{chat: chat.ID, topic: topic}, err
}

// topicOf returns the id of a chat's topic, or 0 for a chat without topics.
func topicOf(chat channel.Chat) (int, error) {
	topic, err := strconv.Atoi(cmp.Or(chat.Thread, "0"))
	if err != nil {
		return 0, adapter.Permanent("a Telegram topic is a number, not " + strconv.Quote(chat.Thread))
	}
	return topic, nil
}

func (b *bot) newMessage(to destination) *tg.SendMessageParams {
	return &tg.SendMessageParams{
		ChatID: to.chat, MessageThreadID: to.topic, ReplyParameters: to.reply,
		LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: new(!b.linkPreview)},
	}
}

// withMarkup makes a request with a piece as HTML. It falls back to plain text on any
// bad request: Telegram has many wordings for markup that it dislikes.
func withMarkup(markdown string, request func(text string, mode models.ParseMode) error) error {
	err := request(renderHTML(markdown), models.ParseModeHTML)
	if isBadRequest(err) {
		return request(renderPlain(markdown), "")
	}
	return err
}

func (b *bot) sendText(ctx context.Context, params *tg.SendMessageParams, markdown string) (m *models.Message, err error) {
	err = withMarkup(markdown, func(text string, mode models.ParseMode) error {
		params.Text, params.ParseMode = text, mode
		m, err = b.api.SendMessage(ctx, params)
		return err
	})
	return m, err
}

// edit replaces a message's text, and removes any keyboard. It takes a message that already has that text for success.
func (b *bot) edit(ctx context.Context, message channel.Sent, text string, mode models.ParseMode) error {
	id, _ := strconv.Atoi(message.ID) // Telegram refuses the zero that stands for any other text.
	_, err := b.api.EditMessageText(ctx, &tg.EditMessageTextParams{
		ChatID: message.Chat.ID, MessageID: id, Text: text, ParseMode: mode, LinkPreviewOptions: noPreview(),
	})
	if isBadRequest(err) && strings.Contains(err.Error(), "message is not modified") {
		return nil
	}
	return err
}

func (b *bot) Typing(ctx context.Context, chat channel.Chat) error {
	topic, err := topicOf(chat)
	if err == nil {
		params := &tg.SendChatActionParams{ChatID: chat.ID, MessageThreadID: topic, Action: models.ChatActionTyping}
		_, err = b.api.SendChatAction(ctx, params)
	}
	return b.classify(err)
}

func (b *bot) React(ctx context.Context, chat channel.Chat, messageID, emoji string) error {
	id, err := strconv.Atoi(messageID)
	if err != nil {
		return adapter.Permanent("a Telegram message's id is a number, not " + strconv.Quote(messageID))
	}
	// Telegram's list of reactions is written without variation selectors.
	reaction := models.ReactionType{
		Type:              models.ReactionTypeTypeEmoji,
		ReactionTypeEmoji: &models.ReactionTypeEmoji{Emoji: strings.ReplaceAll(emoji, "\ufe0f", "")},
	}
	params := &tg.SetMessageReactionParams{ChatID: chat.ID, MessageID: id, Reaction: []models.ReactionType{reaction}}
	_, err = b.api.SetMessageReaction(ctx, params)
	return b.classify(err)
}
