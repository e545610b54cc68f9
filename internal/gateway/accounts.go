package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/chela-agent/chela/internal/base/panics"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/channel/route"
	"github.com/chela-agent/chela/internal/config"
)

type account struct {
	channel.Account
	status ChannelStatus // guarded by the gateway's mutex
	stop   func()        // ends its listener, and waits for that
}

// setAccounts puts the config's chat accounts in use, and returns those that are
// new. A connection that the config leaves as it is goes on, since
// Discord does not keep what is written while a bot is away.
//
// Only the goroutine of [Gateway.Run] may call it.
func (g *Gateway) setAccounts(cfg *config.Config) (fresh []*account) {
	var all []*account
	for _, configured := range g.Accounts(cfg, g.Log) {
		configured.Err = cmp.Or(configured.Err, route.Problem(cfg, configured.Service, configured.ID))
		a := g.unchanged(configured)
		if a == nil {
			a = g.newAccount(cfg, configured)
			fresh = append(fresh, a)
		}
		for _, warning := range route.Warnings(cfg, a.Service) {
			g.Log.Warn(warning, "channel", a.Service)
		}
		all = append(all, a)
	}
	stopAll(slices.DeleteFunc(slices.Clone(g.accounts), func(a *account) bool { return slices.Contains(all, a) }))
	g.publish(func() { g.accounts = all })
	return fresh
}

// listen connects accounts, each by itself.
func (g *Gateway) listen(ctx context.Context, accounts []*account) {
	for _, a := range accounts {
		if a.Err == nil {
			listening, cancel := context.WithCancel(ctx)
			var listener sync.WaitGroup
			listener.Go(func() { g.keepListening(listening, a) })
			a.stop = func() {
				cancel()
				listener.Wait()
			}
		}
	}
}

// unchanged returns the account in use that was made from the same settings, unless that one is off.
func (g *Gateway) unchanged(configured channel.Account) *account {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, a := range g.accounts {
		if a.Service == configured.Service && a.ID == configured.ID && a.Digest == configured.Digest && configured.Err == nil && a.status.State != "off" {
			return a
		}
	}
	return nil
}

func (g *Gateway) newAccount(cfg *config.Config, configured channel.Account) *account {
	a := &account{configured, ChannelStatus{Service: configured.Service, Account: configured.ID, State: "connecting"}, func() {}}
	if a.Err != nil {
		a.status.State, a.status.Problem = "off", a.Err.Error()
		g.Log.Error("the channel stays off", "channel", a.Service, "account", a.ID, "error", a.Err)
	} else if hint := route.OwnerHint(cfg, a.Service); hint != "" {
		g.Log.Warn(hint, "channel", a.Service)
	}
	return a
}

func stopAll(accounts []*account) {
	var stopping sync.WaitGroup
	for _, a := range accounts {
		stopping.Go(a.stop)
	}
	stopping.Wait()
}

// keepListening waits until no other gateway listens to the account.
func (g *Gateway) keepListening(ctx context.Context, a *account) {
	log := g.Log.With("channel", a.Service, "account", a.ID)
	set := func(state, problem string) { g.publish(func() { a.status.State, a.status.Problem = state, problem }) }
	report := func(problem error) {
		if problem != nil {
			set("connecting", problem.Error())
			return
		}
		log.Info("connected")
		set("connected", "")
	}
	release, err := g.awaitClaim(ctx, "listening "+a.Service+" "+a.ID, func() { set("standby", "") })
	if err != nil {
		return
	}
	defer release()
	for failures := 0; ; failures++ {
		err := panics.Catch(func() error { return a.Channel.Listen(ctx, report, g.receive) })
		if ctx.Err() != nil || err == nil {
			return
		}
		if failure, ok := errors.AsType[*channel.Error](err); ok && failure.Permanent {
			log.Error("the channel is off until its config changes", "error", err)
			set("off", err.Error())
			return
		}
		log.Error("the channel failed, and will be tried again", "error", err)
		set("connecting", err.Error())
		select {
		case <-time.After(backoff(failures)):
		case <-ctx.Done():
			return
		}
	}
}

// awaitClaim fails only when ctx ends. It calls waiting each time that it does not get the claim.
func (g *Gateway) awaitClaim(ctx context.Context, name string, waiting func()) (release func(), err error) {
	for {
		if release, err = g.store.Claim(ctx, name); err == nil {
			return release, nil
		}
		waiting()
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// channelOf returns nil for a chat whose account is gone or cannot be used.
func (g *Gateway) channelOf(chat channel.Chat) channel.Channel {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, a := range g.accounts {
		if a.Service == chat.Service && a.ID == chat.Account && a.Err == nil {
			return a.Channel
		}
	}
	return nil
}

// backoff doubles from a second to five minutes.
func backoff(failures int) time.Duration { return min(time.Second<<min(failures, 9), 5*time.Minute) }
