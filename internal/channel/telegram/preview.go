package telegram

import (
	"context"
	"strconv"
	"strings"
	"time"

	tg "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

// draftLife is how long Telegram's apps show a draft.
const draftLife = 30 * time.Second

// PreviewLimits allows for 20 messages and edits a minute in a group, 40 drafts and signs of typing
// in 30 seconds in a direct chat, and 30 messages a second in all.
func (b *bot) PreviewLimits(chat channel.Chat) channel.PreviewLimits {
	limits := channel.PreviewLimits{Chat: 4 * time.Second, Account: time.Second / 15, NeedsID: true}
	if chat.Kind == channel.Direct {
		limits.Chat = 1100 * time.Millisecond
	}
	return limits
}

// DraftLife is zero for a group, since Telegram has drafts only in direct chats.
func (b *bot) DraftLife(chat channel.Chat) time.Duration {
	if chat.Kind != channel.Direct {
		return 0
	}
	return draftLife
}

func (b *bot) ShowDraft(ctx context.Context, chat channel.Chat, id int, markdown string) error {
	to, err := destinationOf(chat)
	if err != nil {
		return err
	}
	return b.classify(withMarkup(markdown, func(text string, mode models.ParseMode) error {
		_, err := b.api.SendMessageDraft(ctx, &tg.SendMessageDraftParams{
			ChatID: to.chat, MessageThreadID: to.topic, DraftID: strconv.Itoa(id), Text: text, ParseMode: mode,
		})
		return err
	}))
}

// ShowPreview never has Telegram fetch a link, whose address may be unfinished.
func (b *bot) ShowPreview(ctx context.Context, p channel.Preview, markdown string) (string, error) {
	to, err := destinationOf(p.Chat)
	if err != nil {
		return "", err
	}
	to.replyTo(p.ReplyTo)
	err = withMarkup(markdown, func(text string, mode models.ParseMode) error {
		if mode == "" {
			text = adapter.WithCursor(text, maxText)
		} else {
			text += adapter.Cursor // HTML cannot be cut. If it is too long, the plain text follows.
		}
		if p.ID != "" {
			return b.edit(ctx, channel.Sent{Chat: p.Chat, ID: p.ID}, text, mode)
		}
		params := b.newMessage(to)
		params.Text, params.ParseMode, params.DisableNotification, params.LinkPreviewOptions = text, mode, true, noPreview()
		m, err := b.api.SendMessage(ctx, params)
		if err == nil {
			p.ID = strconv.Itoa(m.ID)
		}
		return err
	})
	return p.ID, b.classify(err)
}

// RemovePreview can do nothing without an id, since a bot cannot read a chat's messages.
func (b *bot) RemovePreview(ctx context.Context, p channel.Preview) error {
	if p.ID == "" {
		return nil
	}
	id, _ := strconv.Atoi(p.ID) // Telegram refuses the zero that stands for any other text.
	_, err := b.api.DeleteMessage(ctx, &tg.DeleteMessageParams{ChatID: p.Chat.ID, MessageID: id})
	switch {
	case !isBadRequest(err):
	case strings.Contains(err.Error(), "not found"):
		return nil
	case strings.Contains(err.Error(), "can't be deleted"): // It is over 48 hours old, but can still be edited.
		err = b.edit(ctx, channel.Sent{Chat: p.Chat, ID: p.ID}, "(This reply was interrupted.)", "")
	}
	return b.classify(err)
}
