package channel

import (
	"cmp"
	"fmt"
	"hash"
	"log/slog"
	"net/url"
	"reflect"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
)

const maxTokenFile = 64 << 10

// Tokens are the usual keys of a bot's credentials. Only the default account takes
// them from the top of its channel, or two accounts would answer each message.
type Tokens struct {
	Token     config.Text `key:"token,secret"`
	BotToken  config.Text `key:"botToken,secret"`
	AppToken  config.Text `key:"appToken,secret"`
	TokenFile config.Text `key:"tokenFile"`
}

// Connection holds the keys that every account has for connecting to its service.
type Connection struct {
	Tokens
	Enabled    *bool  `key:"enabled"`
	APIRoot    string `key:"apiRoot"`
	ChunkLimit int    `key:"textChunkLimit"`
}

func (c Connection) disabled() bool { return c.Enabled != nil && !*c.Enabled }

// Settings are what [Service.Open] gets of one account: its keys, laid over those at the top of its channel.
type Settings struct {
	Connection
	ID  string
	Log *slog.Logger // names the service and the account in each record

	cfg      *config.Config
	top, own config.Channel
	digest   hash.Hash
}

// Read fills a struct of the type of [Service.Keys]. Like [Tokens], a secret at the top of a channel belongs to the default account alone.
func (s Settings) Read(keys any) error {
	if err := s.top.Decode(keys); err != nil {
		return err
	}
	if s.ID != DefaultAccount {
		for _, field := range secretFields(keys) {
			field.SetZero()
		}
	}
	return s.own.Decode(keys)
}

// secretFields returns the fields that are tagged secret, in the struct that keys points to.
func secretFields(keys any) (fields []reflect.Value) {
	for field, value := range reflect.ValueOf(keys).Elem().Fields() {
		if strings.Contains(field.Tag.Get("key"), ",secret") {
			fields = append(fields, value)
		}
	}
	return fields
}

// Uses adds values from [Settings.Read] to the [Account.Digest], so that the account reconnects when one of them changes.
func (s Settings) Uses(values ...any) { fmt.Fprintln(s.digest, values...) }

// Config returns the whole config, for a service that runs a program. What the account takes from it is not in its digest.
func (s Settings) Config() *config.Config { return s.cfg }

// Key returns the dotted path of one of the account's keys, for messages.
func (s Settings) Key(name string) string { return s.own.Key + "." + name }

// Root returns apiRoot, or else fallback.
func (s Settings) Root(fallback string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimRight(cmp.Or(s.APIRoot, fallback), "/") + "/")
	if err != nil || root.Host == "" || root.Scheme != "https" && root.Scheme != "http" {
		return nil, fmt.Errorf("%s: want an address such as %s", s.Key("apiRoot"), fallback)
	}
	return root, nil
}

// Secret returns a token from the first place that is set: value, which was read from key; the file that
// file names; or, for the default account only, an environment variable. It adds the token to the digest.
func (s Settings) Secret(key string, value, file config.Text, variable string) (token string, err error) {
	places := s.Key(key)
	switch {
	case value.IsSet():
		token, err = value.Value()
	case file.IsSet():
		places = s.Key("tokenFile")
		token, err = s.readToken(file)
	case s.ID == DefaultAccount:
		places += " or " + variable
		token = strings.TrimSpace(s.cfg.Env.Get(variable))
	}
	switch {
	case err != nil:
		return "", err
	case token == "":
		return "", fmt.Errorf("no token in %s", places)
	case strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > unicode.MaxASCII }):
		return "", fmt.Errorf("%s: the token has a line break or a character that no token has; copy it again", places)
	}
	s.Uses(token)
	return token, nil
}

func (s Settings) readToken(file config.Text) (string, error) {
	path, err := s.cfg.Source.ResolvePath(file)
	if err != nil {
		return "", err
	}
	text, err := textfile.ReadFile(path, maxTokenFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Key("tokenFile"), err)
	}
	return strings.TrimSpace(text.Content), nil
}
