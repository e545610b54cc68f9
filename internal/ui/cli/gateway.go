package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/gateway/httpapi"
)

// gatewayCommands are `chela gateway`.
type gatewayCommands struct{ *invocation }

func (a gatewayCommands) command() *cobra.Command {
	cmd := a.serveCommand("gateway")
	cmd.AddCommand(a.serveCommand("run"), a.restartCommand())
	cmd.AddCommand(serviceCommands(a).commands()...)
	return cmd
}

func (a gatewayCommands) serveCommand(name string) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: "Run the always-on assistant", Args: cobra.NoArgs}
	where := listenFlags(cmd)
	verbose := cmd.Flags().Bool("verbose", false, "log each turn and refused request too")
	check := cmd.Flags().Bool("check", false, "only see whether it would start")
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
		if *check {
			return a.wiring.CheckServe(ctx, rt, where())
		}
		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		return a.serve(ctx, rt, where(), level, func(string) {})
	})
	return cmd
}

// listenFlags adds --port and --bind. The function that it returns gives those that were set.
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

func (a gatewayCommands) serve(
	ctx context.Context, rt *agent.Runtime, where httpapi.Flags, level slog.Level, listening func(string),
) error {
	return a.wiring.Serve(ctx, rt, ServeOptions{Where: where, Reload: a.loadConfig, Log: a.err, Level: level, Listening: listening})
}
