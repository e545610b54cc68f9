package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
)

// databaseCommands are `chela database`.
type databaseCommands struct{ *invocation }

func (a databaseCommands) command() *cobra.Command {
	return group("database", "Back up or repair the database, or move it to PostgreSQL",
		&cobra.Command{
			Use: "backup FILE", Short: "Copy the database to a new SQLite file, also while it is in use",
			Args: cobra.ExactArgs(1), RunE: a.action(a.backUp),
		},
		&cobra.Command{
			Use: "move", Short: "Copy the state folder's SQLite database to the empty one at " + config.DatabaseVariable,
			Args: cobra.NoArgs, RunE: a.action(a.move),
		},
		&cobra.Command{Use: "repair", Short: "Save all that can be read from a damaged database", Args: cobra.NoArgs, RunE: a.action(a.repair)},
	)
}

type copyResult struct {
	From string `json:"from"`
	To   string `json:"to"`
	store.Copied
}

func (a databaseCommands) printCopied(r copyResult, advice string) error {
	text := fmt.Sprintf("Copied %s to %s (conversations: %d; rows in all: %d).\n%s\n", r.From, r.To, r.Conversations, r.Rows, advice)
	return a.result(r, text)
}

func (a databaseCommands) backUp(ctx context.Context, rt *agent.Runtime, args []string) error {
	copied, err := rt.Store.Maintenance().BackUp(ctx, args[0])
	if err != nil {
		return err
	}
	return a.printCopied(copyResult{rt.Store.String(), args[0], copied}, "The config and the workspace are plain files, and are not in it.")
}

func (a databaseCommands) move(ctx context.Context, rt *agent.Runtime, _ []string) error {
	if !rt.Store.IsPostgres() {
		return fmt.Errorf("set %s to the PostgreSQL database that is to get the state", config.DatabaseVariable)
	}
	source := store.New(rt.Config.StateDir)
	defer source.Close()
	if _, running := gateway.Find(&agent.Runtime{Config: rt.Config, Store: source}); running {
		return errors.New("a gateway is still using the SQLite database; stop it first")
	}
	copied, err := source.Maintenance().CopyTo(ctx, rt.Store)
	if err != nil {
		return err
	}
	const advice = "The SQLite file is as it was, and is not used while " + config.DatabaseVariable + " is set."
	return a.printCopied(copyResult{source.String(), rt.Store.String(), copied}, advice)
}

func (a databaseCommands) repair(ctx context.Context, rt *agent.Runtime, _ []string) error {
	settings, err := rt.Config.Agents.Get(a.address.Agent)
	if err != nil {
		return err
	}
	repaired, err := rt.Store.Maintenance().Repair(ctx, settings.ID, rt.Now())
	if err != nil {
		return err
	}
	return a.result(repaired, report.RepairText(repaired))
}
