package discord

import (
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

const tokenVariable = "DISCORD_BOT_TOKEN"

func setup() channel.Setup {
	return channel.Setup{
		Title:   "Discord",
		Summary: "make an application, and invite it to a server",
		Steps: []string{
			"At https://discord.com/developers/applications, make a new application.",
			"On its Bot page, turn on Message Content Intent and save. Then press Reset Token, and copy the token.",
			"On its OAuth2 page, make a link with the scope bot and the permissions View Channels, Send Messages, Send Messages in " +
				"Threads, Read Message History, Attach Files and Add Reactions. Open it, and add the bot to a server that you are in.",
		},
		Inputs: []channel.Input{
			{Key: "tokenFile", Flags: []string{"token-file"}, Label: "File that holds the bot token", IsFile: true},
			{
				Key: "token", Flags: []string{"token", "bot-token"}, Label: "Bot token", Variable: tokenVariable,
				Secret: true, Unless: "tokenFile", Check: checkToken,
			},
		},
		Contact: "Now find {name} among that server's members, and send it a direct message.",
	}
}

func checkToken(token string) error {
	if channel.IsNumber(token) || strings.ContainsAny(token, "\"'") {
		return errors.New("that is no bot token; copy the one on the Bot page, without quotes, and not the application's id")
	}
	return nil
}
