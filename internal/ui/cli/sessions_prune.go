package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/timespan"
	"github.com/chela-agent/chela/internal/gateway"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/internal/ui/report"
)

func (a sessionCommands) pruneCommand() *cobra.Command {
	var olderThan string
	var age time.Duration
	var yes bool
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "List the conversations that have had no message for that long; with --yes, erase them",
		Args: cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) (err error) {
			if olderThan == "" {
				return errors.New("give --older-than, such as --older-than 90d")
			}
			age, err = timespan.Parse(olderThan)
			if err != nil {
				return fmt.Errorf("--older-than: %w", err)
			}
			if age == 0 {
				return errors.New("--older-than must be more than 0")
			}
			return nil
		}),
		RunE: a.view(func(ctx context.Context, s *agent.Session, _ []string) error {
			all, err := a.sessions(ctx, s)
			if err != nil {
				return err
			}
			since := s.Runtime.Now().Add(-age)
			idle, err := s.Runtime.Store.Sessions().Idle(ctx, all, since)
			if err != nil {
				return err
			}
			if !yes {
				return a.printPruned(idle, olderThan, true)
			}
			deleted, err := gateway.PruneSessions(ctx, s.Runtime, idle, since)
			if err != nil && len(deleted) == 0 {
				return err
			}
			return errors.Join(a.printPruned(deleted, olderThan, false), err)
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "", "the time since a conversation's last message, such as 90d or 12h")
	cmd.Flags().BoolVar(&yes, "yes", false, "erase them; without this, nothing is deleted")
	return cmd
}

func (a sessionCommands) printPruned(sessions []store.Session, age string, dryRun bool) error {
	listing := report.Sessions{Sessions: sessions}.Text()
	text := "Deleted:\n" + listing
	switch {
	case len(sessions) == 0:
		text = fmt.Sprintf("No conversation has been idle for %s.\n", age)
	case dryRun:
		text = fmt.Sprintf("Idle for %s:\n%s\nNothing was deleted. To erase these for good, run this again with --yes.\n", age, listing)
	}
	return a.result(struct {
		DryRun   bool            `json:"dryRun"`
		Sessions []store.Session `json:"sessions"`
	}{dryRun, append([]store.Session{}, sessions...)}, text)
}
