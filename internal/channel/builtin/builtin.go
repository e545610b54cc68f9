// Package builtin lists the chat services that are compiled into chela.
package builtin

import (
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/discord"
	"github.com/chela-agent/chela/internal/channel/matrix"
	"github.com/chela-agent/chela/internal/channel/slack"
	"github.com/chela-agent/chela/internal/channel/telegram"
	"github.com/chela-agent/chela/internal/channel/whatsapp"
)

// Services returns a new list, to which the caller may add.
func Services() channel.Services {
	return channel.Services{
		telegram.Service(),
		discord.Service(),
		slack.Service(),
		whatsapp.Service(),
		matrix.Service(),
	}
}
