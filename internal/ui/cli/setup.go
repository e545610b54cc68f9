package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/bundled"
)

func setupCommand(a *invocation) *cobra.Command {
	return &cobra.Command{
		Use:   "setup",
		Short: "Write the starter workspace, overwriting nothing",
		Args:  cobra.NoArgs,
		RunE: a.action(func(_ context.Context, rt *agent.Runtime, _ []string) error {
			settings, err := rt.Config.Agents.Get(a.address.Agent)
			if err != nil {
				return err
			}
			written, err := bundled.WriteStarter(settings.Workspace)
			if err != nil {
				return fmt.Errorf("cannot write the workspace: %w", err)
			}
			text := fmt.Sprintf("%s has all its files; nothing was written.\n", settings.Workspace)
			if len(written) > 0 {
				text = fmt.Sprintf("Wrote %s in %s.\nNext: run `chela`, and say hello.\n", strings.Join(written, ", "), settings.Workspace)
			}
			return a.result(struct {
				Workspace string   `json:"workspace"`
				Written   []string `json:"written"`
			}{settings.Workspace, append([]string{}, written...)}, text)
		}),
	}
}
