package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/setup/update"
)

func updateCommand(a *invocation) *cobra.Command {
	cmd := &cobra.Command{Use: "update", Short: "Install a newer chela, and restart the gateway on it", Args: cobra.NoArgs}
	dryRun := cmd.Flags().Bool("dry-run", false, "only say whether there is a newer one")
	noRestart := cmd.Flags().Bool("no-restart", false, "leave a running gateway on the old one")
	cmd.RunE = a.action(func(ctx context.Context, rt *agent.Runtime, _ []string) (err error) {
		var result update.Result
		binary := update.Running(rt.Self, rt.Version)
		if *dryRun {
			result, err = binary.Check(ctx, rt.Config)
		} else {
			result, err = binary.Update(ctx, rt.Config, func(step string) { a.note("%s", step) })
		}
		text := result.String()
		if err == nil && !*noRestart {
			text, err = result.Activate(ctx, rt.Config, nil)
		}
		if err != nil {
			return err
		}
		return a.result(result, text+"\n")
	})
	return cmd
}
