package discord

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/chela-agent/chela/internal/channel/adapter"
)

// contentFlags are an application's flags for the Message Content intent: that of a verified bot, and that of any other.
const contentFlags = 1<<18 | 1<<19

const noContentIntent = "Discord does not let the bot read messages: turn on Message Content Intent on the Bot page of the developer portal"

// Check implements [channel.Checker].
func (b *bot) Check(ctx context.Context) (string, error) {
	app, err := b.application(ctx)
	if err != nil {
		return "", err
	}
	if app.Flags&contentFlags == 0 {
		return "", adapter.Permanent(noContentIntent)
	}
	return app.Name, nil
}

// An application is the bot's entry in the developer portal.
type application struct {
	ID, Name string
	Flags    int64
}

// application fails with a [*channel.Error].
func (b *bot) application(ctx context.Context) (app application, err error) {
	body, err := b.rest.Request(http.MethodGet, discordgo.EndpointOAuth2Application("@me"), nil, discordgo.WithContext(ctx))
	if err != nil {
		return app, classify(err)
	}
	if json.Unmarshal(body, &app) != nil {
		return app, adapter.Permanent("the answer is not Discord's; check apiRoot and any proxy")
	}
	return app, nil
}
