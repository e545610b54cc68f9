package telegram

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	tg "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
)

const (
	// buttonsPerRow leaves each label room on a phone.
	buttonsPerRow = 2
	// pressTimeout is short, since every later message waits.
	pressTimeout = 5 * time.Second
)

// SendButtons sends a message with an inline keyboard.
func (b *bot) SendButtons(ctx context.Context, chat channel.Chat, markdown string, buttons []channel.Button) (channel.Sent, error) {
	to, err := destinationOf(chat)
	if err != nil {
		return channel.Sent{}, err
	}
	var keyboard models.InlineKeyboardMarkup
	for row := range slices.Chunk(buttons, buttonsPerRow) {
		var keys []models.InlineKeyboardButton
		for _, button := range row {
			keys = append(keys, models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Value})
		}
		keyboard.InlineKeyboard = append(keyboard.InlineKeyboard, keys)
	}
	params := b.newMessage(to)
	// A preview would make Telegram fetch an address that the reader has yet to decide on.
	params.ReplyMarkup, params.LinkPreviewOptions = keyboard, noPreview()
	m, err := b.sendText(ctx, params, markdown)
	if err != nil {
		return channel.Sent{}, b.classify(err)
	}
	return channel.Sent{Chat: chat, ID: strconv.Itoa(m.ID), At: time.Unix(int64(m.Date), 0).UTC()}, nil
}

func noPreview() *models.LinkPreviewOptions { return &models.LinkPreviewOptions{IsDisabled: new(true)} }

// RemoveButtons edits the message without naming a keyboard, which removes the one that it has.
func (b *bot) RemoveButtons(ctx context.Context, message channel.Sent, markdown string) error {
	return b.classify(withMarkup(markdown, func(text string, mode models.ParseMode) error { return b.edit(ctx, message, text, mode) }))
}

// A callbackQuery is a press. Its message has only a chat and an id if the bot can no longer read it.
type callbackQuery struct {
	ID      string          `json:"id"`
	From    *models.User    `json:"from"`
	Message *models.Message `json:"message"`
	Data    string          `json:"data"`
}

// deliverPress passes a press on, and then answers it, which ends the spinner on the button.
func (p *poller) deliverPress(ctx context.Context, u update) error {
	var query callbackQuery
	if err := json.Unmarshal(u.Press, &query); err != nil || query.Message == nil {
		p.log.Warn("skipped an unreadable press of a button", "update", u.ID, "cause", err)
		return nil
	}
	sender, isPerson := senderOf(&models.Message{From: query.From})
	if !isPerson {
		return nil
	}
	press := &channel.Press{Value: query.Data}
	in := channel.Inbound{Chat: chatOf(query.Message), ID: query.ID, Sender: sender, Addressed: true, Press: press}
	in.Chat.Account = p.account
	if err := p.receive(ctx, in); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, pressTimeout)
	defer cancel()
	_, err := p.api.AnswerCallbackQuery(ctx, &tg.AnswerCallbackQueryParams{CallbackQueryID: query.ID, Text: press.Reply})
	if err != nil { // Telegram refuses the answer to a press that waited for the gateway, but the press has counted.
		p.log.Warn("a press of a button was not acknowledged", "cause", p.classify(err))
	}
	return nil
}
