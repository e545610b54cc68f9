package link

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"net/url"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
)

const maxTokenFile = 64 << 10

// Tokens are the keys that make a bot who it is. Only the default account takes
// them from the top of its channel, or two accounts would answer each message.
type Tokens struct {
	Token     config.Text `key:"token,secret"`
	BotToken  config.Text `key:"botToken,secret"`
	AppToken  config.Text `key:"appToken,secret"`
	TokenFile config.Text `key:"tokenFile"`
}

// Settings are one account's keys, laid over those at the top of its channel.
type Settings struct {
	Tokens
	Enabled    *bool  `key:"enabled"`
	APIRoot    string `key:"apiRoot"`
	ChunkLimit int    `key:"textChunkLimit"`

	ID       string
	cfg      *config.Config
	top, own string // dotted paths
	used     hash.Hash
}

// Accounts opens each enabled account under channels.<service>.
func Accounts(cfg *config.Config, service string, open func(Settings) (channel.Channel, error)) (accounts []channel.Account) {
	all, err := list(cfg, "channels."+service)
	if err != nil {
		return []channel.Account{{Service: service, ID: channel.DefaultAccount, Err: err}}
	}
	for _, s := range all {
		account := channel.Account{Service: service, ID: s.ID, Err: cfg.Section(s.own, &s)}
		switch {
		case s.Enabled != nil && !*s.Enabled:
			continue
		case strings.Contains(s.ID, "."):
			account.Err = fmt.Errorf("%s: an account's id cannot have a dot in it", s.own)
		case account.Err == nil:
			s.used = sha256.New()
			s.Uses(s.APIRoot, s.ChunkLimit)
			account.Channel, account.Err = open(s)
			account.Digest = string(s.used.Sum(nil))
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// list returns a channel's accounts, with only what they inherit filled in.
func list(cfg *config.Config, path string) (all []Settings, err error) {
	top := Settings{ID: channel.DefaultAccount, cfg: cfg, top: path, own: path}
	if err = cfg.Section(path, &top); !cfg.Truthy(path) || top.Enabled != nil && !*top.Enabled {
		return nil, nil
	}
	entries, listErr := config.Entries[struct{}](cfg, path+".accounts")
	topIsAccount := len(entries) == 0 || top.Token.IsSet() || top.BotToken.IsSet() || top.TokenFile.IsSet()
	for _, e := range entries {
		s := top
		s.ID, s.own = e.Name, path+".accounts."+e.Name
		if s.ID == channel.DefaultAccount {
			topIsAccount = false
		} else {
			s.Tokens = Tokens{}
		}
		all = append(all, s)
	}
	if topIsAccount {
		all = append([]Settings{top}, all...)
	}
	return all, cmp.Or(err, listErr)
}

// Read fills a struct with a service's further keys.
func (s Settings) Read(into any) error {
	return cmp.Or(s.cfg.Section(s.top, into), s.cfg.Section(s.own, into))
}

// Uses adds to [channel.Account.Digest] what a service took from [Settings.Read].
func (s Settings) Uses(values ...any) { fmt.Fprintln(s.used, values...) }

// Key returns the dotted path of one of the account's keys, for messages.
func (s Settings) Key(name string) string { return s.own + "." + name }

// Root returns apiRoot, or else fallback.
func (s Settings) Root(fallback string) (*url.URL, error) {
	root, err := url.Parse(strings.TrimRight(cmp.Or(s.APIRoot, fallback), "/") + "/")
	if err != nil || root.Host == "" || root.Scheme != "https" && root.Scheme != "http" {
		return nil, fmt.Errorf("%s: want an address such as %s", s.Key("apiRoot"), fallback)
	}
	return root, nil
}

// Secret returns the token at key: its value, else what file holds, else, for the
// default account, the variable's value.
func (s Settings) Secret(key string, value, file config.Text, variable string) (token string, err error) {
	places := s.Key(key)
	switch {
	case value.IsSet():
		token, err = value.Value()
	case file.IsSet():
		places = s.Key("tokenFile")
		token, err = s.readToken(file)
	case s.ID == channel.DefaultAccount:
		places += " or " + variable
		token = strings.TrimSpace(s.cfg.Getenv(variable))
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
	path, err := s.cfg.ResolvePath(file)
	if err != nil {
		return "", err
	}
	text, err := textfile.ReadFile(path, maxTokenFile)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Key("tokenFile"), err)
	}
	return strings.TrimSpace(text.Content), nil
}
