// Package account keeps the config's chat accounts connected. Of several gateways on one database, one listens to each account.
package account

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/store"
)

// The states of an account.
const (
	Connecting = "connecting"
	Connected  = "connected"
	Standby    = "standby" // Another gateway listens to it.
	Off        = "off"     // It cannot work until the owner does something, such as change the config or sign in.
)

// A Status says how a chat account stands.
type Status struct {
	Service string `json:"service"`
	Account string `json:"account"`
	State   string `json:"state"`
	Problem string `json:"problem,omitempty"`
}

// Has reports whether a chat is on this account.
func (s Status) Has(chat channel.Chat) bool {
	return s.Service == chat.Service && s.Account == chat.Account
}

// Services returns the chat services of the accounts that are not off.
func Services(accounts []Status) []string {
	var names []string
	for _, a := range accounts {
		if a.State != Off && !slices.Contains(names, a.Service) {
			names = append(names, a.Service)
		}
	}
	return names
}

// A Receiver takes a chat message, and returns nil once that needs nothing more from its service.
type Receiver = func(context.Context, channel.Inbound) error

// A Set is the accounts in use. One goroutine may change it, while any read it.
type Set struct {
	store   *store.Store
	log     *slog.Logger
	changed func()

	mu       sync.Mutex
	accounts []*account
}

type account struct {
	channel.Account
	status Status // The set's mutex guards it.
	stop   func() // It ends the listener and waits for that, and is nil until there is one.
}

// NewSet returns an empty set, which calls changed after each change of its statuses.
func NewSet(s *store.Store, log *slog.Logger, changed func()) *Set {
	return &Set{store: s, log: log, changed: changed}
}

// Replace puts a config's accounts in use, without connecting them. An account whose settings
// are as before keeps its connection, since some services do not keep what is written while a bot is away.
func (s *Set) Replace(cfg *config.Config, configured []channel.Account) {
	router := route.New(cfg)
	var all []*account
	for _, c := range configured {
		if c.Err == nil {
			c.Err = router.Problem(c.Service, c.ID)
		}
		a := s.findUnchanged(c)
		if a == nil {
			a = s.newAccount(cfg, c)
		}
		for _, warning := range router.Warnings(a.Service) {
			s.log.Warn(warning, "channel", a.Service)
		}
		all = append(all, a)
	}
	replaced := slices.DeleteFunc(slices.Clone(s.accounts), func(a *account) bool { return slices.Contains(all, a) })
	stopAll(replaced)
	closeAll(replaced)
	s.update(func() { s.accounts = all })
}

// findUnchanged returns the account in use that was made from the same settings, unless that one is off.
func (s *Set) findUnchanged(c channel.Account) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		if a.Service == c.Service && a.ID == c.ID && a.Digest == c.Digest && c.Err == nil && a.status.State != Off {
			return a
		}
	}
	return nil
}

func (s *Set) newAccount(cfg *config.Config, c channel.Account) *account {
	a := &account{Account: c, status: Status{Service: c.Service, Account: c.ID, State: Connecting}}
	if a.Err != nil {
		a.status.State, a.status.Problem = Off, a.Err.Error()
		s.log.Error("the channel stays off", "channel", a.Service, "account", a.ID, "error", a.Err)
	} else if hint := route.OwnerHint(cfg, a.Service); hint != "" {
		s.log.Warn(hint, "channel", a.Service)
	}
	return a
}

// Listen connects, in the background, each account that has no listener yet.
func (s *Set) Listen(ctx context.Context, receive Receiver) {
	for _, a := range s.accounts {
		if a.Err != nil || a.stop != nil {
			continue
		}
		listening, cancel := context.WithCancel(ctx)
		var listener sync.WaitGroup
		listener.Go(func() { s.keepListening(listening, a, receive) })
		a.stop = func() {
			cancel()
			listener.Wait()
		}
	}
}

// StopListening ends every listener, and waits for them. The accounts can still send.
func (s *Set) StopListening() { stopAll(s.accounts) }

func stopAll(accounts []*account) {
	var stopping sync.WaitGroup
	for _, a := range accounts {
		if a.stop != nil {
			stopping.Go(a.stop)
		}
	}
	stopping.Wait()
}

// Close ends the programs that the accounts have started, once nothing more is to be sent.
func (s *Set) Close() { closeAll(s.accounts) }

func closeAll(accounts []*account) {
	var closing sync.WaitGroup
	for _, a := range accounts {
		closing.Go(a.Close)
	}
	closing.Wait()
}

// Statuses returns how each account stands.
func (s *Set) Statuses() []Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	statuses := make([]Status, len(s.accounts))
	for i, a := range s.accounts {
		statuses[i] = a.status
	}
	return statuses
}

// Channel returns the connection for a chat, or nil if its account is gone or cannot be used.
func (s *Set) Channel(chat channel.Chat) channel.Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		if a.status.Has(chat) && a.Err == nil {
			return a.Channel
		}
	}
	return nil
}

func (s *Set) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed()
}
