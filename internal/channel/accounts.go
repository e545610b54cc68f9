package channel

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

// Accounts returns a config's enabled accounts on all services. It connects to nothing.
func Accounts(cfg *config.Config, log *slog.Logger) (accounts []Account) {
	for _, service := range ServicesOf(cfg) {
		accounts = append(accounts, service.accounts(cfg, log)...)
	}
	return accounts
}

// accounts opens each enabled account under the service's key.
func (s Service) accounts(cfg *config.Config, log *slog.Logger) (accounts []Account) {
	all, err := s.listAccounts(cfg)
	if err != nil {
		return []Account{{Service: s.Name, ID: DefaultAccount, Err: err}}
	}
	for _, settings := range all {
		account := Account{Service: s.Name, ID: settings.ID, Err: settings.own.Decode(&settings.Connection)}
		switch {
		case settings.disabled():
			continue
		case strings.Contains(account.ID, "."):
			account.Err = fmt.Errorf("%s: an account's id cannot have a dot in it", settings.own.Key)
		case account.Err == nil:
			settings.Log, settings.digest = log.With("channel", s.Name, "account", account.ID), sha256.New()
			settings.Uses(settings.APIRoot, settings.ChunkLimit)
			account.Channel, account.Err = s.Open(settings)
			account.Digest = string(settings.digest.Sum(nil))
		}
		accounts = append(accounts, account)
	}
	return accounts
}

// listAccounts returns the settings of the service's accounts, with only what they inherit filled in.
// The top of the channel is the default account if it has credentials, or if no account is named.
func (s Service) listAccounts(cfg *config.Config) (all []Settings, err error) {
	section := cfg.Channel(s.Spec())
	top := Settings{ID: DefaultAccount, cfg: cfg, top: section, own: section}
	topErr := section.Decode(&top.Connection)
	if !section.IsSet() || top.disabled() {
		return nil, nil
	}
	named, listErr := section.Accounts()
	topIsAccount := len(named) == 0 || s.hasCredentials(top)
	for _, own := range named {
		settings := top
		settings.ID, settings.own = own.Account, own
		if settings.ID == DefaultAccount {
			topIsAccount = false
		} else {
			settings.Tokens = Tokens{}
		}
		all = append(all, settings)
	}
	if topIsAccount {
		all = slices.Insert(all, 0, top)
	}
	return all, cmp.Or(topErr, listErr)
}

// hasCredentials reports whether the top of a channel has a token, or one of the service's own secrets.
func (s Service) hasCredentials(top Settings) bool {
	if top.Token.IsSet() || top.BotToken.IsSet() || top.TokenFile.IsSet() {
		return true
	}
	if s.Keys == nil {
		return false
	}
	keys := reflect.New(reflect.TypeOf(s.Keys)).Interface()
	_ = top.Read(keys) // Opening an account reports a wrong value.
	return slices.ContainsFunc(secretFields(keys), func(field reflect.Value) bool { return !field.IsZero() })
}
