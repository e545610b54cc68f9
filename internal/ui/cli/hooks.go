package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/ui/report"
)

func hooksCommand(a *invocation) *cobra.Command {
	return group("hooks", "Work with hooks", &cobra.Command{
		Use:   "list",
		Short: "List every hook, with the reason for each that does not run",
		Args:  cobra.NoArgs,
		RunE: a.view(func(_ context.Context, s *agent.Session, _ []string) error {
			set, err := s.Hooks().List()
			if err != nil {
				return err
			}
			a.warn(set.Warnings...)
			list := report.NewHookList(set)
			return a.result(list, list.Text())
		}),
	})
}
