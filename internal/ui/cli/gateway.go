package cli

import (
	"context"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
)

func (a *app) gatewayCommand() *cobra.Command {
	cmd := a.serveCommand("gateway")
	cmd.AddCommand(a.serveCommand("run"), a.restartCommand())
	cmd.AddCommand(a.serviceCommands()...)
	return cmd
}

func (a *app) serveCommand(name string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "Run the always-on assistant", Args: cobra.NoArgs}
	where := listenFlags(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "log each turn and refused request too")
	check := cmd.Flags().Bool("check", false, "only see whether it would start")
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
		if *check {
			return checkStart(ctx, rt, where())
		}
		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		return a.serve(ctx, rt, where(), level, func(string) {})
	})
	return cmd
}

// listenFlags adds --port and --bind. Its result gives those that were set.
func listenFlags(cmd *cobra.Command) func() httpapi.Flags {
	port := cmd.Flags().Uint16("port", 0, "the port, or 0 for any free one (default: OPENCLAW_GATEWAY_PORT, gateway.port or 18789)")
	bind := cmd.Flags().String("bind", "", "loopback, lan or custom (default: gateway.bind or loopback)")
	return func() httpapi.Flags {
		if !cmd.Flags().Changed("port") {
			return httpapi.Flags{Bind: *bind}
		}
		return httpapi.Flags{Port: port, Bind: *bind}
	}
}

// serve calls listening once a request would be answered, though perhaps not at once.
func (a *app) serve(ctx context.Context, rt *agent.Runtime, where httpapi.Flags, level slog.Level, listening func(url string)) error {
	l, err := httpapi.Listen(rt.Config, where)
	if err != nil {
		return err
	}
	defer l.Close()
	var known secrets
	log := newLog(a.err, level, known.mask)
	if _, err := httpapi.EnsureToken(rt.Config, log); err != nil {
		return err
	}
	known.learn(rt.Config)
	opts := gateway.Options{Runtime: rt, Reload: a.reloader(rt, &known), Accounts: accounts, URL: httpapi.URL(l), Log: log}
	k := keeper{Options: opts, where: where, mask: known.mask, listening: sync.OnceFunc(func() { listening(opts.URL) })}
	return k.keepServing(ctx, l)
}

// reloader makes runtimes from the config as it then is, on the first one's store and clock.
func (a *app) reloader(first *agent.Runtime, known *secrets) func() (*agent.Runtime, error) {
	return func() (*agent.Runtime, error) {
		rt, err := a.runtime()
		if err == nil {
			rt.Store, rt.Now = first.Store, first.Now
			known.learn(rt.Config)
		}
		return rt, err
	}
}
