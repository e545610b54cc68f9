// Package slack connects an app to Slack, in Socket Mode.
package slack

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	web "github.com/slack-go/slack"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/adapter"
	"github.com/chela-agent/chela/internal/config"
)

const (
	service     = "slack"
	defaultRoot = "https://slack.com/api"
	// maxText is the length beyond which Slack may cut a message up itself, heedless of code.
	maxText = 4000
)

// A bot is one account's [channel.Channel].
type bot struct {
	account    string
	chunkLimit int
	maxSilence time.Duration // Slack pings several times in it
	log        *slog.Logger
	api        *web.Client
	transfers  *web.Client // has no time limit but the context's, as a slow line may need an hour

	people  adapter.Cache[channel.Person]
	rooms   adapter.Cache[*web.Channel]
	directs adapter.Cache[string] // a DM's id, by its person's
	typing  sync.Map              // the chats whose status is yet to be cleared
	// noSessions says that Slack has refused the app an agent session.
	noSessions atomic.Bool
}

// settings are the keys that only Slack has.
type settings struct {
	Mode string `key:"mode" oneof:"socket http"`
}

func open(s channel.Settings) (channel.Channel, error) {
	var own settings
	if err := s.Read(&own); err != nil {
		return nil, err
	}
	if own.Mode == "http" {
		return nil, fmt.Errorf("%s: only Socket Mode is supported; turn it on for the app, set appToken, and remove this key", s.Key("mode"))
	}
	botToken, botErr := readToken(s, "botToken", s.BotToken, botVariable, botPrefix)
	appToken, appErr := readToken(s, "appToken", s.AppToken, appVariable, appPrefix)
	root, rootErr := s.Root(defaultRoot)
	if err := cmp.Or(botErr, appErr, rootErr); err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: 2 * time.Minute}
	return &bot{
		account: s.ID, chunkLimit: min(cmp.Or(s.ChunkLimit, maxText), maxText), maxSilence: time.Minute, log: s.Log,
		api:       web.New(botToken, web.OptionAppLevelToken(appToken), web.OptionAPIURL(root.String()), web.OptionHTTPClient(client)),
		transfers: web.New(botToken, web.OptionAPIURL(root.String())),
	}, nil
}

// readToken checks the token's kind: they are easily swapped, and with a user's the bot would write in their name.
func readToken(s channel.Settings, key string, value config.Text, variable, prefix string) (string, error) {
	token, err := s.Secret(key, value, config.Text{}, variable)
	if err == nil && !strings.HasPrefix(token, prefix) {
		return "", fmt.Errorf("%s: want the token that starts with %s", s.Key(key), prefix)
	}
	return token, err
}
