package cli

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/agent/workspaces"
	"github.com/chela-agent/chela/internal/ui/report"
)

func undoCommand(a *invocation) *cobra.Command {
	var list bool
	var sel workspaces.Selection
	cmd := &cobra.Command{
		Use:   "undo [PATH]",
		Short: "Put back what the last turn that changed files changed",
		Long: `Put back what the last turn that changed files changed: in any conversation,
heartbeat or job, unless a flag names one. With PATH, put back only that file or
folder, from the last turn that changed it.

A file that was edited since is never overwritten. An undo is a change like any
other, so a second one reverses it.`,
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
			if slices.Contains(args, "") { // It would stand for the whole workspace.
				return errors.New("PATH is empty")
			}
			return nil
		}),
		RunE: a.view(func(_ context.Context, s *agent.Session, args []string) error {
			if a.address.SessionID != "" || a.address.Key != "" {
				sel.Scope = workspaces.OwnRuns
			}
			for _, path := range args {
				fromHere, err := filepath.Abs(path)
				if err != nil {
					return err
				}
				sel.Paths = []string{path, fromHere}
			}
			if list {
				changes, err := report.NewUndoList(s, sel, 0)
				if err != nil {
					return err
				}
				return a.result(changes, changes.Text())
			}
			done, err := report.Undo(s, sel)
			if len(done.Undo.Files) == 0 {
				return err
			}
			return errors.Join(a.result(done, done.Text("chela undo --change")), err)
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the changes that are kept, and undo nothing")
	cmd.Flags().IntVar(&sel.Turn, "change", 0, "the change with this number in the list (default: the latest)")
	return a.sessionFlags(cmd)
}
