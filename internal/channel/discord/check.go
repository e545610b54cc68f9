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
	body, err := b.rest.Request(http.MethodGet, discordgo.EndpointOAuth2Application("@me"), nil, discordgo.WithContext(ctx))
	if err != nil {
		return "", classify(err)
	}
	var application struct {
		Name  string
		Flags int64
	}
	if json.Unmarshal(body, &application) != nil {
		return "", adapter.Permanent("the answer is not Discord's; check apiRoot and any proxy")
	}
	if application.Flags&contentFlags == 0 {
		return "", adapter.Permanent(noContentIntent)
	}
	return application.Name, nil
}
