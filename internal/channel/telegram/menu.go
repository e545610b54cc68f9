package telegram

import (
	"context"

	tg "github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/chela-agent/chela/internal/channel"
)

const (
	maxMenuItems = 100
	// maxMenuBytes stays under the size at which Telegram refuses a list that has few enough commands.
	maxMenuBytes = 5000
)

// SetMenu gives the owner's chat a menu of its own, and every other chat the commands that anyone may use.
func (b *bot) SetMenu(ctx context.Context, owner channel.Chat, items []channel.MenuItem) error {
	own, public := &tg.SetMyCommandsParams{Scope: &models.BotCommandScopeChat{ChatID: owner.ID}}, &tg.SetMyCommandsParams{}
	size := 0
	for _, item := range items {
		size += len(item.Name) + len(item.Summary)
		if size > maxMenuBytes || len(own.Commands) == maxMenuItems {
			break
		}
		command := models.BotCommand{Command: item.Name, Description: item.Summary}
		own.Commands = append(own.Commands, command)
		if item.Anyone {
			public.Commands = append(public.Commands, command)
		}
	}
	_, err := b.api.SetMyCommands(ctx, own)
	if err == nil {
		_, err = b.api.SetMyCommands(ctx, public)
	}
	return b.classify(err)
}
