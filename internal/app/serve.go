package app

import (
	"context"
	"io"
	"log/slog"
	"sync"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
	"github.com/chela-agent/chela/internal/ui/cli"
	"github.com/chela-agent/chela/internal/ui/command"
	"github.com/chela-agent/chela/internal/ui/dashboard"
)

// serve runs a gateway with its HTTP interface, until ctx ends.
func serve(ctx context.Context, rt *agent.Runtime, opts cli.ServeOptions) error {
	l, err := httpapi.Listen(rt.Config, opts.Where)
	if err != nil {
		return err
	}
	defer l.Close()
	var known secrets
	log := newLog(opts.Log, opts.Level, known.mask)
	if _, err := httpapi.EnsureToken(rt.Config, log); err != nil {
		return err
	}
	known.learn(rt.Config)
	reload := func() (*config.Config, error) {
		cfg, err := opts.Reload()
		if err == nil {
			known.learn(cfg)
		}
		return cfg, err
	}
	url := httpapi.URL(l)
	s := supervisor{
		Options: gateway.Options{
			First: rt.Config, Reload: reload, NewRuntime: baseOf(rt).LinkedRuntime,
			Accounts: channel.Accounts, Commands: ChatCommands{}, Menu: command.Menu, URL: url, Log: log,
		},
		runtime: rt, address: opts.Where, mask: known.mask, listening: sync.OnceFunc(func() { opts.Listening(url) }),
	}
	return s.run(ctx, l)
}

// tick does what is due now, with the parts of a gateway that listens nowhere.
func tick(ctx context.Context, rt *agent.Runtime, logTo io.Writer) (gateway.TickResult, error) {
	return gateway.Tick(ctx, rt, gateway.Options{
		First: rt.Config, NewRuntime: baseOf(rt).LinkedRuntime, Accounts: channel.Accounts, Commands: ChatCommands{},
		Log: newLog(logTo, slog.LevelWarn, rt.Mask),
	})
}

// httpOptions mounts the dashboard on a gateway's HTTP server.
func httpOptions(g *gateway.Gateway, mask func(string) string) httpapi.Options {
	return httpapi.Options{
		Gateway: g, Events: &g.Events, Stats: &g.Stats, Page: dashboard.Page(g), Webhooks: g.Webhooks,
		Store: g.Runtime.Store, Now: g.Runtime.Now, Log: g.Log, Mask: mask, IsMisuse: g.Commands.IsMisuse,
	}
}

// checkServe does what a gateway does before it takes its first message.
func checkServe(ctx context.Context, rt *agent.Runtime, where httpapi.Flags) error {
	l, err := httpapi.Listen(rt.Config, where)
	if err != nil {
		return err
	}
	defer l.Close()
	log := slog.New(slog.DiscardHandler)
	if _, err := httpapi.EnsureToken(rt.Config, log); err != nil {
		return err
	}
	if _, err := gateway.New(gateway.Options{First: rt.Config, NewRuntime: baseOf(rt).LinkedRuntime, Log: log}); err != nil {
		return err
	}
	return rt.Store.Apply(ctx) // This comes last, as an older binary cannot undo what it does to the schema.
}
