// Package discord connects a bot to Discord.
package discord

import (
	"cmp"
	"log/slog"
	"net/url"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
)

const (
	service     = "discord"
	defaultRoot = "https://discord.com/api"
	maxContent  = 2000
)

// A bot is one account's [channel.Channel].
type bot struct {
	account    string
	root       *url.URL
	chunkLimit int
	log        *slog.Logger
	rest       *discordgo.Session // never opened: see [bot.Listen]

	memo channel.Memo // nil if nothing is kept between starts

	members adapter.Cache[member]
	rooms   adapter.Cache[*discordgo.Channel]
	directs adapter.Cache[string] // a DM's id, by its own or its person's
}

func open(s channel.Settings) (channel.Channel, error) {
	token, tokenErr := s.Secret("token", s.Token, s.TokenFile, tokenVariable)
	root, rootErr := s.Root(defaultRoot)
	if err := cmp.Or(tokenErr, rootErr); err != nil {
		return nil, err
	}
	rest, err := newSession(strings.TrimPrefix(token, "Bot "), root)
	if err != nil {
		return nil, err
	}
	return &bot{account: s.ID, root: root, rest: rest, log: s.Log, chunkLimit: min(cmp.Or(s.ChunkLimit, maxContent), maxContent)}, nil
}
