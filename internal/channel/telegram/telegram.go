// Package telegram connects a bot to Telegram.
package telegram

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"strings"

	tg "github.com/go-telegram/bot"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

const (
	service      = "telegram"
	defaultRoot  = "https://api.telegram.org"
	defaultChunk = 4000
	maxText      = 4096
	// generalTopic is the id of a forum's first topic, whose messages carry none.
	generalTopic = 1
)

// A bot is one account's [channel.Channel].
type bot struct {
	account     string
	chunkLimit  int
	linkPreview bool
	log         *slog.Logger

	api        *tg.Bot // never started: see [bot.Listen]
	client     client
	history    *history
	methodsURL string // a method's name is added to it
}

// settings are the keys that only Telegram has.
type settings struct {
	LinkPreview bool        `key:"linkPreview"`
	Proxy       config.Text `key:"proxy"`
	WebhookURL  config.Text `key:"webhookUrl"`
}

func open(s channel.Settings) (channel.Channel, error) {
	var own settings
	if err := s.Read(&own); err != nil {
		return nil, err
	}
	if own.WebhookURL.IsSet() {
		return nil, fmt.Errorf("%s: webhooks are not supported; remove the key, and chela polls for messages", s.Key("webhookUrl"))
	}
	token, tokenErr := readToken(s)
	root, rootErr := s.Root(defaultRoot)
	proxy, proxyErr := readProxy(s.Key("proxy"), own.Proxy)
	if err := cmp.Or(tokenErr, rootErr, proxyErr); err != nil {
		return nil, err
	}
	s.Uses(own.LinkPreview, proxy)
	server, client := strings.TrimSuffix(root.String(), "/"), newClient(proxy)
	history := new(history)
	client.http.Transport = recorder{client.http.Transport, history}
	api, err := tg.New(token, tg.WithSkipGetMe(), tg.WithServerURL(server), tg.WithHTTPClient(requestTimeout, client))
	if err != nil {
		return nil, err
	}
	return &bot{
		account: s.ID, chunkLimit: min(cmp.Or(s.ChunkLimit, defaultChunk), maxText), linkPreview: own.LinkPreview, log: s.Log,
		api: api, client: client, history: history, methodsURL: server + "/bot" + token + "/",
	}, nil
}

// readToken checks the token's form, since it becomes part of every URL.
func readToken(s channel.Settings) (string, error) {
	token, err := s.Secret("botToken", s.BotToken, s.TokenFile, tokenVariable)
	if err == nil && !regexp.MustCompile(`^\d+:[\w-]+$`).MatchString(token) {
		return "", fmt.Errorf("%s: a token is digits, a colon and letters; copy all of it from @BotFather", s.Key("botToken"))
	}
	return token, err
}

func readProxy(key string, setting config.Text) (*url.URL, error) {
	address, err := setting.Value()
	if err != nil || address == "" {
		return nil, err
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Host == "" {
		return nil, fmt.Errorf("%s: want an address such as socks5://localhost:1080", key)
	}
	return proxy, nil
}
