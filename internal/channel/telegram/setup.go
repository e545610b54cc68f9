package telegram

import (
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/channel"
)

const tokenVariable = "TELEGRAM_BOT_TOKEN"

func setup() channel.Setup {
	return channel.Setup{
		Title:   "Telegram",
		Summary: "make a bot in the app; the quickest",
		Steps: []string{
			"In Telegram, open @BotFather (https://t.me/BotFather), and send /newbot.",
			"Choose a name, and a username that ends in \"bot\".",
			"Copy the token that it sends you, which looks like 123456:ABC-DEF.",
		},
		Inputs: []channel.Input{
			{Key: "tokenFile", Flags: []string{"token-file"}, Label: "File that holds the bot token", IsFile: true},
			{
				Key: "botToken", Flags: []string{"token", "bot-token"}, Label: "Bot token", Variable: tokenVariable,
				Secret: true, Unless: "tokenFile", Check: checkToken,
			},
		},
		Contact: "Now open {name} in Telegram, and press Start or write to it.",
	}
}

func checkToken(token string) error {
	id, secret, _ := strings.Cut(token, ":")
	if !channel.IsNumber(id) || secret == "" || strings.ContainsAny(secret, " \t/?#\"'") {
		return errors.New("a bot token is a number, a colon and some 35 letters and digits; copy all of it, and nothing else")
	}
	return nil
}
