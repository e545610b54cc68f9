package app

import (
	"log/slog"
	"slices"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/discord"
	"github.com/chela-agent/chela/internal/channel/slack"
	"github.com/chela-agent/chela/internal/channel/telegram"
	"github.com/chela-agent/chela/internal/config"
)

// accounts returns the config's bots on every chat service.
func accounts(cfg *config.Config, log *slog.Logger) []channel.Account {
	return slices.Concat(telegram.Accounts(cfg, log), discord.Accounts(cfg, log), slack.Accounts(cfg, log))
}
