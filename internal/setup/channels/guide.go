// Package channels sets up an account on a chat service, as far as its owner's first answered message, and says how
// the accounts stand. All that it knows of a service comes from [channel.Service].
package channels

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/firstcontact"
)

// A User is the person who sets an account up.
type User interface {
	channel.Dialogue
	// Confirm asks a question of yes or no. Enter alone gives the preset.
	Confirm(ctx context.Context, question string, preset bool) (bool, error)
}

// A Guide sets up accounts.
type Guide struct {
	// Runtime gives the store, the clock and the first config.
	Runtime *agent.Runtime
	// Reload returns a runtime on that store, with the config as it now is.
	Reload func() (*agent.Runtime, error)
	// Serve runs a gateway until ctx ends. It is used only if none is running.
	Serve func(ctx context.Context) error
	// User is only shown things, and never asked, unless Attended is set.
	User     User
	Attended bool
	// Checkout is the folder of chela's source, in which bridges are built, or "" if that is not known.
	Checkout string
}

// A Request says which account to set up, with what is known beforehand.
type Request struct {
	Service string
	Account string // "" is the default one
	// Flags are the values of the service's inputs, by the names in [channel.Input.Flags].
	Flags map[string]string
	// UseEnv takes what Flags lack from the environment, and asks for nothing.
	UseEnv bool
	// Owner is the id of a person who is made an owner unasked.
	Owner string
	// Wait is how long to wait for the owner's message. Zero is without limit if the guide is attended, and otherwise not at all.
	Wait time.Duration
}

// A Result says how far an account has come.
type Result struct {
	Channel string `json:"channel"`
	Account string `json:"account"`
	Name    string `json:"name"` // as the service calls the account
	Config  string `json:"config"`
	// Changed are the keys of the config that were written.
	Changed []string `json:"changed"`
	Owners  []string `json:"owners"`
	// Answered says that the model has answered a message of an owner's, and that the service took the reply.
	Answered bool `json:"answered"`
	// Gateway says that one is running, and so goes on answering.
	Gateway bool `json:"gateway"`
}

// An accountSetup is the state of one call of [Guide.Add].
type accountSetup struct {
	Guide
	Request
	service channel.Service
	// rt has the config as it was last saved.
	rt     *agent.Runtime
	result Result
}

// Add sets up an account, or checks one that is there and takes it on from where it stands. It writes nothing until the service has
// accepted the account.
func (g Guide) Add(ctx context.Context, r Request) (Result, error) {
	services := channel.ServicesOf(g.Runtime.Config)
	service, found := services.Find(strings.ToLower(r.Service))
	if !found {
		return Result{}, fmt.Errorf("there is no channel %.40q; expected %s", r.Service, services)
	}
	r.Account = cmp.Or(r.Account, channel.DefaultAccount)
	a := &accountSetup{Guide: g, Request: r, service: service, rt: g.Runtime}
	a.result = Result{Channel: service.Name, Account: r.Account, Changed: []string{}}
	if err := a.run(ctx); err != nil {
		return a.result, err
	}
	a.result.Config = a.rt.Config.Path
	a.result.Owners = append([]string{}, a.rt.Config.People.Owners(service.Name)...)
	_, a.result.Gateway = gateway.Find(a.rt)
	return a.result, nil
}

func (a *accountSetup) run(ctx context.Context) error {
	owner, err := a.givenOwner()
	if err != nil {
		return err
	}
	c, err := newConnector(a)
	if err != nil {
		return err
	}
	self, err := c.connect(ctx)
	if err != nil {
		return err
	}
	a.result.Name = self.Name
	a.say("%s accepts the account%s.", Title(a.service), strings.TrimRight(" "+self.Name, " "))

	var watch *firstcontact.Watch
	if a.Attended || a.Wait > 0 { // It comes first, as a running gateway connects as soon as the config is saved.
		watch, err = firstcontact.Open(ctx, a.rt.Store, a.service.Name, a.Account)
		if err != nil {
			return err
		}
		defer watch.Close()
	}
	if err := a.save(ctx, c.apply); err != nil {
		return err
	}
	if err := a.nameOwner(ctx, owner, self); err != nil || watch == nil {
		return err
	}
	return (&firstMessage{accountSetup: a, watch: watch, self: self}).run(ctx)
}

// Title returns a service's name as a person knows it.
func Title(s channel.Service) string { return cmp.Or(s.Setup.Title, s.Name) }

// say shows a line. A failure to show it has nowhere to be reported.
func (a *accountSetup) say(format string, args ...any) {
	_ = a.User.Show(a.rt.Mask(fmt.Sprintf(format, args...)), "")
}

var errNoAccount = errors.New("the config has no such account")

// open returns the account as a config has it. The caller closes it.
func open(cfg *config.Config, service, id string) channel.Account {
	accounts := channel.Accounts(cfg, slog.New(slog.DiscardHandler))
	i := slices.IndexFunc(accounts, func(a channel.Account) bool { return a.Service == service && a.ID == id })
	if i < 0 {
		return channel.Account{Service: service, ID: id, Err: errNoAccount}
	}
	return accounts[i] // The others have started nothing.
}
