package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/setup/update"
)

func (a gatewayCommands) restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Have the running gateway start afresh, or else start the service", Args: cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) error {
			text, err := update.RequestRestart(ctx, rt.Config, update.Result{}, nil)
			s, unsupported := serviceOf(rt)
			if errors.Is(err, update.ErrNoGateway) && unsupported == nil && s.Installed() {
				return serviceCommands(a).startService(ctx, rt, s)
			}
			if err != nil {
				return err
			}
			return a.result(struct {
				Outcome string `json:"outcome"`
			}{text}, text+"\n")
		}),
	}
}
